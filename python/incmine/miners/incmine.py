"""IncMine (Cheng, Ke and Ng 2008), as chapter 4 of Quadrana's thesis describes it."""

from collections.abc import Iterable
from datetime import timedelta, tzinfo
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, repeat
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Parts, joined, size_of
from incmine.arrays.rows import Rows
from incmine.base.errors import ParameterError
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, MAX_COUNT, count_threshold, share
from incmine.base.snapshot import State, part_of, prefixed
from incmine.data.batch import Batch, Item
from incmine.miners.clocked import ClockedMiner
from incmine.miners.exact import ExactMiner
from incmine.miners.progress import Progress, parts_from, parts_state
from incmine.miners.segmented import WindowEnd
from incmine.results.itemsets import many_objects
from incmine.results.result import Result
from incmine.results.stored import StoredSets, stored_sets
from incmine.search import NOTHING, Counted, Labelled, in_labels, merge


class Table(NamedTuple):
    """The semi-FCIs of a window, by the falling sum of their vectors.

    An empty segment only shifts the vectors, unless it pushes out one that is not empty. So the
    newest `n_quiet` such segments are only counted, and a long gap costs little for each period.
    """

    semi_fcis: Counted
    vectors: Array  # int32 [semi-FCI, segment], newest first
    sizes: tuple[int, ...]
    n_transactions: int = 0
    n_segments: int = 0
    n_quiet: int = 0

    @classmethod
    def of(cls, semi_fcis: Counted, vectors: Array, sizes: tuple[int, ...]) -> "Table":
        return cls(semi_fcis, vectors, sizes, sum(sizes), len(sizes))

    @classmethod
    def from_state(cls, state: State) -> "Table":
        itemsets, vectors = Rows(state["offsets"], state["items"]), state["vectors"]
        return cls.of(Counted(itemsets, vectors.sum(1, np.int64)), vectors, tuple(state["sizes"]))

    @property
    def nbytes(self) -> int:
        return self.semi_fcis.nbytes + self.vectors.nbytes

    def shifted(self) -> "Table":
        """With the quiet segments in `vectors` and `sizes`."""
        if not self.n_quiet:
            return self
        n_quiet = min(self.n_quiet, self.n_segments)
        n_kept = self.n_segments - n_quiet
        vectors = np.pad(self.vectors[:, :n_kept], ((0, 0), (n_quiet, 0)))
        return Table.of(self.semi_fcis, vectors, (0,) * n_quiet + self.sizes[:n_kept])

    def keys(self) -> Iterable[Array]:
        return (self.semi_fcis.itemsets.items,)

    def state(self) -> State:
        table = self.shifted()
        return table.semi_fcis.itemsets._asdict() | {"vectors": table.vectors, "sizes": table.sizes}


