"""CloStream (Yen et al.), as appendix A.7 of Quadrana's thesis describes it.

The closed subsets of a transaction are its intersections with the closed itemsets. So the closed
table follows the window without a threshold, and without reading any other transaction.
"""

from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.base.parameters import share
from incmine.miners.transactional import TransactionMiner
from incmine.miners.transactional.parts import FIRST_LENGTH, new_state, records
from incmine.miners.transactional.table import (
    ClosedTable,
    add_set,
    drop_set,
    new_table,
    table_has_room,
)
from incmine.miners.transactional.temp import (
    Temp,
    count_down,
    end_item,
    entry_with,
    move_down,
    new_temp,
    pop_entry,
    start_temp,
    temp_has_room,
)
from incmine.miners.transactional.window import LEAVE, WindowLog, next_change, spend
from incmine.results.result import Result

BLOCK = 15  # cids; with its link, a block is one cache line


class CidLists(NamedTuple):
    """For each item, the ids of the closed itemsets that hold it, in a chain of blocks.

    `whole` is the entry of the transaction itself. `n_unswept` of its items may list dropped ids.
    """

    state: Array
    lists: Array  # by rank
    blocks: Array  # [block, BLOCK + 1]; the last column links the next block


@lean_kernel
def _follow(window: WindowLog, table: ClosedTable, cids: CidLists, temp: Temp) -> None:
    state = cids.state[0]
    while window.state[0].effort > 0:
        n_items = window.state[0].n_changed
        state.need_lists, state.need_blocks = len(window.ranks), state.n_blocks + n_items + 1
        if not (
            table_has_room(table, n_items)
            and temp_has_room(temp, table)
            and state.need_lists <= len(cids.lists)
            and state.need_blocks <= len(cids.blocks)
        ):
            return
        if temp.state[0].is_on and temp.state[0].n_items_done < n_items:
            _intersect(window, cids, temp, window.changed[temp.state[0].n_items_done])
            end_item(temp, table, window)
        elif temp.state[0].is_on:
            index = pop_entry(temp, window)
            if window.state[0].change != LEAVE:
                _count_up(window, table, cids, temp, index)
            elif count_down(temp, table, window, index):
                drop_set(table, temp.entries[index].closure)
                state.n_unswept = n_items
        elif state.n_unswept:
            state.n_unswept -= 1
            _sweep(window, table, cids, window.changed[state.n_unswept])
        elif not next_change(window):
            return
        else:
            start_temp(temp)
            state.whole = 0


@inline
def _intersect(window: WindowLog, cids: CidLists, temp: Temp, item: int) -> None:
    """One item's share of the SET function and of the intersections."""
    cids.state[0].whole = entry_with(temp, cids.state[0].whole, item)
    block, size = cids.lists[item].first, cids.lists[item].size
    for done in range(0, size, BLOCK):
        for i in range(min(BLOCK, size - done)):
            move_down(temp, cids.blocks[block, i], item)
        block = cids.blocks[block, BLOCK]
    spend(window, 10 * size)


@inline
def _count_up(
    window: WindowLog, table: ClosedTable, cids: CidLists, temp: Temp, index: int
) -> None:
    """CloStream+: an intersection is closed now, and counts one more than its closure did."""
    entry = temp.entries[index]
    if not index or not (entry.closure or index == cids.state[0].whole):
        return
    closure = table.sets[entry.closure]
    if closure.length == entry.length:
        closure.count += 1
        return
    cid = add_set(table, entry.length, closure.count + 1)
    spend(window, 10 * entry.length)
    while entry.length:
        table.pool[table.sets[cid].start + entry.length - 1] = entry.item
        _append(cids, entry.item, cid)
        entry = temp.entries[entry.parent]


@inline
def _append(cids: CidLists, item: int, cid: int) -> None:
    state, chain = cids.state[0], cids.lists[item]
    if chain.size % BLOCK == 0:
        block = state.free_block
        if block:
            state.free_block = cids.blocks[block, BLOCK]
        else:
            block = state.n_blocks = state.n_blocks + 1
        if chain.size:
            cids.blocks[chain.last, BLOCK] = block
        else:
            chain.first = block
        chain.last = block
    cids.blocks[chain.last, chain.size % BLOCK] = cid
    chain.size += 1


@inline
def _sweep(window: WindowLog, table: ClosedTable, cids: CidLists, item: int) -> None:
    """Take the dropped ids off an item's list. Each block is freed as soon as it has been read."""
    state, chain = cids.state[0], cids.lists[item]
    block, size = chain.first, chain.size
    chain.size = 0
    for done in range(0, size, BLOCK):
        following = cids.blocks[block, BLOCK]
        cids.blocks[block, BLOCK], state.free_block = state.free_block, block
        for i in range(min(BLOCK, size - done)):
            if table.sets[cids.blocks[block, i]].count:
                _append(cids, item, cids.blocks[block, i])
        block = following
    spend(window, 10 * size)


class CloStream(TransactionMiner):
    """Every closed itemset of the window after every transaction, frequent or not.

    The arguments are those of `IMCFI`. `min_support` and `max_length` only shape the results.

    >>> miner = CloStream(min_support=0.5, window_length=5)
    >>> miner.learn_many(map(list, ["cd", "ab", "abc", "abc", "acd"]))
    >>> len(miner.result().closed()), len(miner.result(min_support=0.2).closed())
    (4, 7)
    """

    _follow = staticmethod(_follow)
    _has_bits = False
    _advice = "CloStream keeps infrequent itemsets too: use a smaller window or another miner"

    def result(self, min_support: float | None = None) -> Result:
        """The frequent itemsets of the window at any support; the miner's own by default."""
        support = self.min_support if min_support is None else min_support
        return self._result_at(share("min_support", support))

    def _new_parts(self, n_transactions: int) -> tuple[Any, ...]:
        state = "n_blocks free_block whole n_unswept need_lists need_blocks"
        lists, blocks = (
            records("", "first last size"),
            np.zeros((FIRST_LENGTH, BLOCK + 1), np.int32),
        )
        return new_table(), CidLists(new_state(state), lists, blocks), new_temp()
