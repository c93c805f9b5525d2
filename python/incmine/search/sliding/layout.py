"""The arrays of a search that is kept between slides."""

from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, bundle
from incmine.search.layout import record

# An item of the window. A frequent one gets a *slot*, and keeps it while the tree lasts. `last` is
# the newest row that holds the item, and `mark` is scratch.
ITEM = np.dtype([("count", "i4"), ("slot", "i4"), ("last", "i4"), ("mark", "i4")], align=True)
NO_SLOT, WAITING = -1, -2


@bundle
class Index(NamedTuple):
    """The window's rows, oldest first, with room for more. Those before `start` have left."""

    offsets: Array
    codes: Array  # uint32; no row repeats one
    links: Array  # uint32, beside each code: how many rows back the item was last seen
    items: Array  # by code
    bits: Array  # [slot, word]: the rows that hold each item that has a slot


# A node adds the item of `slot` to its parent's itemset, and has the count in the parent's counter
# `column`. At `counters` it has one for each earlier sibling: the rows that hold both. Its own
# children are `nodes[first : first + n_children]`, with `room` for more. Every row of the node also
# holds the `n_implied` items at `implied` in the pool. That no other item does is sure until row
# `expires` leaves the window. `entry` is its itemset in the catalogue, or BUD if it has none.
NODE = np.dtype(
    [
        *((name, "u4") for name in ("slot", "column", "counters", "first", "n_children", "room")),
        *((name, "u4") for name in ("implied", "n_implied")),
        *((name, "i4") for name in ("expires", "entry")),
    ],
    align=True,
)
BUD = -1
EXPIRED, NEVER = -1, 2**31 - 1

# Added to a counter that needs no new child, so that only the others can reach a threshold.
SETTLED = -(2**31)
COUNT_BITS = 2**31 - 1

# 64 rows of a bitset, and whether they enter (1) or leave (−1).
WORD = np.dtype([("bits", "i8"), ("number", "u4"), ("sign", "i4")], align=True)

# A node on the path of the walk. `n_moved` and `n_held` are the lengths of its lines in `words`.
FRAME = record("node next n_moved n_held")

# The first five are how much of each growing array is in use. `words` has the window's rows for
# the path down to `held_depth`. With `is_retreat` the newest rows leave, and nothing is reported.
STATE = record(
    "n_nodes n_counters n_pool n_entries n_entry_slots depth held_depth effort stamp "
    "start min_count max_length is_rescan is_retreat"
)


@bundle
class Tree(NamedTuple):
    """Node 0 is the root, and node 1 + s is the item of slot s alone."""

    state: Array
    has_risen: Array  # by slot: whether a counter of that item's node may need a child
    places: Array  # by slot: the item's place in output order
    marks: Array  # scratch, by slot
    scratch: Array  # uint32, longer than any row
    # These grow on demand.
    frames: Array
    words: Array  # [depth, MOVED or HELD, word]: a node's rows that move, and those in the window
    nodes: Array
    counters: Array  # int32; the root's are the counts of the items
    pool: Array  # uint32 slots
    entry_offsets: Array  # the catalogue: itemsets of slots in output order, never changed
    entry_slots: Array
    entry_counts: Array  # 0 unless the last walk found the itemset closed and frequent


MOVED, HELD = range(2)

DONE, PAUSED, PATH_FULL, NODES_FULL, COUNTERS_FULL, POOL_FULL, ENTRIES_FULL, SLOTS_FULL = range(8)
FULL_ARRAYS = {
    PATH_FULL: ("frames", "words"),
    NODES_FULL: ("nodes",),
    COUNTERS_FULL: ("counters",),
    POOL_FULL: ("pool",),
    ENTRIES_FULL: ("entry_offsets", "entry_counts"),
    SLOTS_FULL: ("entry_slots",),
}
