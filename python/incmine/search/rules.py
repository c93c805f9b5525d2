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
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.bits import lowest_bit, popcount
from incmine.arrays.jit import Array, bundle, inline, lean_kernel
from incmine.arrays.lookup import HashedRows, hashed, position
from incmine.arrays.packed import Part, n_rows_of
from incmine.arrays.rows import Rows, concat, matrix_rows
from incmine.base.limits import Budget, poll_cancel
from incmine.search.layout import record
from incmine.search.ranking import ranked
from incmine.search.run import BURST_EFFORT

LONGEST = 60  # the roles of an itemset are the bits of one word
_IN_ANTECEDENT = 1  # bit j + 1 stands for item j as the consequent
_LOOKUP_EFFORT = 30
_FEW = 64  # above this count, a bound on p seldom saves what it costs
_ROUNDING = 0.01  # far above the error of a sum of logarithms

# `hits` are the itemset's rows that a wanted rule may count, and `ceiling` is the largest excess of
# a longer rule. `rules` has the bits of the consequents with which it may be a good rule itself.
_SET = record("count hits roles ceiling rules parent item")


class Goal(NamedTuple):
    least: int  # excess
    log_alpha: float  # that a rule of this length must reach
    log_later: float  # the mildest among longer rules; −inf if there are none
    patience: int  # a burst ends once it has so many candidates


@bundle
class _Data(NamedTuple):
    offsets: Array
    items: Array  # uint32
    starts: Array  # by item, into `holders`
    holders: Array  # uint32 rows
    is_hit: Array  # by row
    log_factorials: Array


