"""An index of a table by position vectors, one for each item: IMCFI's ISRList."""

from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import lowest_bit
from incmine.arrays.jit import Array, inline
from incmine.miners.transactional.parts import FIRST_LENGTH, new_state
from incmine.miners.transactional.table import ClosedTable, add_set, drop_set, table_has_room
from incmine.miners.transactional.window import WindowLog, spend


class Vectors(NamedTuple):
    """Bit `cid` of `bits[rank]` is set if that itemset of the table holds the item."""

    state: Array
    bits: Array


def new_vectors() -> Vectors:
    return Vectors(new_state("need_bits need_bits_width"), np.zeros((FIRST_LENGTH, 1), np.int64))


@inline
def vectors_have_room(vectors: Vectors, table: ClosedTable, window: WindowLog, length: int) -> bool:
    """Whether one more itemset of this length fits, in the table too."""
    state = vectors.state[0]
    state.need_bits, state.need_bits_width = len(window.ranks), (len(table.sets) + 63) >> 6
    return (
        table_has_room(table, length)
        and state.need_bits <= len(vectors.bits)
        and state.need_bits_width <= vectors.bits.shape[1]
    )


@inline
def n_vector_words(table: ClosedTable) -> int:
    return (table.state[0].n_ids >> 6) + 1


@inline
def store(vectors: Vectors, table: ClosedTable, cid: int, itemset: Array, count: int) -> None:
    """Set the count of the itemset with this id, or insert it if `cid` is 0."""
    if cid:
        table.sets[cid].count = count
        return
    cid = add_set(table, len(itemset), count)
    for i, rank in enumerate(itemset):
        table.pool[table.sets[cid].start + i] = rank
    _flip(vectors, table, cid)


@inline
def discard(vectors: Vectors, table: ClosedTable, cid: int) -> None:
    _flip(vectors, table, cid)
    drop_set(table, cid)


@inline
def _flip(vectors: Vectors, table: ClosedTable, cid: int) -> None:
    stored = table.sets[cid]
    for rank in table.pool[stored.start : stored.start + stored.length]:
        vectors.bits[rank, cid >> 6] ^= 1 << (cid & 63)


@inline
def discard_infrequent(vectors: Vectors, table: ClosedTable, window: WindowLog) -> None:
    for cid in range(1, table.state[0].n_ids + 1):
        if 0 < table.sets[cid].count < window.state[0].min_count:
            discard(vectors, table, cid)
    spend(window, 2 * table.state[0].n_ids)


@inline
def look_up(
    vectors: Vectors, table: ClosedTable, window: WindowLog, itemset: Array
) -> tuple[int, int]:
    """The id of the itemset and the largest count among its proper supersets; 0 for none."""
    own = largest = 0
    first, last = vectors.bits[itemset[0]], vectors.bits[itemset[-1]]
    for word in range(n_vector_words(table)):
        holders, i = first[word] & last[word], len(itemset) - 2
        while holders and i > 0:
            holders &= vectors.bits[itemset[i], word]
            i -= 1
        while holders:
            cid = 64 * word + lowest_bit(holders)
            holders &= holders - 1
            if table.sets[cid].length == len(itemset):
                own = cid
            else:
                largest = max(largest, table.sets[cid].count)
            spend(window, 4)
    spend(window, 2 * n_vector_words(table))
    return own, largest
