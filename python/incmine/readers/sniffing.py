"""Tell from the first lines of a text how it is laid out, or say what must be asked."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from incmine.errors import InputError
from incmine.readers.items import INTEGER, amount, truth
from incmine.readers.names import Role, is_plural, is_receipt_number, plain, role, slot_number
from incmine.readers.options import Options, flag
from incmine.readers.streams import Chunk
from incmine.readers.tokens import Dialect, dialect, split_cells

SEPARATORS = {"\t": "tab", ";": "semicolon", "::": "::", ",": "comma", "|": "bar", " ": "space"}
COMMENTS = "#%@"
LINE_FORMATS = ("fimi", "spmf", "zaki")
_MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 300

Row = list[str]


class AmbiguityError(InputError):
    """The layout is not evident. More lines may settle it."""


class Shape(NamedTuple):
    """`kind` is fimi, zaki, baskets, numbered (baskets after a receipt number) or table."""

    kind: str
    separator: str
    first_line: int  # of the data
    header: Row | None = None
    header_line: int = 0
    item_separator: str | None = None


def line_dialect(separator: str) -> Dialect:
    return dialect(separator, quotes="", comments=COMMENTS)


def sniff(sample: Chunk, name: str, options: Options, may_grow: bool) -> Shape:
    """With `may_grow`, the caller can wait for more lines after an `AmbiguityError`."""
    separator = options.separator
    if told := re.match(rb'"?sep=(.)"?[,;\t]*\n', sample.data):  # Excel's convention
        separator, sample = separator or told[1].decode(), sample.after(told.end())
    lines = sample.data.decode().split("\n", _SAMPLE_ROWS)[:-1]
    separator = separator or _separator(lines, name, options)
    is_spaced = separator == " " and not options.columns and options.format is None
    if options.format in LINE_FORMATS or is_spaced:
        tokens = split_cells(sample.data, line_dialect(separator))
    else:
        tokens = split_cells(sample.data, dialect(separator))
    rows = tokens.to_lists(_SAMPLE_ROWS)
    numbers = [sample.line_at(start) for start in tokens.starts[: _MAX_TITLE_ROWS + 2]]
    if options.format in LINE_FORMATS:
        kind = "zaki" if options.format == "zaki" else "fimi"
        return Shape(kind, separator, numbers[0] + 1 if options.header and rows else sample.line)
    if not rows:
        if may_grow:
            raise AmbiguityError
        return Shape("fimi" if is_spaced else "baskets", separator, sample.line)
    if may_grow and len(rows) == 1 and options.header is None and not _are_integers(rows):
        if options.format != "baskets" or options.columns:  # else no header is likely
            raise AmbiguityError

    if (top := _header_row(rows, options)) is not None:
        after = numbers[top] + 1 + sum(cell.count("\n") for cell in rows[top])
        return Shape("table", separator, after, rows[top], numbers[top])
    if options.wants_time and not options.columns and _are_integers(rows) and separator == " ":
        return Shape("fimi", separator, sample.line)  # for the message that it has no times
    if options.format or options.columns or options.wants_time:
        is_plain = options.format == "baskets" and not (options.columns or options.wants_time)
        return Shape("baskets" if is_plain else "table", separator, sample.line)
    top = _n_title_rows(rows, numbers, options)
    kind = _headerless(rows[top:], separator, options)
    shape = Shape(kind, separator, numbers[top] if top else sample.line)
    # A spreadsheet quotes each line of a CSV file that it has loaded into one column.
    is_quoted = all(len(row) == 1 for row in rows) and 2 * sum("," in r[0] for r in rows) > len(
        rows
    )
    return shape._replace(item_separator=",") if is_quoted and kind == "baskets" else shape


def _separator(lines: list[str], name: str, options: Options) -> str:
    """The mark that the most lines hold outside quotes. Spaces come last, as names hold them."""
    if options.format in LINE_FORMATS:
        return " "
    lines = [re.sub('"[^"]*"', '"', line).strip(" ") for line in lines]
    lines = [line for line in lines if line and line[0] not in COMMENTS] or lines
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS if mark != " "}
    best = max(counts, key=counts.__getitem__)
    numeric = [line for line in lines if re.fullmatch(r"[0-9]+([ \t]+[0-9]+)+\t*", line)]
    if any(" " in line for line in numeric) and len(numeric) >= counts[best]:
        return " "
    if counts[best]:
        return best
    is_csv = re.search(r"\.[ct]sv\b", name.lower()) or options.format == "baskets"
    return "," if is_csv or '"' in lines else " "


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell]


def _are_integers(rows: Sequence[Row]) -> bool:
    return all(INTEGER.fullmatch(cell) for row in rows for cell in row if cell)


def _header_row(rows: list[Row], options: Options) -> int | None:
    if options.header is False:
        return None
    words = [word for name in map(str, options.columns) for word in (name, *name.split(","))]
    named = {plain(word) for word in words if not plain(word).isdigit()}
    tops = range(min(len(rows), _MAX_TITLE_ROWS))
    # Metadata above a header may name a column too, so the row that names the most wins.
    top = max(tops, key=lambda top: _n_named(rows[top], named))
    if _n_named(rows[top], named):
        return top
    for top in tops:
        above, body = rows[:top], [row for row in rows[top + 1 :] if row != rows[top]]
        is_widest = all(len(_filled(row)) <= max(len(rows[top]), 2) for row in above)
        if is_widest and _is_header(rows[top], body, is_first=not top):
            return top
    needs_one = named or options.format in ("onehot", "categorical")
    if options.header or needs_one or (options.format != "baskets" and _heads_columns(rows)):
        return _first_full_row(rows)
    top = _first_full_row(rows)
    return top if top and options.format != "baskets" and _heads_columns(rows[top:]) else None


def _n_named(row: Row, named: set[str]) -> int:
    return len(named.intersection(map(plain, _filled(row))))


def _first_full_row(rows: list[Row]) -> int:
    """The first row below a title, which is shorter than the rows of its table."""
    width = Counter(len(_filled(row)) for row in rows).most_common(1)[0][0]
    tops = (top for top, row in enumerate(rows[:_MAX_TITLE_ROWS]) if len(_filled(row)) >= width)
    return next(tops, 0)


def _is_header(row: Row, body: list[Row], is_first: bool) -> bool:
    """Whether a row is a header on the evidence of its names, or of one-hot rows below it."""
    roles = [role(cell) for cell in _filled(row)]
    below = {cell for other in body for cell in other}
    n_recurring = len(below.intersection(_filled(row)))
    if Role.SLOT in roles and roles.count(Role.SLOT) >= max(2, len(roles) - 2):
        slots = [cell for cell in _filled(row) if role(cell) is Role.SLOT]
        first = slot_number(slots[0])
        if first <= 1 and list(map(slot_number, slots)) == list(range(first, first + len(slots))):
            stem = plain(slots[0]).rstrip("0123456789")
            if not any(re.fullmatch(rf"{stem}\d+", plain(cell)) for cell in below) or (
                not stem and not row[0] and not _are_integers([other[1:] for other in body])
            ):
                return bool(stem or body) and is_first | bool(stem)
    known = {found for found in roles if found not in (None, Role.SLOT, Role.INDEX)}
    if not n_recurring or len(known) > 2:
        if len(known) > 1 and (is_first or Role.ITEM in known) and _fit(row, body):
            return True
        if len(roles) == 1 and (Role.ITEM in known or is_plural(_filled(row)[0])):
            return is_first
        if is_first and known and len(roles) == 2 and any(map(is_plural, row)):
            return True
    return _heads_flags(row, body)


def _fit(header: Row, body: list[Row]) -> bool:
    """Whether the rows can belong to this header. A few faulty ones get their own message."""
    n_fitting = sum(len(_filled(row)) <= len(header) <= len(row) + 1 for row in body)
    return 2 * n_fitting >= len(body) or any(map(is_plural, header))


def _heads_flags(header: Row, body: list[Row]) -> bool:
    names = _filled(header)
    if len(names) < 2 or not body or len(set(names)) < len(names) - 1 or _are_flags(names):
        return False
    rows = [row for row in body[:50] if len(row) >= len(names)]
    if 2 * len(rows) <= len(body[:50]):
        return False
    columns = [column for column in zip(*rows, strict=False)][: len(header)]
    n_flags = sum(_are_flags(column) for column in columns if any(column))
    if _are_integers([names]):  # a basket of numbers, unless no basket could be like those below
        return n_flags == len(names) and any(len(set(row)) < len(_filled(row)) for row in rows)
    words = {cell for column in columns for cell in column if _are_flags([cell])}
    is_marked = bool(words & {"0", "1", "0.0", "1.0"}) or any(
        len(set(_filled(row))) < len(_filled(row)) or len(max(row, key=len)) > 1 for row in rows
    )
    return is_marked and n_flags >= max(2, sum(map(any, columns)) / 2)


def _are_flags(cells: Sequence[str]) -> bool:
    return all(truth(cell) is not None and amount(cell) in (None, 0, 1) for cell in set(cells))


def _kind(cell: str) -> str:
    if re.match(r"\d{1,4}([-/.])\d\d?\1\d\d|\d\d?:\d\d", cell):
        return "time"
    return "text" if amount(cell) is None else "number"


def _columns(rows: list[Row]) -> list[Row]:
    """The columns of rows that are nearly all of one width and full; else nothing."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    even = [row for row in rows if len(row) == width]
    columns = [column for column in map(list, zip(*even, strict=True)) if any(column)]
    if len(columns) < 2 or len(even) < 0.9 * len(rows) or columns[-1].count("") > len(even) / 4:
        return []
    return columns


