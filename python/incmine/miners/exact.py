"""The true closed itemsets of a sliding window, or of a whole data set."""

from collections.abc import Iterable, Iterator
from datetime import timedelta, tzinfo
from functools import partial
from typing import Any, NamedTuple

from incmine.arrays.jit import Array
from incmine.arrays.packed import (
    LARGE_PART,
    Packed,
    Part,
    Parts,
    cut,
    loaded_parts,
    stored_parts,
    unpacked,
)
from incmine.arrays.rows import Rows
from incmine.base.errors import ParameterError
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, MAX_COUNT, count_threshold, share, whole
from incmine.base.snapshot import State, prefixed
from incmine.miners.clocked import ClockedMiner
from incmine.miners.segmented import WindowEnd
from incmine.results.result import Result
from incmine.results.transactions import Transactions
from incmine.search import UNMINED, Labelled
from incmine.search.sliding import Read, SlidingSearch, Span
from incmine.search.top_k import TopK


class Segment(NamedTuple):
    parts: Parts
    n_rows: int
    nbytes: int

    @classmethod
    def of(cls, parts: Parts) -> "Segment":
        n_rows = nbytes = 0
        for part in parts:
            n_rows, nbytes = n_rows + part.n_rows, nbytes + part.nbytes
        return cls(parts, n_rows, nbytes)


class Segments(NamedTuple):
    """The transactions of a window: `log[first:end]`, oldest segment first, and then `newest`.

    Successive windows share one log and only append to it, so that a slide costs the same however
    many segments there are.
    """

    log: list[Segment]
    first: int = 0
    end: int = 0
    newest: Segment | None = None
    n_transactions: int = 0
    nbytes: int = 0

    @property
    def n_segments(self) -> int:
        return self.end - self.first + (self.newest is not None)

    def after(self, segment: Segment, window_size: int) -> "Segments":
        log, first, end, newest, n_transactions, nbytes = self
        if newest is None or window_size == 1:
            return Segments([], 0, 0, segment, segment.n_rows, segment.nbytes)
        if len(log) > end and log[end] is not newest:  # a read of open periods has branched off
            log, first, end = log[first:end], 0, end - first
        if len(log) == end:
            log.append(newest)
        end += 1
        if end - first == window_size:
            n_transactions, nbytes = n_transactions - log[first].n_rows, nbytes - log[first].nbytes
            first += 1
        if 8 * first > end:
            log, first, end = log[first:end], 0, end - first
        n_transactions, nbytes = n_transactions + segment.n_rows, nbytes + segment.nbytes
        return Segments(log, first, end, segment, n_transactions, nbytes)

    def segments(self) -> Iterator[Segment]:
        """Newest first."""
        if self.newest is not None:
            yield self.newest
            yield from map(self.log.__getitem__, range(self.end - 1, self.first - 1, -1))

    def last(self, n_rows: int) -> list[Part]:
        """So many of the newest transactions, oldest first."""
        parts: list[Part] = []
        for segment in self.segments():
            for part in reversed(segment.parts):
                if not n_rows:
                    return parts[::-1]
                parts.append(part if part.n_rows <= n_rows else unpacked(part).tail(n_rows))
                n_rows -= parts[-1].n_rows
        return parts[::-1]

    def keys(self) -> Iterable[Array]:
        return (unpacked(part).items for segment in self.segments() for part in segment.parts)

    def state(self) -> State:
        segments = list(self.segments())[::-1]
        rows = stored_parts(part for segment in segments for part in segment.parts)
        return {"rows": rows, "sizes": [segment.n_rows for segment in segments]}


