"""The window's rows by item, and the counts of single items and of pairs as rows come and go.

Pairs are the counters of the tree's first level. They are many, and a row touches few of them, so
they are counted row by row.
"""

import numpy as np

from incmine.arrays.bits import NARROW_LANES, lanes_below, popcount
from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.search.sliding.layout import NO_SLOT, WAITING, Index

# Nanoseconds, as measured on the benchmark's long windows.
ITEM_EFFORT = 2
_ROW_EFFORT = 20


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
    start: int,
    stop: int,
    sign: int,
    min_count: int,
    effort: int,
) -> tuple[int, int]:
    """Count rows in (1) or out (−1) for about so long. Gives the next row and the effort spent.

    `append` has counted the items of entering rows already. `slots` is scratch.
    """
    spent, n_slots = 0, len(has_risen)
    ordered = slots[len(slots) // 2 :]
    while start < stop and spent < effort:
        length, codes = 0, index.codes[index.offsets[start] : index.offsets[start + 1]]
        for code in codes:
            item = index.items[code]
            item.count += min(sign, 0)
            slots[np.uint64(length)] = item.slot
            length += item.slot >= 0
        _sort(slots, length, ordered)
        for i in range(length):
            slot, most = ordered[np.uint64(i)], 0
            counters[slot] += sign
            index.bits[slot, np.uint64(start >> 6)] |= np.int64(1) << (start & 63)
            pairs = counters[pairs_at(slot, n_slots) :]
            for other in ordered[:i]:
                pairs[other] += sign
                most = max(most, pairs[other])
            has_risen[slot] |= most >= min_count
        spent += _ROW_EFFORT + ITEM_EFFORT * (len(codes) + 2 * length) + length * length // 4
        start += 1
    return start, spent


@inline
def pairs_at(slot: int, n_slots: int) -> int:
    """Where the counters of an item's node begin: a triangle, after those of the root."""
    return n_slots + slot * (slot - 1) // 2


@inline
def _sort(slots: Array, length: int, ordered: Array) -> None:
    for lane in range(NARROW_LANES):
        slots[np.uint64(length + lane)] = 2**31 - 1
    for slot in slots[:length]:
        place = 0
        for lane in range(0, length, NARROW_LANES):
            place += popcount(lanes_below(slots, lane, slot))
        ordered[np.uint64(place)] = slot


@lean_kernel
def count_earlier(
    index: Index, counters: Array, n_slots: int, new_codes: Array, start: int, stop: int
) -> int:
    """Count rows `start` to `stop` for items that have just got a slot. Gives the effort.

    The links lead through just the rows that hold an item, and it was rare among these.
    """
    effort = 0
    for new_code in new_codes:
        row, slot = np.int64(index.items[new_code].last), index.items[new_code].slot
        pairs = counters[pairs_at(slot, n_slots) :]
        while row >= start:
            is_counted, first, last = row < stop, index.offsets[row], index.offsets[row + 1]
            counters[slot] += is_counted
            index.bits[slot, row >> 6] |= np.int64(1) << (row & 63)
            for at in range(np.uint64(first), np.uint64(last)):
                other = index.items[index.codes[at]].slot
                if 0 <= other < slot:
                    pairs[np.uint64(other)] += is_counted
                row -= index.links[at] * (other == slot)
            effort += 2 * _ROW_EFFORT + ITEM_EFFORT * (last - first)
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
