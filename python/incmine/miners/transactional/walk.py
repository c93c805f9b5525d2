"""A depth-first walk over the frequent subsets of the changed items, by ANDs of bit-sequences.

An itemset comes after every superset that holds an earlier item, and is finished after the other
supersets too. The miner decides at each itemset whether to `expand` it.
"""

from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline
from incmine.miners.transactional.parts import FIRST_LENGTH, new_state, records
from incmine.miners.transactional.window import WindowLog, count_with, intersect, spend

_STATE = "is_on depth need_frames need_itemset need_children need_tidsets need_tidsets_width"


class Walk(NamedTuple):
    """The walk stands at `itemset[:depth]`, which has `frames[depth]` and `tidsets[depth]`.

    A frame's children end at `end`, and those from `at` to `stop` are still to be visited. `mark`
    is for the miner.
    """

    state: Array
    frames: Array
    itemset: Array
    children: Array
    tidsets: Array


def new_walk() -> Walk:
    return Walk(
        new_state(_STATE),
        records("at stop end count is_closed mark"),
        np.zeros(FIRST_LENGTH, np.int64),
        records("", "item count"),
        np.zeros((4, 1), np.int64),
    )


@inline
def walk_has_room(walk: Walk, window: WindowLog) -> bool:
    state = walk.state[0]
    state.need_frames = state.need_itemset = state.need_tidsets = state.depth + 2
    state.need_children = walk.frames[state.depth].end + len(window.ranks)
    state.need_tidsets_width = window.bits.shape[1]
    return (
        state.need_frames <= len(walk.frames)
        and state.need_itemset <= len(walk.itemset)
        and state.need_children <= len(walk.children)
        and state.need_tidsets <= len(walk.tidsets)
        and state.need_tidsets_width <= walk.tidsets.shape[1]
    )


@inline
def start_walk(walk: Walk, window: WindowLog) -> None:
    root, n_changed = walk.frames[0], window.state[0].n_changed
    for i in range(n_changed):
        rank = window.changed[i]
        walk.children[i].item, walk.children[i].count = rank, window.ranks[rank].count
    root.at, root.stop, root.end = 0, n_changed, n_changed
    walk.state[0].is_on = True


@inline
def go_down(walk: Walk, window: WindowLog) -> bool:
    """Go to the next child, if there is one."""
    state = walk.state[0]
    parent = walk.frames[state.depth]
    spend(window, 20)
    if parent.at == parent.stop:
        return False
    child = walk.children[parent.at]
    parent.at += 1
    above = walk.tidsets[state.depth] if state.depth else window.bits[child.item]
    walk.itemset[state.depth] = child.item
    state.depth += 1
    intersect(window, above, child.item, walk.tidsets[state.depth])
    frame = walk.frames[state.depth]
    frame.at = frame.stop = frame.end = parent.end
    frame.count, frame.is_closed, frame.mark = child.count, False, 0
    return True


@inline
def go_up(walk: Walk) -> None:
    state = walk.state[0]
    state.is_on = state.depth > 0
    state.depth -= state.is_on


@inline
def is_at_cut(walk: Walk, window: WindowLog) -> bool:
    return bool(walk.state[0].depth == window.state[0].cut)


@inline
def expand(walk: Walk, window: WindowLog, is_covered: bool) -> None:
    """Join the itemset with its right siblings, and find whether it is closed.

    It `is_covered` if an earlier item is in all its transactions. Then nothing below it is closed
    either, except at a cut, where every itemset is.
    """
    depth, cut = walk.state[0].depth, window.state[0].cut
    parent, frame = walk.frames[depth - 1], walk.frames[depth]
    frame.is_closed = depth == cut or not is_covered
    if depth == cut or (is_covered and not cut):
        return
    for sibling in range(parent.at, parent.end):
        child = walk.children[frame.end]
        child.item = walk.children[sibling].item
        child.count = count_with(window, walk.tidsets[depth], child.item)
        frame.end += child.count >= window.state[0].least
        if frame.is_closed or cut:  # a child with the same count covers all children after it
            frame.stop = frame.end
        frame.is_closed &= child.count < frame.count
