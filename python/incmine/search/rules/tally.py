"""Counting the extensions of an itemset, over the rows of its root."""

import numpy as np

from incmine.arrays.bits import lowest_bit, popcount
from incmine.arrays.jit import Array, inline
from incmine.search.rules.layout import Data, Work


@inline
def tally(
    data: Data, sets: Array, work: Work, is_aimed: bool, first: int, at: int
) -> tuple[int, int]:
    """Count the extensions of an itemset, from its rows or against its earlier siblings' bitsets.

    Gives their number and the effort.
    """
    members = work.itemsets[0][1:]
    root, n = members[-1], 0
    rows, row_effort = (
        data.holders[data.starts[root] : data.starts[root + 1]],
        2 * len(data.items) // len(data.is_hit) + 8,
    )
    if len(members) == 1:
        for row in rows:
            n = _tally_row(data, work, row, root, n)
        return n, len(rows) * row_effort
    if at == first or sets[at - 1].parent != sets[at].parent:
        return 0, 1
    n_words, effort = (len(rows) + 63) // 64, 0
    if work.roots[root] != root:
        _project(data, work, root, n_words)
        effort = len(rows) * row_effort
    mask, hits, both = work.masks[0][:n_words], work.masks[1], work.masks[2][:n_words]
    for word in range(n_words):
        mask[word] = -1
        for item in members[:-1]:
            mask[word] &= work.bits[item * n_words + word]
        both[word] = mask[word] & hits[word]
    eldest = at - 1
    while eldest > first and sets[eldest - 1].parent == sets[at].parent:
        eldest -= 1
    bit_effort = (at - eldest) * (n_words + 8)
    if bit_effort > 4 * sets[at].count * row_effort:
        for word in range(n_words):
            rest = mask[word]
            while rest:
                n = _tally_row(data, work, rows[64 * word + lowest_bit(rest)], members[0], n)
                rest &= rest - 1
        return n, effort + at - eldest + n_words + sets[at].count * row_effort
    for sibling in range(eldest, at):
        item = work.extensions[sibling - eldest] = sets[sibling].item
        bits = work.bits[item * n_words : (item + 1) * n_words]
        count = _overlap(mask, bits)
        work.tallies[item] = count | (_overlap(both, bits) if is_aimed else count) << 32
    return at - eldest, effort + bit_effort


@inline
def _tally_row(data: Data, work: Work, row: int, below: int, n: int) -> int:
    weight = 1 + (np.int64(data.is_hit[row]) << 32)
    for item in data.items[data.offsets[row] : data.offsets[row + 1]]:
        if item < below:
            work.extensions[n] = item
            n += work.tallies[item] == 0
            work.tallies[item] += weight
    return n


@inline
def _project(data: Data, work: Work, root: int, n_words: int) -> None:
    """Make the bitset, over the root's rows, of each earlier item that is in one of them."""
    work.roots[root] = root
    for word in range(n_words):
        work.masks[1, word] = 0
    for at, row in enumerate(data.holders[data.starts[root] : data.starts[root + 1]]):
        work.masks[1, at >> 6] |= np.int64(data.is_hit[row]) << (at & 63)
        for item in data.items[data.offsets[row] : data.offsets[row + 1]]:
            if item < root:
                if work.roots[item] != root:
                    work.roots[item] = root
                    for word in range(n_words):
                        work.bits[item * n_words + word] = 0
                work.bits[item * n_words + (at >> 6)] |= np.int64(1) << (at & 63)


@inline
def _overlap(mask: Array, bits: Array) -> int:
    count = 0
    for word in range(len(mask)):
        count += popcount(mask[word] & bits[word])
    return count