def _heads_columns(rows: list[Row]) -> bool:
    """Whether the first row is unlike the columns below it, whatever its names are."""
    header, body = _filled(rows[0]), rows[1:]
    if len(body) < 2 or len(header) != len(columns := _columns(body)):
        return False
    if any(_kind(cell) != "text" for cell in header) or not set(header).isdisjoint(
        cell for column in columns for cell in column
    ):
        return False
    if any("text" not in map(_kind, _filled(column)) for column in columns):
        return True
    # Baskets of one size would show an item now in one column and now in another.
    sets = [set(_filled(column)) for column in columns]
    is_apart = sum(map(len, sets)) <= 1.25 * len(set().union(*sets))
    n_repeating = sum(len(values) <= len(body) / 2 for values in sets)
    return len(body) >= 4 and 2 * n_repeating >= len(sets) and (is_apart or len(body) >= 30)


def _n_title_rows(rows: list[Row], numbers: list[int], options: Options) -> int:
    """Text above rows of integers is a title. Above other baskets, it might be an item."""
    if options.header is False or options.skip_lines is not None:
        return 0
    tops = range(min(len(rows), _MAX_TITLE_ROWS))
    top = next((top for top in tops if _are_integers([rows[top]])), 0)
    if top and len(rows) - top >= max(5, 4 * top) and _are_integers(rows[top:]):
        if not any(_are_integers([row[:1]]) for row in rows[:top]):
            return top
    gaps = [at + 1 for at, (a, b) in enumerate(pairwise(numbers)) if b > a + 1]
    if len(gaps) == 1 and gaps[0] <= 4 and len(rows) >= gaps[0] + 5:
        above, below = rows[: gaps[0]], {cell for row in rows[gaps[0] :] for cell in row}
        cells = [cell for row in above for cell in _filled(row)]
        is_short = len(cells) <= 2 * len(above) and len(_filled(above[0])) <= len(above)
        if is_short and below.isdisjoint(cells) and not _are_integers(above):
            n_lines = numbers[gaps[0]] - 1
            raise AmbiguityError(
                f"{cells[0]!r:.60} may be a title or an item. Give "
                f"{flag('skip_lines', n_lines)} for a title, or {flag('format', 'baskets')}"
            )
    return 0


