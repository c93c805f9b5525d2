"""Writing a file so that it is either whole or as it was, and by one process at a time."""

import glob
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from incmine.base.errors import CheckpointError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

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


def beside(path: str | os.PathLike[str], suffix: str) -> Path:
    """A hidden file that belongs to `path`."""
    target = Path(path).resolve()
    return target.with_name(f".{target.name[:200]}.{suffix}")


@contextmanager
def sole_writer(path: str | os.PathLike[str]) -> Iterator[None]:
    """Fail if another process is in this block for the same file. A killed one holds no lock."""
    try:
        lock = os.open(beside(path, "lock"), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    try:
        try:
            if sys.platform == "win32":
                msvcrt.locking(lock, msvcrt.LK_NBLCK, 1)
            else:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise CheckpointError(
                f"another run is writing {path}; run again once it has ended. To see its window "
                f"now, use: incmine show {path}"
            ) from None
        remove_drafts(path)
        yield
    finally:
        os.close(lock)