class ExactMiner(ClockedMiner[Segments]):
    """The true frequent closed itemsets of a sliding window.

    Mining waits until a result is read. When results are read often, the search is kept between
    them, and a slide costs what entered, what left and what is reported.

    Args:
        min_support: The share of the window that makes an itemset frequent; 0.1 by default.
        segment_length: The transactions in a segment; 1,000 by default.
        window_size: The segments in the window.
        max_length: If given, only itemsets of at most this many items exist.
        min_count: A fixed count threshold, in place of `min_support`.
        top_k: In place of either, the threshold is the count of the k-th closed itemset.
        min_length: With `top_k`, only itemsets of at least this many items count towards k.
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
        segment_length: int | None = None,
        window_size: int = 10,
        max_length: int | None = None,
        *,
        min_count: int | None = None,
        top_k: int | None = None,
        min_length: int | None = None,
        adaptive: bool = False,
        segment_duration: str | timedelta | None = None,
        timezone: str | tzinfo | None = None,
        allowed_lateness: str | timedelta | None = None,
        drop_late: bool = False,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        super().__init__(Segments([]), window_size, max_length, memory_limit, adaptive)
        self._set_segments(segment_length, segment_duration, timezone, allowed_lateness, drop_late)
        if min_support is not None and min_count is not None:
            raise ParameterError("give min_support or min_count, not both")
        self._support = share("min_support", 0.1 if min_support is None else min_support)
        self.min_count = None if min_count is None else whole("min_count", min_count)
        self.top_k = None if top_k is None else whole("top_k", top_k)
        self.min_length = None if min_length is None else whole("min_length", min_length)
        if top_k and (min_support or min_count or adaptive):
            raise ParameterError(
                "top_k sets the threshold, so it cannot go with min_support, min_count or adaptive"
            )
        if min_length and not top_k:
            raise ParameterError("min_length goes with top_k; otherwise filter the itemsets")
        self.min_support = None if min_count or top_k else float(min_support or self._support)
        self._search = SlidingSearch(self.max_length)
        self._top = TopK(self.top_k or 1, self.min_length or 1, self.max_length)

    def top_result(self, k: int, min_length: int = 1, *, at_slide: bool = False) -> Result:
        """What `result`, or `slide_result`, would be with `top_k=k` and this `min_length`."""
        window, end, n_open = self._view(at_slide)
        top = self._top_closed(window, end, whole("k", k), whole("min_length", min_length))
        return self._result_of(window, end, n_open, top)

    def transactions(self, *, at_slide: bool = False) -> Transactions:
        window, end, n_open = self._view(at_slide)
        covered = self._result_of(window, end, n_open, UNMINED)
        parts = window.last(window.n_transactions)
        return Transactions(covered, parts, self._vocabulary, self._budget(0))

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._search.nbytes

    def _economised(self, rows: Rows, held: int) -> Part:
        """Once the transactions fill a thirty-second of the memory limit, more are packed."""
        start = self._now.n_finished - self._now.window.n_transactions
        self._search.trim(start, self.memory_limit - held)
        return (
            Packed.of(rows) if 32 * held > self.memory_limit and rows.nbytes >= LARGE_PART else rows
        )

    def _slide(self, window: Segments, segment: Parts) -> Segments:
        return window.after(Segment.of(segment), self.window_size)

    def _min_count(self, n_transactions: int) -> int:
        return self.min_count or count_threshold(self._support, n_transactions)

    def _frequent(self, window: Segments, min_count: int, end: WindowEnd) -> Labelled:
        if not self.top_k:
            return self._closed(window, end, min_count)
        return self._top_closed(window, end, self.top_k, self.min_length or 1)

    def _top_closed(self, window: Segments, end: WindowEnd, k: int, min_length: int) -> Labelled:
        if (k, min_length) != (self._top.k, self._top.min_length):
            self._top = TopK(k, min_length, self.max_length)
        parts, slide = (
            partial(window.last, window.n_transactions),
            partial(self._closed, window, end),
        )
        return self._top.closed(
            window.n_transactions, parts, self._vocabulary, self._budget(0), slide
        )

    def _closed(
        self, window: Segments, end: WindowEnd, min_count: int, most: int | None = None
    ) -> Labelled:
        span = Span(end.stop - window.n_transactions, end.stop, end.settled)
        about = window.n_segments, end.is_series, self._vocabulary, self._budget(min_count)
        return self._search.closed(Read(span, window.last, *about, most))

    def _windows_state(self) -> State:
        """`before` is only ever slid again, so the window without its newest segment will do."""
        return prefixed("window", self._now.window.state())

    def _load_windows(self, state: State) -> tuple[Segments, Segments, Parts]:
        window = before = self._empty
        newest: Parts = ()
        for newest in cut(loaded_parts(state["window.rows"]), state["window.sizes"]):
            window, before = self._slide(window, newest), window
        return window, before, newest


def mine(
    transactions: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    top_k: int | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
) -> Result:
    """One exact result over a whole data set. The arguments are those of `ExactMiner`.

    >>> mine([["a", "b"], ["a"], ["c"]], 0.5).closed().to_dict()
    {frozenset({'a'}): 2}
    """
    threshold: dict[str, Any] = {"min_count": min_count, "top_k": top_k, "min_length": min_length}
    miner = ExactMiner(
        min_support, MAX_COUNT, 1, max_length, memory_limit=memory_limit, **threshold
    )
    miner.learn_many(transactions)
    return miner.result()
