"""Step 3 of IncMine's slide: how much of its history an itemset keeps."""

import numpy as np

from incmine.jit import Array, inline, kernel
from incmine.search.layout import History


@inline
def surviving(history: History, old: int, count: int) -> tuple[int, int]:
    """The largest k whose first k entries reach minsup(k), and their sum; or (0, 0).

    The vector is `count`, then that of the old row named `old`.
    """
    if old == 0:
        return int(count > 0), count
    vector, minsup = history.vectors[old - 1], history.minsup
    k, total = 0, 0
    running = count
    for i in range(len(minsup)):
        if running >= minsup[i]:
            k, total = i + 1, running
        if i < len(vector):
            running += vector[i]
    return k, total


@kernel
def surviving_sums(history: History, olds: Array, counts: Array) -> Array:
    sums = np.empty(len(olds), np.int64)
    for i in range(len(olds)):
        sums[i] = surviving(history, olds[i], counts[i])[1]
    return sums


@kernel
def surviving_vectors(history: History, olds: Array, counts: Array, sums: Array) -> Array:
    """The new vectors, given their `surviving_sums`."""
    vectors = np.zeros((len(olds), len(history.minsup)), np.int32)
    for row in range(len(olds)):
        vectors[row, 0] = counts[row]
        missing, i = sums[row] - counts[row], 0
        while missing:
            vectors[row, i + 1] = history.vectors[olds[row] - 1, i]
            missing -= vectors[row, i + 1]
            i += 1
    return vectors
