"""A sheet of a workbook as CSV text, so that it is read just as the saved text would be."""

import csv
import io
import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from typing import Any
from zipfile import BadZipFile, ZipFile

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
        self._faults: dict[int, str] = {}
        try:
            with (
                warnings.catch_warnings(action="ignore"),  # about styles, which do not matter
                _opened(workbook, as_values=True) as values,
            ):
                sheet = self._chosen(values.worksheets, wanted)
                with closing(_written_rows(workbook, sheet.title)) as written:
                    rows, margin = _trimmed(self._rows(sheet, written))
            self.bad_cells = {column - margin: fault for column, fault in self._faults.items()}
        except IncMineError:
            raise
        except _FAILURES:
            raise InputError(
                f"{name} is a zip archive, or a spreadsheet that is damaged or not .xlsx; save it "
                "as CSV, or unpack it"
            ) from None
        # A text file that a spreadsheet has opened without splitting it stands in one column.
        self.has_lines = not self._faults and all(
            len(r) < 2 and "\n" not in "".join(r) for r in rows
        )
        text = io.StringIO()
        if self.has_lines:
            text.writelines("".join(row) + "\n" for row in rows)
        else:
            csv.writer(text, lineterminator="\n").writerows(rows)
        self._text = text.getvalue().encode()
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

    def _rows(self, values: Any, written: Iterator[tuple[int, Any]]) -> Iterator[list[Any]]:
        """The saved values. The formulas are read only as far as a cell has no value."""
        for number, cells in enumerate(values.rows):
            row = list(map(self._value, cells))
            # A formula whose result is an empty text has the type of a text.
            blanks = [
                c for c in cells if c.value is None and c.data_type == "n" and c is not EMPTY_CELL
            ]
            twins = next((row for n, row in written if n == number), ()) if blanks else ()
            for cell in (c for c in blanks if twins and twins[c.column - 1].data_type == "f"):
                row[cell.column - 1] = self._bad(
                    cell,
                    f"the formula in cell {cell.coordinate} has no saved value. Open the workbook "
                    "in a spreadsheet program and save it",
                )
            yield row

    def _value(self, cell: Any) -> Any:
        if cell.data_type != "e":
            return cell.value
        if cell.value != "#N/A":
            return self._bad(cell, f"cell {cell.coordinate} holds the error {cell.value}; mend it")
        self.first_missing = self.first_missing or cell.coordinate
        return None

    def _bad(self, cell: Any, fault: str) -> str:
        """The cell reads as empty, and stops the run only if its column is used."""
        self._faults.setdefault(cell.column - 1, f"{self.name}: {fault}")
        return ""


def _written_rows(workbook: bytes, title: str) -> Generator[tuple[int, Any], None, None]:
    """The rows with their formulas, if there are any. openpyxl must open the workbook anew."""
    with ZipFile(io.BytesIO(workbook)) as archive:
        parts = (name for name in archive.namelist() if name.endswith(".xml"))
        if not any(re.search(rb"[<:]f[\s/>]", archive.read(name)) for name in parts):
            return
    with _opened(workbook, as_values=False) as formulas:
        formulas[title].reset_dimensions()
        yield from enumerate(formulas[title].rows)


def _opened(workbook: bytes, *, as_values: bool) -> closing[Any]:
    return closing(
        openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=as_values)
    )


def _trimmed(sheet: Iterator[list[Any]]) -> tuple[list[list[str]], int]:
    """Rows of one width, with no empty column at either side; and how many went on the left."""
    rows, margin, width = [], 2**14, 0
    for cells in sheet:
        poll_cancel()
        filled = [at for at, cell in enumerate(cells) if cell is not None]
        if filled:
            margin, width = min(margin, filled[0]), max(width, filled[-1] + 1)
        rows.append(list(map(_text, cells[: filled[-1] + 1])) if filled else [])
    return [row and (row + [""] * (width - len(row)))[margin:] for row in rows], margin


def _text(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return cell if isinstance(cell, str) else value_text(cell) or ""
