"""IMCFI (Naik and Pawar 2013).

ISTree is the `Walk`, ISList the `ClosedTable`, ISRList the `Vectors` and ISTemp the `Temp`.
"""

from typing import Any

from incmine.arrays.bits import lowest_bit
from incmine.arrays.jit import inline, lean_kernel
from incmine.miners.transactional import TransactionMiner
from incmine.miners.transactional.table import ClosedTable, new_table
from incmine.miners.transactional.temp import (
    Temp,
    count_down,
    end_item,
    move_down,
    new_temp,
    pop_entry,
    start_temp,
    temp_has_room,
)
from incmine.miners.transactional.vectors import (
    Vectors,
    discard,
    discard_infrequent,
    look_up,
    n_vector_words,
    new_vectors,
    store,
    vectors_have_room,
)
from incmine.miners.transactional.walk import (
    Walk,
    expand,
    go_down,
    go_up,
    new_walk,
    start_walk,
    walk_has_room,
)
from incmine.miners.transactional.window import LEAVE, RAISE, WindowLog, next_change, spend


@lean_kernel
def _follow(
    window: WindowLog, table: ClosedTable, vectors: Vectors, walk: Walk, temp: Temp
) -> None:
    while window.state[0].effort > 0:
        if not (
            vectors_have_room(vectors, table, window, walk.state[0].depth + 1)
            and walk_has_room(walk, window)
            and temp_has_room(temp, table)
        ):
            return
        if walk.state[0].is_on:
            _update(window, table, vectors, walk)
        elif temp.state[0].is_on:
            _delete(window, table, vectors, temp)
        elif not next_change(window):
            return
        elif window.state[0].change == RAISE:
            discard_infrequent(vectors, table, window)
        elif window.state[0].change == LEAVE:
            start_temp(temp)
        else:  # the initialise step is the update step over all items
            start_walk(walk, window)


@inline
def _update(window: WindowLog, table: ClosedTable, vectors: Vectors, walk: Walk) -> None:
    """One move in ISTree. A superset that is yet to be updated has too small a count to cover."""
    if not go_down(walk, window):
        go_up(walk)
        return
    depth = walk.state[0].depth
    frame, itemset = walk.frames[depth], walk.itemset[:depth]
    cid, largest = look_up(vectors, table, window, itemset)
    expand(walk, window, largest == frame.count)
    if frame.is_closed:
        store(vectors, table, cid, itemset, frame.count)


@inline
def _delete(window: WindowLog, table: ClosedTable, vectors: Vectors, temp: Temp) -> None:
    """One item of the leaving transaction, or one entry of ISTemp. It reads no bit-sequence."""
    if temp.state[0].n_items_done < window.state[0].n_changed:
        item = window.changed[temp.state[0].n_items_done]
        for word in range(n_vector_words(table)):
            holders = vectors.bits[item, word]
            while holders:
                move_down(temp, 64 * word + lowest_bit(holders), item)
                holders &= holders - 1
        spend(window, n_vector_words(table) + 4 * temp.state[0].n_touched)
        end_item(temp, table, window)
        return
    index = pop_entry(temp, window)
    if count_down(temp, table, window, index):
        discard(vectors, table, temp.entries[index].closure)


class IMCFI(TransactionMiner):
    """Exact closed itemsets after every transaction, in a list indexed by position vectors.

    Args:
        min_support: The share of the window that makes an itemset frequent.
        window_length: The transactions in the window.
        max_length: If given, only itemsets of at most this many items exist.
        report_every: The transactions between two pauses of `steps` and `slides`.
        memory_limit: In bytes, or a text such as "4G".

    >>> miner = IMCFI(min_support=0.5, window_length=4)
    >>> miner.learn_many(map(list, ["abd", "abc", "bc", "abc", "bc"]))
    >>> [(itemset.items, itemset.count) for itemset in miner.result().closed()]
    [(('b', 'c'), 4), (('a', 'b', 'c'), 2)]
    """

    _follow = staticmethod(_follow)

    def _new_parts(self, n_transactions: int) -> tuple[Any, ...]:
        return new_table(), new_vectors(), new_walk(), new_temp()