@bundle
class _Work(NamedTuple):
    tallies: Array  # by item: a count, and the hits in the upper half
    extensions: Array  # the items that have a tally
    roots: Array  # by item: the root over whose rows it has a bitset
    bits: Array
    masks: Array  # over the root's rows: those of an itemset, the hits, and both
    itemsets: Array  # an itemset, one of its subsets, and the positions of all those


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
        self._data = _Data(offsets, items, starts[:-1], holders, np.ones(n, bool), logs)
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
        self._sets = sets = np.zeros(len(counts), _SET)
        sets["count"], sets["roles"] = counts, _IN_ANTECEDENT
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
        work, lines = self._new_work(), np.empty(m + 2**14, _SET)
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
            self.budget.check(2 * held + n_grown * (3 * _SET.itemsize + 32 * level.shape[1] + 64))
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

    def _new_work(self) -> _Work:
        m, n_words = len(self.keys), (self.item_counts + 63) // 64
        return _Work(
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
def _count_hits(data: _Data, sets: Array) -> None:
    for item in range(len(sets)):
        hits = 0
        for row in data.holders[data.starts[item] : data.starts[item + 1]]:
            hits += data.is_hit[row]
        sets[item].hits = hits


@lean_kernel
def _extend(
    data: _Data,
    table: HashedRows,
    sets: Array,
    work: _Work,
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
            n_extensions, cost = _tally(data, sets, work, is_aimed, first, start)
            effort += cost + n_extensions
            least_hits = _least_hits(data, table, sets, work, goal, start, commonest)
            for item in work.extensions[:n_extensions]:
                line, itemset[0] = lines[size], item
                line.count, line.hits = work.tallies[item] & 0xFFFFFFFF, work.tallies[item] >> 32
                line.parent, line.item, work.tallies[item] = start, item, 0
                if line.hits >= least_hits:
                    _judge(data, table, sets, work, goal, line)
                    effort += _LOOKUP_EFFORT * len(itemset)
                    n_candidates += line.rules > 0
                    size += (line.rules | line.roles) > 0
        start += 1
    return start, size


@inline
def _least_hits(
    data: _Data, table: HashedRows, sets: Array, work: _Work, goal: Goal, at: int, commonest: int
) -> int:
    """What an extension of this itemset needs to be worth a look at its other subsets.

    Each rule over the extension has a test of this itemset's rows among those of one of its
    subsets. The tests of longer rules are bounded as in `_keep_role`.
    """
    n, count, length = len(data.is_hit), sets[at].count, work.itemsets.shape[1]
    among = n if length == 2 else count
    for j in range(1, length if length > 2 else 0):
        among = max(among, sets[_find_without(table, work, 0, j)].count)
    hits, later = (goal.least + n - 1) // n, min(among, commonest)
    while hits <= min(count, _FEW):
        log_p = _log_choose(data, count, hits) - _log_choose(data, among, hits)
        log_later_p = -_log_choose(data, later, min(hits, later // 2))
        if log_p <= goal.log_alpha + _ROUNDING or log_later_p <= goal.log_later + _ROUNDING:
            break
        hits += 1
    return hits


@inline
def _tally(
    data: _Data, sets: Array, work: _Work, is_aimed: bool, first: int, at: int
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
def _tally_row(data: _Data, work: _Work, row: int, below: int, n: int) -> int:
    weight = 1 + (np.int64(data.is_hit[row]) << 32)
    for item in data.items[data.offsets[row] : data.offsets[row + 1]]:
        if item < below:
            work.extensions[n] = item
            n += work.tallies[item] == 0
            work.tallies[item] += weight
    return n


@inline
def _project(data: _Data, work: _Work, root: int, n_words: int) -> None:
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


@inline
def _judge(data: _Data, table: HashedRows, sets: Array, work: _Work, goal: Goal, line: Any) -> None:
    """Fill in the roles, the ceiling and the rules of the itemset in `work`."""
    itemset, subsets, n = work.itemsets[0], work.itemsets[2], len(data.is_hit)
    line.roles = line.rules = line.ceiling = 0
    roles, rarest = -1, n
    for j in range(len(itemset)):
        subsets[j] = _find_without(table, work, j, j)
        if subsets[j] < 0:
            return
        own = sets[subsets[j]].roles
        roles &= (
            own & ((2 << j) - 1) | (own & _IN_ANTECEDENT) << (j + 1) | own >> (j + 1) << (j + 2)
        )
        rarest = min(rarest, sets[subsets[j]].count)
    if roles & _IN_ANTECEDENT:
        most = min(line.hits, n // 2)
        _keep_role(data, goal, line, _IN_ANTECEDENT, rarest, most * (n - most))
    for j, item in enumerate(itemset):
        if roles >> (j + 1) & 1:
            left, right = sets[subsets[j]].count, sets[item].count
            _keep_role(data, goal, line, 2 << j, left, line.hits * (n - right))
            is_strong = line.hits == line.count and line.count * n - left * right >= goal.least
            if is_strong and _may_pass(data, table, sets, work, goal, j, line.count):
                line.rules |= 2 << j


@inline
def _keep_role(data: _Data, goal: Goal, line: Any, role: int, among: int, ceiling: int) -> None:
    """Each longer rule in this role has a test among at most `among` rows.

    With a hits, its p is at least 1 / C(among, a). If the itemset is in all those rows, then one of
    its items adds nothing or its rule is never wrong, and no longer rule is productive.
    """
    if line.count < among and ceiling >= goal.least:
        log_p = -_log_choose(data, among, min(line.hits, among // 2))
        if log_p <= goal.log_later + _ROUNDING:
            line.roles |= role
            line.ceiling = max(line.ceiling, ceiling)


@inline
def _may_pass(
    data: _Data, table: HashedRows, sets: Array, work: _Work, goal: Goal, y: int, count: int
) -> bool:
    """Whether each item raises the consequent, and the first term of each p is small enough."""
    subsets = work.itemsets[2]
    left = sets[subsets[y]].count
    for x in range(len(subsets)):
        if x != y:
            among, right = len(data.is_hit), sets[subsets[x]].count
            if len(subsets) > 2:
                among = sets[_find_without(table, work, x, y)].count
            ways = _log_choose(data, right, count) + _log_choose(data, among - right, left - count)
            log_term = ways - _log_choose(data, among, left)
            if count * among <= left * right or log_term > goal.log_alpha + _ROUNDING:
                return False
    return True


@inline
def _find_without(table: HashedRows, work: _Work, i: int, j: int) -> int:
    subset, size = work.itemsets[1], 0
    for at, item in enumerate(work.itemsets[0]):
        subset[size] = item
        size += at != i and at != j
    return position(table, subset[:size])


@inline
def _log_choose(data: _Data, n: int, k: int) -> float:
    return data.log_factorials[n] - data.log_factorials[k] - data.log_factorials[n - k]
