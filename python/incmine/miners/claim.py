"""CLAIM (Song et al. 2007), with the results that appendix A.9 of Quadrana's thesis defines.

The table holds the upper bounds of the intervals. A transaction changes the counts of its own
subsets only, so only those can enter or leave a bound, and only the closed ones can be in one. The
walk finishes each after all its supersets, and the position vectors say which of those are stored.
"""

from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.rows import Rows, offsets_of
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, share
from incmine.data.batch import Item
from incmine.miners.transactional import TransactionMiner
from incmine.miners.transactional.parts import new_state
from incmine.miners.transactional.table import ClosedTable, new_table
from incmine.miners.transactional.vectors import (
    Vectors,
    discard,
    discard_infrequent,
    look_up,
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
from incmine.results.itemsets import item_tuples
from incmine.search import Counted, likely_generators, maximal_rows


class Scale(NamedTuple):
    """A count is in interval `ceil(count × numerator / denominator)`.

    From `max_length` on, a closed itemset stands for its subsets of that length, which all are
    relaxed closed; so there each count is an interval of its own.
    """

    state: Array


class Interval(NamedTuple):
    """The frequent itemsets whose support is above `low` and at most `high`.

    Each of them holds an itemset of `lower`, and is held by one of `upper`.
    """

    low: float
    high: float
    lower: set[frozenset[Item]]
    upper: set[frozenset[Item]]


@lean_kernel
def _follow(
    window: WindowLog, table: ClosedTable, vectors: Vectors, walk: Walk, scale: Scale
) -> None:
    while window.state[0].effort > 0:
        depth = walk.state[0].depth
        if not (vectors_have_room(vectors, table, window, depth) and walk_has_room(walk, window)):
            return
        if not walk.state[0].is_on:
            if not next_change(window):
                return
            if window.state[0].change == RAISE:
                discard_infrequent(vectors, table, window)
            else:
                start_walk(walk, window)
        elif go_down(walk, window):
            expand(walk, window, _is_covered(window, walk))
        else:
            if walk.frames[depth].is_closed:
                _place(window, table, vectors, walk, scale)
            go_up(walk)


@inline
def _is_covered(window: WindowLog, walk: Walk) -> bool:
    """Whether an earlier item is in all the transactions of the walk's itemset."""
    depth = walk.state[0].depth
    tidset, n_words = walk.tidsets[depth], window.state[0].n_words
    first_word = at = 0
    while not tidset[first_word]:
        first_word += 1
    for rank in window.changed[: window.state[0].n_changed]:
        if rank == walk.itemset[at]:
            at += 1
            if at == depth:
                break
            continue
        word = first_word
        while word < n_words and not tidset[word] & ~window.bits[rank, word]:
            word += 1
        spend(window, 4 + word - first_word)
        if word == n_words:
            return True
    return False


@inline
def _place(
    window: WindowLog, table: ClosedTable, vectors: Vectors, walk: Walk, scale: Scale
) -> None:
    """Put the walk's itemset into the upper bound of its interval, or take it out."""
    depth = walk.state[0].depth
    itemset = walk.itemset[:depth]
    count = walk.frames[depth].count - (window.state[0].change == LEAVE)
    cid, largest = look_up(vectors, table, window, itemset)
    numerator, denominator = scale.state[0].numerator, scale.state[0].denominator
    if depth >= scale.state[0].max_length:
        numerator = denominator = 1
    is_bound = -count * numerator // denominator != -largest * numerator // denominator
    if is_bound and count >= window.state[0].min_count:
        store(vectors, table, cid, itemset, count)
    elif cid:
        discard(vectors, table, cid)


class Claim(TransactionMiner):
    """Relaxed closed itemsets after every transaction: a smaller, approximate summary.

    Supports are divided into the intervals (0, ε], (ε, 2ε] and so on. A frequent itemset is relaxed
    closed if no frequent proper superset is in its interval, and `closed()` gives those, with their
    true counts. Every frequent itemset is reported, with a count in its true interval.

    Args:
        epsilon: ε, the width of an interval. The other arguments are those of `IMCFI`.

    >>> miner = Claim(min_support=0.5, window_length=4, epsilon=0.5)
    >>> miner.learn_many(map(list, ["ab", "ab", "ab", "a"]))
    >>> [(itemset.items, itemset.count) for itemset in miner.result().closed()]
    [(('a', 'b'), 3)]
    """

    is_exact = False
    _follow = staticmethod(_follow)

    def __init__(
        self,
        min_support: float = 0.1,
        window_length: int = 10_000,
        max_length: int | None = None,
        *,
        epsilon: float = 0.01,
        report_every: int = 1000,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        self._epsilon = max(share("epsilon", epsilon), Fraction(1, 10**9))
        self.epsilon = float(epsilon)
        super().__init__(
            min_support,
            window_length,
            max_length,
            report_every=report_every,
            memory_limit=memory_limit,
        )

    def bounds(self) -> list[Interval]:
        """The two bounds of each interval that has a frequent itemset, from the highest down."""
        result = self.result()
        upper, budget = result.closed(), self._budget()
        levels = self._intervals(upper.counts, result.n_transactions)
        # An itemset is in the highest interval that has a superset of it in its upper bound.
        candidates = likely_generators(Counted(upper.rows, levels), self.max_length, budget)
        budget.check(400 * (len(levels) + len(candidates.counts)) + 8 * candidates.nbytes)

        def named(rows: Rows, numbers: Array) -> dict[frozenset[Item], int]:
            itemsets = map(frozenset, item_tuples(rows, upper.labels))
            return dict(zip(itemsets, numbers.tolist(), strict=True))

        width = self._epsilon
        intervals = {
            level: Interval(float((level - 1) * width), float(min(level * width, 1)), set(), set())
            for level in dict.fromkeys(levels.tolist())
        }
        for itemset, level in named(upper.rows, levels).items():
            intervals[level].upper.add(itemset)
        lower = named(*candidates)
        for itemset, level in lower.items():
            if len(itemset) == 1 or all(lower.get(itemset - {x}, 0) > level for x in itemset):
                intervals[level].lower.add(itemset)
        return list(intervals.values())

    def _intervals(self, counts: Array, n_transactions: int) -> Array:
        numerator, denominator = self._epsilon.as_integer_ratio()
        return -(-counts * denominator // (numerator * max(n_transactions, 1)))

    def _new_parts(self, n_transactions: int) -> tuple[Any, ...]:
        # While the window fills, every transaction moves all intervals: keep every closed itemset.
        width = self._epsilon * n_transactions if n_transactions == self.window_length else 1
        state = new_state("denominator numerator max_length")
        state[0] = *Fraction(width).as_integer_ratio(), self.max_length or 2**62
        return new_table(), new_vectors(), new_walk(), Scale(state)

    def _stored(self, min_count: int) -> Counted:
        rows, counts = stored = super()._stored(min_count)
        if self._n_taken >= self.window_length:
            return stored
        is_kept = rows.lengths() >= (self.max_length or 2**62)
        _, sizes = np.unique(-self._intervals(counts, self._n_taken), return_counts=True)
        for start, stop in pairwise(offsets_of(sizes).tolist()):
            interval = Counted(rows.take(np.arange(start, stop)), counts[start:stop])
            is_kept[start + maximal_rows(interval, self._budget())] = True
        return Counted(rows.take(np.flatnonzero(is_kept)), counts[is_kept])
