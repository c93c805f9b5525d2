"""A list of the itemsets that tell two groups of transactions apart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows
from incmine.base.parameters import whole
from incmine.data.batch import Item
from incmine.results.display import item_text, p_text, plural
from incmine.results.itemsets import arrow_metadata, data_frame, item_lists, item_tuples
from incmine.results.listing import Listing

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class Difference(NamedTuple):
    """Some items, with the number and the share of each group's transactions that hold them."""

    items: tuple[Item, ...]
    count_a: int
    count_b: int
    support_a: float
    support_b: float
    ratio: float  # the higher support divided by the lower one, which may give infinity
    p_value: float  # of Fisher's exact test, two-sided


@dataclass(frozen=True, eq=False, repr=False)
class Differences(Listing[Difference]):
    """Differences, strongest first: by rising `p_value`. `rows` holds positions in `labels`."""

    rows: Rows
    counts_a: Array
    counts_b: Array
    p_values: Array
    labels: Array
    n_a: int  # the transactions of group a
    n_b: int
    names: tuple[str, str] = ("a", "b")
    why_empty: str = ""

    noun = "difference"
    is_exact = True

    @property
    def counts(self) -> Array:  # type: ignore[override]
        return self.counts_a + self.counts_b

    @property
    def n_transactions(self) -> int:  # type: ignore[override]
        return self.n_a + self.n_b

    @property
    def supports_a(self) -> Array:
        return self.counts_a / self.n_a

    @property
    def supports_b(self) -> Array:
        return self.counts_b / self.n_b

    @property
    def ratios(self) -> Array:
        # From the counts, since 0.6 / 0.1 is not 6.
        low, high = np.sort((self.counts_a * self.n_b, self.counts_b * self.n_a), axis=0)
        return np.divide(high, low, out=np.full(len(low), inf), where=low > 0)

    def numbers(self) -> dict[str, Array]:
        """The columns beside the items, under the names that a `Difference` has."""
        sides = self.counts_a, self.counts_b, self.supports_a, self.supports_b
        return dict(zip(Difference._fields[1:], (*sides, self.ratios, self.p_values), strict=True))

    def __iter__(self) -> Iterator[Difference]:
        columns = (column.tolist() for column in self.numbers().values())
        return map(Difference, item_tuples(self.rows, self.labels), *columns)

    def cells(self) -> list[list[str]]:
        headings = ["count a", "count b", "support a", "support b", "higher in", "p", "items"]
        return [headings, *map(_cells, self)]

    def describe(self) -> str:
        """One line that says which the groups are."""
        a, b = (
            f"{side if side == name else f'{side}: {name}'} ({plural(n, 'transaction')})"
            for side, name, n in zip("ab", self.names, (self.n_a, self.n_b), strict=True)
        )
        return f"{a} and {b}"

    def top(self, k: int) -> "Differences":
        return self[: whole("k", k, least=0)]

    def take(self, positions: Array) -> "Differences":
        names = "counts_a", "counts_b", "p_values"
        columns = {name: getattr(self, name)[positions] for name in names}
        return replace(self, rows=self.rows.take(positions), **columns)

    def to_arrow(self) -> "pa.Table":
        """The fields of a `Difference` as columns."""
        import pyarrow as pa

        sizes = {"n_a": str(self.n_a), "n_b": str(self.n_b)}
        columns = {"items": item_lists(self.rows, self.labels), **self.numbers()}
        return pa.table(columns, metadata=arrow_metadata(self.n_transactions, True) | sizes)

    def to_pandas(self) -> "pd.DataFrame":
        """The fields of a `Difference` as columns, with the items as frozensets."""
        return data_frame(self, {"items": self.rows, **self.numbers()})

    def _widths(self, headings: list[str]) -> list[int]:
        ratio = self.ratios.max(initial=1, where=self.ratios < inf)
        a, b = (f"{counts.max(initial=0):,}" for counts in (self.counts_a, self.counts_b))
        widest = a, b, "", "", f"{ratio:,.1f}x a", "1.0e-100"
        return [max(map(len, pair)) for pair in zip(headings, widest, strict=True)]

    def _summary(self) -> str:
        return f"{plural(len(self), self.noun)} between {self.describe()}"


def _cells(row: Difference) -> list[str]:
    side = "a" if row.support_a > row.support_b else "b"
    higher = f"only {side}" if row.ratio == inf else f"{row.ratio:,.1f}x {side}"
    supports = f"{row.support_a:.2%}", f"{row.support_b:.2%}"
    counts = f"{row.count_a:,}", f"{row.count_b:,}"
    return [*counts, *supports, higher, p_text(row.p_value), item_text(row.items)]
