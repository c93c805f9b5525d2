"""The arrays that a search reads and writes."""

from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import LANES
from incmine.arrays.jit import Array, bundle

SLACK = 2 * LANES  # how far a vector operation may pass the end of its data
GATHERED = 2048  # how many items are gathered from listed rows at a time

NEW, OLD = range(2)

# A node with at most so many extensions and items can be set aside for `dense.py`.
MASK_BITS, MAX_TASK_LENGTH = 63, 1000
TABLE_BITS = 8
HEADER = (
    5  # of such a task: its length, bits and rows, the bits to branch on, and if it is the root
)

# Which itemsets a search reports. FALLING is those whose count falls with each item on the way
# from the root, which include every minimal generator.
CLOSED, MAXIMAL, ALL, FALLING = range(4)


@bundle
class History(NamedTuple):
    """IncMine's table, as the old rows of a search. Those easiest to keep come first."""

    needs: Array  # by old row: the least count in the new segment that keeps some of its vector
    sources: Array  # by old row: its place in `vectors`
    vectors: Array  # int32 [semi-FCI, segment], newest first
    minsup: Array  # minsup(k) at index k - 1, for the window after the slide


@bundle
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


def record(fields: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in fields.split()], align=True)


# An item that can be added to a node. `n_rows` of the node's rows hold it, `n_old` of them old.
# `new` and `old` are the first such row of each kind, numbered within its kind, or negative.
# `place` is its column in a packed node, and otherwise its row list in the arena.
EXTENSION = record("item count n_rows n_old new old place")

# A node on the path of the search. Its itemset is `itemset[:length]`, reached by adding `item`;
# `extensions[first:end]` are its extensions, and `next` the one to branch on. It uses the arena
# below `top`. A *listed* node (`stride` 0) has its rows at `rows`. A *packed* node has `n_words`
# pairs (word number, word) at `words`, which pick rows from the list at `rows`; the bitsets of
# the items at `columns` are in `matrix`, `stride` entries for each word number. A listed node has
# put the row lists of its children before `extensions[listed]` at `lists`.
NODE = record(
    "item length first next end top n_rows n_old rows listed lists "
    "stride matrix columns words n_words"
)

# A reported itemset, whose items follow those of the one before in `found_items`. `row` is its
# first old row in a search with a history, and otherwise its first new one.
FOUND = np.dtype([("count", np.int64), ("length", np.int32), ("row", np.int32)], align=True)

# `is_tight` says that the arena cannot grow, so that row lists are made a few at a time.
STATE = record(
    "thread is_tight depth n_found n_found_items effort tasks_end tasks_effort task dense_depth"
)


@bundle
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
    tasks: Array
    # These are handed over when they are full.
    found: Array
    found_items: Array


# What a kernel returns: it is done, it has paused, it has set enough aside, or it lacks room.
DONE, PAUSED, TASKS_READY, OUTPUT_FULL = range(4)
EXTENSIONS_FULL, ARENA_FULL, TASKS_FULL, MASKS_FULL, WEIGHTS_FULL = range(4, 9)
FULL_ARRAY = {
    EXTENSIONS_FULL: "extensions",
    ARENA_FULL: "arena",
    TASKS_FULL: "tasks",
    MASKS_FULL: "masks",
    WEIGHTS_FULL: "weights",
}


def _aligned_zeros(n_lines: int, width: int) -> Array:
    """Lines of at least this width that begin where vectors are quickest to load and store."""
    width += -width % LANES
    zeros = np.zeros(n_lines * width + LANES, np.int64)
    start = -(zeros.ctypes.data // 8) % LANES
    return zeros[start : start + n_lines * width].reshape(n_lines, width)


def new_output(n_found: int, longest: int) -> tuple[Array, Array]:
    """`found` and `found_items`."""
    return np.empty(n_found, FOUND), np.empty(8 * n_found + longest + 3, np.uint32)


def new_workspace(
    problem: Problem, longest: int, arena: int, thread: int, is_tight: bool
) -> Workspace:
    n_rows, n_items = len(problem.offsets) - 1, len(problem.owners)
    state = np.zeros(1, STATE)
    state["thread"], state["is_tight"] = thread, is_tight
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
        np.empty(8 * n_items + 64, EXTENSION),
        np.empty(arena, np.int64),
        np.empty(min(2 * n_rows, 2**15) + 256, np.int64),
        *new_output(min(2 * n_rows, 2**15) + 1024, longest),
    )
