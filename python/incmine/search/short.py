"""Short itemsets as the lines of a matrix, and their true counts in any transactions.

A line holds an itemset's keys in rising order, and then `PAD`. A line of nothing else is the empty
itemset, whose count is the number of transactions.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import lowest_bit, popcount
from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.lookup import HashedRows, hashed, position, positions
from incmine.arrays.numbering import GOLDEN, number
from incmine.arrays.packed import Part, unpacked
from incmine.arrays.rows import NO_ROWS, Coded, Rows, matrix_rows, offsets_of
from incmine.base.limits import Budget, poll_cancel
from incmine.search.layout import ALL
from incmine.search.run import BURST_EFFORT, search

PAD = 2**63 - 1  # no item has this key
_MOST_WORDS = 128  # of an item's bitset at a time, so that all of them stay in the cache


def frequent_lines(
    parts: Sequence[Part],
    max_length: int,
    budget: Budget,
    most: int | None = None,
    width: int = 0,
    counts: Array = NO_ROWS.items,
) -> tuple[Array, Array]:
    """Every itemset within the length whose count reaches `budget.min_count`, and the counts.

    `most` and `counts` are those of `search`. The lines are at least `width` wide.
    """
    found = search(
        parts,
        budget,
        report=ALL,
        min_rows=budget.min_count,
        max_length=max_length,
        counts=counts,
        most=most,
    )
    budget.check(len(found.counts) * 8 * (4 * max_length + 16))  # until they are compared
    return as_lines(found.itemsets, max(width, max_length)), found.counts


def as_lines(itemsets: Coded, width: int) -> Array:
    lines = np.full((len(itemsets.offsets) - 1, width), PAD)
    _insert(itemsets.offsets, itemsets.codes.astype(np.uint32, copy=False), itemsets.keys, lines)
    return lines


def as_rows(lines: Array) -> Rows:
    is_item = lines != PAD
    return Rows(offsets_of(is_item.sum(axis=1)), lines[is_item])


def with_subsets(lines: Array) -> Array:
    """Each of these itemsets and of their subsets once, without the empty one."""
    if not len(lines):
        return lines
    width = lines.shape[1]
    is_kept = np.arange(1, 2**width)[:, None] >> np.arange(width) & 1
    subsets = np.sort(np.where(is_kept, lines[:, None], PAD), axis=2).reshape(-1, width)
    distinct = dict.fromkeys(map(tuple, subsets[subsets[:, 0] != PAD].tolist()))
    return np.array(list(distinct), np.int64).reshape(-1, width)


def unlisted(itemsets: Rows, keys: Array, max_length: int, among: HashedRows) -> Array:
    """Those of some rows of places in `keys` that are not among some lines, as lines.

    A row that is too long stands for its items.
    """
    lines = np.full((itemsets.n_rows + len(keys) + 1, among.offsets[1]), PAD)
    return lines[: _unlisted(*itemsets, keys, max_length, among, np.zeros(len(keys), bool), lines)]


def indexed(lines: Array) -> HashedRows:
    """Distinct lines, ready for `places`."""
    return hashed(matrix_rows(lines))


def places(lines: Array, among: HashedRows) -> Array:
    """Where each line stands among those others, or -1."""
    return positions(among, *matrix_rows(lines))


class _Table(NamedTuple):
    """The codes of the wanted items, hashed with linear probing. An empty slot has the code 0."""

    keys: Array
    codes: Array


class LineCounter:
    """Counts some itemsets. It makes a bitset for each of their items, over some rows at a time."""

    def __init__(self, lines: Array) -> None:
        codes, keys = number(np.append(PAD, lines))  # so the padding gets the code 0
        self._lines = np.zeros((len(lines), max(lines.shape[1], 4)), np.uint32)
        self._lines[:, : lines.shape[1]] = codes[1:].reshape(lines.shape)
        n_slots = max(16 << len(keys).bit_length(), 4096)
        self._table = _Table(np.zeros(n_slots, np.int64), np.zeros(n_slots, np.uint32))
        _fill(keys, self._table)
        self._n_codes = len(keys)
        n_words = BURST_EFFORT // max(len(lines) + 16 * len(keys), 1)
        self._n_words = min(max(n_words, 8), _MOST_WORDS)

    def counts(self, parts: Iterable[Part]) -> Array:
        counts = np.zeros(len(self._lines), np.int64)
        for offsets, items in map(unpacked, parts):
            for start in range(0, len(offsets) - 1, 64 * self._n_words):
                poll_cancel()
                block = offsets[start : start + 64 * self._n_words + 1]
                bits = np.zeros((self._n_codes + 1, (len(block) + 62) // 64), np.int64)
                hits = np.empty(block[-1] - block[0] + 1, np.int64)
                _count(block, items, *self._table, self._lines, hits, bits, counts)
        return counts


@lean_kernel
def _insert(offsets: Array, codes: Array, keys: Array, lines: Array) -> None:
    for row in range(len(lines)):
        for length in range(offsets[row + 1] - offsets[row]):
            _insert_key(lines[row], length, keys[codes[offsets[row] + length]])


@inline
def _insert_key(line: Array, at: int, key: int) -> None:
    while at and line[at - 1] > key:
        line[at] = line[at - 1]
        at -= 1
    line[at] = key


@lean_kernel
def _unlisted(
    offsets: Array,
    items: Array,
    keys: Array,
    max_length: int,
    among: HashedRows,
    is_alone: Array,
    lines: Array,
) -> int:
    n_lines = 0
    for row in range(len(offsets) - 1):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        if length > max_length:
            for at in range(start, start + length):
                is_alone[items[at]] = True
        else:
            line = lines[n_lines]
            for at in range(length):
                _insert_key(line, at, keys[items[start + at]])
            n_lines += _is_kept(line, among)
    for item, key in enumerate(keys):
        if is_alone[item]:
            lines[n_lines, 0] = key
            n_lines += _is_kept(lines[n_lines], among)
    return n_lines


@inline
def _is_kept(line: Array, among: HashedRows) -> bool:
    """A line that is among the others is wiped."""
    if position(among, line) < 0:
        return True
    for at in range(len(line)):
        line[at] = PAD
    return False


@lean_kernel
def _fill(wanted: Array, table: _Table) -> None:
    for code in range(1, len(wanted)):
        slot = _slot(table, wanted[code])
        table.keys[slot], table.codes[slot] = wanted[code], code


@lean_kernel
def _count(
    offsets: Array,
    items: Array,
    keys: Array,
    codes: Array,
    lines: Array,
    hits: Array,
    bits: Array,
    counts: Array,
) -> None:
    """Items that nobody wants go to bitset 0, which has every row, as the padding needs."""
    table, n_rows, n_hits = _Table(keys, codes), len(offsets) - 1, 0
    for row in range(0, n_rows, 64):
        bits[0, row >> 6] = -1 if row + 64 <= n_rows else ~(np.int64(-1) << (n_rows - row))
    for at in range(np.uint64(offsets[0]), np.uint64(offsets[-1])):
        hits[np.uint64(n_hits)] = at
        n_hits += table.codes[_first_slot(table, items[at])] != 0
    if 2 * n_hits > offsets[-1] - offsets[0]:
        for row in range(n_rows):
            for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                _mark(table, items[at], row, bits)
    else:  # only the items that may be wanted, which spares a mispredicted branch for each row
        row = 0
        for hit in hits[:n_hits]:
            while offsets[np.uint64(row + 1)] <= hit:
                row += 1
            _mark(table, items[np.uint64(hit)], row, bits)
    spare, n_words = np.uint32(len(bits) - 1), np.uint64(bits.shape[1])
    for line in range(len(lines)):
        a, b, c, d = lines[line, 0], lines[line, 1], lines[line, 2], lines[line, 3]
        for more in range(4, lines.shape[1]):
            for word in range(n_words):
                bits[spare, word] = bits[d, word] & bits[lines[line, more], word]
            d = spare
        count = 0
        for word in range(n_words):
            count += popcount(bits[a, word] & bits[b, word] & bits[c, word] & bits[d, word])
        counts[line] += count


@inline
def _mark(table: _Table, item: int, row: int, bits: Array) -> None:
    bits[table.codes[_slot(table, item)], np.uint64(row >> 6)] |= np.int64(1) << (row & 63)


@inline
def _first_slot(table: _Table, item: int) -> np.uint64:
    return (np.uint64(item) * GOLDEN) >> np.uint64(64 - lowest_bit(len(table.keys)))


@inline
def _slot(table: _Table, item: int) -> np.uint64:
    """Where the item is, or an empty slot. One test tells both, so the branch is predictable."""
    slot = _first_slot(table, item)
    while min(np.uint64(table.keys[slot] ^ item), np.uint64(table.codes[slot])):
        slot = (slot + np.uint64(1)) & np.uint64(len(table.keys) - 1)
    return slot
