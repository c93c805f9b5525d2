"""Find the header among the first rows of a delimited text, below any title."""

import re
from collections import Counter
from collections.abc import Sequence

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


def header_row(rows: list[Row], options: Options) -> int | None:
    if options.header is False:
        return None
    words = [word for name in map(str, options.columns) for word in (name, *name.split(","))]
    named = {plain(word) for word in words if not plain(word).isdigit()}
    # A title may name a column too, so the row that names the most wins.
    scores = [len(named.intersection(map(plain, filled(row)))) for row in rows[:MAX_TITLE_ROWS]]
    if max(scores):
        return scores.index(max(scores))
    if options.header and len(filled(rows[0])) > 1 and are_integers(rows[:1]):
        return 0
    for top, row in enumerate(rows[:MAX_TITLE_ROWS]):
        above, body = rows[:top], [other for other in rows[top + 1 :] if other != row]
        if all(len(filled(title)) <= max(len(row), 2) for title in above) and (
            _numbers_slots(row, above, body)
            or _names_roles(row, body, not top)
            or _heads_flags(row, body)
        ):
            return top
        if len(filled(row)) > 1 and are_integers([row]):  # data, which no header can follow
            break
    top = _first_full_row(rows)
    if options.header or named or options.format in ("onehot", "categorical"):
        return top
    if options.format == "baskets":
        return None
    return next((at for at in (0, top) if _heads_columns(rows[at], rows[at + 1 :])), None)


def _first_full_row(rows: list[Row]) -> int:
    """The first row below a title, which is shorter than the rows of its table."""
    width = Counter(len(filled(row)) for row in rows).most_common(1)[0][0]
    tops = (top for top, row in enumerate(rows[:MAX_TITLE_ROWS]) if len(filled(row)) >= width)
    return next(tops, 0)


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
    if others.issubset(row):
        raise AmbiguityError(
            "its first row may number the columns or be a basket. Give "
            f"{flag('header', True)} or {flag('header', False)}"
        )
    return True


def _names_roles(row: Row, body: list[Row], is_first: bool) -> bool:
    names = filled(row)
    roles = set(map(role, names)) - {None, Role.SLOT, Role.INDEX}
    if len(roles) < 3 and not set(names).isdisjoint(cell for other in body for cell in other):
        return False
    if len(names) == 1:
        return is_first and (Role.ITEM in roles or is_plural(names[0]))
    if any(map(is_plural, names)):
        return len(roles) > 1 or (is_first and len(names) == 2 and bool(roles))
    # A few rows that do not fit get their own message later.
    n_fitting = sum(len(filled(other)) <= len(row) <= len(other) + 1 for other in body)
    return len(roles) > 1 and (is_first or Role.ITEM in roles) and 2 * n_fitting >= len(body)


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
        return len(flags) == len(names) and has_repeats
    # Single letters, such as x and y, are as likely to be items.
    is_marked = has_repeats or any(len(c) > 1 or c.isdigit() for column in flags for c in column)
    return is_marked and len(flags) >= max(2, len(columns) / 2)


def _heads_columns(row: Row, body: list[Row]) -> bool:
    """Whether a row is unlike the columns below it, whatever its names are."""
    names = filled(row)
    if {kind_of(name) for name in names} != {"text"} or set(map(role, names)) == {Role.SLOT}:
        return False
    if len(body) < 2 or not (columns := columns_of(body)):
        return False
    if not len(columns) - 1 <= len(names) <= max(map(len, body)) or len(row) < len(columns):
        return False
    sets = [set(filled(column)) for column in columns]
    values = set().union(*sets)
    if not values.isdisjoint(names):
        return False
    # Baskets show an item now in one column and now in another, and are padded at their ends.
    is_apart = sum(map(len, sets)) <= 1.25 * len(values)
    is_full = columns[-1].count("") <= len(body) / 4
    typed = ["text" not in map(kind_of, column) for column in sets]
    if all(typed) or (any(typed) and (is_full or is_apart)):
        return True
    n_repeating = sum(len(column) <= len(body) / 2 for column in sets)
    is_tabular = is_apart or (is_full and len(body) >= 30)
    return len(body) >= 4 and 2 * n_repeating >= len(sets) and is_tabular


def filled(row: Sequence[str]) -> Row:
    return [cell for cell in row if cell]


def are_integers(rows: Sequence[Row]) -> bool:
    return all(PLAIN_INTEGER.fullmatch(cell) for row in rows for cell in row if cell)


def are_flags(cells: Sequence[str]) -> bool:
    return all(truth(cell) is not None and amount(cell) in (None, 0, 1) for cell in set(cells))


def kind_of(cell: str) -> str:
    return "time" if is_moment(cell) else "text" if amount(cell) is None else "number"


def columns_of(rows: list[Row]) -> list[Row]:
    """The columns that hold anything, if there are several and nearly all rows have one width."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    even = [row for row in rows if len(row) == width]
    columns = [column for column in map(list, zip(*even, strict=True)) if any(column)]
    return columns if len(columns) > 1 and len(even) >= 0.9 * len(rows) else []
