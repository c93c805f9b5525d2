"""One pass over the kept tree: move its counts, mend it, and mark the closed frequent itemsets.

A node's children are numbered as they were made, and each extends the node only by the items of
earlier siblings. So an itemset that becomes frequent is the new last child of some node, and no
other node changes. A closed itemset is met once: from the root, always take the last child whose
item it has.

As in the search from nothing, a node takes in the earlier siblings that all its rows hold. If they
all hold any other item, another branch has what lies below, and the node stays a *bud*. A node
whose closure changes is grown again. With a `max_length` the tree instead has every frequent
itemset up to that length, because a way through another branch could be too long.
"""

from typing import Any

import numpy as np

from incmine.arrays.bits import highest_bit, popcount
from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.search.sliding.layout import (
    BUD,
    COUNT_BITS,
    COUNTERS_FULL,
    DONE,
    ENTRIES_FULL,
    EXPIRED,
    HELD,
    MOVED,
    NEVER,
    NODES_FULL,
    PATH_FULL,
    PAUSED,
    POOL_FULL,
    SETTLED,
    SLOTS_FULL,
    Index,
    Tree,
)

# Nanoseconds, as measured on the benchmark's long windows. A word takes about one.
_VISIT_EFFORT = 12
_EXAMINE_EFFORT = 150


@lean_kernel
def walk(index: Index, tree: Tree, effort: int) -> tuple[int, int, int]:
    """Walk on for about so long. Gives a status, the effort spent and the number of entries.

    A visit begins only if it has all the room that it could need.
    """
    state, status = tree.state[0], DONE
    state.effort = 0
    while state.depth >= 0:
        above = tree.frames[np.uint64(state.depth)]
        parent = tree.nodes[np.uint64(above.node)]
        if above.next == parent.n_children:
            state.depth -= 1
            continue
        node = tree.nodes[np.uint64(parent.first + above.next)]
        count = tree.counters[np.uint64(parent.counters + node.column)] & COUNT_BITS
        # A node that has only just become rare is kept, since it is likely to come back.
        if 4 * count < 3 * state.min_count or (count < state.min_count and node.entry == BUD):
            node.entry, node.n_children, node.expires = BUD, 0, EXPIRED
            above.next += 1
            continue
        status = PAUSED if state.effort > effort else _room(tree, above.next)
        if status != DONE:
            break
        frame = tree.frames[np.uint64(state.depth + 1)]
        frame.node, frame.next = parent.first + above.next, 0
        state.held_depth = min(state.held_depth, state.depth)
        _visit(index, tree, parent, tree.nodes[parent.first : frame.node], node, count)
        above.next += 1
        state.depth += node.n_children > 0
    return status, state.effort, state.n_entries


@inline
def _room(tree: Tree, n_siblings: int) -> int:
    state, longest = tree.state[0], len(tree.scratch)
    if state.depth + 1 == len(tree.frames):
        return PATH_FULL
    if state.n_nodes + 2 * n_siblings > len(tree.nodes):
        return NODES_FULL
    if state.n_counters + n_siblings > len(tree.counters):
        return COUNTERS_FULL
    if state.n_pool + longest > len(tree.pool):
        return POOL_FULL
    if state.n_entries == len(tree.entry_counts):
        return ENTRIES_FULL
    return SLOTS_FULL if state.n_entry_slots + longest > len(tree.entry_slots) else DONE


