"""Lists of items in two flat arrays: transactions and itemsets alike, inside the engine."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import LANES, copy_lanes, lowest_bit
from incmine.arrays.jit import Array, inline, kernel, lean_kernel
from incmine.base.limits import aside

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_QUICKLY_SORTED = 1_000_000  # items


class Rows(NamedTuple):
    """Row r is `items[offsets[r]:offsets[r + 1]]`. Both arrays are int64 and never changed."""

    offsets: Array
    items: Array

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.items.nbytes

    def lengths(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def head(self, n: int) -> "Rows":
        return Rows(self.offsets[: n + 1], self.items[: self.offsets[n]])

    def row_numbers(self) -> Array:
        """The row of each entry of `items`."""
        return np.repeat(np.arange(self.n_rows), self.lengths())

    def keep(self, is_kept: Array) -> "Rows":
        """The same rows with only some entries of `items`."""
        return Rows(offsets_of(is_kept)[self.offsets], self.items[is_kept])

    def take(self, rows: Array) -> "Rows":
        return append_taken(NO_ROWS, self, rows)


NO_ROWS = Rows(np.zeros(1, np.int64), np.zeros(0, np.int64))


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def concat(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    offsets, size = [NO_ROWS.offsets], 0
    for part in parts:
        offsets.append(part.offsets[1:] + size)
        size += len(part.items)
    items = np.concatenate([NO_ROWS.items, *(part.items for part in parts)])
    return Rows(np.concatenate(offsets), items)


def side_by_side(left: Rows, right: Rows) -> Rows:
    """Each row of `left`, followed by the same row of `right`."""
    in_turn = np.arange(2 * left.n_rows).reshape(2, -1).T.ravel()
    return Rows(left.offsets + right.offsets, concat((left, right)).take(in_turn).items)


def append_taken(first: Rows, source: Rows, rows: Array) -> Rows:
    """`first`, then these rows of `source`.

    numpy makes the items' array, since it asks for huge pages and numba does not.
    """
    offsets = _taken_offsets(first.offsets, source.offsets, rows)
    items = np.empty(offsets[-1], np.int64)
    _copy_taken(first.items, *source, rows, items)
    return Rows(offsets, items)


@kernel
def _taken_offsets(first: Array, offsets: Array, rows: Array) -> Array:
    ends = np.empty(len(first) + len(rows), np.int64)
    for at, end in enumerate(first):
        ends[at] = end
    for at, row in enumerate(rows, len(first)):
        end += offsets[row + 1] - offsets[row]
        ends[at] = end
    return ends


@lean_kernel
def _copy_taken(first: Array, offsets: Array, items: Array, rows: Array, taken: Array) -> None:
    for at, item in enumerate(first):
        taken[at] = item
    at = len(first)
    for row in rows:
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        # Most rows are short: a copy of fixed length spares the branches that they mispredict.
        if length <= LANES and start + LANES <= len(items) and at + LANES <= len(taken):
            copy_lanes(taken, at, items, start)
        else:
            for i in range(length):
                taken[np.uint64(at + i)] = items[np.uint64(start + i)]
        at += length


@kernel
def number(items: Array) -> tuple[Array, Array]:
    """Number the distinct items from 0, as they first appear: `items == distinct[codes]`."""
    codes = np.empty(len(items), np.uint32)
    size = 1024
    while size < min(2 * len(items), 2**15):
        size *= 2
    while True:
        distinct = np.empty(size // 2 + 1, np.int64)
        n_distinct = _number_in(np.zeros(size, np.uint32), items, codes, distinct)
        if n_distinct >= 0:
            return codes, distinct[:n_distinct]
        size *= 8


@inline
def _number_in(slots: Array, items: Array, codes: Array, distinct: Array) -> int:
    """Hash with linear probing; a slot holds a code plus 1. Gives -1 if `slots` is too small."""
    shift, mask = np.uint64(64 - lowest_bit(len(slots))), np.uint64(len(slots) - 1)
    n_distinct = 0
    for at, item in enumerate(items):
        slot = (np.uint64(item) * GOLDEN) >> shift
        while slots[slot] and distinct[slots[slot] - np.uint32(1)] != item:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            if n_distinct == len(distinct):
                return -1
            distinct[n_distinct] = item
            n_distinct += 1
            slots[slot] = n_distinct
        codes[at] = slots[slot] - 1
    return n_distinct


@kernel
def falling_order(counts: Array) -> Array:
    """A stable argsort from the largest count down, by radix. No count is negative."""
    order, spare = np.empty(len(counts), np.int64), np.empty(len(counts), np.int64)
    largest = 0
    for i, count in enumerate(counts):
        order[i] = i
        largest = max(largest, count)
    shift = 0
    while largest >> shift:
        starts = np.zeros(min(largest >> shift, 2047) + 2, np.int64)
        for count in counts:
            starts[((largest - count) >> shift & 2047) + 1] += 1
        for at in range(1, len(starts)):
            starts[at] += starts[at - 1]
        for entry in order:
            digit = (largest - counts[entry]) >> shift & 2047
            spare[starts[digit]] = entry
            starts[digit] += 1
        order, spare = spare, order
        shift += 11
    return order


def sort_rows(rows: Rows, counts: Array) -> tuple[Rows, Array]:
    """Sort the items of each row, then the rows: by falling count, length, items.

    Also gives the old position of each row.
    """
    rows = Rows(rows.offsets, rows.items.copy())
    job = partial(_sort_rows, rows.offsets, rows.items, counts, falling_order(counts))
    order = aside(job) if len(rows.items) > _QUICKLY_SORTED else job()
    return rows.take(order), order


@kernel
def _sort_rows(offsets: Array, items: Array, counts: Array, order: Array) -> Array:
    for row in range(len(counts)):
        _shell_sort(items[offsets[row] : offsets[row + 1]])
    spare = np.empty(len(order), np.int64)
    start = 0
    for end in range(1, len(order) + 1):
        if end == len(order) or counts[order[end]] != counts[order[start]]:
            _merge_sort(offsets, items, order[start:end], spare)
            start = end
    return order


@inline
def _shell_sort(values: Array) -> None:
    gap = 1
    while gap < len(values) // 9:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, len(values)):
            value, at = values[i], i
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
        gap //= 3


@inline
def _merge_sort(offsets: Array, items: Array, order: Array, spare: Array) -> None:
    width = 1
    while width < len(order):
        for start in range(0, len(order) - width, 2 * width):
            for i in range(width):
                spare[i] = order[start + i]
            left, right, end = 0, start + width, min(start + 2 * width, len(order))
            while left < width:
                to = left + right - width
                if right < end and _compare(offsets, items, order[right], spare[left]) < 0:
                    order[to] = order[right]
                    right += 1
                else:
                    order[to] = spare[left]
                    left += 1
        width *= 2


@inline
def _compare(offsets: Array, items: Array, a: int, b: int) -> int:
    """Negative if row `a` comes before row `b`, by length and then items; 0 if they are equal."""
    length = offsets[a + 1] - offsets[a]
    if length != offsets[b + 1] - offsets[b]:
        return length - (offsets[b + 1] - offsets[b])
    for i in range(length):
        if items[offsets[a] + i] != items[offsets[b] + i]:
            return -1 if items[offsets[a] + i] < items[offsets[b] + i] else 1
    return 0


def distinct_rows(rows: Rows, counts: Array) -> Array:
    """The position of one copy of each itemset. Copies of an itemset have the same count."""
    ordered, order = sort_rows(rows, counts)
    return order[_differs_from_previous(*ordered)]


@kernel
def _differs_from_previous(offsets: Array, items: Array) -> Array:
    differs = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(differs)):
        differs[row] = row == 0 or _compare(offsets, items, row - 1, row) != 0
    return differs
