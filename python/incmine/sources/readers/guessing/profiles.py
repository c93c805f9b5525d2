"""What the first cells of a column show. They are spelled alike for a file and a data frame."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, zip_longest
from types import NoneType
from typing import Any

from incmine.base.lazy import lazy
from incmine.base.parameters import PLAIN_INTEGER
from incmine.data.fields import leaves, value_text
from incmine.sources.readers.guessing.names import is_moment
from incmine.sources.readers.items import amount, truth

_FEW = 30  # different values in a column that is evidently an attribute
_spelled = lru_cache(maxsize=1024, typed=True)(lambda cell: value_text(cell) or "")

Row = list[str]


def filled(row: Sequence[str]) -> Row:
    return [cell for cell in row if cell]


def counts_up(cells: Row) -> bool:
    return any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))


@lru_cache(maxsize=1024)
def kind_of(cell: str) -> str:
    return "time" if is_moment(cell) else "text" if amount(cell) is None else "number"


def repeats(columns: Iterable["Profile"]) -> bool:
    """Whether two rows agree in all of these columns."""
    rows = list(zip(*(column.cells for column in columns), strict=False))
    return len(set(rows)) < len(rows)


class Profile:
    """`cells` has a text for each cell, which is empty where the value is missing."""

    def __init__(self, cells: Sequence[Any]) -> None:
        if not set(map(type, cells)) <= {str, int, float, bool, NoneType}:
            cells = [value_text(value) for cell in cells for _, value in leaves("", cell)]
        self.cells = list(map(_spelled, cells))
        self.counts = Counter(filter(None, self.cells))
        n_rows, n_filled, n_values = len(self.cells), self.counts.total(), len(self.counts)
        self.is_boolean = n_values > 0 and self.counts.keys() <= {"true", "false"}
        n_present = n_filled - self.counts["0"]  # a pivot table has blanks where others have 0
        self.is_sparse = 5 * n_present <= 3 * n_rows and all(map(str.isdecimal, self.counts))
        self.is_attribute = 0 < n_values <= min(_FEW, n_filled / 2)  # few values, again and again
        self.is_full, self.is_unique = 4 * n_filled >= 3 * n_rows, n_values == n_rows
        self.has_runs = len(list(groupby(self.cells))) == n_values < n_rows  # as a receipt number
        self.is_serial = self.is_unique and n_rows > 3 and self.rises

    @lazy
    def kind(self) -> str:
        """`number` or `time` if nine cells in ten are, and otherwise `text`."""
        kinds = Counter(map(kind_of, filter(None, self.cells)))
        return next((kind for kind, n in kinds.items() if n >= 0.9 * kinds.total()), "text")

    @lazy
    def is_flags(self) -> bool:
        """Marks such as 0 and 1, or counts of which most are 0. Both x and y would be labels."""
        values = {value.lower() for value in self.counts}
        if None in map(truth, values) or values >= {"x", "y"}:
            return False
        is_binary = all(amount(value) in (None, 0, 1) for value in values)
        return is_binary or 2 * self.counts["0"] >= self.counts.total()

    @property
    def is_counts(self) -> bool:
        """Flags, or small numbers among which is 0: what a one-hot table may hold."""
        is_small = all((n := amount(value)) is not None and n < 100 for value in self.counts)
        return self.is_flags or (is_small and "0" in self.counts and not self.is_serial)

    @property
    def rises(self) -> bool:
        """As numbers do, or codes such as `T9` and `T10`."""
        in_order = sorted(self.cells, key=lambda cell: (len(cell), cell))
        return self.cells == in_order and all(cell[-1:].isdigit() for cell in self.cells)

    def expects(self, cell: str) -> bool | None:
        """Whether a cell could be one more of this column. None where that cannot be told."""
        if not (self.counts and (text := _spelled(cell))):
            return None
        if text in self.counts or self.is_flags:
            return text in self.counts or (text in ("0", "1") and self.kind == "number")
        return kind_of(text) == self.kind if self.kind != "text" and self.is_full else None


class Grid:
    """Rows of a text. They have `columns` if most are as wide as the header, or the longest row."""

    def __init__(self, rows: list[Row], header: Row | None = None) -> None:
        self.rows, self.cells = rows, set().union(*rows)
        self._header = header or max(rows, key=len, default=[])

    @lazy
    def are_integers(self) -> bool:
        return all(map(PLAIN_INTEGER.fullmatch, self.cells - {""}))

    @lazy
    def n_doubled(self) -> int:
        """A row of a table often holds a value twice, which a basket hardly does."""
        return sum(len(set(row)) < len(row) for row in map(filled, self.rows))

    @lazy
    def columns(self) -> list[Profile]:
        least, most = len(filled(self._header)), len(self._header)
        even = [row for row in self.rows if len(row) >= least and not any(row[most:])]
        is_even = 3 * len(even) >= 2 * len(self.rows)
        return list(map(Profile, zip_longest(*even, fillvalue=""))) if is_even else []

    @lazy
    def used(self) -> list[Profile]:
        return [column for column in self.columns if column.counts]

    @property
    def has_attributes(self) -> bool:
        """Baskets show an item now in one column and now in another, and end in padding."""
        sizes = [len(column.counts) for column in self.used]
        n_repeating = sum(len(column.counts) < column.counts.total() for column in self.used)
        if not 1 < len(sizes) <= 2 * n_repeating:
            return False
        is_apart = sum(sizes) <= 1.25 * len({value for c in self.used for value in c.counts})
        is_telling = len(self.rows) >= 30 or 4 * self.n_doubled > len(self.rows)
        return is_apart or (is_telling and self.used[-1].is_full)

    def verdicts(self, row: Row) -> Counter[bool | None]:
        """How many cells of a row are like the data, and how many their columns rule out."""
        found = zip(map(Profile.expects, self.columns, row), row, strict=False)
        return Counter(True if v is None and c and c in self.cells else v for v, c in found)
