"""Writing a file so that it is either whole or as it was."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

open_drafts: set[Path] = set()  # for a program that must end without unwinding


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a new file that takes the place of `path` once the block has ended without an error."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device has no old content
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    open_drafts.add(draft)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
        open_drafts.discard(draft)


def remove_drafts(path: str | os.PathLike[str]) -> None:
    """Remove what `replacing(path)` left in runs that were killed."""
    target = Path(path).resolve()
    for draft in target.parent.glob(f".{glob.escape(target.name[:100])}.{'[0-9a-f]' * 8}.part"):
        draft.unlink(missing_ok=True)
