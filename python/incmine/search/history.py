"""Step 3 of IncMine's slide: how much of its history an itemset keeps."""

import numpy as np

from incmine.arrays.jit import Array, inline, kernel
from incmine.arrays.rows import falling_order
from incmine.search.layout import History


@kernel
def order_history(vectors: Array, minsup: Array, most: int) -> tuple[Array, Array]:
    """`needs` and `sources` of a `History`, without the rows that need a count above `most`.

    The table is by falling sum and the order here is stable, so of the old rows that hold an
    itemset, the one with the largest vector still comes first.
    """
    margins, n_useful = np.empty(len(vectors), np.int64), 0
    for row in range(len(vectors)):
        need, older = most + 1, 0
        for k in range(1, len(minsup)):
            older += vectors[np.uint64(row), np.uint64(k - 1)]
            need = min(need, minsup[np.uint64(k)] - older if older else need)
        margins[row] = most + 1 - max(need, 0)
        n_useful += need <= most
    sources, needs = falling_order(margins)[:n_useful], np.empty(n_useful, np.int64)
    for old, row in enumerate(sources):
        needs[old] = most + 1 - margins[row]
    return needs, sources


@inline
def surviving_sum(history: History, count: int, old: int) -> int:
    """The sum of the first k entries, for the largest k at which it reaches minsup(k); or 0.

    The vector is `count`, then the vector of row `old`.
    """
    total = running = count
    if old >= 0 and history.needs[np.uint64(old)] <= count:
        row = np.uint64(history.sources[np.uint64(old)])
        for k in range(1, len(history.minsup)):
            running += history.vectors[row, np.uint64(k - 1)]
            total = running if running >= history.minsup[np.uint64(k)] else total
    return total


@kernel
def new_vectors(history: History, counts: Array, olds: Array) -> tuple[Array, Array, Array]:
    """The order of the found itemsets by falling sum, and in that order their sums and vectors."""
    totals = np.empty(len(olds), np.int64)
    for i in range(len(olds)):
        totals[i] = surviving_sum(history, counts[i], olds[i])
    order, sums = falling_order(totals), np.empty(len(olds), np.int64)
    vectors = np.zeros((len(order), len(history.minsup)), np.int32)
    for row, i in enumerate(order):
        sums[row], vectors[row, 0] = totals[i], counts[i]
        missing = totals[i] - counts[i]
        if missing:
            source = np.uint64(history.sources[np.uint64(olds[i])])
            for k in range(1, len(history.minsup)):
                entry = min(missing, history.vectors[source, np.uint64(k - 1)])
                vectors[np.uint64(row), np.uint64(k)] = entry
                missing -= entry
    return order, sums, vectors