@inline
def _visit(index: Index, tree: Tree, parent: Any, siblings: Array, node: Any, count: int) -> None:
    """The node's counters are moved, or else made anew from the window's rows."""
    state, bits = tree.state[0], index.bits
    depth, is_limited = state.depth + 1, state.max_length > 0
    is_last = depth == state.max_length
    above = tree.words[np.uint64(depth - 1), MOVED, : tree.frames[np.uint64(depth - 1)].n_moved]
    rows = tree.words[np.uint64(depth), MOVED]
    rows = rows[: _narrow(above, bits[node.slot], rows)]
    tree.frames[np.uint64(depth)].n_moved = len(rows)
    state.effort += _VISIT_EFFORT + len(above)

    if state.is_retreat and len(rows):  # they may have been what showed the node to be closed
        node.expires = EXPIRED
    for slot in tree.pool[node.implied : node.implied + node.n_implied]:
        if _newest_without(rows, bits[slot]) >= 0:
            node.expires, node.n_implied = EXPIRED, 0
            if not is_limited:
                node.entry, node.n_children = BUD, 0

    is_frequent, is_new = count >= state.min_count and not state.is_retreat, False
    if is_frequent and (node.expires < state.start):
        held = tree.words[depth, HELD, : _find_held(index, tree, depth)]
        is_new = _examine(index, tree, parent, siblings, node, held)
        rows = held if is_new else rows
    if node.entry == BUD:
        return
    if is_frequent and (is_last or not is_limited or node.n_implied == 0):
        tree.entry_counts[np.uint64(node.entry)] = count
    if is_last:
        return

    if is_new and depth > 1 and node.counters == 0:
        node.counters, state.n_counters = state.n_counters, state.n_counters + len(siblings)
    counters = tree.counters[node.counters : node.counters + len(siblings)]
    may_rise = is_new or state.is_rescan
    if is_new:
        for column in range(len(counters)):
            counters[column] &= COUNT_BITS * (depth == 1)
    if depth == 1:
        may_rise |= tree.has_risen[node.slot]
        tree.has_risen[node.slot] = False
    elif len(rows):
        may_rise |= _add_counts(rows, bits, siblings, counters) >= state.min_count
        state.effort += len(siblings) * (len(rows) + 2)
    if may_rise and is_frequent:
        _adopt(tree, node, siblings, counters, count if is_new and not is_limited else -1)


@inline
def _narrow(rows: Array, bitset: Array, kept: Array) -> int:
    """Put those of the rows that are in the bitset into `kept`, and give the number of words."""
    size = 0
    for word in rows:
        to = kept[np.uint64(size)]
        to.bits, to.number, to.sign = word.bits & bitset[word.number], word.number, word.sign
        size += to.bits != 0
    return size


@inline
def _add_counts(rows: Array, bits: Array, siblings: Array, counters: Array) -> int:
    """Count the rows for each sibling's item. Gives the largest counter."""
    most = 0
    for column in range(len(counters)):
        bitset, total = bits[siblings[column].slot], counters[column] + 0
        for word in rows:
            total += word.sign * popcount(word.bits & bitset[word.number])
        counters[column], most = total, max(most, total)
    return most


@inline
def _newest_without(rows: Array, bitset: Array) -> int:
    """The last of the rows that is not in the bitset, or -1."""
    for at in range(len(rows) - 1, -1, -1):
        word = rows[np.uint64(at)]
        if word.bits & ~bitset[word.number]:
            return 64 * word.number + highest_bit(word.bits & ~bitset[word.number])
    return -1


@inline
def _find_held(index: Index, tree: Tree, depth: int) -> int:
    """Find the window's rows that hold the path's itemset, which few nodes of a walk need."""
    state = tree.state[0]
    for level in range(state.held_depth + 1, depth + 1):
        above = tree.words[level - 1, HELD, : tree.frames[level - 1].n_held]
        bitset = index.bits[tree.nodes[tree.frames[level].node].slot]
        tree.frames[level].n_held = _narrow(above, bitset, tree.words[level, HELD])
        state.effort += len(above)
    state.held_depth = depth
    return tree.frames[depth].n_held


@inline
def _examine(
    index: Index, tree: Tree, parent: Any, siblings: Array, node: Any, rows: Array
) -> bool:
    """Find the node's closure. True if the node gets a new itemset, and so must be grown."""
    state, is_limited = tree.state[0], tree.state[0].max_length > 0
    ends = tree.entry_offsets[parent.entry :]
    inherited = tree.entry_slots[ends[0] : ends[1]]
    state.stamp += 1
    state.effort += _EXAMINE_EFFORT
    tree.marks[node.slot] = state.stamp
    for slot in inherited:
        tree.marks[slot] = state.stamp
    n_implied, node.expires = 0, NEVER
    if state.depth + 1 != state.max_length:
        n_implied = _closure(index, tree, node, rows)

    implied, is_covered = tree.scratch[:n_implied], is_limited and n_implied > 0
    if n_implied and not is_limited:
        state.stamp += 1
        for sibling in siblings:
            tree.marks[sibling.slot] = state.stamp
        for slot in implied:
            if tree.marks[slot] != state.stamp:
                implied[0], is_covered = slot, True
    if is_covered:  # one such item is enough to watch
        implied, node.expires = implied[:1], NEVER

    # What was implied still is, or the node would be a bud. So the same number is the same items.
    is_new = node.entry == BUD or (len(implied) != node.n_implied and not is_limited)
    if len(implied) > node.n_implied:
        node.implied, state.n_pool = state.n_pool, state.n_pool + len(implied)
    node.n_implied = len(implied)
    for i, slot in enumerate(implied):
        tree.pool[node.implied + i] = slot
    if is_covered and not is_limited:
        node.entry, node.n_children = BUD, 0
        return False
    if is_new:
        node.n_children, n_added = 0, 0 if is_limited else len(implied)
        tree.scratch[n_added] = node.slot
        _add_entry(tree, node, inherited, tree.scratch[: n_added + 1])
    return is_new


