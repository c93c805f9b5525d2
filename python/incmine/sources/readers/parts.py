"""A table that Spark or Arrow has written as several Parquet files."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from incmine.base.errors import InputError

_NO_DATA = re.compile(r"(?i).*\.(crc|md)|(readme|licen[cs]e)(\.\w+)?|thumbs\.db|desktop\.ini")


class NamedParts(str):
    """Parts that were named one by one. As a path, it is their folder."""

    files: list[Path]


def files_of(folder: Path) -> list[Path]:
    """The Parquet files below a folder. Any other file that may hold rows is refused."""

    def may_hold_rows(path: Path) -> bool:
        is_hidden = any(part[0] in "._" for part in path.relative_to(folder).parts)
        if is_hidden or not path.is_file() or _NO_DATA.fullmatch(path.name):
            return False
        return path.suffix == ".parquet" or path.stat().st_size > 0

    def in_order(path: Path) -> list[Any]:
        return [int(word) if word.isdecimal() else word for word in re.split(r"(\d+)", str(path))]

    files = sorted(filter(may_hold_rows, folder.rglob("*")), key=in_order)
    others = [path for path in files if path.suffix != ".parquet" and not _is_parquet(path)]
    if others and others != files:
        raise InputError(
            f"{folder} is a folder of Parquet files, but {others[0]} is none. Move it away, or "
            "begin its name with _ to have it passed over"
        )
    return [] if others else files


def with_parts_joined(sources: Iterable[Any]) -> Iterator[Any]:
    """Neighbours such as `sales/part-0.parquet` and `sales/part-1.parquet` become one source."""

    def folder_of(source: Any) -> Path | None:
        if not isinstance(source, str | os.PathLike) or not re.match(
            r"part\W?\d", Path(source).name
        ):
            return None
        path = Path(source).expanduser()
        if not (path.is_file() and os.access(path, os.R_OK) and _is_parquet(path)):
            return None
        return next(folder for folder in path.parents if "=" not in folder.name)

    for folder, group in groupby(sources, folder_of):
        members = list(group)
        if folder is None or len(members) == 1:
            yield from members
        else:
            parts = NamedParts(folder)
            parts.files = [Path(member).expanduser() for member in members]
            yield parts


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


class Concatenation:
    """The bytes of some files, one after another, by which a checkpoint knows them."""

    def __init__(self, files: list[Path]) -> None:
        self._files, self._offset = list(files), 0

    def read(self, size: int) -> bytes:
        while self._files:
            with self._files[0].open("rb") as file:
                file.seek(self._offset, io.SEEK_SET)
                if data := file.read(size):
                    self._offset += len(data)
                    return data
            self._files, self._offset = self._files[1:], 0
        return b""
