"""The window's rows by item, and the counts of single items and of pairs as rows come and go.

Pairs are the counters of the tree's first level. They are many, and a row touches few of them, so
they are counted row by row.
"""

import numpy as np

from incmine.arrays.bits import LANES, NARROW_LANES, copy_tagged, prefetch
from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.search.layout import GATHERED, SLACK
from incmine.search.sliding.layout import NO_SLOT, WAITING, Index

# Nanoseconds, as measured on the benchmark's long windows.
ITEM_EFFORT = 2
_ROW_EFFORT = 30


@lean_kernel
def append(
    index: Index, stop: int, offsets: Array, codes: Array, min_count: int, waiting: Array
) -> tuple[int, int]:
    """Put rows after row `stop`. Gives the length of the longest, and the size of `waiting`.

    That gets the codes of the items that become frequent and have no slot.
    """
    to, longest, n_waiting = index.offsets[stop], 0, 0
    for row in range(stop, stop + len(offsets) - 1):
        for code in codes[offsets[row - stop] : offsets[row - stop + 1]]:
            item = index.items[code]
            if item.last != row:
                index.codes[np.uint64(to)], index.links[np.uint64(to)] = code, row - item.last
                item.last, item.count, to = row, item.count + 1, to + 1
                if item.count == min_count and item.slot == NO_SLOT:
                    item.slot, waiting[n_waiting] = WAITING, code
                    n_waiting += 1
        index.offsets[row + 1] = to
        longest = max(longest, to - index.offsets[row])
    return longest, n_waiting


@lean_kernel
def count_rows(
    index: Index,
    counters: Array,
    has_risen: Array,
    slots: Array,
    pairs: Array,
    start: int,
    stop: int,
    sign: int,
    min_count: int,
    effort: int,
) -> tuple[int, int]:
    """Count rows in (1) or out (−1) for about so long. Gives the next row and the effort spent.

    `append` has counted the items of entering rows already. `slots` and `pairs` are scratch. The
    pairs of many rows are gathered first, since one flat loop over them is far quicker.
    """
    spent = n_pairs = 0
    while start < stop and spent < effort:
        length, codes = 0, index.codes[index.offsets[start] : index.offsets[start + 1]]
        for code in codes:
            item = index.items[code]
            item.count += min(sign, 0)
            slots[np.uint64(length)] = item.slot
            length += item.slot >= 0
        word, bit = np.uint64(start >> 6), np.int64(1) << (start & 63)
        for i, slot in enumerate(slots[:length]):
            counters[slot] += sign
            if sign > 0:
                index.bits[slot, word] |= bit
            if n_pairs > GATHERED:
                n_pairs = _count_pairs(pairs[:n_pairs], counters, has_risen, sign, min_count)
            at = 0
            while True:
                copy_tagged(pairs, n_pairs + at, slots, at, slot << 32)
                copy_tagged(pairs, n_pairs + at + LANES, slots, at + LANES, slot << 32)
                at += SLACK
                if at >= i:
                    break
            n_pairs += i
        spent += _ROW_EFFORT + ITEM_EFFORT * (len(codes) + length) + length * length // 3
        start += 1
    _count_pairs(pairs[:n_pairs], counters, has_risen, sign, min_count)
    return start, spent


@inline
def _count_pairs(pairs: Array, counters: Array, has_risen: Array, sign: int, min_count: int) -> int:
    """A pair has a slot, which is below 2¹⁶, in each half. Gives 0, the number that are left."""
    for i in range(len(pairs)):  # apart, so that the next loop has many cache misses under way
        a, b = pairs[i] >> 32 & 0xFFFF, pairs[i] & 0xFFFF
        pairs[i] = max(a, b) << 32 | pairs_at(max(a, b), 0) + min(a, b)
    triangle = counters[len(has_risen) :]
    for pair in pairs:
        triangle[np.uint32(pair)] += sign
        if triangle[np.uint32(pair)] == min_count:
            has_risen[pair >> 32] = True
    return 0


@inline
def pairs_at(slot: int, n_slots: int) -> int:
    """Where the counters of an item's node begin: a triangle, after those of the root."""
    return n_slots + (slot * (slot - 1) >> 1)


@lean_kernel
def count_earlier(
    index: Index, counters: Array, new_codes: Array, rows: Array, start: int, stop: int
) -> int:
    """Count rows `start` to `stop` for items that have just got a slot. Gives the effort.

    The links lead from the newest `rows` of the items through just those that hold them, which are
    few. Each is a cache miss, so the items take turns while their next rows are fetched.
    """
    effort, previous = 0, -1
    while effort > previous:
        previous = effort
        for row in rows:
            first = index.offsets[np.uint64(max(row, 0))]
            for at in range(first, first + 3 * NARROW_LANES, NARROW_LANES):
                prefetch(index.codes, at)
                prefetch(index.links, at)
        for i, row in enumerate(rows):
            if row < start:
                continue
            slot, first, last = (
                index.items[new_codes[i]].slot,
                index.offsets[row],
                index.offsets[row + 1],
            )
            pairs, is_counted, back = counters[pairs_at(slot, len(index.bits)) :], row < stop, 0
            counters[slot] += is_counted
            index.bits[slot, row >> 6] |= np.int64(1) << (row & 63)
            for at in range(np.uint64(first), np.uint64(last)):
                other = np.uint32(index.items[index.codes[at]].slot)  # huge if there is none
                pairs[np.uint64(min(other, slot))] += is_counted & (other < slot)
                back += index.links[at] * (other == slot)
            rows[i] = row - back
            prefetch(index.offsets, row - back)
            effort += 5 * _ROW_EFFORT + ITEM_EFFORT * (last - first)
    return effort


@lean_kernel
def unlink(index: Index, start: int, stop: int) -> None:
    """Forget the newest rows, which have been counted out, so that others can take their place."""
    for row in range(stop - 1, start - 1, -1):
        for at in range(index.offsets[row], index.offsets[row + 1]):
            item = index.items[index.codes[at]]
            item.last = max(row - index.links[at], -1)
            if item.slot >= 0:
                index.bits[item.slot, row >> 6] &= ~(np.int64(1) << (row & 63))
