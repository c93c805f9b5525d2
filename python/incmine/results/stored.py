"""Looks at a result that stay small, however many itemsets its stored rows stand for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.sorting import sort_rows
from incmine.base.errors import MemoryLimitError
from incmine.base.limits import Budget
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, count_threshold, share, whole
from incmine.data.batch import Batch, Item
from incmine.data.vocabulary import Vocabulary
from incmine.results.itemsets import Itemsets, item_tuples
from incmine.results.result import Result
from incmine.search import Counted, in_labels, within_length

# Long rows are listed in place of their subsets once those would pass both of these. Both are
# round numbers, chosen and not tuned, and docs/moa.md states them.
_MOST_SUBSETS = 100_000  # more lines than anyone reads; 45 items have 1.2 million subsets of five
_MOST_GROWTH = 10  # so that a model which is large anyway is not abridged for a small saving


@dataclass(frozen=True, eq=False)
class StoredSets:
    """Stored itemsets in output order. Iterating gives the items and the counts of each.

    If it `is_abridged`, an itemset may be longer than the maximum length. It then stands for its
    subsets within that length, each of which has the counts of the first itemset that holds it.
    """

    itemsets: Itemsets
    vectors: Array  # [itemset, segment]; those after the last column are zero
    n_counts: int  # for each itemset
    is_abridged: bool
    budget: Budget

    def __len__(self) -> int:
        return len(self.itemsets)

    def __iter__(self) -> Iterator[tuple[tuple[Item, ...], tuple[int, ...]]]:
        rows = self.itemsets.rows
        self.budget.check(len(self) * (400 + 8 * self.n_counts) + 8 * rows.nbytes)  # as objects
        padding = [0] * (self.n_counts - self.vectors.shape[1])
        vectors = (tuple(vector + padding) for vector in self.vectors.tolist())
        return zip(item_tuples(rows, self.itemsets.labels), vectors, strict=True)


def closed_sets(result: Result) -> StoredSets:
    """The frequent closed itemsets with one count each, abridged where they are very many."""
    return stored_sets(result, result.stored.counts[:, None], 1, may_abridge=True)


def stored_sets(result: Result, vectors: Array, n_counts: int, *, may_abridge: bool) -> StoredSets:
    """The result's stored itemsets, each with its row of `vectors`."""
    stored, max_length = result.stored, result.max_length
    budget = Budget(result.memory_limit, result.min_count, stored.nbytes + vectors.nbytes)
    most = max(_MOST_SUBSETS, _MOST_GROWTH * len(stored.counts))
    longest = int(stored.itemsets.lengths().max(initial=0))
    is_abridged = may_abridge and comb(longest, max_length or longest) > most
    try:
        if not is_abridged:
            rows, sources = within_length(stored, max_length, budget)
            is_abridged = may_abridge and len(sources) > most
    except MemoryLimitError:
        if not may_abridge:
            raise
        is_abridged = True
    if is_abridged:
        rows, sources = stored.itemsets, np.arange(len(stored.counts))
    if rows is not stored.itemsets:
        rows, order = sort_rows(rows, stored.counts[sources])
        sources = sources[order]
    counts = stored.counts[sources]
    itemsets = Itemsets(rows, counts, result.labels, result.n_transactions, result.is_exact)
    return StoredSets(itemsets, vectors[sources], n_counts, is_abridged, budget)


def top_frequent(result: Result, k: int) -> Itemsets:
    """`result.frequent().top(k)` for a small k, without listing the other frequent itemsets.

    An itemset comes after all its subsets. So one of the first k is made of the first k items,
    and is too short to have more than k subsets.
    """
    rows, counts = result.stored.itemsets, result.stored.counts
    item_counts = np.zeros(len(result.labels), np.int64)
    np.maximum.at(item_counts, rows.items, counts[rows.row_numbers()])
    is_top = np.zeros(len(item_counts), bool)
    is_top[np.argsort(-item_counts, kind="stable")[: whole("k", k, least=0)]] = True
    rows = rows.keep(is_top[rows.items])
    kept = np.flatnonzero(rows.lengths())
    max_length = min(k.bit_length(), result.max_length or k) or 1
    small = replace(result, stored=Counted(rows.take(kept), counts[kept]), max_length=max_length)
    return small.frequent().top(k)


def frequent_subsets(
    stored: Iterable[tuple[Sequence[Item], int]],
    min_support: float,
    n_transactions: int,
    max_length: int | None = None,
) -> Itemsets:
    """The frequent subsets of itemsets with counts. Each has the largest count of its supersets.

    >>> frequent_subsets([("ab", 2), ("a", 3), ("c", 1)], 0.5, 4).counts.tolist()
    [3, 2, 2]
    """
    min_count = count_threshold(share("min_support", min_support), n_transactions)
    frequent = [(items, count) for items, count in stored if count >= min_count]
    vocabulary = Vocabulary()
    keys = vocabulary.encode(Batch.from_lists([items for items, _ in frequent]))
    counts = np.array([count for _, count in frequent], np.int64)
    listing = in_labels(Counted(keys, counts), vocabulary)
    return Result(
        stored=listing.stored,
        labels=listing.labels,
        start=0,
        stop=n_transactions,
        min_count=min_count,
        max_length=max_length,
        is_exact=False,
        memory_limit=DEFAULT_MEMORY_LIMIT,
    ).frequent()
