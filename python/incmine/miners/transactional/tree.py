"""A prefix tree of itemsets with a hash of the closed ones: Moment's CET and NewMoment's NewCET."""

from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.numbering import GOLDEN
from incmine.arrays.rows import Rows, offsets_of
from incmine.arrays.sorting import falling_order
from incmine.base.limits import Budget
from incmine.miners.transactional.parts import FIRST_LENGTH, new_state, records
from incmine.miners.transactional.window import WindowLog, spend
from incmine.search import Counted

# The kinds of node. A NEW node is frequent and waits to be explored.
INFREQUENT, NEW, UNPROMISING, INTERMEDIATE, CLOSED = range(5)
# Where a closed superset with the same count stands.
NOWHERE, BELOW, LEFT = range(3)

_STATE = "n_ids n_live free_id n_slots n_unhashed need_nodes need_by_item need_by_count"
_LINKS = "parent first_child last_child next previous next_alike next_closed previous_closed"


class Tree(NamedTuple):
    """Node 0 is the root. A node stands for the items on its path, which rise.

    A free node has a `depth` of 0, and `next` links the free ones. `signature` has bit `rank % 64`
    for each item, to reject most non-supersets at once.
    """

    state: Array
    nodes: Array
    by_item: Array  # a hash on parent and item, chained by `next_alike`
    by_count: Array  # a hash of the closed nodes on count and tid sum, chained by `next_closed`

    def stored(self, min_count: int, budget: Budget) -> Counted:
        """The closed itemsets that reach `min_count`, in ranks."""
        nodes = self.nodes[: self.state[0]["n_ids"] + 1]
        closed = np.flatnonzero(nodes["kind"] == CLOSED)
        closed = closed[nodes["count"][closed] >= min_count]
        closed = closed[falling_order(nodes["count"][closed].astype(np.int64))]
        offsets = offsets_of(nodes["depth"][closed])
        budget.check(48 * len(closed) + 32 * int(offsets[-1]))
        items = np.empty(offsets[-1], np.int64)
        _spell(self.nodes, closed, offsets, items)
        return Counted(Rows(offsets, items), nodes["count"][closed].astype(np.int64))


def new_tree() -> Tree:
    state = new_state(_STATE)
    nodes = records("tid_sum signature", f"item depth count kind {_LINKS}")
    return Tree(state, nodes, np.zeros(FIRST_LENGTH, np.int32), np.zeros(FIRST_LENGTH, np.int32))


@lean_kernel
def _spell(nodes: Array, chosen: Array, offsets: Array, items: Array) -> None:
    for row, node in enumerate(chosen):
        for at in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
            items[at], node = nodes[node].item, nodes[node].parent


@inline
def tree_has_room(tree: Tree, window: WindowLog, n_more: int) -> bool:
    """Whether this many more nodes fit. Once the arrays have grown, it first hashes all again."""
    state = tree.state[0]
    state.need_nodes = state.need_by_item = state.need_by_count = state.n_live + n_more + 1
    if state.n_slots != len(tree.nodes):
        state.n_slots, state.n_unhashed = len(tree.nodes), state.n_ids
        for slot in range(state.n_slots):
            tree.by_item[slot] = tree.by_count[slot] = 0
    while state.n_unhashed and window.state[0].effort > 0:
        if tree.nodes[state.n_unhashed].depth:
            _hash_by_item(tree, state.n_unhashed)
            _hash_if_closed(tree, state.n_unhashed)
        state.n_unhashed -= 1
        spend(window, 40)
    return not state.n_unhashed and state.need_nodes <= len(tree.nodes)


@inline
def _slot(tree: Tree, high: int, low: int) -> int:
    mixed = ((np.uint64(high) * GOLDEN + np.uint64(low)) * GOLDEN) >> np.uint64(32)
    return np.int64((mixed * np.uint64(len(tree.nodes))) >> np.uint64(32))  # type: ignore[return-value]


@inline
def _hash_by_item(tree: Tree, index: int) -> None:
    node = tree.nodes[index]
    slot = _slot(tree, node.parent, node.item)
    node.next_alike, tree.by_item[slot] = tree.by_item[slot], index


