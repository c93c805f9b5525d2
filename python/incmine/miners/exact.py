"""The true closed itemsets of a sliding window, or of a whole data set."""

from collections.abc import Iterable
from datetime import timedelta, tzinfo
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows, concat, offsets_of
from incmine.base.errors import ParameterError
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, MAX_COUNT, count_threshold, share, whole
from incmine.base.snapshot import State
from incmine.miners.segmented import SegmentMiner
from incmine.results.result import Result
from incmine.search import Counted, closed_itemsets


class Segments(NamedTuple):
    """The transactions of a window, newest segment first."""

    segments: tuple[Rows, ...] = ()
    sizes: tuple[int, ...] = ()
    nbytes: int = 0

    def keys(self) -> Iterable[Array]:
        return (segment.items for segment in self.segments)

    def state(self) -> State:
        return concat(self.segments)._asdict() | {"sizes": self.sizes}


class ExactMiner(SegmentMiner[Segments]):
    """The true frequent closed itemsets of a sliding window, mined when a result is read.

    Args:
        min_support: The share of the window that makes an itemset frequent; 0.1 by default.
        segment_length: The transactions in a segment.
        window_size: The segments in the window.
        max_length: If given, only itemsets of at most this many items exist.
        min_count: A fixed count threshold, in place of `min_support`.
        adaptive: Shrink the window to one segment on drift; it grows back to `window_size`.
        segment_duration: Cut segments by time, in place of `segment_length`: "15m", "1d".
        timezone: The name of the zone whose midnight begins a day; the machine's by default.
        allowed_lateness: How long after its period a segment waits for its transactions.
        drop_late: Drop later ones and count them in `n_dropped`, in place of an error.
        memory_limit: In bytes, or a text such as "4G".

    >>> miner = ExactMiner(min_count=2, segment_length=2, window_size=2)
    >>> miner.learn_many([[1, 2], [1, 2, 3], [1], [3]])
    >>> [(itemset.items, itemset.count) for itemset in miner.result().closed()]
    [((1,), 3), ((3,), 2), ((1, 2), 2)]
    """

    def __init__(
        self,
        min_support: float | None = None,
        segment_length: int | None = 1000,
        window_size: int = 10,
        max_length: int | None = None,
        *,
        min_count: int | None = None,
        adaptive: bool = False,
        segment_duration: str | timedelta | None = None,
        timezone: str | tzinfo | None = None,
        allowed_lateness: str | timedelta | None = None,
        drop_late: bool = False,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        super().__init__(
            Segments(), segment_length, window_size, max_length, memory_limit, adaptive
        )
        self._set_time(segment_duration, timezone, allowed_lateness, drop_late)
        if min_support is not None and min_count is not None:
            raise ParameterError("give min_support or min_count, not both")
        self._support = share("min_support", 0.1 if min_support is None else min_support)
        self.min_count = None if min_count is None else whole("min_count", min_count)
        self.min_support = None if self.min_count else float(min_support or self._support)

    def _slide(self, window: Segments, segment: Rows) -> Segments:
        keep = self.window_size - 1
        nbytes = window.nbytes + segment.nbytes - sum(s.nbytes for s in window.segments[keep:])
        sizes = (segment.n_rows, *window.sizes[:keep])
        return Segments((segment, *window.segments[:keep]), sizes, nbytes)

    def _min_count(self, n_transactions: int) -> int:
        return self.min_count or count_threshold(self._support, n_transactions)

    def _frequent(self, window: Segments, min_count: int) -> Counted:
        return closed_itemsets(concat(window.segments), self.max_length, self._budget(min_count))

    def _load_window(self, state: State) -> Segments:
        rows, sizes = Rows(state["offsets"], state["items"]), tuple(state["sizes"])
        segments = tuple(rows.take(np.arange(*span)) for span in pairwise(offsets_of(sizes)))
        return Segments(segments, sizes, sum(segment.nbytes for segment in segments))


def mine(
    transactions: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    max_length: int | None = None,
    memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
) -> Result:
    """One exact result over a whole data set. The arguments are those of `ExactMiner`.

    >>> mine([["a", "b"], ["a"], ["c"]], 0.5).closed().to_dict()
    {frozenset({'a'}): 2}
    """
    miner = ExactMiner(
        min_support, MAX_COUNT, 1, max_length, min_count=min_count, memory_limit=memory_limit
    )
    miner.learn_many(transactions)
    return miner.result()
