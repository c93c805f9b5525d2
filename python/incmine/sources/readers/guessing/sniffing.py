"""Tell from the first lines of a text how it is laid out, or say what must be asked."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from incmine.base.errors import InputError
from incmine.sources.readers.guessing.headers import (
    MAX_TITLE_ROWS,
    AmbiguityError,
    Row,
    are_flags,
    are_integers,
    columns_of,
    filled,
    has_row_names,
    header_row,
    kind_of,
    n_label_rows,
)
from incmine.sources.readers.guessing.names import is_receipt_number, slot_number
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.streams import Chunk
from incmine.sources.readers.tokens import Dialect, dialect, split_cells

SEPARATORS = {"\t": "tab", ";": "semicolon", "::": "::", ",": "comma", "|": "bar", " ": "space"}
LINE_FORMATS = ("fimi", "spmf", "zaki")
SAMPLE_ROWS = 300
_COMMENTS = "#%@"
_MAX_COLUMNS = 100_000


class Shape(NamedTuple):
    """`kind` is fimi, zaki, baskets, numbered (baskets after a receipt number) or table."""

    kind: str
    separator: str
    first_line: int  # of the data
    header: Row | None = None
    header_line: int = 0
    item_separator: str | None = None
    label_line: int = 0  # a second line of the header, such as one of units


def line_dialect(separator: str) -> Dialect:
    return dialect(separator, quotes="", comments=_COMMENTS)


def sniff(sample: Chunk, name: str, options: Options, may_grow: bool) -> Shape:
    """With `may_grow`, the caller can wait for more lines after an `AmbiguityError`."""
    separator = options.separator
    if told := re.match(rb'"?sep=(.)"?[,;\t]*\n', sample.data):  # Excel's convention
        separator, sample = separator or told[1].decode(), sample.after(told.end())
    separator = separator or _separator(sample, name, options)
    is_spaced = separator == " " and not options.columns and options.format is None
    has_comments = is_spaced or options.format in LINE_FORMATS
    tokens = split_cells(sample.data, (line_dialect if has_comments else dialect)(separator))
    numbers = [sample.line_at(start) for start in tokens.starts[: MAX_TITLE_ROWS + 2]]
    if (is_spaced and options.format is None) or options.format == "spmf":
        _refuse_other_spmf(tokens.to_lists(SAMPLE_ROWS))
    if options.format in LINE_FORMATS:
        kind = "zaki" if options.format == "zaki" else "fimi"
        return Shape(kind, separator, numbers[0] + 1 if options.header and numbers else sample.line)
    is_plain = options.format == "baskets" and not (options.columns or options.wants_time)
    if np.diff(tokens.offsets).max(initial=0) > _MAX_COLUMNS:
        if is_plain:
            return Shape("baskets", separator, sample.line)
        raise InputError(
            f"{name}: a table has at most {_MAX_COLUMNS:,} columns. If each line is a basket, give "
            f"{flag('format', 'fimi' if separator == ' ' else 'baskets')}"
        )

    rows = tokens.to_lists(SAMPLE_ROWS)
    top = header_row(rows, numbers, options) if rows else None
    may_be_header = len(rows) == 1 and not (
        is_plain or options.header is False or are_integers(rows)
    )
    if may_grow and (not rows or may_be_header or top == len(rows) - 1):
        raise AmbiguityError
    if not (options.format or options.columns) and top is None:
        _refuse_padded_floats(rows)
    if top is not None:
        return _table_shape(rows[top:], numbers[top:], separator, options)
    if is_plain or not rows or (options.wants_time and not options.columns):
        return Shape("fimi" if is_spaced else "baskets", separator, sample.line)
    if options.format or options.columns:
        return Shape("table", separator, sample.line)

    top = _n_title_rows(rows, numbers, options)
    rows, line = rows[top:], numbers[top] if top else sample.line
    kind = _headerless(rows, separator)
    if kind == "baskets" and all(len(row) == 1 for row in rows):
        return Shape(kind, separator, line, item_separator=_mark_within(rows, options))
    return Shape(kind, separator, line)


def _table_shape(rows: list[Row], numbers: list[int], separator: str, options: Options) -> Shape:
    """`rows` begin with the header."""
    header, n_labels = rows[0], n_label_rows(rows[0], rows[1:])
    may_be_header = n_labels and len(set(filled(rows[1]))) >= max(len(filled(header)), 2)
    if may_be_header and not (options.header or options.columns):
        raise AmbiguityError(
            f"line {numbers[0]} or line {numbers[1]} may name the columns. Give "
            f"{flag('header', True)} for the first, or {flag('skip_lines', numbers[1] - 1)}"
        )
    after = numbers[n_labels] + 1 + sum(cell.count("\n") for cell in rows[n_labels])
    header = ["", *header] if has_row_names(header, rows[1:]) else header
    return Shape("table", separator, after, header, numbers[0], None, n_labels and numbers[1])


def _refuse_other_spmf(rows: list[Row]) -> None:
    lines = [" ".join(row) for row in rows]
    for kind, pattern in (
        ("utilities", r"[\d ]+: ?-?[\d.]+ ?:[-\d. ]+(:\d+)?"),
        ("sequences", r".* -1 (.* )?-2( +SUtility:\d+)?"),
    ):
        if 2 * sum(bool(re.fullmatch(pattern, line)) for line in lines) > len(lines):
            raise AmbiguityError(
                f"this is SPMF's format for {kind}, which holds more than transactions. Keep only "
                f"the items or, if every word is an item, give {flag('format', 'fimi')}"
            )


def _separator(sample: Chunk, name: str, options: Options) -> str:
    """The mark that the most lines hold outside quotes. Spaces come last, as names hold them."""
    if re.search(rb"^@(ITEM=|CONVERTED_FROM)", sample.data[:1000], re.MULTILINE):  # SPMF
        return " "
    lines = [line[:10_000] for line in sample.data.decode().split("\n", SAMPLE_ROWS)[:-1]]
    lines = [re.sub('"[^"]*"', '"', line).strip(" ") for line in lines]
    lines = [line for line in lines if line and line[0] not in _COMMENTS] or lines
    if options.format in LINE_FORMATS and not re.fullmatch(r"[\d,; ]*", "".join(lines)):
        return " "
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS if mark != " "}
    best = max(counts, key=counts.__getitem__)
    numeric = [line for line in lines if re.fullmatch(r"[0-9]+([ \t]+[0-9]+)+[ \t]*", line)]
    if any(" " in line for line in numeric) and len(numeric) >= counts[best]:
        return " "
    if counts[best]:
        return best
    is_csv = re.search(r"\.[ct]sv\b", name.lower()) or options.format == "baskets" or '"' in lines
    return "," if is_csv and options.format not in LINE_FORMATS else " "


def _mark_within(rows: list[Row], options: Options) -> str | None:
    """For lines of one cell. A spreadsheet quotes each line of a CSV file that it did not split."""
    if 2 * sum("," in cell for [cell] in rows) > len(rows):
        return ","
    n_spaced = sum(" " in cell for [cell] in rows)
    if 2 * n_spaced > len(rows) > 2 and not (options.separator or options.item_separator):
        raise AmbiguityError(
            f"its first lines have no commas. If spaces separate the items, give "
            f"{flag('separator', 'space')}; if each line is one item, {flag('format', 'baskets')}"
        )
    return None


def _refuse_padded_floats(rows: list[Row]) -> None:
    cells = {cell for row in rows for cell in row}
    if "" in cells and all(re.fullmatch(r"(\d+(\.0)?)?", cell) for cell in cells):
        for cell in sorted(cells - {"0", "1"}):
            if cell and f"{cell}.0" in cells:
                raise AmbiguityError(
                    f"it has both {cell} and {cell}.0, which are different items. pandas writes "
                    "padded integers so unless their type is Int64. If they do differ, give "
                    f"{flag('format', 'baskets')}"
                )


def _n_title_rows(rows: list[Row], numbers: list[int], options: Options) -> int:
    """Words above rows of integers are a title. Above other baskets, they might be items."""
    if options.header is False or options.skip_lines is not None:
        return 0
    tops = range(min(len(rows), MAX_TITLE_ROWS))
    if top := next((top for top in tops if not rows[top][0].startswith("# ")), 0):
        return top
    top = next((top for top in tops if are_integers([rows[top]])), 0)
    are_words = all(
        2 * sum(kind_of(cell) == "text" for cell in filled(row)) >= len(filled(row))
        for row in rows[:top]
    )
    if top and are_words and len(rows) - top >= max(5, 4 * top) and are_integers(rows[top:]):
        return top
    gaps = [at + 1 for at, (a, b) in enumerate(pairwise(numbers)) if b > a + 1]
    if len(gaps) == 1 and gaps[0] <= 4 and len(rows) >= gaps[0] + 5:
        above, below = rows[: gaps[0]], {cell for row in rows[gaps[0] :] for cell in row}
        cells = [cell for row in above for cell in filled(row)]
        is_short = len(cells) <= 2 * len(above) and len(filled(above[0])) <= len(above)
        if is_short and below.isdisjoint(cells) and not are_integers(above):
            raise AmbiguityError(
                f"{cells[0]!r:.60} may be a title or an item. Give "
                f"{flag('skip_lines', numbers[gaps[0]] - 1)} for a title, or "
                f"{flag('format', 'baskets')}"
            )
    return 0


def _headerless(rows: list[Row], separator: str) -> str:
    plain_kind = "fimi" if separator == " " else "baskets"
    as_items = f"If every cell is an item, give {flag('format', plain_kind)}"
    if rows[0][0].startswith("```"):
        raise AmbiguityError("it begins with a Markdown code fence; remove the fences")
    rows = [cells for row in rows if (cells := filled(row))] or [[""]]
    columns = columns_of(rows)
    if len(columns) > 2 and len(rows) > 1 and are_integers(rows) and all(map(are_flags, columns)):
        raise AmbiguityError(
            f"it looks like a one-hot table with no header. If so, give "
            f"{flag('format', 'onehot')} and {flag('header', False)}. {as_items}"
        )
    if _is_zaki(rows, as_items):
        return "zaki"
    numbering = _numbering(rows, len(columns), separator)
    kinds = [set(map(kind_of, column)) for column in columns]
    if numbering == "evident" and {"time"} not in kinds:
        return "numbered"
    is_typed = {"time"} in kinds or ({"number"} in kinds and {"text"} in kinds)
    n_doubled = sum(len(set(row)) < len(row) for row in rows)
    if len(columns) > 2 and len(rows) > 3 and 2 * n_doubled > len(rows) and separator != " ":
        raise AmbiguityError(
            "its rows repeat values, as those of a table do, but none is evidently a header. Give "
            f"{flag('format', 'categorical')} or onehot, with {flag('header', True)} or "
            f"{flag('header', False)}. {as_items}"
        )
    if numbering or (is_typed and len(rows) > 2):
        raise AmbiguityError(
            f"it has no header, and a column may hold receipt numbers. If so, give the columns by "
            f"number, such as {flag('key', 1)} and, for one item a row, {flag('item', 2)}. If "
            f"each column is an attribute, give {flag('format', 'categorical')} and "
            f"{flag('header', False)}. {as_items}"
        )
    return plain_kind


def _numbering(rows: list[Row], n_columns: int, separator: str) -> str | None:
    """Whether it is `evident` or `likely` that the first cells are receipt numbers."""
    firsts, rest = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    if len(rows) < 3 or not rest or not all(map(is_receipt_number, firsts)):
        return None
    steps = {b - a for a, b in pairwise(map(slot_number, firsts))}
    prefix = firsts[0].rstrip("0123456789")
    n_alike = sum(cell.rstrip("0123456789") == prefix for cell in rest)
    stand_out = n_alike <= len(rest) / 10
    if min(steps) > 0 and stand_out:
        return "evident"
    if steps == {1}:
        return "likely" if len(rows) >= 5 and separator != " " and firsts[0] in "01" else None
    is_narrow = 2 <= n_columns <= 3 or separator == "::"
    is_varied = (
        len(rows) >= 6 and len(set(firsts)) >= 3 and len(set(map(tuple, rows))) > 0.7 * len(rows)
    )
    return "likely" if min(steps) == 0 and is_narrow and (stand_out or is_varied) else None


def _is_zaki(rows: list[Row], as_items: str) -> bool:
    """Lines are `customer transaction n item…`. A few wrong ones get their own message."""
    keys = [(int(row[0]), int(row[1])) for row in rows if len(row) > 2 and are_integers([row[:3]])]
    if len(keys) < 0.6 * len(rows) or len(set(keys)) < 0.9 * len(keys):
        return False
    n_right = sum(row[2:3] == [str(len(row) - 3)] for row in rows)
    is_twinned = all(a == b for a, b in keys) and (len(keys) > 1 or len(rows[0]) > 3)
    if 2 * n_right < len(rows) and not is_twinned:
        return False
    if is_twinned or not are_integers(rows) or n_right >= 5:
        return True
    if all(a < b for row in rows for a, b in pairwise(map(int, filled(row)))):  # as FIMI sorts
        if n_right < len(rows):
            return False
    elif n_right == len(rows) > 2 and keys == sorted(keys):
        return True
    raise AmbiguityError(
        f"its lines may begin with a Zaki prefix. If so, give {flag('format', 'zaki')}. {as_items}"
    )