@inline
def _closure(index: Index, tree: Tree, node: Any, rows: Array) -> int:
    """Put into `scratch` the unmarked slots that all the rows hold, and give their number.

    Only the items of the newest row can be such. For each that is not, the newest row without it
    shows so, and the oldest of those rows is when the answer expires. An item with no slot has no
    bitset, so the newest rows are intersected until none of these is left.
    """
    state, codes, marked = tree.state[0], tree.scratch, tree.state[0].stamp
    at, size, n_rare, row = len(rows) - 1, -1, 1, 0
    word = rows[at].bits
    while n_rare:
        if not word:
            at -= 1
            word = rows[at].bits
        row = 64 * rows[at].number + highest_bit(word)
        word ^= np.int64(1) << highest_bit(word)
        members = index.codes[index.offsets[row] : index.offsets[row + 1]]
        state.stamp += 1
        state.effort += 2 * len(members)
        for code in members:
            index.items[code].mark = state.stamp
        candidates, size, n_rare = members if size < 0 else codes[:size], 0, 0
        for code in candidates:
            item = index.items[code]
            codes[np.uint64(size)] = code
            size += item.mark == state.stamp
            n_rare += (item.mark == state.stamp) & (item.slot < 0)

    n_implied = 0
    for code in codes[:size]:
        slot = np.uint64(index.items[code].slot)
        if tree.marks[slot] != marked:
            without = _newest_without(rows, index.bits[slot])
            codes[np.uint64(n_implied)] = slot
            n_implied += without < 0
            row = row if without < 0 else min(row, without)
    node.expires = row
    return n_implied


@inline
def _add_entry(tree: Tree, node: Any, inherited: Array, added: Array) -> None:
    state = tree.state[0]
    itemset = tree.entry_slots[state.n_entry_slots :]
    for i, slot in enumerate(inherited):
        itemset[i] = slot
    for at, slot in enumerate(added, len(inherited)):
        while at and tree.places[itemset[at - 1]] > tree.places[slot]:
            itemset[at], at = itemset[at - 1], at - 1
        itemset[at] = slot
    node.entry = state.n_entries
    state.n_entries += 1
    state.n_entry_slots += len(inherited) + len(added)
    tree.entry_offsets[state.n_entries] = state.n_entry_slots


@inline
def _adopt(tree: Tree, node: Any, siblings: Array, counters: Array, absorbed: int) -> None:
    """Give a child to each counter that has become frequent, unless it equals `absorbed`."""
    state, size = tree.state[0], np.int64(node.n_children)
    for count in counters:
        size += count >= state.min_count
    state.effort += len(counters) // 4
    if size == node.n_children:
        return
    if size > node.room:
        for i in range(node.n_children):
            tree.nodes[state.n_nodes + i] = tree.nodes[node.first + i]
        node.first, node.room = state.n_nodes, size + node.n_children // 2
        state.n_nodes += node.room
    for column in range(len(counters)):
        if counters[column] >= state.min_count:
            if counters[column] != absorbed:
                child = tree.nodes[node.first + node.n_children]
                child.slot, child.column = siblings[column].slot, column
                child.counters = child.n_children = child.room = child.n_implied = 0
                child.entry, child.expires = BUD, EXPIRED
                node.n_children += 1
            counters[column] += SETTLED
