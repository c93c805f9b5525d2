"""An Excel workbook that people can read, sort and filter."""

import re
from collections.abc import Iterable, Sequence
from math import inf
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from incmine.base.errors import InputError

MOST_ROWS, MOST_CHARACTERS = 2**20 - 1, 2**15 - 1  # Excel's limits, under a row of headings
_NUMBER_FORMATS = {
    "count": "#,##0",
    "support": "0.00%",
    "ratio": "0.00",
    "confidence": "0.0%",
    "lift": "0.00",
    "leverage": "0.00%",
    "p_value": "0.0E+00",
}
_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads _x0041_ as A


def check_fit(n_rows: int) -> None:
    if n_rows > MOST_ROWS:
        raise InputError(
            f"an Excel sheet holds {MOST_ROWS:,} rows, and there are {n_rows:,}; ask for fewer "
            "with --top, or write csv or parquet"
        )


class Sheet:
    """One sheet of rows under fixed headings, and a second one of notes."""

    def __init__(self, title: str, widths: dict[str, int]) -> None:
        self._book = Workbook(write_only=True)
        self._sheet = sheet = self._book.create_sheet(title)
        self._formats = [_NUMBER_FORMATS.get(re.sub("_[ab]$", "", name)) for name in widths]
        self.n_rows, sheet.freeze_panes = 0, "A2"
        for column, (name, width) in enumerate(widths.items(), 1):
            sheet.column_dimensions[get_column_letter(column)].width = max(width, len(name) + 5)
        headings = [_text(sheet, name) for name in widths]
        for cell in headings:
            cell.font = Font(bold=True)
        sheet.append(headings)

    def add(self, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self._sheet.append(list(map(self._cell, row, self._formats)))
            self.n_rows += 1

    def _cell(self, value: Any, number_format: str | None) -> Any:
        if isinstance(value, str) or value == inf:  # Excel has no such number
            return _text(self._sheet, str(value))
        cell = WriteOnlyCell(self._sheet, value)
        if number_format:
            cell.number_format = number_format
        return cell

    def save(self, file: BinaryIO, notes: Iterable[str]) -> None:
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._formats))}{self.n_rows + 1}"
        about = self._book.create_sheet("about")
        for note in notes:
            about.append([_text(about, note[:MOST_CHARACTERS])])
        self._book.save(file)


def _text(sheet: Any, text: str) -> Any:
    """A cell that is a text whatever it begins with, and stays one when it is edited."""
    text = _ESCAPE.sub("_x005F_", text)
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"an Excel cell holds {MOST_CHARACTERS:,} characters, and {text[:30]!r}... has "
            f"{len(text):,}; write csv or parquet"
        )
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.quotePrefix = "s", True
    return cell
