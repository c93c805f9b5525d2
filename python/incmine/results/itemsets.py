"""A list of itemsets with their counts, held in arrays."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.lookup import find_rows
from incmine.arrays.rows import Rows, offsets_of
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, whole
from incmine.data.batch import Item, as_transaction
from incmine.results.display import item_text, plural
from incmine.results.listing import Listing
from incmine.results.matching import Matcher

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Items = Item | Iterable[Item]  # one item may stand alone


class Itemset(NamedTuple):
    """Some items, with the number and the share of the transactions that hold them all."""

    items: tuple[Item, ...]
    count: int  # type: ignore[assignment]
    support: float


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(Listing[Itemset]):
    """Itemsets by falling count, then length, then items, with integers before texts.

    `rows` holds positions in `labels`, which is in that same order of items.
    """

    rows: Rows
    counts: Array
    labels: Array
    n_transactions: int
    is_exact: bool
    why_empty: str = ""

    noun = "itemset"

    def __iter__(self) -> Iterator[Itemset]:
        items = item_tuples(self.rows, self.labels)
        return map(Itemset, items, self.counts.tolist(), self.supports.tolist())

    def cells(self) -> list[list[str]]:
        lines = ([f"{x.count:,}", f"{x.support:.2%}", item_text(x.items)] for x in self)
        return [["count", "support", "items"], *lines]

    @property
    def supports(self) -> Array:
        return self.counts / max(self.n_transactions, 1)

    def top(self, k: int) -> "Itemsets":
        """The first k itemsets. In a result's order, they have the largest counts."""
        return self[: whole("k", k, least=0)]

    def filter(
        self,
        *,
        containing: Items = (),
        min_length: int = 1,
        max_length: int | None = None,
    ) -> "Itemsets":
        """The itemsets that hold every item of `containing` and have a length in this range."""
        items = as_items(containing)
        kept = self.take(
            np.flatnonzero(passes(self.rows, self.labels, items, min_length, max_length))
        )
        if len(kept) or not len(self):
            return kept
        why, longest = self._why_none(items), self.rows.lengths().max()
        if min_length > longest:
            why = f"the longest itemset has {plural(int(longest), 'item')}"
        return replace(kept, why_empty=why)

    def matches(
        self, transactions: Any, *, memory_limit: int | str = DEFAULT_MEMORY_LIMIT
    ) -> Array:
        """Booleans [transaction, itemset], for anything that a miner can learn."""
        return Matcher(self.rows, self.labels).matrix(transactions, memory_limit)

    def positions_in(self, other: "Itemsets") -> Array:
        """Where each itemset stands in `other`, or -1. The two may come from different miners."""
        codes = {label: code for code, label in enumerate(other.labels.tolist())}
        recoded = np.array([codes.get(label, -1) for label in self.labels.tolist()], np.int64)
        mine = Rows(self.rows.offsets, recoded.take(self.rows.items))
        return find_rows(mine, other.rows)

    def take(self, positions: Array) -> "Itemsets":
        return replace(self, rows=self.rows.take(positions), counts=self.counts[positions])

    def to_dict(self) -> dict[frozenset[Item], int]:
        itemsets = map(frozenset, item_tuples(self.rows, self.labels))
        with many_objects():
            return dict(zip(itemsets, self.counts.tolist(), strict=True))

    def to_arrow(self) -> "pa.Table":
        """Columns `items`, `count` and `support`. See `item_lists` for the type of the items."""
        import pyarrow as pa

        items = item_lists(self.rows, self.labels)
        columns = {"items": items, "count": self.counts, "support": self.supports}
        return pa.table(columns, metadata=arrow_metadata(self.n_transactions, self.is_exact))

    def to_pandas(self) -> "pd.DataFrame":
        """mlxtend's columns: `support` and `itemsets`."""
        return data_frame(self, {"support": self.supports, "itemsets": self.rows})


def data_frame(found: Listing[Any], columns: dict[str, Rows | Array]) -> "pd.DataFrame":
    """A frame in which rows of items are frozensets."""
    import pandas as pd

    def column(values: Rows | Array) -> Any:
        if not isinstance(values, Rows):
            return values
        return pd.Series(map(frozenset, item_tuples(values, found.labels)), dtype=object)

    with many_objects():
        frame = pd.DataFrame({name: column(values) for name, values in columns.items()})
    frame.attrs = {"n_transactions": found.n_transactions, "is_exact": found.is_exact}
    return frame


@contextmanager
def many_objects() -> Iterator[None]:
    """Pause the cycle collector, which would take most of the time to make a million sets."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def item_tuples(rows: Rows, labels: Array) -> Iterator[tuple[Item, ...]]:
    if len(rows.items) > len(labels):  # one Python object for each label, not for each use of it
        labels = labels.astype(object)
    items = tuple(labels.take(rows.items).tolist())
    return (items[start:stop] for start, stop in pairwise(rows.offsets.tolist()))


def item_lists(rows: Rows, labels: Array) -> "pa.Array":
    """Arrow lists of int64 or, if any label is no such integer, of every item as a text."""
    import pyarrow as pa

    if labels.dtype == np.int64:
        names = pa.array(labels)
    else:
        names = pa.array([str(label) for label in labels], pa.string())
    return pa.ListArray.from_arrays(pa.array(rows.offsets, pa.int32()), names.take(rows.items))


def arrow_metadata(n_transactions: int, is_exact: bool) -> dict[str, str]:
    return {"n_transactions": str(n_transactions), "is_exact": str(is_exact).lower()}


def as_items(items: Items) -> list[Item]:
    return as_transaction([items] if isinstance(items, str | int | np.integer) else items)


def passes(
    rows: Rows, labels: Array, items: Items, min_length: int, max_length: int | None, side: str = ""
) -> Array:
    """For each row, whether `Itemsets.filter` keeps it. `side` is part of the parameters' names."""
    lengths = rows.lengths()
    keep = holds_all(rows, labels, items) & (lengths >= whole(f"min_{side}length", min_length))
    if max_length is not None:
        keep &= lengths <= whole(f"max_{side}length", max_length)
    return keep


def holds_all(rows: Rows, labels: Array, items: Items) -> Array:
    """For each row, whether it holds every one of `items`."""
    if not (wanted := set(as_items(items))):
        return np.ones(rows.n_rows, bool)
    is_wanted = np.array([label in wanted for label in labels.tolist()], bool)
    hits = offsets_of(is_wanted.take(rows.items))[rows.offsets]
    return hits[1:] - hits[:-1] == len(wanted)