def _headerless(rows: list[Row], separator: str, options: Options) -> str:
    plain_kind = "fimi" if separator == " " else "baskets"
    as_items = f"If every cell is an item, give {flag('format', plain_kind)}"
    rows = [row if row[0] == "" else row[: len(row) - _n_trailing(row)] for row in rows]
    if _is_zaki(rows, as_items):
        return "zaki"
    columns, firsts = _columns(rows), [row[0] for row in rows]
    if len(columns) > 2 and len(rows) > 1 and _are_integers(rows) and all(map(_are_flags, columns)):
        raise AmbiguityError(
            f"it looks like a one-hot table with no header. If so, give "
            f"{flag('format', 'onehot')} and {flag('header', False)}. {as_items}"
        )
    is_numbered = len(rows) >= 2 and all(map(is_receipt_number, firsts))
    steps = [b - a for a, b in pairwise(map(slot_number, firsts))] if is_numbered else [-1]
    rest = [cell for row in rows for cell in row[1:]]
    are_names = bool(rest) and sum(map(is_receipt_number, rest)) <= len(rest) / 10
    if min(steps) > 0 and rest and (are_names or not _are_integers([firsts])) and len(rows) > 2:
        if not any(cell[:1] == firsts[0][:1] for cell in rest if is_receipt_number(cell)):
            if not any(_kind(cell) == "time" for cell in rest):
                return "numbered"
    kinds = [set(map(_kind, _filled(column))) for column in columns]
    is_typed = len(rows) > 2 and ({"time"} in kinds or ({"number"} in kinds and {"text"} in kinds))
    n_runs = len(list(groupby(firsts)))
    has_runs = min(steps) == 0 and (are_names or (n_runs >= 3 and len(rows) >= 6))
    is_counted = separator != " " and len(rows) >= 5 and set(steps) == {1} and firsts[0] in "01"
    if is_typed or is_counted or (has_runs and (2 <= len(columns) <= 3 or separator == "::")):
        raise AmbiguityError(
            f"it has no header, and a column may hold receipt numbers. If so, give the columns by "
            f"number, such as {flag('key', 1)} and, for one item a row, {flag('item', 2)}. "
            f"{as_items}"
        )
    return plain_kind


