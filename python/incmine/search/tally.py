"""Find the extensions of a node, from its row list or from its bitsets."""

from typing import Any

import numpy as np

from incmine.bits import (
    LANES,
    add_overlaps,
    clear_lanes,
    lanes_reaching,
    lowest_bit,
    mark_overlaps,
)
from incmine.jit import inline
from incmine.search.layout import Problem, Workspace


@inline
def span(problem: Problem, row: int) -> range:
    """Where a row's items are. Here and below, an unsigned index spares numba's test for < 0."""
    offsets = problem.offsets
    return range(np.uint64(offsets[np.uint64(row)]), np.uint64(offsets[np.uint64(row + 1)]))


@inline
def tally_listed(problem: Problem, work: Workspace, node: Any) -> None:
    """Count the items of the node's rows. Going backwards leaves each item's first row marked."""
    is_weighted = len(problem.weights) > 0
    n_seen = effort = 0
    for at in range(node.rows + node.n_rows - 1, node.rows - 1, -1):
        row = work.arena[np.uint64(at)]
        first = work.first_old if row < problem.n_old else work.first_new
        for place in span(problem, row):
            item = problem.items[place]
            work.seen[np.uint64(n_seen)] = item
            n_seen += work.tally[item] == 0
            work.tally[item] += 1
            if is_weighted:
                first[item] = row + 1
            effort += 1
    work.state[0].effort += effort

    n_frequent = 0
    for seen in work.seen[:n_seen]:  # a pass without branches sheds the many rare items
        item = np.uint64(seen)
        is_frequent = work.tally[item] >= problem.min_rows
        work.seen[np.uint64(n_frequent)] = seen
        work.tally[item] *= is_frequent
        n_frequent += is_frequent
    for seen in work.seen[:n_frequent]:
        item = np.uint64(seen)
        old, new = work.first_old[item], work.first_new[item]
        _offer(problem, work, node, seen, work.tally[item], old, new, 0)
        work.tally[item] = work.first_old[item] = work.first_new[item] = 0


@inline
def tally_packed(problem: Problem, work: Workspace, node: Any) -> None:
    """Intersect the node's tidset with every column. No word holds both old and new rows."""
    arena, stride = work.arena, node.stride
    is_weighted = len(problem.weights) > 0
    for at in range(node.words + 2 * node.n_words - 2, node.words - 1, -2):
        number, word = arena[np.uint64(at)], arena[np.uint64(at + 1)]
        line = node.matrix + number * stride
        for column in range(0, stride, LANES):
            add_overlaps(work.tally, column, arena, line + column, word)
        if is_weighted:
            base = node.rows + 64 * number
            is_old = arena[np.uint64(base + lowest_bit(word))] < problem.n_old
            first = work.first_old if is_old else work.first_new
            for column in range(0, stride, LANES):
                mark_overlaps(first, column, arena, line + column, word, base)
    work.state[0].effort += (node.n_words + 1) * stride // LANES

    for block in range(0, stride, LANES):
        frequent = lanes_reaching(work.tally, block, problem.min_rows)
        while frequent:
            column = block + lowest_bit(frequent)
            frequent &= frequent - 1
            at = np.uint64(column)
            old = new = 0
            if is_weighted:  # the marks are places in the row list, and arena[0] is -1
                old = arena[np.uint64(work.first_old[at])] + 1
                new = arena[np.uint64(work.first_new[at])] + 1
            item = arena[np.uint64(node.columns + column)]
            _offer(problem, work, node, item, work.tally[at], old, new, column)
        clear_lanes(work.tally, block)
        if is_weighted:
            clear_lanes(work.first_old, block)
            clear_lanes(work.first_new, block)


@inline
def _offer(
    problem: Problem,
    work: Workspace,
    node: Any,
    item: int,
    n_rows: int,
    old: int,
    new: int,
    place: int,
) -> None:
    """Add an extension, unless the node has the item already or no count would be left."""
    if n_rows == node.n_rows:
        position = work.position[np.uint64(item)]
        if position < node.length and work.itemset[np.uint64(position)] == item:
            return
    extension = work.extensions[np.uint64(node.end)]
    extension.item, extension.n_rows, extension.place = item, n_rows, place
    extension.old, extension.new = old, new
    node.end += len(problem.weights) == 0 or (new | problem.weights[np.uint64(old)]) > 0
