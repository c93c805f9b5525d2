"""A sheet of a workbook as CSV text, so that it is read just as the saved text would be."""

import csv
import io
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from incmine.base.errors import IncMineError, InputError
from incmine.base.limits import poll_cancel
from incmine.data.fields import value_text
from incmine.sources.readers.options import flag
from incmine.sources.readers.streams import Input

_FAILURES = (BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError)


class Sheet(Input):
    """A line for each row of a sheet. Without `wanted`, only one sheet may have cells."""

    def __init__(self, workbook: bytes, name: str, wanted: str | int | None) -> None:
        self.name, self.path, self.files, self._tap = name, None, [], None
        self.first_missing: str | None = None  # the first cell with #N/A
        try:
            with (
                warnings.catch_warnings(action="ignore"),  # about styles, which do not matter
                _opened(workbook, as_values=False) as formulas,
                _opened(workbook, as_values=True) as values,
            ):
                sheet = self._chosen(formulas.worksheets, wanted)
                self._text = _as_csv(self._rows(values[sheet.title], sheet))
        except IncMineError:
            raise
        except _FAILURES:
            raise InputError(
                f"{name} is a zip archive, or a spreadsheet that is damaged or not .xlsx; save it "
                "as CSV, or unpack it"
            ) from None
        self.size = len(self._text)

    def _file(self, stack: ExitStack) -> Any:
        return io.BytesIO(self._text)

    def _chosen(self, sheets: list[Any], wanted: str | int | None) -> Any:
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs write wrong ones
        titles = [sheet.title for sheet in sheets]
        if wanted is None:
            shown = [s for s in sheets if s.sheet_state == "visible" and any(map(any, s.values))]
            if len(shown) <= 1:
                return (shown or sheets)[0]
            fault = f"several sheets have cells; give one with {flag('sheet')}"
        else:
            names = [title.casefold() for title in titles] + [
                str(n + 1) for n in range(len(titles))
            ]
            if str(wanted).casefold() in names:
                return sheets[names.index(str(wanted).casefold()) % len(sheets)]
            fault = f"there is no sheet {wanted!r} for {flag('sheet')}"
        raise InputError(f"{self.name}: {fault}. Its sheets: {', '.join(titles)}")

    def _rows(self, values: Any, formulas: Any) -> Iterator[list[Any]]:
        """The saved values. The formulas are read only as far as a cell has no value."""
        values.reset_dimensions()
        written = enumerate(formulas.rows)
        for number, cells in enumerate(values.rows):
            # A formula whose result is an empty text has the type of a text.
            blanks = [
                c for c in cells if c.value is None and c.data_type == "n" and c is not EMPTY_CELL
            ]
            twins = next(row for n, row in written if n == number) if blanks else ()
            for cell in blanks:
                if twins[cell.column - 1].data_type == "f":
                    raise InputError(
                        f"{self.name}: the formula in cell {cell.coordinate} has no saved value. "
                        "Open the workbook in a spreadsheet program and save it"
                    )
            yield list(map(self._value, cells))

    def _value(self, cell: Any) -> Any:
        if cell.data_type != "e":
            return cell.value
        if cell.value != "#N/A":
            raise InputError(
                f"{self.name}: cell {cell.coordinate} holds the error {cell.value}; mend it"
            )
        self.first_missing = self.first_missing or cell.coordinate
        return None


def _opened(workbook: bytes, *, as_values: bool) -> closing[Any]:
    return closing(
        openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=as_values)
    )


def _as_csv(sheet: Iterator[list[Any]]) -> bytes:
    """Without the empty columns on either side, and with rows of one width."""
    rows, margin, width = [], 2**14, 0
    for cells in sheet:
        poll_cancel()
        filled = [at for at, cell in enumerate(cells) if cell is not None]
        if filled:
            margin, width = min(margin, filled[0]), max(width, filled[-1] + 1)
        rows.append(list(map(_text, cells[: filled[-1] + 1])) if filled else [])
    text = io.StringIO()
    padded = (row and (row + [""] * (width - len(row)))[margin:] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(padded)
    return text.getvalue().encode()


def _text(cell: Any) -> str | None:
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return cell if isinstance(cell, str) else value_text(cell)
