"""The arrays that a search reads and writes."""

from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import LANES
from incmine.arrays.jit import Array

SLACK = 2 * LANES  # how far a vector operation may pass the end of its data
GATHERED = 2048  # how many items are gathered from listed rows at a time

NEW, OLD = range(2)

# Which itemsets a search reports. FALLING is those whose count falls with each item on the way
# from the root, which include every minimal generator.
CLOSED, MAXIMAL, ALL, FALLING = range(4)


class History(NamedTuple):
    """IncMine's table, as the old rows of a search. Those easiest to keep come first."""

    needs: Array  # by old row: the least count in the new segment that keeps some of its vector
    sources: Array  # by old row: its place in `vectors`
    vectors: Array  # int32 [semi-FCI, segment], newest first
    minsup: Array  # minsup(k) at index k - 1, for the window after the slide


class Problem(NamedTuple):
    """One search, shared by its threads.

    The *new* rows give an itemset its count. If they are transactions, it is the number that hold
    the itemset. If they are itemsets with `counts`, by falling count, it is that of the first to
    hold it. *Old* rows may follow, and the first of those to hold it gives it its history.
    """

    offsets: Array
    items: Array  # uint32 ranks, the rarest item first; `SLACK` more can be read after the last
    n_new: int
    counts: Array
    history: History
    min_rows: int  # an itemset in fewer new rows has a count of 0
    min_length: int
    max_length: int  # limits the items branched on; a closure may add more
    is_limited: bool  # whether any row is longer than max_length
    report: int
    owners: Array  # by item: the thread that searches the branch of the root on that item


def _record(fields: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in fields.split()], align=True)


# An item that can be added to a node. `n_rows` of the node's rows hold it, `n_old` of them old.
# `new` and `old` are the first such row of each kind, numbered within its kind, or negative.
# `place` is its column in a packed node, and otherwise its row list in the arena.
EXTENSION = _record("item count n_rows n_old new old place")

# A node on the path of the search. Its itemset is `itemset[:length]`, reached by adding `item`;
# `extensions[first:end]` are its extensions, and `next` the one to branch on. It uses the arena
# below `top`. A *listed* node (`stride` 0) has its rows at `rows`. A *packed* node has `n_words`
# pairs (word number, word) at `words`, which pick rows from the list at `rows`; the bitsets of
# the items at `columns` are in `matrix`, `stride` entries for each word number.
NODE = _record(
    "item length first next end top n_rows n_old rows stride matrix columns words n_words"
)

# A reported itemset. Its items end at `end` in `found_items`.
FOUND = _record("end count new old")

STATE = _record("thread depth n_found n_found_items effort")


class Workspace(NamedTuple):
    """One thread's part in a search. It holds all the state, so that the kernel can pause."""

    state: Array
    nodes: Array
    itemset: Array
    position: Array  # by item: where it stands in `itemset`, if it does
    # Scratch, by item or column. `tally` and `slot` are 0 between uses.
    tally: Array  # new rows in the lower half, old rows in the upper
    slot: Array
    seen: Array
    first: Array  # [NEW or OLD, item]: a place in the arena
    gathered: Array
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


def _aligned_zeros(n_lines: int, width: int) -> Array:
    """Lines of at least this width that begin where vectors are quickest to load and store."""
    width += -width % LANES
    zeros = np.zeros(n_lines * width + LANES, np.int64)
    start = -(zeros.ctypes.data // 8) % LANES
    return zeros[start : start + n_lines * width].reshape(n_lines, width)


def new_workspace(problem: Problem, longest: int, thread: int) -> Workspace:
    n_rows, n_items = len(problem.offsets) - 1, len(problem.owners)
    state = np.zeros(1, STATE)
    state["thread"] = thread
    n_found = min(2 * n_rows, 2**18) + 256
    scratch = _aligned_zeros(7, n_items + 1)
    itemset, position, tally, slot, seen = scratch[:5]
    return Workspace(
        state,
        np.zeros(longest + 3, NODE),
        itemset,
        position,
        tally,
        slot,
        seen,
        scratch[5:],
        np.empty(GATHERED + longest + SLACK, np.int64),
        np.empty(4 * n_items + 64, EXTENSION),
        np.empty(2 * n_rows + len(problem.items) + 1024, np.int64),
        np.empty(n_found, FOUND),
        np.empty(4 * n_found + longest, np.uint32),
    )
