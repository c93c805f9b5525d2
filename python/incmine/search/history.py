"""Step 3 of IncMine's slide: how much of its history an itemset keeps."""

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.sorting import falling_order
from incmine.search.layout import History


def history_of(vectors: Array, minsup: Array, most: int) -> History:
    """The table as old rows, without those that need a count above `most`.

    The table is by falling sum and the order here is stable, so of the old rows that hold an
    itemset, the one with the largest vector still comes first.
    """
    margins = np.empty(len(vectors), np.int64)
    n_useful = _find_margins(vectors, minsup, most, margins)
    sources = falling_order(margins)[:n_useful]
    return History(most + 1 - margins.take(sources), sources, vectors, minsup)


@lean_kernel
def _find_margins(vectors: Array, minsup: Array, most: int, margins: Array) -> int:
    """By how much each row's need is below `most + 1`. Gives the number of margins above 0."""
    n_useful = 0
    for row in range(len(vectors)):
        need, older = most + 1, 0
        for k in range(1, len(minsup)):
            older += vectors[np.uint64(row), np.uint64(k - 1)]
            need = min(need, minsup[np.uint64(k)] - older if older else need)
        margins[row] = most + 1 - max(need, 0)
        n_useful += need <= most
    return n_useful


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


def new_vectors(history: History, counts: Array, olds: Array) -> tuple[Array, Array, Array]:
    """The order of the found itemsets by falling sum, and in that order their sums and vectors."""
    sums = np.empty(len(olds), np.int64)
    _find_sums(history, counts, olds, sums)
    order, vectors = falling_order(sums), np.zeros((len(olds), len(history.minsup)), np.int32)
    _fill_vectors(history, counts, olds, sums, order, vectors)
    return order, sums.take(order), vectors


@lean_kernel
def _find_sums(history: History, counts: Array, olds: Array, sums: Array) -> None:
    for i in range(len(olds)):
        sums[i] = surviving_sum(history, counts[i], olds[i])


@lean_kernel
def _fill_vectors(
    history: History, counts: Array, olds: Array, sums: Array, order: Array, vectors: Array
) -> None:
    for row, i in enumerate(order):
        vectors[row, 0], missing = counts[i], sums[i] - counts[i]
        if missing:
            source = np.uint64(history.sources[np.uint64(olds[i])])
            for k in range(1, len(history.minsup)):
                entry = min(missing, history.vectors[source, np.uint64(k - 1)])
                vectors[np.uint64(row), np.uint64(k)] = entry
                missing -= entry
