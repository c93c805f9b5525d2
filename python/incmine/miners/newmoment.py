"""NewMoment (Li, Ho and Lee 2009), as appendix A.8 of Quadrana's thesis describes it.

The NewCET holds the closed itemsets and the prefixes that lead to them. Its tid sums stay 0, so
the hash is on the count alone. Each frame of the walk has its node as its `mark`.
"""

from typing import Any

from incmine.arrays.jit import inline, lean_kernel
from incmine.miners.transactional import TransactionMiner
from incmine.miners.transactional.tree import (
    BELOW,
    CLOSED,
    INTERMEDIATE,
    Tree,
    add_child,
    find_child,
    find_equal,
    new_tree,
    remove_leaf,
    set_node,
    tree_has_room,
)
from incmine.miners.transactional.walk import (
    Walk,
    expand,
    go_down,
    go_up,
    is_at_cut,
    new_walk,
    start_walk,
    walk_has_room,
)
from incmine.miners.transactional.window import LEAVE, WindowLog, count_change, next_change


@lean_kernel
def _follow(window: WindowLog, tree: Tree, walk: Walk) -> None:
    while window.state[0].effort > 0:
        if not (tree_has_room(tree, window, 1) and walk_has_room(walk, window)):
            return
        if not walk.state[0].is_on:
            if not next_change(window):
                return
            start_walk(walk, window)
        elif go_down(walk, window):
            _arrive(window, tree, walk)
        else:
            _finish(window, tree, walk)
            go_up(walk)


@inline
def _arrive(window: WindowLog, tree: Tree, walk: Walk) -> None:
    """The first half of Build, Append and Delete: the leftcheck, and the children by AND."""
    depth = walk.state[0].depth
    frame, parent, item = walk.frames[depth], walk.frames[depth - 1].mark, walk.itemset[depth - 1]
    frame.mark = find_child(tree, parent, item)
    is_covered = False
    if window.state[0].change < LEAVE:
        # An entering transaction covers nothing, and only a cut keeps covered nodes in the tree.
        is_promising = frame.mark and not window.state[0].cut
        frame.mark = frame.mark or add_child(tree, parent, item, INTERMEDIATE, 0)
        if not is_promising and not is_at_cut(walk, window):
            set_node(tree, frame.mark, INTERMEDIATE, frame.count, 0)
            is_covered = find_equal(tree, window, frame.mark, BELOW) > 0
    if frame.mark:  # a leaving transaction closes nothing, so Delete stays within the tree
        expand(walk, window, is_covered)


@inline
def _finish(window: WindowLog, tree: Tree, walk: Walk) -> None:
    """The second half: update the node and the hash. Every superset is up to date by now."""
    frame = walk.frames[walk.state[0].depth]
    index, node = frame.mark, tree.nodes[frame.mark]
    if not index:
        return
    if window.state[0].change < LEAVE:
        if frame.is_closed:
            set_node(tree, index, CLOSED, frame.count, 0)
    elif node.kind == CLOSED:
        count = frame.count + count_change(window)
        set_node(tree, index, INTERMEDIATE, count, 0)
        if count >= window.state[0].min_count and (
            is_at_cut(walk, window) or not find_equal(tree, window, index, BELOW)
        ):
            set_node(tree, index, CLOSED, count, 0)
    if node.kind != CLOSED and not node.first_child:
        remove_leaf(tree, index)


class NewMoment(TransactionMiner):
    """Exact closed itemsets after every transaction, from bit-sequences and a prefix tree.

    The arguments are those of `IMCFI`.

    >>> miner = NewMoment(min_support=0.5, window_length=4)
    >>> miner.learn_many(map(list, ["abc", "bcd", "abc", "bc", "bd"]))
    >>> miner.result().count(["b", "d"])
    2
    """

    _follow = staticmethod(_follow)

    def _new_parts(self, n_transactions: int) -> tuple[Any, ...]:
        return new_tree(), new_walk()