@inline
def _hash_if_closed(tree: Tree, index: int) -> None:
    node = tree.nodes[index]
    if node.kind == CLOSED:
        slot = _slot(tree, node.tid_sum, node.count)
        node.next_closed, node.previous_closed = tree.by_count[slot], 0
        tree.nodes[node.next_closed].previous_closed = tree.by_count[slot] = index


@inline
def set_node(tree: Tree, index: int, kind: int, count: int, tid_sum: int) -> None:
    """Change these fields, and the hash of closed nodes with them."""
    node = tree.nodes[index]
    if node.kind == CLOSED:
        tree.nodes[node.next_closed].previous_closed = node.previous_closed
        if node.previous_closed:
            tree.nodes[node.previous_closed].next_closed = node.next_closed
        else:
            tree.by_count[_slot(tree, node.tid_sum, node.count)] = node.next_closed
    node.kind, node.count, node.tid_sum = kind, count, tid_sum
    _hash_if_closed(tree, index)


@inline
def set_kind(tree: Tree, index: int, kind: int) -> None:
    node = tree.nodes[index]
    if node.kind != kind:
        set_node(tree, index, kind, node.count, node.tid_sum)


@inline
def find_child(tree: Tree, parent: int, item: int) -> int:
    index = tree.by_item[_slot(tree, parent, item)]
    while index and (tree.nodes[index].parent != parent or tree.nodes[index].item != item):
        index = tree.nodes[index].next_alike
    return index


@inline
def add_child(tree: Tree, parent: int, item: int, kind: int, count: int) -> int:
    """A new last child, of any kind but closed."""
    state = tree.state[0]
    index = state.free_id
    if index:
        state.free_id = tree.nodes[index].next
    else:
        index = state.n_ids = state.n_ids + 1
    state.n_live += 1
    node, above = tree.nodes[index], tree.nodes[parent]
    node.parent, node.item, node.depth = parent, item, above.depth + 1
    node.kind, node.count, node.signature = kind, count, above.signature | 1 << (item & 63)
    node.next, node.previous = 0, above.last_child
    if above.last_child:
        tree.nodes[above.last_child].next = index
    else:
        above.first_child = index
    above.last_child = index
    _hash_by_item(tree, index)
    return index


@inline
def remove_leaf(tree: Tree, index: int) -> None:
    set_kind(tree, index, INFREQUENT)
    state, nodes, node = tree.state[0], tree.nodes, tree.nodes[index]
    if node.previous:
        nodes[node.previous].next = node.next
    else:
        nodes[node.parent].first_child = node.next
    if node.next:
        nodes[node.next].previous = node.previous
    else:
        nodes[node.parent].last_child = node.previous
    slot = _slot(tree, node.parent, node.item)
    before = tree.by_item[slot]
    if before == index:
        tree.by_item[slot] = node.next_alike
    else:
        while nodes[before].next_alike != index:
            before = nodes[before].next_alike
        nodes[before].next_alike = node.next_alike
    node.depth, node.next, state.free_id = 0, state.free_id, index
    state.n_live -= 1


@inline
def find_equal(tree: Tree, window: WindowLog, index: int, enough: int) -> int:
    """Where a closed proper superset with the node's count and tid sum stands: the leftcheck.

    `LEFT` goes before `BELOW`, unless `BELOW` is `enough`.
    """
    node, found = tree.nodes[index], NOWHERE
    at = tree.by_count[_slot(tree, node.tid_sum, node.count)]
    while at and found < enough:
        other = tree.nodes[at]
        is_alike = other.count == node.count and other.tid_sum == node.tid_sum
        if is_alike and not node.signature & ~other.signature and other.depth > node.depth:
            found = max(found, _relation(tree.nodes, index, at))
            spend(window, 4 * other.depth)
        at = other.next_closed
        spend(window, 10)
    return found


@inline
def _relation(nodes: Array, index: int, other: int) -> int:
    """Where the longer node `other` stands, if it is a superset. Climbs both paths."""
    at = index
    while other != at:
        if nodes[other].depth <= nodes[at].depth or nodes[other].item < nodes[at].item:
            return NOWHERE
        if nodes[other].item == nodes[at].item:
            at = nodes[at].parent
        other = nodes[other].parent
    return BELOW if at == index else LEFT
