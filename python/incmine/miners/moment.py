"""Moment (Chi, Wang, Yu and Muntz 2004), as appendix A.6 of Quadrana's thesis describes it.

In the closed enumeration tree, an intermediate or closed node has a child for each frequent right
sibling, and a gateway node has none. (Under a cut, unpromising nodes keep their children, since
every itemset at the cut is closed.) A change visits the nodes that it concerns from left to right,
each after its count is updated. The window is read only to count a new node.
"""

from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.miners.transactional import TransactionMiner
from incmine.miners.transactional.parts import FIRST_LENGTH, new_state
from incmine.miners.transactional.tree import (
    BELOW,
    CLOSED,
    INFREQUENT,
    INTERMEDIATE,
    LEFT,
    NEW,
    UNPROMISING,
    Tree,
    add_child,
    find_child,
    find_equal,
    new_tree,
    remove_leaf,
    set_kind,
    set_node,
    tree_has_room,
)
from incmine.miners.transactional.window import (
    BUILD,
    LEAVE,
    WindowLog,
    count_change,
    count_with,
    intersect,
    next_change,
    spend,
)


class Agenda(NamedTuple):
    """A stack of the nodes to visit. Right below a node are its right siblings among them."""

    state: Array
    stack: Array
    tidset: Array  # of the node that is being visited, when `_read_tidset` has filled it


@lean_kernel
def _follow(window: WindowLog, tree: Tree, agenda: Agenda) -> None:
    state = agenda.state[0]
    while window.state[0].effort > 0:
        state.need_stack, state.need_tidset = state.size + len(window.ranks), window.bits.shape[1]
        if not (
            tree_has_room(tree, window, 2 * len(window.ranks))
            and state.need_stack <= len(agenda.stack)
            and state.need_tidset <= len(agenda.tidset)
        ):
            return
        index = 0
        if state.size:
            state.size -= 1
            index = agenda.stack[state.size]
        elif not next_change(window):
            return
        if index and window.state[0].change >= LEAVE:
            if _deletion(window, tree, index):
                _update_children(window, tree, agenda, index)
        else:
            _addition(window, tree, agenda, index)


@inline
def _addition(window: WindowLog, tree: Tree, agenda: Agenda, index: int) -> None:
    """Visit the root, or a frequent node that is new or is in the entering transaction."""
    node, cut = tree.nodes[index], window.state[0].cut
    had_children = not index or _has_children(window, tree, index)
    if index and node.kind <= NEW:
        _read_tidset(window, tree, agenda, index)
        node.tid_sum = _tid_sum(window, agenda.tidset)
        if node.kind == INFREQUENT:
            _join_left_siblings(window, tree, agenda, index)
    if cut and node.depth == cut:
        set_kind(tree, index, CLOSED)
        return
    is_covered = (
        index > 0 and node.kind <= UNPROMISING and find_equal(tree, window, index, LEFT) == LEFT
    )
    has_equal_child = False
    if had_children:
        has_equal_child = _update_children(window, tree, agenda, index)
    elif cut or not is_covered:
        has_equal_child = _explore(window, tree, agenda, index)
    if index:
        promising = INTERMEDIATE if has_equal_child else CLOSED
        set_kind(tree, index, UNPROMISING if is_covered else promising)


@inline
def _deletion(window: WindowLog, tree: Tree, index: int) -> bool:
    """Visit a node that was frequent before the change. True if it still has its children."""
    node = tree.nodes[index]
    if node.count < window.state[0].min_count:
        set_kind(tree, index, INFREQUENT)
    elif count_change(window) and node.kind > UNPROMISING and node.depth != window.state[0].cut:
        found = find_equal(tree, window, index, LEFT)
        if found:
            set_kind(tree, index, INTERMEDIATE if found == BELOW else UNPROMISING)
    if _has_children(window, tree, index):
        return True
    _prune(window, tree, index)
    if node.kind == INFREQUENT:
        _leave_left_siblings(window, tree, index)
        if node.depth == 1:  # the window counts the infrequent items
            remove_leaf(tree, index)
    return False


@inline
def _has_children(window: WindowLog, tree: Tree, index: int) -> bool:
    node, cut = tree.nodes[index], window.state[0].cut
    return node.depth != cut and node.kind >= (UNPROMISING if cut else INTERMEDIATE)


