"""Finding itemsets among rows: the row that equals one, or the rows that hold one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, kernel, lean_kernel
from incmine.arrays.numbering import GOLDEN
from incmine.arrays.rows import Rows, offsets_of
from incmine.arrays.sorting import falling_order
from incmine.base.limits import Budget, poll_cancel

BURST_EFFORT = 5_000_000  # rows tested between looks at Ctrl-C; an untuned guess


class HashedRows(NamedTuple):
    """Distinct sorted rows in a hash table. A slot holds a row's number plus 1."""

    offsets: Array
    items: Array
    slots: Array


def hashed(rows: Rows) -> HashedRows:
    table = HashedRows(*rows, np.zeros(2 << rows.n_rows.bit_length(), np.int64))
    _fill(table)
    return table


@lean_kernel
def _fill(table: HashedRows) -> None:
    for row in range(len(table.offsets) - 1):
        table.slots[_slot(table, table.items[table.offsets[row] : table.offsets[row + 1]])] = (
            row + 1
        )


@inline
def _slot(table: HashedRows, itemset: Array) -> int:
    digest = np.uint64(0)
    for item in itemset:
        digest = (digest + np.uint64(item + 1)) * GOLDEN
        digest ^= digest >> np.uint64(32)
    at: Any = np.int64(digest) & (len(table.slots) - 1)
    while table.slots[at] and not _equals(table, table.slots[at] - 1, itemset):
        at = (at + 1) & (len(table.slots) - 1)
    return at


@inline
def _equals(table: HashedRows, row: int, itemset: Array) -> bool:
    start = table.offsets[row]
    is_equal = table.offsets[row + 1] - start == len(itemset)
    for i in range(len(itemset) if is_equal else 0):
        is_equal &= table.items[np.uint64(start + i)] == itemset[i]
    return is_equal


@inline
def position(table: HashedRows, itemset: Array) -> int:
    """The row that equals a sorted itemset, or -1."""
    return table.slots[_slot(table, itemset)] - 1


def find_rows(wanted: Rows, among: Rows) -> Array:
    """For each wanted row, the row of `among` that equals it, or -1. All rows are sorted."""
    return positions(hashed(among), *wanted)


@kernel
def positions(table: HashedRows, offsets: Array, items: Array) -> Array:
    found = np.empty(len(offsets) - 1, np.int64)
    for row in range(len(found)):
        found[row] = position(table, items[offsets[row] : offsets[row + 1]])
    return found


def in_bursts(
    step: Callable[[int, Array], tuple[int, int]], n: int, most: int, width: int, budget: Budget
) -> Array:
    """Gather the lines that a kernel writes for inputs 0 to n, at `most` so many for one input.

    `step(start, lines)` goes on from input `start` while there is room, and gives the next input
    and the number of lines written. A line is taken to cost `budget` 200 bytes in the end.
    """
    budget.check(8 * width * most)
    lines = np.empty((most + 2**14, width), np.int64)
    parts, start, n_lines = [lines[:0]], 0, 0
    while start < n:
        poll_cancel()
        start, size = step(start, lines)
        n_lines += size
        budget.check(200 * n_lines)
        parts.append(lines[:size].copy())
    return np.concatenate(parts).T.copy()


class InvertedRows:
    """Sorted rows, with the list of the rows that hold each item."""

    def __init__(self, rows: Rows, n_items: int) -> None:
        self.rows = rows
        lengths = np.bincount(rows.items, minlength=n_items)
        holders = rows.row_numbers()[falling_order(n_items - rows.items)]
        self.lists = Rows(offsets_of(lengths), holders)

    def holders(self, itemsets: Rows, stops: Array, budget: Budget, most: int = 0) -> Array:
        """Pairs (itemset, row that holds it), for rows before the itemset's entry in `stops`.

        Gives the first `most` rows for each, or all. The itemsets are sorted and not empty.
        """
        most = most or self.rows.n_rows

        def step(start: int, pairs: Array) -> tuple[int, int]:
            return _holders(self.rows, self.lists, itemsets, stops, most, start, pairs)

        return in_bursts(step, itemsets.n_rows, most, 2, budget)

    def first_holders(self, itemsets: Rows, budget: Budget) -> Array:
        """The first row that holds each itemset, or -1."""
        first = np.full(itemsets.n_rows, -1)
        which, rows = self.holders(itemsets, np.full_like(first, self.rows.n_rows), budget, 1)
        first[which] = rows
        return first


@lean_kernel
def _holders(
    rows: Rows, lists: Rows, itemsets: Rows, stops: Array, most: int, start: int, pairs: Array
) -> tuple[int, int]:
    size = effort = 0
    while start < len(stops) and size + most <= len(pairs) and effort < BURST_EFFORT:
        itemset = itemsets.items[itemsets.offsets[start] : itemsets.offsets[start + 1]]
        first, last, full = 0, len(lists.items), size + most
        for item in itemset:  # only the rarest item's list is read
            if lists.offsets[item + 1] - lists.offsets[item] <= last - first:
                first, last = lists.offsets[item], lists.offsets[item + 1]
        for row in lists.items[first:last]:
            if row >= stops[start] or size == full:
                break
            n_held = 0
            for item in rows.items[rows.offsets[row] : rows.offsets[row + 1]]:
                n_held += item == itemset[n_held]
                if n_held == len(itemset) or item > itemset[n_held]:
                    break
            pairs[size, 0], pairs[size, 1] = start, row
            size += n_held == len(itemset)
            effort += 1
        start += 1
    return start, size
