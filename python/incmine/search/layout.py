"""The arrays that a search reads and writes."""

from typing import NamedTuple

import numpy as np

from incmine.bits import LANES
from incmine.jit import Array

# Which itemsets a search reports.
CLOSED, MAXIMAL, ALL = range(3)


class History(NamedTuple):
    """What IncMine knows of the older segments."""

    vectors: Array  # int32 [old row, segment], newest first
    minsup: Array  # minsup(k) at index k - 1, for the window after the slide


class Problem(NamedTuple):
    """One search, shared by its threads.

    The rows are either transactions, and an itemset's count is the number that hold it; or they
    are *weighted*: itemsets, of which the first to hold an itemset gives its count. Weighted rows
    come in two runs, old and new, each by falling count. A row is named by its index plus 1, so
    that 0 means none.
    """

    offsets: Array
    items: Array  # uint32 ranks: the rarest item is 0
    weights: Array  # by row name; empty for transactions
    n_old: int
    history: History
    min_rows: int  # an itemset in fewer rows is not searched
    min_length: int
    max_length: int  # limits the items branched on; a closure may add more
    is_limited: bool  # whether any row is longer than max_length
    report: int
    owners: Array  # by item: the thread that searches the branch of the root on that item


def _record(fields: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in fields.split()], align=True)


# An item that can be added to a node: how many of the node's rows hold it, the first old and
# new row among those, and `place`: its column in a packed node, else its row list in the arena.
EXTENSION = _record("item n_rows old new place")

# A node on the path of the search. Its itemset is `itemset[:length]`, reached by adding `item`;
# `extensions[first:end]` are its extensions, and `next` the one to branch on. It uses the arena
# below `top`. A *listed* node (`stride` 0) has its rows at `rows`. A *packed* node has `n_words`
# pairs (word number, word) at `words`, which pick rows from the list at `rows`; the bitsets of
# the items at `columns` are in `matrix`, `stride` entries for each word number.
NODE = _record("item length first next end top n_rows rows stride matrix columns words n_words")

# A reported itemset. Its items end at `end` in `found_items`.
FOUND = _record("end n_rows old new")

STATE = _record("thread depth n_found n_found_items effort")


class Workspace(NamedTuple):
    """One thread's part in a search. It holds all the state, so that the kernel can pause."""

    state: Array
    nodes: Array
    itemset: Array
    position: Array  # by item: where it stands in `itemset`, if it does
    # Scratch, by item or column. `tally`, `first_old`, `first_new` and `slot` are 0 between uses.
    tally: Array
    first_old: Array
    first_new: Array
    slot: Array
    seen: Array
    # These grow on demand.
    extensions: Array
    arena: Array
    found: Array
    found_items: Array


# What the kernel returns: it is done, it has paused, or the named array is too short.
DONE, PAUSED, EXTENSIONS_FULL, ARENA_FULL, FOUND_FULL, FOUND_ITEMS_FULL = range(6)
FULL_ARRAY = {
    EXTENSIONS_FULL: "extensions",
    ARENA_FULL: "arena",
    FOUND_FULL: "found",
    FOUND_ITEMS_FULL: "found_items",
}


def new_workspace(problem: Problem, longest: int, thread: int) -> Workspace:
    n_rows, n_items = len(problem.offsets) - 1, len(problem.owners)
    state = np.zeros(1, STATE)
    state["thread"] = thread
    n_found = min(2 * n_rows, 2**18) + 256
    return Workspace(
        state,
        np.zeros(longest + 3, NODE),
        *np.zeros((7, n_items + 2 * LANES), np.int64),
        np.empty(4 * n_items + 64, EXTENSION),
        np.empty(2 * n_rows + len(problem.items) + 1024, np.int64),
        np.empty(n_found, FOUND),
        np.empty(4 * n_found + longest, np.uint32),
    )