class IncMine(ClockedMiner[Table]):
    """Approximate frequent closed itemsets of a sliding window, kept without its transactions.

    No reported count is above the true one, and every reported itemset is truly frequent.

    Args:
        min_support: σ, the share of the window that makes an itemset frequent.
        relaxation_rate: r. An itemset is followed once it reaches r × σ in a segment.
        segment_length: The transactions in a segment; 1,000 by default.
        window_size: w, the segments in the window.
        max_length: If given, only itemsets of at most this many items exist.
        adaptive: Shrink the window to one segment on drift; it grows back to `window_size`.
        segment_duration: Cut segments by time, in place of `segment_length`: "15m", "1d".
        timezone: The name of the zone whose midnight begins a day; the machine's by default.
        allowed_lateness: How long after its period a segment waits for its transactions.
        drop_late: Drop later ones and count them in `n_dropped`, in place of an error.
        memory_limit: In bytes, or a text such as "4G".

    >>> miner = IncMine(min_support=0.5, segment_length=2, window_size=2)
    >>> miner.learn_many([["tea"], ["tea", "jam"], ["tea", "jam"], ["egg"]])
    >>> miner.result().count(["jam", "tea"])
    2
    """

    is_exact = False

    def __init__(
        self,
        min_support: float = 0.1,
        relaxation_rate: float = 0.5,
        segment_length: int | None = None,
        window_size: int = 10,
        max_length: int | None = None,
        *,
        adaptive: bool = False,
        segment_duration: str | timedelta | None = None,
        timezone: str | tzinfo | None = None,
        allowed_lateness: str | timedelta | None = None,
        drop_late: bool = False,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        empty = Table(NOTHING, np.zeros((0, 0), np.int32), ())
        super().__init__(empty, window_size, max_length, memory_limit, adaptive)
        self._set_segments(segment_length, segment_duration, timezone, allowed_lateness, drop_late)
        self._support = share("min_support", min_support)
        self._rate = share("relaxation_rate", relaxation_rate, zero=True)
        self.min_support, self.relaxation_rate = float(min_support), float(relaxation_rate)
        self._relaxed_support = float(self._support * self._rate)

    def _n_bytes_needed(self) -> int:
        return super()._n_bytes_needed() + self._now.before.nbytes + size_of(self._now.newest)

    def semi_fcis(self) -> dict[frozenset[Item], tuple[int, ...]]:
        """Each semi-FCI with its w counts, newest first; in output order, by their sums."""
        rows = self.stored_sets(may_abridge=False)
        with many_objects():
            return {frozenset(items): counts for items, counts in rows}

    def stored_sets(self, *, may_abridge: bool = True) -> StoredSets:
        """The semi-FCIs in arrays. Under `max_length`, a long set may stand for very many."""
        table = self._window_with_tail().shifted()
        min_count = int(self._minsup(table.sizes or (0,))[0])
        listing = in_labels(table.semi_fcis, self._vocabulary)
        stored = self._result(listing, table.n_transactions, min_count, self._n_taken)
        return stored_sets(
            stored, table.vectors[listing.sources], self.window_size, may_abridge=may_abridge
        )

    def summarise(self, segment: Any) -> Result:
        """What `learn_summary` needs of one segment: its closed itemsets at minsup(1).

        It depends on the parameters alone, so any process can make it ahead of time.
        """
        miner = ExactMiner(None, MAX_COUNT, 1, self.max_length, memory_limit=self.memory_limit)
        miner._support = self._support * self._rate  # exactly, and also where that is 0
        miner.learn_many(segment)
        return miner.result()

    def learn_summary(self, summary: Result) -> None:
        """Slide by a segment that `summarise` was given, just as by its transactions.

        Without them, a tail cannot join this segment, and is read as a segment of its own.
        """
        if self.n_pending or self.adaptive or self.segment_duration:
            raise ParameterError(
                "a summary needs a miner that is between two segments, and has a fixed window"
            )
        self._take_loose()
        closed, counts = summary.stored
        keys = self._vocabulary.encode(Batch(*closed, summary.labels))
        table = self._merged(self._now.window, Counted(keys, counts), summary.n_transactions)
        self._now = Progress(table, table, n_taken=self._n_taken + summary.n_transactions)
        self._sweep()

    def _slide(self, window: Table, segment: Parts) -> Table:
        rows, oldest = joined(segment), self.window_size - 1 - window.n_quiet
        if not rows.n_rows and not (0 <= oldest < len(window.sizes) and window.sizes[oldest]):
            n_segments = min(window.n_segments + 1, self.window_size)
            return window._replace(n_segments=n_segments, n_quiet=window.n_quiet + 1)
        return self._merged(window, rows, rows.n_rows)

    def _merged(self, window: Table, segment: Rows | Counted, size: int) -> Table:
        window = window.shifted()
        sizes = (size, *window.sizes)[: self.window_size]
        minsup = self._minsup(sizes)
        budget = self._budget(int(minsup[0]))
        itemsets, vectors = window.semi_fcis.itemsets, window.vectors
        return Table.of(*merge(itemsets, vectors, segment, minsup, self.max_length, budget), sizes)

    def _minsup(self, sizes: tuple[int, ...]) -> Array:
        return progressive_minsup(self._support, self._rate, self.window_size, sizes)

    def _min_count(self, n_transactions: int) -> int:
        return count_threshold(self._support, n_transactions)

    def _frequent(self, window: Table, min_count: int, end: WindowEnd) -> Labelled:
        return in_labels(window.semi_fcis.reaching(min_count), self._vocabulary)

    def _windows_state(self) -> State:
        now = self._now
        parts = {"window": now.window.state(), "before": now.before.state()}
        parts["newest"] = parts_state(now.newest)
        return {key: value for name in parts for key, value in prefixed(name, parts[name]).items()}

    def _load_windows(self, state: State) -> tuple[Table, Table, Parts]:
        window, before = (Table.from_state(part_of(state, name)) for name in ("window", "before"))
        return window, before, parts_from(part_of(state, "newest"))


@lru_cache(maxsize=16)
def progressive_minsup(
    support: Fraction, rate: Fraction, window_size: int, sizes: tuple[int, ...]
) -> Array:
    """minsup(k) for k = 1, 2, ..., over segments of these sizes, newest first.

    Unlike in the paper, an empty segment does not raise the share, so that a quiet night does
    not erase history.
    """
    first, step = support * rate, support * (1 - rate) / window_size
    filled = [size for size in sizes if size]
    shares = accumulate(repeat(step), initial=first)
    thresholds = [1, *map(count_threshold, shares, accumulate(filled))]
    return np.array(thresholds, np.int64)[np.cumsum(np.array(sizes, bool))]
