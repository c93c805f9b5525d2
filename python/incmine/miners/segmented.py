"""Miners whose window slides by whole segments."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta, tzinfo
from itertools import chain
from math import inf
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Part, joined, unpacked
from incmine.arrays.rows import Rows
from incmine.base.errors import InputError, ParameterError
from incmine.base.limits import Budget, poll_cancel
from incmine.base.parameters import whole
from incmine.base.snapshot import State
from incmine.change.drift import Detector, Sample
from incmine.data.batch import Batch
from incmine.data.clock import EARLIEST, LATEST, span_text
from incmine.miners.base import Miner
from incmine.miners.timeline import Timeline, compacted, gather
from incmine.results.result import Result
from incmine.search import Labelled
from incmine.sources.inputs import CHUNK

DEFAULT_SEGMENT_LENGTH = 1000
MAX_WINDOW_SIZE = 1_000_000


class Window(Protocol):
    """What a miner keeps of its window. It is never changed: a slide makes a new one."""

    @property
    def n_transactions(self) -> int: ...

    @property
    def n_segments(self) -> int: ...

    @property
    def nbytes(self) -> int: ...

    def keys(self) -> Iterable[Array]: ...

    def state(self) -> State: ...


W = TypeVar("W", bound=Window)


class Reading(NamedTuple):
    """Where a window that is being read ends, in the numbering of a `Result`."""

    stop: int
    settled: int  # the transactions from here on belong to later periods, and wait for them
    is_series: bool  # whether more reads are known to follow, one for each slide


class SegmentMiner(Miner, Generic[W]):
    """Cuts the stream into segments, and reads a tail as part of the newest finished segment.

    For that it keeps the newest segment, and the window as it was before that segment.
    """

    _relaxed_support = 0.0

    def __init__(
        self,
        empty: W,
        segment_length: int | None,
        window_size: int,
        max_length: int | None,
        memory_limit: int | str,
        adaptive: bool,
    ) -> None:
        super().__init__(max_length, memory_limit)
        length = DEFAULT_SEGMENT_LENGTH if segment_length is None else segment_length
        self.segment_length: int | None = whole("segment_length", length)
        self.window_size = whole("window_size", window_size, most=MAX_WINDOW_SIZE)
        self.adaptive = bool(adaptive)
        self.n_drifts = 0
        self._window = self._before = self._empty = empty
        self._newest: Sequence[Part] = []
        self._pending: list[Part] = []
        self._n_pending = 0
        self._n_ahead: float = inf  # during a slide, the transactions left of the batch
        self._detector = Detector()
        self._mined: tuple[W, Labelled] | None = None  # what the detector was last shown

    def _set_time(
        self,
        duration: str | timedelta | None,
        timezone: str | tzinfo | None,
        lateness: str | timedelta | None,
        drop_late: bool,
    ) -> None:
        self.segment_duration = self.allowed_lateness = None
        self.timezone, self.drop_late = None if timezone is None else str(timezone), bool(drop_late)
        if duration is None:
            if timezone or lateness or drop_late:
                raise ParameterError(
                    "timezone, allowed_lateness and drop_late go with segment_duration"
                )
            return
        if self.segment_length != DEFAULT_SEGMENT_LENGTH:
            raise ParameterError("give segment_length or segment_duration, not both")
        self._timeline = timeline = Timeline(duration, self.timezone, lateness, self.drop_late)
        self.segment_length, self.segment_duration = None, span_text(timeline.clock.length)
        self.allowed_lateness = span_text(timeline.allowance)

    @abstractmethod
    def _slide(self, window: W, segment: Sequence[Part]) -> W:
        """The window after one more segment, of any size."""

    @abstractmethod
    def _min_count(self, n_transactions: int) -> int:
        """The count that makes an itemset frequent in a window of this size."""

    @abstractmethod
    def _frequent(self, window: W, min_count: int, reading: Reading) -> Labelled:
        """The window's closed itemsets that reach `min_count`."""

    @abstractmethod
    def _load_window(self, state: State) -> W:
        """Undo `Window.state`."""

    def _economise(self, held: int) -> None:
        """Called with the bytes that the miner needs, whenever it has taken transactions."""

    @property
    def nbytes(self) -> int:
        return self._n_bytes_needed()

    def _n_bytes_needed(self) -> int:
        """`nbytes`, without any cache that gives way when memory is short."""
        segments = sum(part.nbytes for part in self._unmerged())
        return self._window.nbytes + segments + self._vocabulary.nbytes

    @property
    def n_pending(self) -> int:
        """The transactions of the unfinished segment."""
        return self._n_pending + len(self._loose)

    @property
    def n_dropped(self) -> int:
        """The late transactions that were dropped. `n_seen` includes them."""
        return self._timeline.n_dropped if self._timeline else 0

    def end_segment(self) -> None:
        """End the current segment now. In a time window this ends the oldest open period."""
        self._take_loose()
        if not self._timeline or self._timeline.has_begun:
            self._end_segment()

    def result(self) -> Result:
        window = self._window_with_tail()
        return self._result_of(window, 0, with_tail=window is not self._window)

    def slide_result(self) -> Result:
        return self._result_of(self._window, self._n_pending + self._n_waiting, is_slide=True)

    def _result_of(
        self, window: W, n_left_out: int, *, with_tail: bool = False, is_slide: bool = False
    ) -> Result:
        n_transactions, timeline = window.n_transactions, self._timeline
        min_count, n_omitted = self._min_count(n_transactions), n_left_out + self.n_dropped
        if self._mined and self._mined[0] is window:
            frequent = self._mined[1]
        else:
            stop = self._n_taken - n_omitted
            is_series = is_slide and self._n_ahead * window.n_segments >= n_transactions
            reading = Reading(stop, stop - self._n_waiting * with_tail, is_series)
            frequent = self._frequent(window, min_count, reading)
        if self.adaptive and not with_tail:
            self._mined = window, frequent
        return self._result(
            frequent,
            n_transactions,
            min_count,
            n_omitted,
            n_segments=window.n_segments,
            period=timeline and timeline.covered(self._window.n_segments, with_tail=with_tail),
            n_drifts=self.n_drifts if self.adaptive else None,
            relaxed_support=self._relaxed_support,
        )

    @property
    def _n_waiting(self) -> int:
        return self._timeline.n_waiting if self._timeline else 0

    def _unmerged(self) -> list[Part]:
        """The newest segment and the tail."""
        return [*self._newest, *self._pending, *(self._timeline.parts() if self._timeline else ())]

    def _room(self) -> int:
        return self.segment_length - self._n_pending if self.segment_length else CHUNK

    def _learn(self, batch: Batch) -> Iterator[None]:
        if self._timeline:
            return self._learn_by_time(batch, self._timeline)
        return self._learn_by_count(batch)

    def _learn_by_count(self, batch: Batch) -> Iterator[None]:
        start = 0
        while start < len(batch) or not self._room():
            if self._room():  # else a slide has failed, and is tried again
                part = batch.slice(start, start + min(self._room(), CHUNK))
                self._take(part)
                start += len(part)
            if not self._room():
                yield from self._pause_after_slide(len(batch) - start)

    def _learn_by_time(self, batch: Batch, timeline: Timeline) -> Iterator[None]:
        """A transaction is taken after the slides that it brings, so a failed one comes again."""
        if not len(batch):
            return
        if batch.times is None:
            raise InputError(
                "segment_duration needs a time for each transaction: pass times, or name the "
                "column that holds them (time=, --time)"
            )
        start, times, latest = 0, batch.times, np.maximum.accumulate(batch.times)
        while start < len(batch):
            stop, time = int(latest.searchsorted(timeline.due)), int(times[start])
            if n := timeline.n_usable(times[start:stop]):
                self._take(batch.slice(start, start + n))
                start += n
            elif start < stop or not EARLIEST <= time < LATEST:
                raise timeline.refusal(time, self._n_taken + 1)
            elif self._n_pending or self._window.n_transactions:
                yield from self._pause_after_slide(len(batch) - start)
            else:  # more empty segments would change nothing
                self._set_pending(timeline.open(timeline.next_in_use(time)))

    def _pause_after_slide(self, n_ahead: int) -> Iterator[None]:
        self._n_ahead = n_ahead
        self._end_segment()
        yield
        self._n_ahead = inf

    def _take(self, part: Batch) -> None:
        rows, n_rows = self._vocabulary.encode(part), len(part)
        held = self._n_bytes_needed() + rows.nbytes
        if held > self.memory_limit:
            min_count = self._min_count(self._window.n_transactions + self._n_pending + n_rows)
            advice = "The transactions alone fill it: use a smaller window"
            Budget(self.memory_limit, min_count, advice=advice).check(held)
        if self._timeline and part.times is not None:
            rows = self._timeline.deal(rows, part.times)
        self._n_pending += rows.n_rows
        self._n_taken += n_rows
        gather(self._pending, rows)
        self._economise(held)

    def _set_pending(self, parts: list[Part]) -> None:
        self._pending, self._n_pending = parts, sum(rows.n_rows for rows in parts)

    def _end_segment(self) -> None:
        poll_cancel()
        segment = compacted(self._pending)
        before, window = self._window, self._slide(self._window, segment)
        if self.adaptive:
            before, window = self._adapt(before, window, segment)
        self._before, self._window, self._newest = before, window, segment
        timeline = self._timeline
        self._set_pending(timeline.open(timeline.period + 1) if timeline else [])
        self._vocabulary.sweep(self._keys_in_use)

    def _adapt(self, before: W, window: W, segment: Sequence[Part]) -> tuple[W, W]:
        """On drift, both windows without what came before `segment`. A failure changes nothing."""
        detector, is_drift = self._detector.after(self._show(window))
        if is_drift:
            before, window = self._empty, self._slide(self._empty, segment)
            detector = detector._replace(previous=Sample.of(self._show(window)))
            # A drift inside a segment shrinks the window twice, and is still one drift.
            self.n_drifts += detector.drifted.start != self._detector.drifted.stop
        self._detector = detector
        return before, window

    def _show(self, window: W) -> Result:
        return self._result_of(window, self._n_waiting, is_slide=True)

    def _window_with_tail(self) -> W:
        self._take_loose()
        if not self._room():
            self._end_segment()
        if not self._n_pending + self._n_waiting:
            return self._window
        return self._slide(self._before, self._unmerged())

    def _budget(self, min_count: int) -> Budget:
        return Budget(self.memory_limit, min_count, self._n_bytes_needed())

    def _keys_in_use(self) -> Iterable[Array]:
        segments = (unpacked(part).items for part in self._unmerged())
        return chain(self._window.keys(), self._before.keys(), segments)

    def _state(self) -> State:
        parts = {
            "window": self._window.state(),
            "before": self._before.state(),
            "newest": joined(self._newest)._asdict(),
            "pending": joined(self._pending)._asdict(),
            "time": self._timeline.state() if self._timeline else {},
            "drift": self._detector.state() | {"count": self.n_drifts},
        }
        return {f"{part}.{name}": parts[part][name] for part in parts for name in parts[part]}

    def _restore(self, state: State) -> None:
        def part(name: str) -> State:
            prefix = f"{name}."
            return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}

        self._window = self._load_window(part("window"))
        self._before = self._load_window(part("before"))
        self._newest = [Rows(**part("newest"))]
        self._set_pending([Rows(**part("pending"))])
        self._detector, self.n_drifts = Detector.from_state(part("drift")), state["drift.count"]
        if self._timeline:
            self._timeline.restore(part("time"))