@inline
def _update_children(window: WindowLog, tree: Tree, agenda: Agenda, index: int) -> bool:
    """Recount the children that the change concerns. True if one has the node's own count."""
    state, node, has_equal_child = agenda.state[0], tree.nodes[index], False
    change, tid = count_change(window), _tid(window.state[0].position)
    first = end = state.size
    while first and tree.nodes[agenda.stack[first - 1]].parent == node.parent:
        first -= 1
    n_items = end - first if index else window.state[0].n_changed
    for i in range(n_items):  # from right to left
        item = (
            tree.nodes[agenda.stack[first + i]].item if index else window.changed[n_items - 1 - i]
        )
        at = find_child(tree, index, item)
        child = tree.nodes[at]
        if at:
            set_node(tree, at, child.kind, child.count + change, child.tid_sum + change * tid)
        else:  # the sibling has just become frequent
            _read_tidset(window, tree, agenda, index)
            kind = NEW if window.state[0].change == BUILD else INFREQUENT
            at = add_child(tree, index, item, kind, count_with(window, agenda.tidset, item))
            child = tree.nodes[at]
        has_equal_child |= child.count == node.count
        if child.kind != INFREQUENT or (change > 0 and child.count >= window.state[0].min_count):
            agenda.stack[state.size] = at
            state.size += 1
    spend(window, 20 * (n_items + 1))
    return has_equal_child


@inline
def _explore(window: WindowLog, tree: Tree, agenda: Agenda, index: int) -> bool:
    """Give a childless node its children. True if one has the node's own count."""
    state, node, has_equal_child = agenda.state[0], tree.nodes[index], False
    min_count, first = window.state[0].min_count, state.size
    _read_tidset(window, tree, agenda, index)
    at = tree.nodes[node.parent].first_child
    while at:
        sibling = tree.nodes[at]
        if sibling.item > node.item and sibling.count >= min_count:
            count = count_with(window, agenda.tidset, sibling.item)
            kind = NEW if count >= min_count else INFREQUENT
            child = add_child(tree, index, sibling.item, kind, count)
            has_equal_child |= count == node.count
            if kind == NEW:
                place = state.size
                while place > first and tree.nodes[agenda.stack[place - 1]].item < sibling.item:
                    agenda.stack[place] = agenda.stack[place - 1]
                    place -= 1
                agenda.stack[place] = child
                state.size += 1
                spend(window, state.size - place)
        at = sibling.next
        spend(window, 20)
    return has_equal_child


@inline
def _join_left_siblings(window: WindowLog, tree: Tree, agenda: Agenda, index: int) -> None:
    """Add a node that has become frequent, and whose tidset is read, to its left siblings.

    Those in the transaction have that child already. For the others it is infrequent.
    """
    node = tree.nodes[index]
    at = tree.nodes[node.parent].first_child
    while at:
        item = tree.nodes[at].item
        is_joined = item < node.item and _has_children(window, tree, at)
        if is_joined and not find_child(tree, at, node.item):
            add_child(tree, at, node.item, INFREQUENT, count_with(window, agenda.tidset, item))
        at = tree.nodes[at].next
        spend(window, 20)


@inline
def _leave_left_siblings(window: WindowLog, tree: Tree, index: int) -> None:
    """Take a node that has become infrequent from its left siblings, where it is a leaf by now."""
    node = tree.nodes[index]
    at = tree.nodes[node.parent].first_child
    while at:
        if tree.nodes[at].item < node.item and tree.nodes[at].first_child:
            remove_leaf(tree, find_child(tree, at, node.item))
        at = tree.nodes[at].next
        spend(window, 20)


@inline
def _prune(window: WindowLog, tree: Tree, index: int) -> None:
    """Remove all that is below the node."""
    at = index
    while tree.nodes[index].first_child:
        while tree.nodes[at].first_child:
            at = tree.nodes[at].first_child
        leaf, at = at, tree.nodes[at].parent
        remove_leaf(tree, leaf)
        spend(window, 20)


@inline
def _read_tidset(window: WindowLog, tree: Tree, agenda: Agenda, index: int) -> None:
    for word in range(window.state[0].n_words):
        agenda.tidset[word] = -1
    while index:
        intersect(window, agenda.tidset, tree.nodes[index].item, agenda.tidset)
        index = tree.nodes[index].parent


@inline
def _tid(position: int) -> int:
    """A number for the transaction at this bit. Unlike 1, 2, 3, ..., these rarely sum alike."""
    return (2 * (position >> 5) + 1) << (position & 31)


@inline
def _tid_sum(window: WindowLog, tidset: Array) -> int:
    """The sum of `_tid` over the tidset, modulo 2^64, by 32 transactions at a time."""
    total = 0
    for word in range(window.state[0].n_words):
        total += _tid(64 * word) * (tidset[word] & 0xFFFFFFFF)
        total += _tid(64 * word + 32) * (tidset[word] >> 32 & 0xFFFFFFFF)
    spend(window, window.state[0].n_words)
    return total


class Moment(TransactionMiner):
    """Exact closed itemsets after every transaction, in a closed enumeration tree.

    The arguments are those of `IMCFI`.

    >>> miner = Moment(min_support=0.5, window_length=4)
    >>> miner.learn_many(map(list, ["cd", "ab", "abc", "abc", "acd"]))
    >>> miner.result().count(["a", "c"])
    3
    """

    _follow = staticmethod(_follow)

    def _new_parts(self, n_transactions: int) -> tuple[Any, ...]:
        state = new_state("size need_stack need_tidset")
        return new_tree(), Agenda(state, np.zeros(FIRST_LENGTH, np.int32), np.zeros(1, np.int64))
