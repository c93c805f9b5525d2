"""Hand a node's rows down to its children, as row lists or as bitsets.

Lists cost what the rows hold, and suit sparse data; bitsets cost rows × items / 512, and suit
dense data. Each node takes the cheaper, so a search packs its rows as they become dense and packs
them again as they thin out. A dense node with few extensions is set aside for `dense.py`.
"""

from typing import Any

import numpy as np

from incmine.arrays.bits import LANES, clear_lanes, highest_bit, lowest_bit, popcount
from incmine.arrays.jit import inline
from incmine.search.layout import CLOSED, HEADER, MASK_BITS, MAX_TASK_LENGTH, Problem, Workspace
from incmine.search.tally import gather

# The forms of a node's rows. KEPT is the bitsets that it has from its parent.
LISTED, PACKED, KEPT, MASKED = range(4)
_FAR = 1 << 60  # added to a slot, so that the 0 of an item with no column is out of every range


@inline
def inherit(work: Workspace, parent: Any, extension: Any, node: Any) -> bool:
    """Give `node` the parent's rows that hold the extension. False if the arena is full."""
    node.n_rows, node.n_old = extension.n_rows, extension.n_old
    node.stride, node.top = parent.stride, parent.top
    if parent.stride == 0:
        node.rows = extension.place
        return True
    arena = work.arena
    if parent.top + 2 * parent.n_words > len(arena):
        return False
    node.rows, node.matrix, node.columns = parent.rows, parent.matrix, parent.columns
    column, stride, top = parent.matrix + extension.place, parent.stride, parent.top
    for at in range(parent.words, parent.words + 2 * parent.n_words, 2):
        number = arena[np.uint64(at)]
        word = arena[np.uint64(at + 1)] & arena[np.uint64(column + number * stride)]
        arena[np.uint64(top)], arena[np.uint64(top + 1)] = number, word
        top += 2 * (word != 0)
    node.words, node.n_words, node.top = parent.top, (top - parent.top) // 2, top
    return True


@inline
def drop_new_rows(work: Workspace, node: Any) -> None:
    """Leave the node only its old rows."""
    if node.stride == 0:
        node.rows += node.n_rows - node.n_old
    else:
        while node.n_rows > node.n_old:
            node.n_rows -= popcount(work.arena[np.uint64(node.words + 1)])
            node.words, node.n_words = node.words + 2, node.n_words - 1
    node.n_rows = node.n_old


@inline
def drop_lost_rows(problem: Problem, work: Workspace, node: Any, count: int) -> None:
    """Take away the old rows, all at the end, that keep no history with this count."""
    while node.n_old:
        if node.stride == 0:
            if not _is_lost(problem, work, node.rows + node.n_rows - 1, count):
                return
            n_lost = 1
        else:
            last = np.uint64(node.words + 2 * node.n_words - 1)
            base, word = node.rows + 64 * work.arena[last - np.uint64(1)], work.arena[last]
            if not _is_lost(problem, work, base + highest_bit(word), count):
                return
            if _is_lost(problem, work, base + lowest_bit(word), count):
                node.n_words -= 1
                n_lost = popcount(word)
            else:
                work.arena[last] ^= 1 << highest_bit(word)
                n_lost = 1
        node.n_rows, node.n_old = node.n_rows - n_lost, node.n_old - n_lost


@inline
def _is_lost(problem: Problem, work: Workspace, at: int, count: int) -> bool:
    return problem.history.needs[np.uint64(work.arena[np.uint64(at)] - problem.n_new)] > count


@inline
def best_form(
    problem: Problem, work: Workspace, node: Any, n_children: int, child_rows: int
) -> int:
    """The cheapest form for a node whose children have `child_rows` rows in all.

    The constants were tuned on the benchmark's grids.
    """
    is_tight, density = work.state[0].is_tight, child_rows / (n_children * node.n_rows)
    is_deep = density**2 * node.n_rows >= problem.min_rows  # the children are likely to have some
    is_dense = is_deep and n_children >= 5 and density >= 0.3 and node.n_rows >= 64
    if is_dense and not is_tight and _can_be_masked(problem, node):
        return MASKED
    row_cost = 4 + len(problem.items) // (len(problem.offsets) - 1)
    stride, n_words = _stride(node), (node.n_rows + 63) // 64
    # The children's own children gain too; the denser the node, the more of them there are.
    n_visits = float(n_children)
    if node.n_old or is_deep:
        n_visits *= min(1 + density * n_children / 3, 12) ** 2
    fits = not is_tight or 2 * (node.n_rows + n_words * stride) < len(work.arena) - node.top
    if node.stride:
        saved = n_visits * (_tally_cost(node.n_words, node.stride) - _tally_cost(n_words, stride))
        return PACKED if fits and saved > node.n_rows * row_cost else KEPT
    is_cheaper = child_rows * row_cost >= n_children * _tally_cost(n_words, stride)
    return PACKED if fits and is_cheaper else LISTED


@inline
def _can_be_masked(problem: Problem, node: Any) -> bool:
    is_plain = len(problem.counts) + len(problem.history.minsup) + problem.is_limited == 0
    is_plain &= problem.report == CLOSED  # `dense.py` finds no other itemsets
    return is_plain and node.end - node.first <= MASK_BITS and node.length <= MAX_TASK_LENGTH


