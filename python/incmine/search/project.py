"""Hand a node's rows down to its children, as row lists or as bitsets.

Lists cost what the rows hold, and suit sparse data; bitsets cost rows × items / 512, and suit
dense data. Each node takes the cheaper, so a search packs its rows as they become dense and packs
them again as they thin out.
"""

from typing import Any

import numpy as np

from incmine.bits import LANES, clear_lanes, lowest_bit
from incmine.jit import inline
from incmine.search.layout import Problem, Workspace
from incmine.search.tally import span


@inline
def inherit(work: Workspace, parent: Any, extension: Any, node: Any) -> bool:
    """Give `node` the parent's rows that hold the extension. False if the arena is full."""
    node.n_rows, node.stride, node.top = extension.n_rows, parent.stride, parent.top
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
def project(problem: Problem, work: Workspace, node: Any, n_children: int, child_rows: int) -> bool:
    """Get ready for children with `child_rows` rows in all. False if the arena is full."""
    row_cost = 4 + len(problem.items) // (len(problem.offsets) - 1)
    stride = (node.end - node.first + LANES) // LANES * LANES
    n_words = (node.n_rows + 63) // 64
    packed_cost = n_children * _tally_cost(n_words, stride)
    if node.stride:
        kept_cost = n_children * _tally_cost(node.n_words, node.stride)
        if kept_cost <= packed_cost + node.n_rows * row_cost:
            return True
    elif child_rows * row_cost < packed_cost:
        if node.top + child_rows > len(work.arena):
            return False
        _deliver(problem, work, node)
        return True
    if node.top + node.n_rows + (n_words + 1) * (stride + 2) > len(work.arena):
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
            extension.place = work.slot[extension.item] = node.top
            node.top += extension.n_rows
    for row in work.arena[node.rows : node.rows + node.n_rows]:
        for place in span(problem, row):
            item = problem.items[place]
            at = work.slot[item]  # 0 for an item that is no child
            work.arena[np.uint64(at)] = row
            work.slot[item] = at + (at > 0)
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
    """Build a bitset over the node's rows for each extension. Column 0 takes the other items."""
    arena, extensions = work.arena, work.extensions[node.first : node.end]
    node.stride, node.columns, node.matrix = stride, node.top, node.top + stride
    node.words = top = node.matrix + n_words * stride
    for i, extension in enumerate(extensions):
        extension.place = work.slot[extension.item] = i + 1
        arena[node.columns + i + 1] = extension.item

    for number in range(n_words):
        line = node.matrix + number * stride
        for column in range(0, stride, LANES):
            clear_lanes(arena, line + column)
        old_rows = new_rows = 0
        for bit in range(min(64, node.n_rows - 64 * number)):
            row, mask = arena[np.uint64(node.rows + 64 * number + bit)], 1 << bit
            old_rows |= mask if row < problem.n_old else 0
            new_rows |= 0 if row < problem.n_old else mask
            for place in span(problem, row):
                item = problem.items[place]
                arena[np.uint64(line + work.slot[item])] |= mask
        arena[line] = 0
        for word in (old_rows, new_rows):
            if word:
                arena[top], arena[top + 1] = number, word
                top += 2

    node.n_words, node.top = (top - node.words) // 2, top
    for extension in extensions:
        work.slot[extension.item] = 0
