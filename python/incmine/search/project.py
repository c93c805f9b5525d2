"""Hand a node's rows down to its children, as row lists or as bitsets.

Lists cost what the rows hold, and suit sparse data; bitsets cost rows × items / 512, and suit
dense data. Each node takes the cheaper, so a search packs its rows as they become dense and packs
them again as they thin out.
"""

from typing import Any

import numpy as np

from incmine.arrays.bits import LANES, clear_lanes, highest_bit, lowest_bit, popcount
from incmine.arrays.jit import inline
from incmine.search.layout import Problem, Workspace
from incmine.search.tally import gather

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
def project(problem: Problem, work: Workspace, node: Any, n_children: int, child_rows: int) -> bool:
    """Get ready for children with `child_rows` rows in all. False if the arena is full."""
    row_cost = 4 + len(problem.items) // (len(problem.offsets) - 1)
    stride = (node.end - node.first + LANES - 1) // LANES * LANES
    n_words = (node.n_rows + 63) // 64
    # The children's own children gain too; the denser the node, the more of them there are.
    n_visits, density = float(n_children), child_rows / (n_children * node.n_rows)
    if node.n_old or density**2 * node.n_rows >= problem.min_rows:
        n_visits *= min(1 + density * n_children / 3, 12) ** 2
    packed_cost = n_visits * _tally_cost(n_words, stride)
    if node.stride:
        kept_cost = n_visits * _tally_cost(node.n_words, node.stride)
        if kept_cost <= packed_cost + node.n_rows * row_cost:
            return True
    elif child_rows * row_cost < n_children * _tally_cost(n_words, stride):
        if node.top + child_rows > len(work.arena):
            return False
        _deliver(problem, work, node)
        return True
    if node.top + node.n_rows + (n_words + 2) * (stride + 2) + 64 > len(work.arena):
        return False
    if node.stride:
        _unpack(work, node)
    _pack(problem, work, node, n_words, stride)
    return True


@inline
def _tally_cost(n_words: int, stride: int) -> int:
    """The cost of tallying a packed node, where counting one item of a listed row costs 1."""
    return (n_words + 1) * (stride // LANES + 2) // 2


@inline
def _deliver(problem: Problem, work: Workspace, node: Any) -> None:
    """Build the row list of each child: the inverted index of this node's rows."""
    extensions = work.extensions[node.first : node.end]
    for extension in extensions:
        if extension.item > node.item:
            extension.place = node.top
            node.top = work.slot[extension.item] = node.top + extension.n_rows
    stop, rows = node.n_rows, node.rows
    while stop:
        stop, size = gather(problem, work, node, 0, stop)
        for entry in work.gathered[:size]:
            item = np.uint32(entry)
            at = work.slot[item] = max(work.slot[item] - 1, 0)  # 0 for an item that is no child
            work.arena[np.uint64(at)] = work.arena[np.uint64(rows + (entry >> 32))]
    work.arena[0] = -1
    for extension in extensions:
        work.slot[extension.item] = 0


@inline
def _unpack(work: Workspace, node: Any) -> None:
    """List the rows of a packed node."""
    arena, top = work.arena, node.top
    for at in range(node.words, node.words + 2 * node.n_words, 2):
        base, word = node.rows + 64 * arena[at], arena[at + 1]
        while word:
            arena[np.uint64(top)] = arena[np.uint64(base + lowest_bit(word))]
            top += 1
            word &= word - 1
    node.rows, node.top = node.top, top


@inline
def _pack(problem: Problem, work: Workspace, node: Any, n_words: int, stride: int) -> None:
    """Build a bitset over the node's rows for each extension."""
    arena, extensions = work.arena, work.extensions[node.first : node.end]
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


@inline
def _low_bits(n: int) -> int:
    return -1 if n >= 64 else (1 << max(n, 0)) - 1
