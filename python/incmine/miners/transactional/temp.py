"""The intersections of a transaction with a table's itemsets: ISTemp, Temp_A and Temp_D.

They form a trie that grows one item of the transaction at a time. Each itemset that holds the item
moves down from its entry, so no two itemsets are ever compared.
"""

from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline
from incmine.miners.transactional.parts import FIRST_LENGTH, new_state, records
from incmine.miners.transactional.table import ClosedTable
from incmine.miners.transactional.window import WindowLog, spend

_STATE = "is_on n_items_done n_entries n_touched need_entries need_entry_of need_touched"


class Temp(NamedTuple):
    """Entry 0 is the empty intersection, and any other is its `parent` with one more `item`.

    Among the itemsets with that intersection, `closure` has the largest count, and `rival` is the
    second largest count (the papers' HSSItemId and HS name its itemset).
    """

    state: Array
    entries: Array
    entry_of: Array  # by id
    touched: Array  # the ids that have left entry 0


def new_temp() -> Temp:
    entries = records("", "parent item length child closure rival")
    return Temp(
        new_state(_STATE),
        entries,
        np.zeros(FIRST_LENGTH, np.int32),
        np.zeros(FIRST_LENGTH, np.int32),
    )


@inline
def temp_has_room(temp: Temp, table: ClosedTable) -> bool:
    state = temp.state[0]
    state.need_entries = state.n_entries + min(state.n_entries, len(table.sets)) + 3
    state.need_entry_of = state.need_touched = len(table.sets)
    return (
        state.need_entries <= len(temp.entries)
        and state.need_entry_of <= len(temp.entry_of)
        and state.need_touched <= len(temp.touched)
    )


@inline
def start_temp(temp: Temp) -> None:
    state = temp.state[0]
    state.is_on, state.n_items_done, state.n_entries = True, 0, 0
    temp.entries[0].child = 0


@inline
def entry_with(temp: Temp, parent: int, item: int) -> int:
    """The entry that adds the transaction's current item to `parent`."""
    above = temp.entries[parent]
    if not above.child or temp.entries[above.child].item != item:
        above.child = temp.state[0].n_entries = temp.state[0].n_entries + 1
        entry = temp.entries[above.child]
        entry.parent, entry.item, entry.length = parent, item, above.length + 1
        entry.child = entry.closure = entry.rival = 0
    return above.child


@inline
def move_down(temp: Temp, cid: int, item: int) -> None:
    """Note that this itemset holds the transaction's current item."""
    if not temp.entry_of[cid]:
        temp.touched[temp.state[0].n_touched] = cid
        temp.state[0].n_touched += 1
    temp.entry_of[cid] = entry_with(temp, temp.entry_of[cid], item)


@inline
def end_item(temp: Temp, table: ClosedTable, window: WindowLog) -> None:
    """Go to the transaction's next item. After the last, find each `closure` and `rival`."""
    state = temp.state[0]
    state.n_items_done += 1
    if state.n_items_done < window.state[0].n_changed:
        return
    for cid in temp.touched[: state.n_touched]:
        entry, count = temp.entries[temp.entry_of[cid]], table.sets[cid].count
        temp.entry_of[cid] = 0
        largest = table.sets[entry.closure].count
        entry.rival = max(entry.rival, min(count, largest))
        if count > largest:
            entry.closure = cid
    spend(window, 10 * state.n_touched)
    state.n_touched = 0


@inline
def pop_entry(temp: Temp, window: WindowLog) -> int:
    """The next entry to act on. The last is entry 0, which has no `closure`."""
    state = temp.state[0]
    index = state.n_entries
    state.is_on = index > 0
    state.n_entries -= state.is_on
    spend(window, 20)
    return index


@inline
def count_down(temp: Temp, table: ClosedTable, window: WindowLog, index: int) -> bool:
    """Take the leaving transaction off an entry's itemset. True if its `closure` must now go.

    A superset that now has the same count is not in the transaction, so it has this very entry.
    """
    entry = temp.entries[index]
    stored = table.sets[entry.closure]
    if not entry.closure or stored.length != entry.length:
        return False
    stored.count -= 1
    return stored.count == entry.rival or stored.count < window.state[0].min_count
