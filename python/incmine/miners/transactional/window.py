"""The newest transactions, with a bit-sequence for each frequent item.

Transactions wait in a log, and `next_change` moves the window along it. An item has a *column*
while it is in the log. It gets a *rank* and a bit-sequence on becoming frequent, and keeps them
down to half the threshold. The miners know an item by its rank alone, which is also its order.
Transaction `tid` has bit `tid % length`, so sliding shifts nothing.
"""

import itertools
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import popcount
from incmine.arrays.jit import Array, inline
from incmine.arrays.numbering import number
from incmine.arrays.rows import Rows
from incmine.base.limits import Budget
from incmine.base.parameters import MAX_COUNT, count_threshold
from incmine.miners.transactional.parts import FIRST_LENGTH, grown, new_state, records

# What a miner must follow. The frequent items concerned are in `changed`, by rising rank.
NONE = 0  # the window has reached the end of the log
BUILD = 1  # the structure is empty and the window is not: all items
ENTER = 2  # a transaction has entered
LEAVE = 3  # the oldest transaction is about to leave; the window still holds it
RAISE = 4  # `min_count` has risen by one, as the window fills: all items that were frequent

_STATE = """length numerator denominator min_count cut has_bits effort
    first start stop n_logged n_built change is_waiting n_changed least position n_words
    n_ranks free_rank need_offsets need_entries need_items need_ranks need_changed
    need_bits need_bits_width"""

ColumnsByKey = dict[int, int]  # by the item's key in the vocabulary


class WindowLog(NamedTuple):
    """The log has transactions `first` to `n_logged`, and the window `start` to `stop`.

    Items in `changed` have a count of at least `least`. If `cut` is not 0, the miner keeps no
    longer itemset. `effort` is what a kernel may still spend before it pauses.
    """

    state: Array
    offsets: Array  # by transaction, into `entries`
    entries: Array  # `gap` leads back to the item's previous entry; a repeat has `position` -1
    items: Array  # by column; `last` is the newest entry
    ranks: Array  # `key` links the free ones
    changed: Array
    bits: Array  # [rank, word]


def new_window(
    transactions: Rows, length: int, support: Fraction, cut: int, has_bits: bool, budget: Budget
) -> tuple[WindowLog, ColumnsByKey]:
    """A window about to take these transactions: at once if it `has_bits`, else one by one."""
    window = WindowLog(
        new_state(_STATE),
        np.zeros(FIRST_LENGTH, np.int64),
        records("gap", "column position"),
        records("key last", "count rank"),
        records("key count"),
        np.zeros(FIRST_LENGTH, np.int64),
        np.zeros((FIRST_LENGTH, 0), np.int64),
    )
    state = window.state[0]
    state["length"], state["cut"], state["has_bits"] = length, cut, has_bits
    state["numerator"], state["denominator"] = support.as_integer_ratio()
    state["n_built"] = transactions.n_rows if has_bits else 0
    state["min_count"] = count_threshold(support, transactions.n_rows)
    return logged(window, {}, transactions, budget)


