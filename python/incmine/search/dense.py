"""Closed itemsets below a dense node, whose rows are single words with a bit for each extension.

Rows that agree on the items still to be branched on are merged into one, with the sum of their
weights and the intersection of their masks, as in LCM (Uno, Kiyomi and Arimura 2004). So the bits
that all rows of a node share are its closure. The last few items are not branched on at all: a
table gives the count and the closure of all their subsets at once.

A task is what `walk` has set aside of one node: a `HEADER`, its itemset, the item of each bit
by rising rank, and then its rows.
"""

from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.bits import (
    LANES,
    claim,
    fold_lanes,
    fold_within,
    highest_bit,
    lanes_reaching,
    lowest_bit,
    popcount,
)
from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.numbering import GOLDEN
from incmine.search.layout import (
    DONE,
    HEADER,
    MASK_BITS,
    MASKS_FULL,
    OUTPUT_FULL,
    PAUSED,
    TABLE_BITS,
    WEIGHTS_FULL,
    record,
)

_SLOT_BITS = 12  # of the hash that finds equal rows; it may miss some, and stays in the cache

# A node on the path. Its rows are `masks[start:stop]`, and its itemset adds the bits `members` to
# the task's. Of `later`, the bits after its own that are frequent, it has yet to branch on `todo`.
_FRAME = record("start stop members later todo")


class Scratch(NamedTuple):
    frames: Array
    slots: Array
    table: Array  # [counts or closures, subset]
    masks: Array
    weights: Array


def new_scratch() -> Scratch:
    frames, slots = np.zeros(MASK_BITS + 1, _FRAME), np.zeros(2**_SLOT_BITS, np.int64)
    table = np.empty((2, 2**TABLE_BITS), np.int64)
    return Scratch(frames, slots, table, np.empty(2**15, np.int64), np.empty(2**15, np.int64))


