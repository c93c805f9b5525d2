"""Closed itemsets by id: IMCFI's ISList and CloStream's closed table."""

from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline
from incmine.arrays.rows import Rows, offsets_of
from incmine.arrays.sorting import falling_order
from incmine.base.limits import Budget
from incmine.miners.transactional.parts import FIRST_LENGTH, new_state, records
from incmine.search import Counted


class ClosedTable(NamedTuple):
    """Ids run from 1 to `n_ids`. A free one has a count of 0, and its `start` links the next.

    In `pool`, an itemset's ranks follow its id. Once it is dropped, minus its length stands there.
    """

    state: Array
    sets: Array
    pool: Array

    def stored(self, min_count: int, budget: Budget) -> Counted:
        """The closed itemsets that reach `min_count`, in ranks."""
        sets = self.sets[: self.state[0]["n_ids"] + 1]
        ids = np.flatnonzero(sets["count"] >= min_count)
        budget.check(64 * len(ids) + 40 * int(sets["length"][ids].sum()))
        sets = sets[ids[falling_order(sets["count"][ids].astype(np.int64))]]
        offsets = offsets_of(sets["length"])
        places = np.repeat(sets["start"] - offsets[:-1], sets["length"]) + np.arange(offsets[-1])
        return Counted(Rows(offsets, self.pool[places].astype(np.int64)), sets["count"].astype(int))


def new_table() -> ClosedTable:
    state = new_state("n_ids n_live free_id size n_dead need_sets need_pool")
    return ClosedTable(state, records("start", "length count"), np.zeros(FIRST_LENGTH, np.int32))


@inline
def table_has_room(table: ClosedTable, length: int) -> bool:
    """Whether one more itemset of this length fits."""
    state = table.state[0]
    if state.size + length >= len(table.pool) and 2 * state.n_dead > state.size:
        _compact(table)
    state.need_sets, state.need_pool = state.n_ids + 2, state.size + length + 1
    return state.need_sets <= len(table.sets) and state.need_pool <= len(table.pool)


@inline
def _compact(table: ClosedTable) -> None:
    state, pool = table.state[0], table.pool
    at = size = 0
    while at < state.size:
        if pool[at] < 0:
            at += 1 - pool[at]
            continue
        stored = table.sets[pool[at]]
        stored.start = size + 1
        for _ in range(stored.length + 1):
            pool[size] = pool[at]
            at, size = at + 1, size + 1
    state.size, state.n_dead = size, 0


@inline
def add_set(table: ClosedTable, length: int, count: int) -> int:
    """The id of a new itemset. The caller writes its ranks into the pool, from its `start`."""
    state = table.state[0]
    cid = state.free_id
    if cid:
        state.free_id = table.sets[cid].start
    else:
        cid = state.n_ids = state.n_ids + 1
    stored = table.sets[cid]
    table.pool[state.size] = cid
    stored.start, stored.length, stored.count = state.size + 1, length, count
    state.size += length + 1
    state.n_live += 1
    return cid


@inline
def drop_set(table: ClosedTable, cid: int) -> None:
    state, stored = table.state[0], table.sets[cid]
    table.pool[stored.start - 1] = -stored.length
    state.n_dead += stored.length + 1
    state.n_live -= 1
    stored.start, stored.count, state.free_id = state.free_id, 0, cid
