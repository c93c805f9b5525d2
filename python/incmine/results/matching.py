"""From patterns back to data: which transactions hold them, and what they recommend."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.lookup import BURST_EFFORT
from incmine.arrays.rows import NO_ROWS, Rows, concat, offsets_of
from incmine.base.limits import Budget, poll_cancel
from incmine.base.parameters import byte_size
from incmine.sources.inputs import batches

_ADVICE = "Take fewer transactions at a time or fewer patterns"


class _Index(NamedTuple):
    """Each itemset is listed under just one of its items: the one that the fewest itemsets have."""

    itemsets: Rows
    lists: Rows


class Matcher:
    """Finds the itemsets that a basket holds. They are rows of places in `labels`."""

    def __init__(self, itemsets: Rows, labels: Array) -> None:
        self._codes = {label: code for code, label in enumerate(labels.tolist())}
        m = len(labels)
        uses = np.bincount(itemsets.items, minlength=m) * m + np.arange(m)
        heads = np.minimum.reduceat(uses[itemsets.items], itemsets.offsets[:-1]) % max(m, 1)
        lists = Rows(offsets_of(np.bincount(heads, minlength=m)), heads.argsort(kind="stable"))
        self._index = _Index(itemsets, lists)

    def held(self, transactions: Any, memory_limit: int | str) -> Rows:
        """For each transaction, the positions of the itemsets that it holds, in no order."""
        return self._search(transactions, NO_ROWS, self._index.itemsets.n_rows, memory_limit)

    def matrix(self, transactions: Any, memory_limit: int | str) -> Array:
        """Booleans [transaction, itemset]."""
        width, parts, n_rows = self._index.itemsets.n_rows, [], 0
        for held in self._bursts(transactions, NO_ROWS, width):
            n_rows += held.n_rows
            _budget(memory_limit).check(2 * n_rows * width)
            parts.append(np.zeros((held.n_rows, width), bool))
            parts[-1][held.row_numbers(), held.items] = True
        return np.concatenate([np.zeros((0, width), bool), *parts])

    def offers(self, transactions: Any, offered: Rows, n: int, memory_limit: int | str) -> Rows:
        """For each transaction, the first n entries of `offered.items` that are new to it.

        Row r of `offered` is on offer to the transactions that hold itemset r. Of the entries for
        one item, only the first counts.
        """
        return self._search(transactions, offered, min(n, len(self._codes)), memory_limit)

    def _search(self, transactions: Any, offered: Rows, most: int, limit: int | str) -> Rows:
        parts, nbytes = [NO_ROWS], 0
        for part in self._bursts(transactions, offered, most):
            nbytes += part.nbytes
            _budget(limit).check(2 * nbytes)
            parts.append(part)
        return concat(parts)

    def _bursts(self, transactions: Any, offered: Rows, most: int) -> Iterator[Rows]:
        m, n_itemsets = len(self._codes), self._index.itemsets.n_rows
        found, held = np.empty(most + 2**16, np.int64), np.empty(n_itemsets + 1, np.int64)
        most_rows = max(2**24 // max(n_itemsets, 1), 256)
        for batch in batches(transactions):
            which, items = batch.distinct()
            codes = np.array([self._codes.get(item, -1) for item in items], np.int64)
            baskets, marks = Rows(batch.offsets.astype(np.int64), codes[which]), np.full((3, m), -1)
            start = 0
            while start < len(batch):
                poll_cancel()
                ends = np.zeros(min(len(batch) - start, most_rows) + 1, np.int64)
                output = Rows(ends, found)
                n = _match(*self._index, offered, baskets, start, most, marks, held, output)
                yield Rows(ends[: n + 1], found[: ends[n]].copy())
                start += n


def _budget(memory_limit: int | str) -> Budget:
    return Budget(byte_size("memory_limit", memory_limit), 0, advice=_ADVICE)


@lean_kernel
def _match(
    itemsets: Rows,
    lists: Rows,
    offered: Rows,
    baskets: Rows,
    start: int,
    most: int,
    marks: Array,
    held: Array,
    output: Rows,
) -> int:
    """Write a row for the baskets from `start` on, while there is room. Gives their number.

    `marks[0]` has the last basket that held each item, and `marks[1]` whether its list was read.
    """
    n = effort = size = 0
    while (
        n < output.offsets.size - 1 and size + most <= len(output.items) and effort < BURST_EFFORT
    ):
        basket, n_held = start + n, 0
        for item in baskets.items[baskets.offsets[basket] : baskets.offsets[basket + 1]]:
            if item >= 0:
                marks[0, item], marks[1, item] = basket, -1
        for item in baskets.items[baskets.offsets[basket] : baskets.offsets[basket + 1]]:
            if item >= 0 and marks[1, item] < 0:
                marks[1, item] = 0
                for candidate in lists.items[lists.offsets[item] : lists.offsets[item + 1]]:
                    is_held = True
                    for member in itemsets.items[
                        itemsets.offsets[candidate] : itemsets.offsets[candidate + 1]
                    ]:
                        is_held &= marks[0, np.uint64(member)] == basket
                    held[n_held] = candidate
                    n_held += is_held
                effort += lists.offsets[item + 1] - lists.offsets[item]
        if len(offered.items):
            size += _choose(offered, held[:n_held], basket, marks, output.items[size : size + most])
        else:
            for candidate in held[:n_held]:
                output.items[size] = candidate
                size += 1
        n += 1
        output.offsets[n] = size
    return n


@inline
def _choose(offered: Rows, held: Array, basket: int, marks: Array, chosen: Array) -> int:
    """Keep the first entries in order, by insertion. `marks[2]` has the first of each item."""
    firsts, size = marks[2], 0
    for row in held:
        for entry in range(offered.offsets[row], offered.offsets[row + 1]):
            item = offered.items[entry]
            if marks[0, item] != basket and not 0 <= firsts[item] < entry:
                firsts[item] = entry
    for row in held:
        for entry in range(offered.offsets[row], offered.offsets[row + 1]):
            if firsts[offered.items[entry]] == entry:
                firsts[offered.items[entry]], at = -1, size
                size = min(size + 1, len(chosen))
                while at and chosen[at - 1] > entry:
                    if at < size:
                        chosen[at] = chosen[at - 1]
                    at -= 1
                if at < size:
                    chosen[at] = entry
    return size