@lean_kernel
def search_dense(
    tasks: Array,
    states: Array,
    found: Array,
    found_items: Array,
    scratch: Scratch,
    owners: Array,
    min_rows: int,
    until: int,
) -> int:
    """Work through the tasks until the effort reaches `until`. A step that lacks room is redone."""
    state, masks, weights = states[0], scratch.masks, scratch.weights
    while state.task < state.tasks_end:
        task = tasks[state.task :]
        length, n_bits, n_rows, later, is_root = task[0], task[1], task[2], task[3], task[4]
        itemset, items = task[HEADER : HEADER + length], task[HEADER + length :]
        depth = state.dense_depth
        parent, node = scratch.frames[max(depth - 1, 0)], scratch.frames[depth]
        if depth and not parent.todo:
            state.dense_depth -= 1
            state.task += (depth == 1) * (HEADER + length + n_bits + n_rows)
            continue

        node.start = parent.stop if depth else 0
        needed = node.start + 2 * (parent.stop - parent.start if depth else n_rows)
        if needed > min(len(masks), len(weights)):
            return MASKS_FULL if needed > len(masks) else WEIGHTS_FULL
        n_items = (length + n_bits) << TABLE_BITS
        if len(found) - state.n_found < 1 << TABLE_BITS:
            return OUTPUT_FULL
        if len(found_items) - state.n_found_items < n_items:
            return OUTPUT_FULL
        if state.effort > until:
            return PAUSED

        count = 0
        if depth:
            bit = lowest_bit(parent.todo)
            parent.todo &= parent.todo - 1
            if depth == 1 and is_root and not claim(owners, items[bit], state.thread):
                continue
            state.effort += 30 + (parent.stop - parent.start)
            count = _select(masks, weights, parent, node, bit)
            if node.members & ~parent.members & ((1 << bit) - 1):
                continue  # the branch of that earlier bit has this node
            node.later = _frequent(masks, weights, node, parent.later & (-2 << bit), min_rows)
        else:
            for row in range(n_rows):
                masks[row], weights[row] = items[np.uint64(n_bits + row)], 1
            node.stop, node.members, node.later = n_rows, 0, later

        node.todo = tabled = node.later
        for _ in range(min(popcount(tabled), TABLE_BITS)):
            node.todo ^= 1 << highest_bit(node.todo)
        tabled ^= node.todo
        state.effort += (node.stop - node.start) * (1 + popcount(node.later) // 4)
        if node.todo:
            _merge(masks, weights, node, scratch.slots)
        n_closed = 0
        if tabled and (depth or not is_root or state.thread == 1):
            n_closed = _tabulate(masks, weights, node, tabled, scratch.table, min_rows)
            state.effort += 1 << popcount(tabled)
        scratch.table[0, n_closed], scratch.table[1, n_closed] = count, node.members
        for at in range(n_closed + (depth > 0)):
            members = scratch.table[1, at]
            _report(state, found, found_items, itemset, items, members, scratch.table[0, at])
        state.dense_depth += 1
    state.task = state.tasks_end = state.tasks_effort = 0
    return DONE


@inline
def _select(masks: Array, weights: Array, parent: Any, node: Any, bit: int) -> int:
    """Give the node the parent's rows that have the bit. Returns their weight."""
    to = node.start
    for row in range(parent.start, parent.stop):
        mask = masks[np.uint64(row)]
        masks[np.uint64(to)], weights[np.uint64(to)] = mask, weights[np.uint64(row)]
        to += mask >> bit & 1
    shared, count = -1, 0
    for row in range(node.start, to):
        shared &= masks[np.uint64(row)]
        count += weights[np.uint64(row)]
    node.stop, node.members = to, shared
    return count


@inline
def _frequent(masks: Array, weights: Array, node: Any, bits: int, min_rows: int) -> int:
    """Those of the bits that are frequent among the node's rows, and not in all of them."""
    bits, kept = bits & ~node.members, 0
    while bits:
        bit, count = bits & -bits, 0
        for row in range(node.start, node.stop):
            count += weights[np.uint64(row)] * (masks[np.uint64(row)] & bit != 0)
        kept |= bit * (count >= min_rows)
        bits ^= bit
    return kept


@inline
def _merge(masks: Array, weights: Array, node: Any, slots: Array) -> None:
    """Merge rows that agree on the later bits. A slot names a likely twin, or is junk."""
    start, to, later = node.start, node.start, node.later
    for row in range(start, node.stop):
        mask, weight = masks[np.uint64(row)], weights[np.uint64(row)]
        slot = (np.uint64(mask & later) * GOLDEN) >> np.uint64(64 - _SLOT_BITS)
        masks[np.uint64(to)], weights[np.uint64(to)] = mask, 0
        twin = np.uint64(min(start + slots[slot], to))
        twin = twin if (masks[twin] ^ mask) & later == 0 else np.uint64(to)
        masks[twin] &= mask
        weights[twin] += weight
        slots[slot] = np.int64(twin) - start
        to += np.int64(twin) == to
    node.stop = to


@inline
def _tabulate(
    masks: Array, weights: Array, node: Any, bits: int, table: Array, min_rows: int
) -> int:
    """List at the start of `table` the frequent closed itemsets that add only these bits.

    Each row goes to the cell of the subset that it has. Folding every cell into those of its
    subsets then gives each subset its count and its closure.
    """
    counts, closures, n_bits = table[0], table[1], 0
    cells = weights[node.stop : 2 * node.stop - node.start]
    for row in range(len(cells)):
        cells[row] = 0
    while bits:  # one run of adjacent bits at a time
        first = lowest_bit(bits)
        width = lowest_bit(~(bits >> first))
        run = ((1 << width) - 1) << first
        for row in range(len(cells)):
            cells[row] |= (masks[np.uint64(node.start + row)] & run) >> (first - n_bits)
        bits, n_bits = bits ^ run, n_bits + width

    size = max(1 << n_bits, LANES)
    for cell in range(size):
        counts[cell], closures[cell] = 0, -1
    for row in range(len(cells)):
        counts[np.uint64(cells[row])] += weights[np.uint64(node.start + row)]
        closures[np.uint64(cells[row])] &= masks[np.uint64(node.start + row)]
    step = LANES
    while step < size:
        lower = 0
        while lower < size:
            fold_lanes(counts, closures, lower, lower + step)
            lower = (lower + step + LANES) & ~step
        step *= 2

    n_closed, n_members = 0, popcount(node.members)
    for block in range(0, size, LANES):
        fold_within(counts, closures, block)
        frequent: Any = lanes_reaching(counts, block, min_rows) & ~np.int64(block == 0)
        while frequent:
            subset: Any = np.uint64(block + lowest_bit(frequent))
            frequent &= frequent - 1
            closure = closures[subset]
            counts[np.uint64(n_closed)], closures[np.uint64(n_closed)] = counts[subset], closure
            n_closed += popcount(closure) == n_members + popcount(subset)
    return n_closed


@inline
def _report(
    state: Any, found: Array, to: Array, itemset: Array, items: Array, members: int, count: int
) -> None:
    entry, at = found[np.uint64(state.n_found)], state.n_found_items
    entry.length, entry.count = len(itemset) + popcount(members), count
    state.n_found, state.n_found_items = state.n_found + 1, at + entry.length
    state.effort += 10 + entry.length
    for item in itemset:
        to[np.uint64(at)] = item
        at += 1
    while members:
        to[np.uint64(at)] = items[np.uint64(lowest_bit(members))]
        at, members = at + 1, members & (members - 1)
