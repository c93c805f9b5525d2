"""The output order: falling count, then length, then items."""

from bisect import bisect_right
from functools import partial
from itertools import pairwise
from operator import neg

import numpy as np

from incmine.arrays.bits import NARROW_LANES, highest_bit, lanes_below, popcount
from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.rows import Coded, Rows
from incmine.arrays.threads import in_parallel

# Sorting rows with so many items takes about 0.2 ms, twice as long as waking a thread.
ITEMS_A_JOB = 50_000
_SHORT_ROW = 64  # up to here, counting each item's smaller ones beats a merge sort


def falling_order(counts: Array) -> Array:
    """A stable argsort from the largest count down."""
    order, spare = np.empty(len(counts), np.int64), np.empty(len(counts), np.int64)
    starts = np.empty(min(16 << len(counts).bit_length(), 2**16), np.uint32)
    return spare if _radix_sort(counts, order, spare, starts) else order


@lean_kernel
def _radix_sort(counts: Array, order: Array, spare: Array, starts: Array) -> bool:
    """Sort by digits that `starts` can count. True if the order has ended up in `spare`."""
    if not len(counts):
        return False
    largest = smallest = counts[0]
    for at, count in enumerate(counts):
        order[np.uint64(at)] = at
        largest, smallest = max(largest, count), min(smallest, count)
    n_bits = highest_bit(largest - smallest) + 1
    n_passes = -(-n_bits // highest_bit(len(starts)))
    for done in range(n_passes):
        width = -(-n_bits // n_passes)
        shift, mask = done * width, (1 << width) - 1
        n_digits = min((largest - smallest) >> shift, mask) + 1
        for digit in range(n_digits):
            starts[np.uint64(digit)] = 0
        for count in counts:
            starts[np.uint64((largest - count) >> shift & mask)] += 1
        total = 0
        for digit in range(n_digits):
            starts[np.uint64(digit)], total = total, total + starts[np.uint64(digit)]
        for entry in order:
            place = np.uint64((largest - counts[np.uint64(entry)]) >> shift & mask)
            spare[starts[place]] = entry
            starts[place] += 1
        order, spare = spare, order
    return n_passes % 2 == 1


def sort_rows(rows: Rows, counts: Array) -> tuple[Rows, Array]:
    """`sort_coded` for rows of small numbers. Gives the rows, and the old position of each."""
    same = np.arange(rows.items.max(initial=0) + 1)
    rows, _, order = sort_coded(Coded(rows.offsets, rows.items.astype(np.uint32), same), counts)
    return rows, order


def sort_coded(source: Coded, counts: Array) -> tuple[Rows, Array, Array]:
    """Sort the items of each row, and then the rows. The keys are the numbers below some n.

    Gives the rows, their counts and their old positions. Rows of one count and length form a
    *group*. One radix sort finds the groups, and each is then sorted within the processor's cache.
    """
    n_rows = len(counts)
    groups = np.empty(n_rows, np.int64)
    n_lengths = _name_groups(source.offsets, counts, groups)
    order = falling_order(groups)
    groups, counts, ends = groups.take(order), groups, np.empty(n_rows + 1, np.int64)
    _read_groups(groups, n_lengths, counts, ends)
    rows = Rows(ends, np.empty(ends[-1], np.int64))

    def sort(start: int, stop: int) -> None:
        narrow = np.empty((2, int(ends[stop] - ends[start]) + NARROW_LANES), np.uint32)
        wide = np.empty((3, max(stop - start, n_lengths)), np.int64)
        _sort_groups(*source, *rows, groups[:stop], order, start, narrow, wide)

    n_jobs = min(len(rows.items) // ITEMS_A_JOB, 64)
    if n_jobs < 2:
        sort(0, n_rows)
    else:
        step = n_rows // n_jobs + 1
        cuts = {bisect_right(groups, -group, key=neg) for group in groups[step::step]}
        in_parallel([partial(sort, *span) for span in pairwise(sorted({0, *cuts, n_rows}))])
    return rows, counts, order


@lean_kernel
def _name_groups(offsets: Array, counts: Array, groups: Array) -> int:
    """Number each row's group, so that the numbers fall in output order. Gives their base."""
    longest = 0
    for row in range(len(counts)):
        groups[row] = offsets[np.uint64(row + 1)] - offsets[row]
        longest = max(longest, groups[row])
    for row in range(len(counts)):
        groups[row] = counts[row] * (longest + 1) + longest - groups[row]
    return longest + 1


@lean_kernel
def _read_groups(groups: Array, n_lengths: int, counts: Array, ends: Array) -> None:
    ends[0] = end = count = length = 0
    previous = -1
    for row in range(len(groups)):
        if groups[row] != previous:
            previous, count = groups[row], groups[row] // n_lengths
            length = (count + 1) * n_lengths - 1 - previous
        end += length
        counts[row], ends[np.uint64(row + 1)] = count, end


@lean_kernel
def _sort_groups(
    offsets: Array,
    codes: Array,
    keys: Array,
    ends: Array,
    items: Array,
    groups: Array,
    order: Array,
    start: int,
    narrow: Array,
    wide: Array,
) -> None:
    """Fill `items` for the groups from row `start` on, and finish `order`. The rest is scratch."""
    gathered, cells, words, spare, ties = narrow[0], narrow[1], wide[0], wide[1], wide[2]
    while start < len(groups):
        stop, length = start + 1, ends[start + 1] - ends[start]
        while stop < len(groups) and groups[np.uint64(stop)] == groups[start]:
            stop += 1
        sources = order[start:stop]
        for row, source in enumerate(sources):
            first = offsets[np.uint64(source)]
            for i in range(length):
                gathered[np.uint64(row * length + i)] = keys[codes[np.uint64(first + i)]]
        for row in range(len(sources)):
            _sort_items(gathered, row * length, length, cells, words, spare)
        _order_rows(cells, len(sources), length, highest_bit(len(keys)) + 1, words, spare, ties)
        for row in range(len(sources)):
            spare[row], first, to = sources[np.uint64(words[row])], words[row] * length, ends[start]
            for i in range(length):
                items[np.uint64(to + row * length + i)] = cells[np.uint64(first + i)]
        for row in range(len(sources)):
            sources[row] = spare[row]
        start = stop


@inline
def _sort_items(row: Array, at: int, length: int, to: Array, words: Array, spare: Array) -> None:
    """Copy distinct items from `row[at:]` to `to[at:]`, in rising order."""
    if length > _SHORT_ROW:
        for i in range(length):
            words[i] = row[np.uint64(at + i)]
        _merge_sort(words[:length], spare)
        for i in range(length):
            to[np.uint64(at + i)] = words[i]
        return
    for i in range(length):
        item = row[np.uint64(at + i)]
        below = lanes_below(row, at, item)
        for lane in range(NARROW_LANES, length, NARROW_LANES):
            below |= lanes_below(row, at + lane, item) << lane
        to[np.uint64(at + popcount(below << (64 - length)))] = item


@inline
def _order_rows(
    cells: Array, n_rows: int, length: int, item_bits: int, words: Array, spare: Array, ties: Array
) -> None:
    """Put the numbers of these rows into `words`, in the order of their items.

    A word holds as many items of a row as fit above its number. Rows that tie on those are sorted
    again by their next items.
    """
    row_bits = highest_bit(n_rows) + 1
    mask, n_packed = (1 << row_bits) - 1, (63 - row_bits) // item_bits
    for row in range(n_rows):
        words[row], ties[row] = row, 1
    column, n_ties = 0, n_rows - 1
    while n_ties and column < length:
        start = n_ties = 0
        while start < n_rows:
            stop = start + 1
            while stop < n_rows and ties[np.uint64(stop)]:
                stop += 1
            if stop > start + 1:
                run = words[start:stop]
                for i in range(len(run)):
                    row, word = run[i] & mask, 0
                    for at in range(column, min(column + n_packed, length)):
                        word = word << item_bits | cells[np.uint64(row * length + at)]
                    run[i] = word << row_bits | row
                _merge_sort(run, spare)
                for i in range(1, len(run)):
                    is_tied = (run[i] ^ run[np.uint64(i - 1)]) <= mask
                    ties[np.uint64(start + i)] = is_tied
                    n_ties += is_tied
            start = stop
        column += n_packed
    for row in range(n_rows):
        words[row] &= mask


@inline
def _merge_sort(words: Array, spare: Array) -> None:
    """Sort distinct numbers. A merge computes its choices, which a processor could not foresee."""
    source, target, n, width = words, spare, len(words), 1
    while width < n:
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            left, right, to = start, middle, start
            while left < middle and right < end:
                a, b = source[np.uint64(left)], source[np.uint64(right)]
                target[np.uint64(to)] = min(a, b)
                left, right, to = left + (a < b), right + (a > b), to + 1
            rest = left if left < middle else right
            for i in range(end - to):
                target[np.uint64(to + i)] = source[np.uint64(rest + i)]
        source, target, width = target, source, 2 * width
    for i in range(n * (highest_bit(width) & 1)):
        words[i] = spare[i]


def distinct_rows(rows: Coded, counts: Array) -> Array:
    """The position of one copy of each itemset. Copies of an itemset have the same count."""
    ordered, _, order = sort_coded(rows._replace(keys=np.arange(len(rows.keys))), counts)
    differs = np.ones(len(order), bool)
    _mark_repeats(*ordered, differs)
    return order[differs]


@lean_kernel
def _mark_repeats(offsets: Array, items: Array, differs: Array) -> None:
    for row in range(1, len(differs)):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        differs[row] = start - offsets[row - 1] != length
        for at in range(start, start if differs[row] else start + length):
            differs[row] |= items[at] != items[at - length]
