"""Find the header among the first rows of a delimited text.

A row that looks like the data is never skipped, and never made the header. So the header is the
first row, or has only a title above it. Its names, or its contrast with the rows below, show it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from incmine.base.errors import InputError
from incmine.base.parameters import PLAIN_INTEGER
from incmine.sources.readers.guessing.names import (
    Role,
    is_moment,
    is_plural,
    plain,
    role,
    slot_number,
)
from incmine.sources.readers.items import amount, truth
from incmine.sources.readers.options import Options, flag

MAX_TITLE_ROWS = 20

Row = list[str]


class AmbiguityError(InputError):
    """The layout is not evident. More lines may settle it."""


def header_row(rows: list[Row], lines: list[int], options: Options) -> int | None:
    """`lines` has the line numbers of the first rows, and so shows the blank lines."""
    if options.header is False:
        return None
    words = [word for name in map(str, options.columns) for word in (name, *name.split(","))]
    named = {plain(word) for word in words if not plain(word).isdigit()}
    tops = [top for top in range(min(len(rows), MAX_TITLE_ROWS)) if _has_title(rows, lines, top)]
    # A title may name a column too, so the row that names the most wins.
    scores = [len(named.intersection(map(plain, filled(rows[top])))) for top in tops]
    if max(scores):
        return tops[scores.index(max(scores))]
    if options.header and len(filled(rows[0])) > 1 and are_integers(rows[:1]):
        return 0
    for top in tops:
        row, above, body = rows[top], rows[:top], _below(rows, top)
        if (
            _numbers_slots(row, above, body)
            or _names_roles(row, body, not top)
            or _heads_flags(row, body[n_label_rows(row, body) :])
        ):
            return top
    width = Counter(map(_width, rows)).most_common(1)[0][0]
    full = [top for top in tops if _width(rows[top]) >= width]
    top = next((top for top in reversed(full) if _is_unlike(rows[top], _below(rows, top))), 0)
    if options.header or named:
        return top
    if options.format in ("onehot", "categorical"):
        is_categorical = options.format == "categorical"
        share = _share_alike(rows[top], _below(rows, top), by_kind=is_categorical)
        if share >= 1 / 3 if is_categorical else share > 1 / 2:
            raise AmbiguityError(
                f"its first row, {', '.join(rows[top]):.200}, looks like the rows below it. Give "
                f"{flag('header', True)} if it names the columns, or else {flag('header', False)}"
            )
        return top
    if options.format == "baskets":
        return None
    return next((at for at in (top, 0) if _heads_columns(rows[at], _below(rows, at))), None)


def _below(rows: list[Row], top: int) -> list[Row]:
    """Files that were joined repeat their header."""
    return [row for row in rows[top + 1 :] if row != rows[top]]


def _width(row: Row) -> int:
    return max((at for at, cell in enumerate(row, 1) if cell), default=0)


def _has_title(rows: list[Row], lines: list[int], top: int) -> bool:
    """Whether all rows above this one are unlike the data: set apart, or short and not repeated."""
    if not top:
        return True
    firsts = {cell for row in rows[top:] for cell in row[:1]}
    cells = {cell for row in rows[top + 1 :] for cell in row}
    gaps = [at + 1 for at, (a, b) in enumerate(pairwise(lines[: top + 1])) if b > a + 1]
    for at, row in enumerate(rows[:top]):
        names = filled(row) or [""]
        if (len(names) > 1 and are_integers([row])) or (row[0] and row[0] in firsts):
            return False
        is_apart = at < max(gaps, default=0) or names[0].endswith(":") or names[0][:1] == "#"
        size, width = _width(row) if len(set(names)) > 1 else 1, _width(rows[top])
        is_short = size < width and 2 * size <= max(width, 4) and row != ["", names[0]]
        if not (is_apart or (is_short and cells.isdisjoint(names))):
            return False
    return True


def _share_alike(row: Row, body: list[Row], *, by_kind: bool = False) -> float:
    """Of the cells that come again in their columns or, `by_kind`, are numbers above numbers."""
    if not by_kind and are_integers([row]) and not are_flags(row):  # items that are numbers
        return 0
    if row[-2:] == [str(len(row) - 2), str(len(row) - 1)]:  # as pandas numbers its columns
        return 0
    n_alike = 0
    for at, cell in enumerate(row):
        column = {other[at] for other in body if at < len(other)}
        is_number = by_kind and kind_of(cell) != "text" and kind_of(cell) in map(kind_of, column)
        n_alike += bool(cell) and (cell in column or is_number)
    return n_alike / max(len(filled(row)), 1)


def _is_unlike(row: Row, body: list[Row]) -> bool:
    return row[0] != "1" and _share_alike(row, body, by_kind=not are_integers([row])) <= 1 / 2


def n_label_rows(header: Row, body: list[Row]) -> int:
    """1 if the header goes on in a second row, with words such as units above all the numbers."""
    if len(body) < 3 or not (columns := columns_of(body[1:], keep_empty=True)):
        return 0
    is_number = [
        any(column) and all(truth(cell) is not None for cell in set(column)) for column in columns
    ]
    cells = [(cell, number) for cell, number in zip(body[0], is_number, strict=False) if cell]
    has_dashes = any("-" in column for column in columns)  # else a dash stands for "no unit"
    is_value = (truth(cell) is not None and (cell != "-" or has_dashes) for cell, _ in cells)
    if sum(is_number) < 2 or any(is_value):
        return 0
    n_misplaced = sum(number for _, number in cells)
    if any(cell in column for cell, column in zip(body[0], columns, strict=False) if cell):
        return 0
    return int(n_misplaced >= min(2, len(cells)) > 0 and len(body[0]) <= len(header))


def _numbers_slots(row: Row, above: list[Row], body: list[Row]) -> bool:
    """`Item 1, Item 2…`, or the `0, 1, 2…` of pandas, unless those are what the baskets hold."""
    slots = [cell for cell in row if role(cell) is Role.SLOT]
    if len(slots) < max(2, len(filled(row)) - 2):
        return False
    numbers, stem = list(map(slot_number, slots)), plain(slots[0]).rstrip("0123456789")
    if numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(slots))):
        return False
    if not stem and (above or not body or None in map(role, row)):
        return False
    others = {cell for other in above + body for cell in other if cell}
    if not any(re.fullmatch(rf"{stem}\d+", plain(cell)) for cell in others):
        return True
    is_padded = all(len(other) == len(row) for other in body) and not all(map(all, body))
    if stem or numbers[0] or not all(row[1:]) or (row[0] and not is_padded):
        return False
    if row[0] and others.issubset(row):
        raise AmbiguityError(
            "its first row may number the columns or be a basket. Give "
            f"{flag('header', True)} or {flag('header', False)}"
        )
    return True


def _names_roles(row: Row, body: list[Row], is_first: bool) -> bool:
    names = filled(row)
    roles = set(map(role, names)) - {None, Role.SLOT, Role.INDEX}
    if is_first and len(row) == 2 and not row[0] and body:  # a series of pandas, with its index
        return all(len(other) == 2 and other[0] for other in body)
    again = set(names).intersection(cell for other in body for cell in other)
    if again and (len(roles) < 3 or len(again) > 1 or not columns_of([row, *body])):
        return False
    if len(names) == 1:
        is_receipt = Role.RECEIPT in roles and all(len(other) == 1 for other in body)
        return is_first and (Role.ITEM in roles or is_plural(names[0]) or is_receipt)
    if any(map(is_plural, names)):
        return len(roles) > 1 or (is_first and len(names) == 2 and bool(roles))
    # A few rows that do not fit get their own message later.
    n_fitting = sum(len(filled(other)) <= len(row) <= len(other) + 1 for other in body)
    if not is_first and not (Role.ITEM in roles and columns_of([row, *body])):
        return False
    return len(roles) > 1 and 2 * n_fitting >= len(body)


def _heads_flags(row: Row, body: list[Row]) -> bool:
    """Whether one-hot rows follow."""
    names = filled(row)
    if len(names) < 2 or len(set(names)) < len(names) - 1 or are_flags(names):
        return False
    rows = [other for other in body[:50] if len(other) >= len(names)]
    if 2 * len(rows) <= len(body[:50]):
        return False
    columns = [column for column in list(zip(*rows, strict=False))[: len(row)] if any(column)]
    flags = [column for column in columns if are_flags(column)]
    has_repeats = any(len(set(filled(other))) < len(filled(other)) for other in rows)
    if are_integers([names]):  # a basket of numbers, unless no basket could be like those below
        return len(flags) >= len(names) and has_repeats
    # Single letters, such as x and y, are as likely to be items.
    is_marked = has_repeats or any(len(c) > 1 or c.isdigit() for column in flags for c in column)
    return is_marked and len(flags) >= max(2, len(columns) / 2) and _share_alike(row, body) <= 1 / 2


def _heads_columns(row: Row, body: list[Row]) -> bool:
    """Whether a row is unlike the columns below it, whatever its names are."""
    names = filled(row)
    if {kind_of(name) for name in names} != {"text"} or set(map(role, names)) == {Role.SLOT}:
        return False
    if len(body) < 2 or not (columns := columns_of(body)):
        return False
    if not len(columns) - 1 <= len(names) <= max(map(len, body)):
        return False
    sets = [set(filled(column)) for column in columns]
    values = set().union(*sets)
    if not values.isdisjoint(names) or (len(row) < len(columns) and not has_row_names(row, body)):
        return False
    # Baskets show an item now in one column and now in another, and are padded at their ends.
    is_apart = sum(map(len, sets)) <= 1.25 * len(values)
    is_full = columns[-1].count("") <= len(body) / 4
    typed = ["text" not in map(kind_of, column - {"NA", "?"}) for column in sets]
    if all(typed) or (any(typed) and (is_full or is_apart)):
        return True
    n_repeating = sum(len(set(column)) < len(column) for column in map(filled, columns))
    n_doubled = sum(len(set(filled(other))) < len(filled(other)) for other in body)
    is_tabular = is_apart or (is_full and (len(body) >= 30 or 4 * n_doubled > len(body)))
    return 2 * n_repeating >= len(sets) and is_tabular


def has_row_names(header: Row, body: list[Row]) -> bool:
    """R's `write.table` begins each row with its name, for which the header has no cell."""
    if len(header) < 2 or len(body) < 2 or not all(header) or is_plural(header[-1]):
        return False
    is_longer = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    return is_longer and len({row[0] for row in body}) == len(body)


def filled(row: Sequence[str]) -> Row:
    return [cell for cell in row if cell]


def are_integers(rows: Sequence[Row]) -> bool:
    return all(PLAIN_INTEGER.fullmatch(cell) for row in rows for cell in row if cell)


def are_flags(cells: Sequence[str]) -> bool:
    return all(truth(cell) is not None and amount(cell) in (None, 0, 1) for cell in set(cells))


def kind_of(cell: str) -> str:
    return "time" if is_moment(cell) else "text" if amount(cell) is None else "number"


def columns_of(rows: list[Row], *, keep_empty: bool = False) -> list[Row]:
    """The columns that hold anything, if there are several and nearly all rows have one width."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    even = [row for row in rows if len(row) == width]
    columns = [c for c in map(list, zip(*even, strict=True)) if keep_empty or any(c)]
    return columns if len(columns) > 1 and len(even) >= 0.9 * len(rows) else []
