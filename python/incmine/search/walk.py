"""The depth-first walk over itemsets.

A node is an itemset with the rows that hold it. It takes in every item that all of those rows
share, as CHARM's tidset properties allow, and branches on the items that rank after the one that
led to it. If it would take in an earlier item, that item's branch finds all that lies below, and
the node is dropped. So each intersection of rows is met once, with no table of found sets.
"""

from typing import Any

import numpy as np

from incmine.arrays.bits import claim
from incmine.arrays.jit import inline, lean_kernel
from incmine.search.history import surviving_sum
from incmine.search.layout import (
    ALL,
    ARENA_FULL,
    DONE,
    EXTENSIONS_FULL,
    FALLING,
    MAXIMAL,
    OUTPUT_FULL,
    PAUSED,
    TASKS_FULL,
    TASKS_READY,
    Problem,
    Workspace,
)
from incmine.search.project import (
    KEPT,
    LISTED,
    MASKED,
    best_form,
    deliver,
    drop_lost_rows,
    drop_new_rows,
    inherit,
    pack,
    set_aside,
    unpack,
)
from incmine.search.tally import tally_listed, tally_packed

_NODE_EFFORT = 130  # nanoseconds for a node, beside its rows, on the benchmark's sparse data
_TASKS_EFFORT = 200_000  # worth a return to Python, and too little to keep work from other threads


@lean_kernel
def walk(problem: Problem, work: Workspace, until: int) -> int:
    """Search until the effort reaches `until`. A visit that lacks room is made again later."""
    state = work.state[0]
    if work.nodes[0].end == 0:
        _start(problem, work)
    while state.depth >= 0:
        if state.effort > until:
            return PAUSED
        if state.tasks_effort > _TASKS_EFFORT:
            return TASKS_READY
        parent = work.nodes[state.depth]
        while parent.next < parent.end and not _is_to_visit(problem, work, parent):
            parent.next += 1
        if parent.next == parent.end:
            state.depth -= 1
            continue
        if parent.next >= parent.listed:
            deliver(problem, work, parent)
        node = work.nodes[state.depth + 1]
        status = _visit(problem, work, parent, node)
        if status != DONE:
            return status
        parent.next += 1
        state.depth += node.next < node.end
        state.effort += _NODE_EFFORT
    return DONE


@inline
def _start(problem: Problem, work: Workspace) -> None:
    """Set up a parent for the root, whose one extension adds no item and has every row."""
    n_rows = len(problem.offsets) - 1
    for at in range(n_rows + 1):
        work.arena[at] = at - 1
    parent, everything = work.nodes[0], work.extensions[0]
    parent.item, parent.end, parent.listed, parent.top = -2, 1, 1, n_rows + 1
    everything.item, everything.n_rows, everything.place = -1, n_rows, 1
    everything.n_old, everything.count = n_rows - problem.n_new, problem.n_new
    everything.new, everything.old = 0, 0 if everything.n_old else -1
    if len(problem.counts):
        everything.count = problem.counts[0]
    elif problem.n_new < problem.min_rows:
        everything.count = 0


@inline
def _is_to_visit(problem: Problem, work: Workspace, parent: Any) -> bool:
    item, state = work.extensions[np.uint64(parent.next)].item, work.state[0]
    return item > parent.item and (state.depth != 1 or claim(problem.owners, item, state.thread))


@inline
def _visit(problem: Problem, work: Workspace, parent: Any, node: Any) -> int:
    """Make `node` from the parent's next extension, report it, and prepare its children."""
    state, step = work.state[0], work.extensions[np.uint64(parent.next)]
    if parent.end + len(problem.owners) >= len(work.extensions):
        return EXTENSIONS_FULL
    if state.n_found == len(work.found) or state.n_found_items + len(work.nodes) > len(
        work.found_items
    ):
        return OUTPUT_FULL
    if _is_leaf(problem, state.depth):
        node.length, node.next, node.end = parent.length, 0, 0
        _add_item(work, node, step.item)
        if node.length >= problem.min_length:
            _report(work, node, step.count, step.new)
        return DONE
    if not inherit(work, parent, step, node):
        return ARENA_FULL
    # Counts only fall from here, so rows that give this node nothing give nothing below it.
    if step.count == 0:
        drop_new_rows(work, node)
    if not problem.is_limited:
        drop_lost_rows(problem, work, node, step.count)
    node.item, node.length = step.item, parent.length
    node.first = node.end = parent.end
    if step.item >= 0:
        _add_item(work, node, step.item)
    if node.stride:
        tally_packed(problem, work, node)
    else:
        tally_listed(problem, work, node)

    if problem.report == FALLING and state.depth:
        _keep_falling(work, node, step.count)
    is_new = problem.report >= ALL or _close(problem, work, parent, node)
    node.next = node.end
    if not is_new:
        return DONE
    if state.depth < problem.max_length:
        n_children = child_rows = 0
        for extension in work.extensions[node.first : node.end]:
            n_children += extension.item > node.item
            child_rows += extension.n_rows * (extension.item > node.item)
        if _is_leaf(problem, state.depth + 1):
            node.next, node.listed = node.first, node.end
        elif n_children and node.length + n_children >= problem.min_length:
            status = _prepare(problem, work, node, n_children, child_rows)
            if status != DONE:
                return status
    is_mine = state.depth > 0 or state.thread == 1  # every thread visits the root
    if is_mine and node.length >= problem.min_length and _is_reported(problem, work, node, step):
        _report(work, node, step.count, step.old if len(problem.history.minsup) else step.new)
    return DONE


