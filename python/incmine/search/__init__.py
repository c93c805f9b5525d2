"""Questions about itemsets, all answered by one depth-first search over rows.

With a `max_length`, a row may be longer than the limit. It then stands for its subsets within the
limit: each of those has the count of the first row that holds it.
"""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.packed import Part
from incmine.arrays.rows import NO_ROWS, Coded, Rows, append_taken, concat
from incmine.arrays.sorting import falling_order, sort_coded
from incmine.base.limits import Budget
from incmine.data.vocabulary import Vocabulary, in_output_order
from incmine.search.history import history_of, new_vectors
from incmine.search.layout import ALL, FALLING, MAXIMAL
from incmine.search.run import Found, search


class Counted(NamedTuple):
    """Itemsets by falling count."""

    itemsets: Rows
    counts: Array

    @property
    def nbytes(self) -> int:
        return self.itemsets.nbytes + self.counts.nbytes

    def reaching(self, min_count: int) -> "Counted":
        n = int(np.count_nonzero(self.counts >= min_count))
        return Counted(self.itemsets.head(n), self.counts[:n])


NOTHING = Counted(NO_ROWS, NO_ROWS.items)


class Labelled(NamedTuple):
    """Itemsets in output order, as places in `labels`: the items that they hold, in that order."""

    stored: Counted
    labels: Array
    sources: Array  # where each itemset stood before
    n_items: int = 0  # the distinct items of an exact window, frequent or not
    min_count: int | None = None  # where the search has chosen the threshold itself


UNMINED = Labelled(NOTHING, NO_ROWS.items, NO_ROWS.items, 0, 0)


def labelled(itemsets: Coded, counts: Array, vocabulary: Vocabulary) -> Labelled:
    """Every key of `itemsets` must be in one of them."""
    places, labels = in_output_order(vocabulary.labels_of(itemsets.keys))
    rows, counts, sources = sort_coded(itemsets._replace(keys=places), counts)
    return Labelled(Counted(rows, counts), labels, sources)


def in_labels(stored: Counted, vocabulary: Vocabulary) -> Labelled:
    """`labelled`, for rows of keys."""
    return labelled(
        Coded(stored.itemsets.offsets, *number(stored.itemsets.items)), stored.counts, vocabulary
    )


def closed_itemsets(
    transactions: Sequence[Part], max_length: int | None, budget: Budget, most: int | None = None
) -> Found:
    """The closed itemsets whose count reaches `budget.min_count`."""
    return search(transactions, budget, min_rows=budget.min_count, max_length=max_length, most=most)


def merge(
    table: Rows,
    vectors: Array,
    segment: Rows | Counted,
    minsup: Array,
    max_length: int | None,
    budget: Budget,
) -> tuple[Counted, Array]:
    """IncMine's update: the semi-FCIs after a slide, by the sums of their vectors, and those.

    Each is an intersection of old semi-FCIs and of closed sets of the new segment. The segment
    may be given by those sets; given by its transactions, it is mined in the same search.
    """
    if isinstance(segment, Counted):
        new, counts, min_rows, most = *segment, 1, int(segment.counts.max(initial=0))
    else:
        new, counts, min_rows, most = segment, NO_ROWS.items, int(minsup[0]), segment.n_rows
    history = history_of(vectors, minsup, most)
    rows = append_taken(new, table, history.sources)
    budget = budget._replace(held=budget.held + rows.nbytes)
    found = search(
        [rows], budget, min_rows=min_rows, max_length=max_length, counts=counts, history=history
    )
    budget.check(12 * len(found.itemsets.codes) + len(found.rows) * (48 + 4 * len(minsup)))
    order, sums, vectors = new_vectors(history, found.counts, found.rows)
    return Counted(found.itemsets.take(order), sums), vectors


def subsets(
    closed: Counted, min_length: int, max_length: int | None, budget: Budget
) -> tuple[Rows, Array]:
    """Every subset of the rows with a length in this range, and the first row that holds each."""
    longest = int(closed.itemsets.lengths().max(initial=0))
    at_least = 0
    for length in range(min_length, min(longest, max_length or longest) + 1):
        at_least += comb(longest, length) * 8 * (length + 2)
        budget.check(at_least)
    found = _search_counted(closed, budget, ALL, min_length, max_length)
    return found.itemsets.rows(), found.rows


def within_length(closed: Counted, max_length: int | None, budget: Budget) -> tuple[Rows, Array]:
    """Replace the rows that are too long by what they stand for; also give each one's old row."""
    lengths = closed.itemsets.lengths()
    if max_length is None or lengths.max(initial=0) <= max_length:
        return closed.itemsets, np.arange(len(lengths))
    short, long = np.flatnonzero(lengths < max_length), np.flatnonzero(lengths >= max_length)
    long_rows = Counted(closed.itemsets.take(long), closed.counts[long])
    parts, sources = subsets(long_rows, max_length, max_length, budget)
    return concat((closed.itemsets.take(short), parts)), np.concatenate((short, long[sources]))


def maximal_rows(closed: Counted, budget: Budget) -> Array:
    """The positions of the rows that no other row holds."""
    return _search_counted(closed, budget, MAXIMAL, 1, None).rows


def likely_generators(closed: Counted, max_length: int | None, budget: Budget) -> Counted:
    """Every itemset whose subsets all have larger counts, among some that are not so."""
    found = _search_counted(closed, budget, FALLING, 1, max_length)
    order = falling_order(found.counts)
    return Counted(found.itemsets.take(order), found.counts[order])


def _search_counted(
    closed: Counted, budget: Budget, report: int, min_length: int, max_length: int | None
) -> Found:
    return search(
        [closed.itemsets],
        budget,
        report=report,
        min_length=min_length,
        max_length=max_length,
        counts=closed.counts,
    )