def _n_trailing(row: Row) -> int:
    return next(at for at, cell in enumerate(reversed(row)) if cell)


def _is_zaki(rows: list[Row], as_items: str) -> bool:
    """Lines are `customer transaction n item…`. A few wrong ones get their own message."""
    whole = [list(map(int, row[:3])) for row in rows if len(row) > 2 and _is_prefix(row[:3])]
    if len(whole) < 0.6 * len(rows) or len({(a, b) for a, b, _ in whole}) < 0.9 * len(whole):
        return False
    n_right = sum(row[2:3] == [str(len(row) - 3)] for row in rows)
    is_twinned = all(a == b for a, b, _ in whole) and (len(whole) > 1 or len(rows[0]) > 3)
    if 2 * n_right < len(rows) and not is_twinned:
        return False
    if is_twinned or not _are_integers(rows) or n_right >= 5:
        return True
    if all(a < b for row in rows for a, b in pairwise(map(int, _filled(row)))):  # as FIMI sorts
        if n_right < len(rows):
            return False
    elif n_right == len(rows) and [row[:2] for row in whole] == sorted(row[:2] for row in whole):
        return True
    raise AmbiguityError(
        f"its lines may begin with a Zaki prefix. If so, give {flag('format', 'zaki')}. {as_items}"
    )


def _is_prefix(cells: Row) -> bool:
    return all(INTEGER.fullmatch(cell) for cell in cells)
