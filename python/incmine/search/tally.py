"""Find the extensions of a node, from its row list or from its bitsets."""

from typing import Any

import numpy as np

from incmine.arrays.bits import (
    LANES,
    add_overlaps,
    clear_lanes,
    copy_tagged,
    lanes_reaching,
    lowest_bit,
    mark_overlaps,
    popcount,
)
from incmine.arrays.jit import inline
from incmine.search.layout import GATHERED, NEW, OLD, SLACK, Problem, Workspace


@inline
def gather(problem: Problem, work: Workspace, node: Any, start: int, stop: int) -> tuple[int, int]:
    """Copy some of the node's listed rows, from the one before place `stop` back towards `start`.

    An entry of `gathered` is an item with its row's place in the upper half. Gives the next `stop`
    and the number of entries. One flat loop over them is far quicker than a loop for each row,
    whose end the processor cannot foresee. Here and elsewhere, an unsigned index spares numba's
    test for a negative one.
    """
    size = 0
    while stop > start and size < GATHERED:
        stop -= 1
        row = work.arena[np.uint64(node.rows + stop)]
        at, end, to = problem.offsets[np.uint64(row)], problem.offsets[np.uint64(row + 1)], size
        size += end - at
        while True:
            copy_tagged(work.gathered, to, problem.items, at, stop << 32)
            copy_tagged(work.gathered, to + LANES, problem.items, at + LANES, stop << 32)
            at, to = at + SLACK, to + SLACK
            if at >= end:
                break
    work.state[0].effort += size
    return stop, size


@inline
def tally_listed(problem: Problem, work: Workspace, node: Any) -> None:
    """Count the items of the node's rows. Going backwards leaves each item's first row marked."""
    n_items, n_new, n_seen = len(problem.owners), node.n_rows - node.n_old, 0
    is_broad = 16 * node.n_rows > n_items  # then a scan of all items beats listing those seen
    for kind, start, stop in ((OLD, n_new, node.n_rows), (NEW, 0, n_new)):
        while stop > start:
            stop, size = gather(problem, work, node, start, stop)
            if is_broad:
                for entry in work.gathered[:size]:
                    work.tally[np.uint32(entry)] += 1 << 32 * kind
            else:
                for entry in work.gathered[:size]:
                    work.seen[np.uint64(n_seen)] = np.uint32(entry)
                    n_seen += work.tally[np.uint32(entry)] == 0
                    work.tally[np.uint32(entry)] += 1 << 32 * kind
            if kind == OLD or len(problem.counts):
                rows = node.rows
                for entry in work.gathered[:size]:
                    work.first[np.uint64(kind), np.uint32(entry)] = rows + (entry >> 32)
    if is_broad:
        _offer_all(problem, work, node, n_items)
        return

    n_kept = 0
    for seen in work.seen[:n_seen]:  # a pass without branches sheds the many rare items
        is_kept = work.tally[np.uint64(seen)] >= problem.min_rows
        work.tally[np.uint64(seen)] *= is_kept
        work.seen[np.uint64(n_kept)] = seen
        n_kept += is_kept
    for seen in work.seen[:n_kept]:
        _offer(problem, work, node, seen, seen)
        work.tally[np.uint64(seen)] = 0


@inline
def tally_packed(problem: Problem, work: Workspace, node: Any) -> None:
    """Intersect the node's tidset with every column. No word holds both old and new rows."""
    arena, stride, n_new = work.arena, node.stride, node.n_rows - node.n_old
    n_left = node.n_rows
    for at in range(node.words + 2 * node.n_words - 2, node.words - 1, -2):
        number, word = arena[np.uint64(at)], arena[np.uint64(at + 1)]
        line, base = node.matrix + number * stride, node.rows + 64 * number
        kind = OLD if n_left > n_new else NEW
        n_left -= popcount(word)
        if kind == OLD or len(problem.counts):
            marks = kind * work.first.shape[1]
            for column in range(0, stride, LANES):
                add_overlaps(work.tally, column, arena, line + column, word, 32 * kind)
                mark_overlaps(work.first, marks + column, arena, line + column, word, base)
        else:
            for column in range(0, stride, LANES):
                add_overlaps(work.tally, column, arena, line + column, word, 0)
    work.state[0].effort += (node.n_words + 1) * stride // LANES
    _offer_all(problem, work, node, stride)


@inline
def _offer_all(problem: Problem, work: Workspace, node: Any, width: int) -> None:
    """Scan and clear the tallies: by column for a packed node, and otherwise by item."""
    for start in range(0, width, 64):
        kept = 0
        for block in range(start, min(start + 64, width), LANES):
            kept |= lanes_reaching(work.tally, block, problem.min_rows) << (block - start)
        while kept:
            column = start + lowest_bit(kept)
            kept &= kept - 1
            item = work.arena[np.uint64(node.columns + column)] if node.stride else column
            _offer(problem, work, node, item, column)
    for block in range(0, width, LANES):
        clear_lanes(work.tally, block)


@inline
def _offer(problem: Problem, work: Workspace, node: Any, item: int, column: int) -> None:
    """Add an extension, unless the node has the item already or its vector would be all zeros.

    This runs for every item of every node, so it computes what it could branch on.
    """
    at, extension = np.uint64(column), work.extensions[np.uint64(node.end)]
    n_new, n_old = work.tally[at] & 0xFFFFFFFF, work.tally[at] >> 32
    extension.item, extension.place = item, column
    extension.n_rows, extension.n_old = n_new + n_old, n_old
    count, new, old, survives = n_new * (n_new >= problem.min_rows), -1, -1, False
    if len(problem.counts) and n_new:
        new = work.arena[np.uint64(work.first[NEW, at])]
        count = problem.counts[np.uint64(new)]
    if len(problem.history.needs):  # arena[0] is -1
        old = work.arena[np.uint64(work.first[OLD, at] * (n_old > 0))] - problem.n_new
        survives = (old >= 0) & (problem.history.needs[np.uint64(max(old, 0))] == 0)
    extension.count, extension.new, extension.old = count, new, old
    position = work.position[np.uint64(item)]
    is_member = (position < node.length) & (work.itemset[np.uint64(position)] == item)
    node.end += ((count > 0) | survives) & (not is_member)