@inline
def _is_leaf(problem: Problem, depth: int) -> bool:
    """Whether a node needs no rows: it has no children, and takes in no items."""
    return problem.report >= ALL and depth == problem.max_length


@inline
def _prepare(problem: Problem, work: Workspace, node: Any, n_children: int, child_rows: int) -> int:
    """Get ready for children with `child_rows` rows in all."""
    form = best_form(problem, work, node, n_children, child_rows)
    node.listed, node.lists = node.end, node.top
    if form == LISTED:
        node.listed = node.first
        if node.top + (node.n_rows if work.state[0].is_tight else child_rows) > len(work.arena):
            return ARENA_FULL
    elif form != KEPT:
        if node.stride and not unpack(work, node):
            return ARENA_FULL
        if form == MASKED:
            return DONE if set_aside(problem, work, node, n_children) else TASKS_FULL
        if not pack(problem, work, node):
            return ARENA_FULL
    node.next = node.first
    return DONE


@inline
def _add_item(work: Workspace, node: Any, item: int) -> None:
    work.itemset[np.uint64(node.length)] = item
    work.position[np.uint64(item)] = node.length
    node.length += 1


@inline
def _keep_falling(work: Workspace, node: Any, count: int) -> None:
    end = node.first
    for extension in work.extensions[node.first : node.end]:
        work.extensions[np.uint64(end)] = extension
        end += extension.count < count
    node.end = end


@inline
def _close(problem: Problem, work: Workspace, parent: Any, node: Any) -> bool:
    """Take in the items that all the rows share. False if another branch has this node."""
    end = node.first
    for extension in work.extensions[node.first : node.end]:
        if extension.n_rows < node.n_rows:
            work.extensions[np.uint64(end)] = extension
            end += 1
        elif extension.item < node.item and _stands_in(problem, work, parent, node, extension.item):
            return False
        else:
            _add_item(work, node, extension.item)
    node.end = end
    return True


@inline
def _stands_in(problem: Problem, work: Workspace, parent: Any, node: Any, earlier: int) -> bool:
    """Whether the branch of an earlier item, which all the node's rows hold, reaches the node.

    The way there may be longer, and so be cut by a length limit, unless that item picks exactly
    these rows from the parent's. A limited search therefore can meet a node more than once.
    """
    if not problem.is_limited:
        return True
    for sibling in work.extensions[parent.first : parent.end]:
        if sibling.item == earlier:
            return (sibling.n_rows if sibling.count else sibling.n_old) == node.n_rows
    return False


@inline
def _is_reported(problem: Problem, work: Workspace, node: Any, step: Any) -> bool:
    if problem.report == MAXIMAL:
        return node.first == node.end
    if not len(problem.history.needs) or work.state[0].depth == problem.max_length:
        return True
    # An extension in fewer rows can still end with the same vector, once histories are cut. No
    # entry of its vector is above the node's, so an equal sum means an equal vector.
    total = -1
    for extension in work.extensions[node.first : node.end]:
        if extension.count == step.count:
            if total < 0:
                total = surviving_sum(problem.history, step.count, step.old)
            if surviving_sum(problem.history, step.count, extension.old) == total:
                return False
    return True


@inline
def _report(work: Workspace, node: Any, count: int, row: int) -> None:
    state = work.state[0]
    for i in range(node.length):
        work.found_items[np.uint64(state.n_found_items + i)] = work.itemset[i]
    found = work.found[np.uint64(state.n_found)]
    found.length, found.count, found.row = node.length, count, row
    state.n_found, state.n_found_items = state.n_found + 1, state.n_found_items + node.length
