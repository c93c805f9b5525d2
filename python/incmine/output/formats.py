"""Which format a file's name asks for. Light enough for `--help` to import."""

import re
from collections.abc import Sequence
from pathlib import Path

from incmine.base.errors import ParameterError

FORMATS = ("table", "jsonl", "csv", "xlsx", "html", "spmf", "parquet")
BINARY_FORMATS = ("xlsx", "parquet")
LINE_FORMATS = ("table", "jsonl", "csv", "spmf")  # a later run can add to such a file
_ENDINGS = {
    **dict.fromkeys(("txt", "text", "log", "out", "dat"), "table"),
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    "htm": "html",
    "pq": "parquet",
}


def format_of(path: str, formats: Sequence[str]) -> str | None:
    """The one of `formats` that the name's ending stands for, or None if it has no such ending."""
    ending = Path(path).suffix.lower().lstrip(".")
    if not re.fullmatch("[a-z]{2,7}2?", ending):  # a date or a number names no format
        return None
    if (name := _ENDINGS.get(ending, ending)) not in formats:
        endings = ", ".join(f".{'txt' if name == 'table' else name}" for name in formats)
        raise ParameterError(
            f"cannot write {path} as .{ending}: end the name in one of {endings}, or choose "
            "the format with --to"
        )
    return name
