"""Candidates for the best rules: a search by length that needs no support threshold.

A rule X → y has the *excess* `count(X and y) × n − count(X) × count(y)`, which is its leverage
times n². An itemset S can be part of a longer rule in several *roles*: within the antecedent, or
with one of its own items as the consequent. A role is closed once no such rule can be productive,
be significant or reach the excess `Goal.least`. An itemset with no role left is not extended, and
a longer itemset inherits only the roles that all its subsets have. The bounds on leverage are
those of OPUS (Webb 2000), and those on significance follow from the least value of Fisher's p.

Items are numbered from the most frequent one, so that good rules come early. The last and rarest
item of an itemset is its *root*, and only the root's rows are ever read for it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, lean_kernel
from incmine.arrays.lookup import HashedRows, hashed
from incmine.arrays.packed import Part, n_rows_of
from incmine.arrays.rows import Rows, concat, matrix_rows
from incmine.base.limits import Budget, poll_cancel
from incmine.search.ranking import ranked
from incmine.search.rules.bounds import judge, least_hits
from incmine.search.rules.layout import IN_ANTECEDENT, SET, Data, Goal, Work
from incmine.search.rules.tally import tally
from incmine.search.run import BURST_EFFORT

LONGEST = 60  # the roles of an itemset are the bits of one word
_LOOKUP_EFFORT = 30


class Candidates(NamedTuple):
    """Itemsets of one length, each with the place of its consequent."""

    itemsets: Array
    places: Array
    counts: Array


class RuleSearch:
    """`table` holds every itemset that has a role. The first ones are the items, in order."""

    def __init__(self, parts: Sequence[Part], budget: Budget) -> None:
        self.n_rows = n = n_rows_of(parts)
        offsets, items, keys, *_ = ranked(parts, n, 1, budget, is_window=True)
        self.keys, m = keys[::-1], len(keys)
        self.budget = budget._replace(held=budget.held + 9 * len(items) + 25 * n + 200 * m)
        self.budget.check(0)
        starts, holders = np.zeros(m + 2, np.int64), np.empty(len(items), np.uint32)
        _invert(offsets, items, starts, holders)
        logs = np.zeros(n + 1)
        np.log(np.arange(1, n + 1), out=logs[1:]).cumsum(out=logs[1:])
        self._data = Data(offsets, items, starts[:-1], holders, np.ones(n, bool), logs)
        self.item_counts = np.diff(self._data.starts)

    def rows_of(self, item: int) -> Array:
        return self._data.holders[self._data.starts[item] : self._data.starts[item + 1]]

    def begin(self, consequents: Sequence[int] | None, containing: Sequence[int]) -> None:
        """Look for the rules that end in one of `consequents` and hold all of `containing`."""
        n, counts, is_hit = self.n_rows, self.item_counts, self._data.is_hit
        is_hit[:] = True
        for group in [[item] for item in containing] + (
            [] if consequents is None else [list(consequents)]
        ):
            holds_one = np.zeros(n, bool)
            for item in group:
                holds_one[self.rows_of(item)] = True
            is_hit &= holds_one
        self._sets = sets = np.zeros(len(counts), SET)
        sets["count"], sets["roles"] = counts, IN_ANTECEDENT
        sets["roles"][slice(None) if consequents is None else list(consequents)] |= 2
        sets["roles"][counts == n] = 0
        _count_hits(self._data, sets)
        sets["ceiling"] = sets["hits"] * n * (sets["roles"] > 0)
        self._level = np.arange(len(counts)).reshape(-1, 1)
        self.table = hashed(matrix_rows(self._level))

    @property
    def counts(self) -> Array:
        """Of the itemsets in `table`."""
        return self._sets["count"]

    @property
    def is_spent(self) -> bool:
        return not len(self._level)

    def extend(self, goal: list[Goal]) -> Iterator[Candidates]:
        """Go through the itemsets of the next length. The caller may raise `goal[0]` meanwhile."""
        level, m = self._level, len(self.keys)
        start = first = len(self._sets) - len(level)
        work, lines = self._new_work(), np.empty(m + 2**14, SET)
        held = self._sets.nbytes + sum(array.nbytes for array in (*self.table, level))
        grown, n_grown, is_aimed = [lines[:0].copy()], 0, not self._data.is_hit.all()
        commonest = int(self.counts[first:].max(initial=0))
        while start < len(self._sets):
            poll_cancel()
            arrays = self._data, self.table, self._sets, work, lines
            start, size = _extend(*arrays, goal[0], is_aimed, first, commonest, start)
            new = lines[:size]
            grown.append(new[new["roles"] > 0])
            n_grown += len(grown[-1])
            self.budget.check(2 * held + n_grown * (3 * SET.itemsize + 32 * level.shape[1] + 64))
            new = new[new["rules"] > 0]
            which, places = np.nonzero(
                new["rules"][:, None] >> np.arange(1, level.shape[1] + 2) & 1
            )
            if len(which):
                yield Candidates(self._itemsets(new[which]), places, new["count"][which])
        self._add_level(np.concatenate(grown), goal[0].least)

    def _itemsets(self, sets: Array) -> Array:
        parents = sets["parent"] - (len(self._sets) - len(self._level))
        return np.column_stack((sets["item"], self._level[parents]))

    def _add_level(self, sets: Array, least: int) -> None:
        """The children of one parent stand together, by rising item."""
        sets = sets[sets["ceiling"] >= least]
        sets = sets[np.lexsort((sets["item"], sets["parent"]))]
        self._level = self._itemsets(sets)
        if len(sets):
            self._sets = np.concatenate((self._sets, sets))
            self.table = hashed(concat((Rows(*self.table[:2]), matrix_rows(self._level))))

    def _new_work(self) -> Work:
        m, n_words = len(self.keys), (self.item_counts + 63) // 64
        return Work(
            np.zeros(m, np.int64),
            np.empty(m, np.int64),
            np.full(m, -1),
            np.empty((np.arange(m) * n_words).max(initial=0), np.int64),
            np.empty((3, n_words.max(initial=0)), np.int64),
            np.empty((3, self._level.shape[1] + 1), np.int64),
        )


@lean_kernel
def _invert(offsets: Array, items: Array, starts: Array, holders: Array) -> None:
    """Number the items from the most frequent one, and list the rows of each."""
    for at, rank in enumerate(items):
        items[at] = len(starts) - 3 - rank
        starts[items[at] + 2] += 1
    for item in range(2, len(starts)):
        starts[item] += starts[item - 1]
    for row in range(len(offsets) - 1):
        for item in items[offsets[row] : offsets[row + 1]]:
            holders[np.uint64(starts[item + 1])] = row
            starts[item + 1] += 1


@lean_kernel
def _count_hits(data: Data, sets: Array) -> None:
    for item in range(len(sets)):
        hits = 0
        for row in data.holders[data.starts[item] : data.starts[item + 1]]:
            hits += data.is_hit[row]
        sets[item].hits = hits


@lean_kernel
def _extend(
    data: Data,
    table: HashedRows,
    sets: Array,
    work: Work,
    lines: Array,
    goal: Goal,
    is_aimed: bool,
    first: int,
    commonest: int,
    start: int,
) -> tuple[int, int]:
    """Put each earlier item before the itemsets from `start` on.

    Those of their length begin at `first`, and none of them has a count above `commonest`.
    """
    size = effort = n_candidates = 0
    itemset = work.itemsets[0]
    while start < len(sets) and size + len(work.tallies) <= len(lines):
        if effort > BURST_EFFORT or n_candidates >= goal.patience:
            break
        if sets[start].ceiling >= goal.least:
            for i in range(1, len(itemset)):
                itemset[i] = table.items[table.offsets[start] + i - 1]
            n_extensions, cost = tally(data, sets, work, is_aimed, first, start)
            effort += cost + n_extensions
            least = least_hits(data, table, sets, work, goal, start, commonest)
            for item in work.extensions[:n_extensions]:
                line, itemset[0] = lines[size], item
                line.count, line.hits = work.tallies[item] & 0xFFFFFFFF, work.tallies[item] >> 32
                line.parent, line.item, work.tallies[item] = start, item, 0
                if line.hits >= least:
                    judge(data, table, sets, work, goal, line)
                    effort += _LOOKUP_EFFORT * len(itemset)
                    n_candidates += line.rules > 0
                    size += (line.rules | line.roles) > 0
        start += 1
    return start, size
