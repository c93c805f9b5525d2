"""Find the header: the first row, or one below a title, that is unlike the columns below it."""

import re

from incmine.base.errors import InputError
from incmine.sources.readers.guessing.names import Role, is_plural, plain, role, stem
from incmine.sources.readers.guessing.profiles import Grid, Profile, Row, counts_up, filled, kind_of
from incmine.sources.readers.items import truth
from incmine.sources.readers.options import Options, flag

MAX_TITLE_ROWS = 20
_HEADER_OR_NOT = f"Give {flag('header', True)} if it is a header, or else {flag('header', False)}"


class AmbiguityError(InputError):
    """The layout is not evident. More lines may settle it."""


def header_row(rows: list[Row], lines: list[int], options: Options) -> int | None:
    """`lines` has the line numbers of the first rows, and so shows the blank lines."""
    if options.header is False or not rows:
        return None
    words = [word for name in map(str, options.columns) for word in (name, *name.split(","))]
    named = {plain(word) for word in words if not plain(word).isdigit()}
    tops = [top for top in range(min(len(rows), MAX_TITLE_ROWS)) if _has_title(rows, lines, top)]
    scores = {top: len(named.intersection(map(plain, filled(rows[top])))) for top in tops}
    if not any(scores.values()):
        scores = {top: _evidence(*_headed(rows[top:]), not top, options) for top in tops}
    if any(scores.values()):  # a title may look a little like a header, so the best row wins
        return max(scores, key=scores.__getitem__)
    if not (options.header or named or options.format in ("onehot", "categorical")):
        return None
    for top in reversed(tops):  # the flags call for a header, though none is evident
        row, body = _headed(rows[top:])
        if (body.columns or not top) and 3 * body.verdicts(row)[True] < len(filled(row)):
            return top
    if options.header or named:
        return 0
    raise AmbiguityError(f"{', '.join(rows[0]):.200} is like the rows below it. {_HEADER_OR_NOT}")


def _headed(rows: list[Row]) -> tuple[Row, Grid]:
    """The first row as a header, and the data below it. Files that were joined repeat it."""
    body = [row for row in rows if row != rows[0]]
    header = widened(rows[0], body)
    return header, Grid(body[n_label_rows(header, body) :], header)


def widened(header: Row, body: list[Row]) -> Row:
    """R's `write.table` begins each row with its name, for which the header has no cell."""
    is_longer = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    is_named = len(header) > 1 and all(header) and not is_plural(header[-1])
    has_row_names = is_named and is_longer and len({row[0] for row in body}) == len(body) > 1
    return ["", *header] if has_row_names else header


def n_label_rows(header: Row, body: list[Row]) -> int:
    """A header may go on for one row or two, with words such as units above the numbers."""
    if len(body) < 3 or not (grid := Grid(body[1:], header)).cells.isdisjoint(filled(body[0])):
        return 0
    verdicts = grid.verdicts(body[0])
    has_words = "-" in body[0] or None in map(truth, body[0])  # a dash stands for "no unit"
    is_unlike = not verdicts[True] and verdicts[False] >= min(2, len(filled(body[0])))
    n_typed = sum(column.is_flags or column.kind == "number" for column in grid.used)
    return has_words and is_unlike and n_typed > 1 and 1 + bool(n_label_rows(header, body[1:]))


def _has_title(rows: list[Row], lines: list[int], top: int) -> bool:
    """Whether each row above this one is unlike the data, and is short or set apart."""
    width = len(filled(rows[top])) + (not rows[top][0])
    for at, row in enumerate(rows[:top]):
        names = filled(row) or [""]
        is_apart = lines[top] - lines[at] > top - at or re.search("^#|:$", names[0])
        size = len(set(names)) + (not row[0])
        is_short = size < width and 2 * size <= max(width, 4)
        is_title = is_apart or (is_short and Grid(rows[top + 1 :]).cells.isdisjoint(names))
        if not is_title or row[0] in filled([other[0] for other in rows[top:]]):
            return False
    return True


def _evidence(row: Row, body: Grid, is_first: bool, options: Options) -> int:
    """How many of a row's cells speak for a header; 0 unless it evidently is one."""
    names = filled(row)
    if (is_first or body.rows) and _numbers_slots(row, body, is_first, options):
        return len(names)
    roles = {role(name) for name in names if name not in body.cells} - {None, Role.SLOT, Role.INDEX}
    is_new, is_ragged = body.cells.isdisjoint(names), any(map(is_plural, names))
    if len(names) == 1 and row[0]:
        is_alone = Role.RECEIPT in roles and all(len(other) == 1 for other in body.rows)
        return is_first and bool(roles) and (Role.ITEM in roles or is_ragged or is_alone)
    is_named = len(roles) > 1 or (roles and is_ragged and len(names) == 2)
    fits = (is_ragged or body.columns) if body.rows else is_first
    if (is_new and is_named and fits) or _is_unlike(row, body, len(roles)):
        return 1 + len(roles) + body.verdicts(row)[False]
    are_words = set(map(kind_of, names)) == {"text"} and options.format != "baskets"
    is_new = is_new and not (row[0] and Profile([r[0] for r in (row, *body.rows)]).is_serial)
    return are_words and is_new and len(names) >= len(body.used) - 1 and body.has_attributes


def _numbers_slots(row: Row, body: Grid, is_first: bool, options: Options) -> bool:
    """`Item 1, Item 2…`, or the `0, 1, 2…` of pandas, unless those are what the baskets hold."""
    names = [name for name in row if role(name) is not Role.INDEX]
    word = len(names) > 2 and stem(names[-1])  # any word will do for three, as in `Symptom 1`
    slots = [name for name in names if role(name) is Role.SLOT or stem(name) == word != name]
    numbers = [re.sub(r"\D", "", name).lstrip("0") or "0" for name in slots]
    if not counts_up(numbers) or len(slots) < max(2 - (row == ["", "0"]), len(names) - 2):
        return False
    if stem(slots[0]):
        return stem(slots[0]) not in map(stem, body.cells)
    if slots != names or not (is_first and body.rows):
        return False
    is_padded = slots[0] == "0" and bool(body.columns) and "" in body.cells
    if row[0] and is_padded and body.cells <= {*row, ""} and not options.header:
        raise AmbiguityError(f"{', '.join(row):.200} may be a basket. {_HEADER_OR_NOT}")
    return is_padded or not row[0] or "number" not in map(kind_of, body.cells)


def _is_unlike(row: Row, body: Grid, n_roles: int) -> bool:
    """Whether the numbers, times or flags below a row rule out more of it than they expect."""
    if not 1 < len(body.used) <= len(filled(row)) + 1:
        return False
    verdicts = body.verdicts(row)
    if (itself := Grid([row])).are_integers:  # a basket, unless no basket is like the rows below
        is_onehot = 2 * sum(column.is_flags for column in body.used) > len(body.used)
        return is_onehot and verdicts[False] > 0 and body.n_doubled > itself.n_doubled == 0
    n_unlike = verdicts[False] + (not row[0] and body.columns[0].is_unique)  # as of an index
    return n_unlike > 0 and n_unlike + n_roles > verdicts[True]