@inline
def _stride(node: Any) -> int:
    return (node.end - node.first + LANES - 1) // LANES * LANES


@inline
def _tally_cost(n_words: int, stride: int) -> int:
    """The cost of tallying a packed node, where counting one item of a listed row costs 1."""
    return (n_words + 1) * (stride // LANES + 2) // 2


@inline
def deliver(problem: Problem, work: Workspace, node: Any) -> None:
    """Build the row lists of the next children: the inverted index of this node's rows.

    In a tight arena they take half of what is free, and the other children wait for a new round.
    """
    end = (node.lists + len(work.arena)) // 2 if work.state[0].is_tight else len(work.arena)
    node.top, node.listed = node.lists, node.next
    for extension in work.extensions[node.next : node.end]:
        if extension.item > node.item:
            if node.top + extension.n_rows > end and node.top > node.lists:
                break
            extension.place = node.top
            node.top = work.slot[extension.item] = node.top + extension.n_rows
        node.listed += 1
    stop, rows = node.n_rows, node.rows
    while stop:
        stop, size = gather(problem, work, node, 0, stop)
        for entry in work.gathered[:size]:
            item = np.uint32(entry)
            at = work.slot[item] = max(work.slot[item] - 1, 0)  # 0 for an item that is no child
            work.arena[np.uint64(at)] = work.arena[np.uint64(rows + (entry >> 32))]
    work.arena[0] = -1
    for extension in work.extensions[node.next : node.listed]:
        work.slot[extension.item] = 0


@inline
def unpack(work: Workspace, node: Any) -> bool:
    """List the rows of a packed node. False if the arena is full."""
    arena, top = work.arena, node.top
    if top + node.n_rows > len(arena):
        return False
    for at in range(node.words, node.words + 2 * node.n_words, 2):
        base, word = node.rows + 64 * arena[at], arena[at + 1]
        while word:
            arena[np.uint64(top)] = arena[np.uint64(base + lowest_bit(word))]
            top += 1
            word &= word - 1
    node.rows, node.top = node.top, top
    return True


@inline
def pack(problem: Problem, work: Workspace, node: Any) -> bool:
    """Build a bitset over the node's listed rows for each extension. False if the arena is full."""
    arena, extensions = work.arena, work.extensions[node.first : node.end]
    stride, n_words = _stride(node), (node.n_rows + 63) // 64
    if node.top + (n_words + 2) * (stride + 2) + 64 > len(arena):
        return False
    node.stride, node.columns = stride, node.top
    spare = node.top + stride
    node.matrix = spare + 64 - (np.int64(arena.ctypes.data) // 8 + spare) % -LANES
    node.words = top = node.matrix + n_words * stride
    for column, extension in enumerate(extensions):
        extension.place, work.slot[extension.item] = column, node.matrix + column + _FAR
        arena[node.columns + column] = extension.item

    for at in range(node.matrix, top, LANES):
        clear_lanes(arena, at)
    stop = node.n_rows
    while stop:
        stop, size = gather(problem, work, node, 0, stop)
        for entry in work.gathered[:size]:
            # The other items spoil 64 spare words: writes to a single one would queue up.
            at = max(
                work.slot[np.uint32(entry)] - _FAR + (entry >> 38) * stride, spare + entry % 64
            )
            arena[np.uint64(at)] |= 1 << (entry >> 32 & 63)

    n_new = node.n_rows - node.n_old
    for number in range(n_words):
        new_rows = _low_bits(n_new - 64 * number)
        for word in (new_rows, _low_bits(node.n_rows - 64 * number) ^ new_rows):
            arena[np.uint64(top)], arena[np.uint64(top + 1)] = number, word
            top += 2 * (word != 0)

    node.n_words, node.top = (top - node.words) // 2, top
    for extension in extensions:
        work.slot[extension.item] = 0
    return True


@inline
def set_aside(problem: Problem, work: Workspace, node: Any, n_children: int) -> bool:
    """Make a task of a node whose rows are listed. False if there is no room for it."""
    state, extensions = work.state[0], work.extensions[node.first : node.end]
    task, n_bits = work.tasks[state.tasks_end :], len(extensions)
    size = HEADER + node.length + n_bits + node.n_rows
    if size > len(task):
        return False
    task[0], task[1], task[2], task[4] = node.length, n_bits, node.n_rows, node.item < 0
    task[3] = _low_bits(n_bits) ^ _low_bits(n_bits - n_children)
    for i in range(node.length):
        task[HEADER + i] = work.itemset[i]
    items, masks = task[HEADER + node.length :], task[size - node.n_rows : size]
    for extension in extensions:
        bit = 0
        for other in extensions:
            bit += other.item < extension.item
        items[bit], work.slot[extension.item] = extension.item, 1 << bit
    for row in range(len(masks)):
        masks[row] = 0
    stop = node.n_rows
    while stop:
        stop, n_gathered = gather(problem, work, node, 0, stop)
        for entry in work.gathered[:n_gathered]:
            masks[np.uint64(entry >> 32)] |= work.slot[np.uint32(entry)]
    for extension in extensions:
        work.slot[extension.item] = 0
    state.tasks_end += size
    state.tasks_effort += node.n_rows * n_children**2
    return True


@inline
def _low_bits(n: int) -> int:
    return -1 if n >= 64 else (1 << max(n, 0)) - 1