def logged(
    window: WindowLog, columns: ColumnsByKey, rows: Rows, budget: Budget
) -> tuple[WindowLog, ColumnsByKey]:
    """The window with more in its log, which must have been followed to its end.

    If this fails, the old window is as good as before.
    """
    window = window._replace(state=window.state.copy())
    state = window.state[0]
    n_rows = int(state["n_logged"] - state["first"])
    size = int(window.offsets[n_rows])
    if state["start"] > state["first"] and (
        size + len(rows.items) > len(window.entries) or n_rows + rows.n_rows >= len(window.offsets)
    ):
        return logged(*_compacted(window, len(columns), budget), rows, budget)

    codes, distinct = number(rows.items)
    # Searches are smallest when the rarest items come first.
    by_count = distinct[np.bincount(codes, minlength=len(distinct)).argsort(kind="stable")]
    new_keys = [key for key in by_count.tolist() if key not in columns]
    state["need_offsets"], state["need_entries"] = n_rows + rows.n_rows + 1, size + len(codes)
    state["need_items"] = len(columns) + len(new_keys)
    n_positions = min(state["n_logged"] + rows.n_rows, state["length"])
    state["need_bits_width"] = state["has_bits"] * ((n_positions + 63) // 64)
    window = grown(window, budget)

    columns.update(zip(new_keys, itertools.count(len(columns))))
    column_of = np.array([columns[key] for key in distinct.tolist()], np.int32)
    window.items["key"][column_of] = distinct
    window.entries["column"][size : size + len(codes)] = column_of.take(codes)
    window.offsets[n_rows : n_rows + rows.n_rows + 1] = rows.offsets + size
    state["n_logged"] += rows.n_rows
    return window, columns


def _compacted(window: WindowLog, n_columns: int, budget: Budget) -> tuple[WindowLog, ColumnsByKey]:
    """Forget the transactions and items that have left. The log is then at most half full."""
    first, start, stop = window.state[["first", "start", "stop"]][0].item()
    offsets = window.offsets[start - first : stop - first + 1]
    size = int(offsets[-1] - offsets[0])
    budget.check(2 * (offsets.nbytes + size * window.entries.itemsize) + window.items.nbytes)
    is_live = window.items["count"][:n_columns] > 0
    items = window.items[:n_columns][is_live]
    items["last"] -= offsets[0]
    entries = np.zeros(2 * size, window.entries.dtype)
    entries[:size] = window.entries[offsets[0] : offsets[-1]]
    entries["column"][:size] = (is_live.cumsum() - 1).take(entries["column"][:size])
    window.state["first"] = start
    offsets = np.concatenate((offsets - offsets[0], np.zeros_like(offsets)))
    window = window._replace(offsets=offsets, entries=entries, items=items)
    return window, dict(zip(items["key"].tolist(), range(len(items)), strict=True))


def newest(window: WindowLog, most: int = MAX_COUNT) -> Rows:
    """In keys, what the window holds once it has reached the end of the log, or its last rows."""
    first, n_logged, length = window.state[["first", "n_logged", "length"]][0].item()
    length = min(length, most)
    offsets = window.offsets[max(n_logged - length, 0) - first : n_logged - first + 1]
    columns = window.entries["column"][offsets[0] : offsets[-1]]
    return Rows(offsets - offsets[0], window.items["key"].take(columns))


def is_behind(window: WindowLog) -> bool:
    """Whether the miner has changes to follow."""
    state = window.state[0]
    return bool(state["change"] != NONE or state["stop"] < state["n_logged"])


@inline
def next_change(window: WindowLog) -> bool:
    """Move on, once the miner has followed the last change. False if at the end, or out of room."""
    state = window.state[0]
    if not state.is_waiting:
        if state.change == LEAVE:
            _drop_oldest(window)
        state.change = _begin_change(window)
    if state.change == NONE:
        return False
    state.is_waiting = not _list_changed(window)
    return not state.is_waiting


@inline
def _begin_change(window: WindowLog) -> int:
    state = window.state[0]
    if state.stop < state.n_built:
        while state.stop < state.n_built:
            _take_next(window)
        return BUILD
    if state.stop == state.n_logged:
        return NONE
    size = state.stop - state.start
    if size == state.length:
        return LEAVE
    if state.min_count * state.denominator < state.numerator * (size + 1):
        state.min_count += 1
        return RAISE
    _take_next(window)
    return ENTER


@inline
def _span(window: WindowLog, tid: int) -> tuple[int, int]:
    row = tid - window.state[0].first
    return window.offsets[row], window.offsets[row + 1]


@inline
def _take_next(window: WindowLog) -> None:
    state = window.state[0]
    begin, end = _span(window, state.stop)
    position = state.stop % state.length
    for at in range(begin, end):
        entry = window.entries[at]
        item = window.items[entry.column]
        if item.count and item.last >= begin:
            entry.position = -1
            continue
        entry.position, entry.gap, item.last = position, at - item.last, at
        item.count += 1
        if item.rank:
            window.ranks[item.rank].count = item.count
            _flip(window, item.rank, position)
    state.stop += 1
    state.n_words = state.has_bits * ((min(state.stop, state.length) + 63) >> 6)
    state.effort -= 10 * (end - begin + 1)


@inline
def _drop_oldest(window: WindowLog) -> None:
    state = window.state[0]
    begin, end = _span(window, state.start)
    for at in range(begin, end):
        entry = window.entries[at]
        if entry.position < 0:
            continue
        item = window.items[entry.column]
        item.count -= 1
        if item.rank:
            rank = window.ranks[item.rank]
            rank.count = item.count
            _flip(window, item.rank, entry.position)
            if 2 * item.count < state.min_count:
                _flip_all(window, entry.column)
                rank.key, rank.count = state.free_rank, 0
                state.free_rank, item.rank = item.rank, 0
    state.start += 1


@inline
def _flip(window: WindowLog, rank: int, position: int) -> None:
    if window.state[0].has_bits:
        window.bits[rank, position >> 6] ^= 1 << (position & 63)


@inline
def _flip_all(window: WindowLog, column: int) -> None:
    """Fill the item's bit-sequence if it is empty, and empty it if it is filled."""
    item = window.items[column]
    at = item.last
    for _ in range(item.count):
        _flip(window, item.rank, window.entries[at].position)
        at -= window.entries[at].gap


@inline
def _list_changed(window: WindowLog) -> bool:
    """Fill `changed`. False if an item finds no room for its rank; then call it again."""
    state = window.state[0]
    state.n_changed, state.least = 0, state.min_count - (state.change == RAISE)
    if state.change in (BUILD, RAISE):
        for column in range(len(window.items) if state.change == BUILD else 0):
            if not _rank_if_frequent(window, column):
                return False
        for rank in range(1, state.n_ranks + 1):
            _list_if_frequent(window, rank)
        state.effort -= state.n_ranks
        return True
    tid = state.start if state.change == LEAVE else state.stop - 1
    state.position = tid % state.length
    begin, end = _span(window, tid)
    for at in range(begin, end):
        entry = window.entries[at]
        if entry.position >= 0:
            if not _rank_if_frequent(window, entry.column):
                return False
            _list_if_frequent(window, window.items[entry.column].rank)
    return True


@inline
def _rank_if_frequent(window: WindowLog, column: int) -> bool:
    state, item = window.state[0], window.items[column]
    if item.rank or item.count < state.min_count:
        return True
    if state.free_rank:
        item.rank = state.free_rank
        state.free_rank = window.ranks[item.rank].key
    elif state.n_ranks + 1 < len(window.ranks):
        state.n_ranks += 1
        item.rank = state.n_ranks
    else:
        state.need_ranks = state.need_changed = state.need_bits = state.n_ranks + 2
        return False
    window.ranks[item.rank].key, window.ranks[item.rank].count = item.key, item.count
    _flip_all(window, column)
    return True


@inline
def _list_if_frequent(window: WindowLog, rank: int) -> None:
    state = window.state[0]
    if window.ranks[rank].count >= state.least:
        at = state.n_changed
        while at and window.changed[at - 1] > rank:
            window.changed[at] = window.changed[at - 1]
            at -= 1
        window.changed[at] = rank
        state.n_changed += 1


@inline
def spend(window: WindowLog, effort: int) -> None:
    """Count work towards the next pause. A unit is about one read of an array.

    What each step spends is an estimate, not a measurement. It decides only how soon a kernel
    notices Ctrl-C.
    """
    window.state[0].effort -= effort


@inline
def count_change(window: WindowLog) -> int:
    """What the change adds to the count of each subset of `changed`."""
    change = window.state[0].change
    return int(change == ENTER) - int(change == LEAVE)


@inline
def count_with(window: WindowLog, tidset: Array, rank: int) -> int:
    """How many transactions of the tidset hold the item."""
    bits, count = window.bits[rank], 0
    for word in range(window.state[0].n_words):
        count += popcount(tidset[word] & bits[word])
    spend(window, 8 + (window.state[0].n_words >> 1))
    return count


@inline
def intersect(window: WindowLog, tidset: Array, rank: int, out: Array) -> None:
    """Put in `out` the transactions of the tidset that hold the item."""
    bits = window.bits[rank]
    for word in range(window.state[0].n_words):
        out[word] = tidset[word] & bits[word]
    spend(window, 8 + (window.state[0].n_words >> 1))
