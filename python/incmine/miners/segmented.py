"""Miners whose window slides by whole segments."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from math import inf
from typing import Generic, NamedTuple

from incmine.arrays.jit import Array
from incmine.arrays.packed import (
    Part,
    Parts,
    compacted,
    gathered,
    n_rows_of,
    size_of,
    unpacked,
)
from incmine.arrays.rows import Rows
from incmine.base.limits import ROWS_ADVICE, Budget, poll_cancel
from incmine.base.parameters import whole
from incmine.base.snapshot import State, part_of, prefixed
from incmine.change.drift import Detector, Sample
from incmine.data.batch import Batch
from incmine.miners.base import Miner
from incmine.miners.progress import Progress, W, parts_from, parts_state
from incmine.miners.timeline import Place
from incmine.results.result import Result
from incmine.search import Labelled
from incmine.sources.inputs import CHUNK

MAX_WINDOW_SIZE = 1_000_000


class WindowEnd(NamedTuple):
    """Where a window that is being read ends, in the numbering of a `Result`."""

    stop: int
    settled: int  # the transactions from here on belong to later periods, and wait for them
    is_series: bool  # whether more reads are known to follow, one for each slide


class SegmentMiner(Miner, Generic[W]):
    """Cuts the stream into segments by count. `ClockedMiner` adds the rules of time."""

    segment_length: int | None  # None in a time window
    _relaxed_support = 0.0

    def __init__(
        self,
        empty: W,
        window_size: int,
        max_length: int | None,
        memory_limit: int | str,
        adaptive: bool,
    ) -> None:
        super().__init__(max_length, memory_limit)
        self.window_size = whole("window_size", window_size, most=MAX_WINDOW_SIZE)
        self.adaptive = bool(adaptive)
        self._empty, self._now = empty, Progress(empty, empty)
        self._n_ahead: float = inf  # during a slide, the transactions left of the batch
        self._shown: tuple[W, Labelled] | None = None  # the last window that the detector saw

    @abstractmethod
    def _slide(self, window: W, segment: Parts) -> W:
        """The window after one more segment, of any size."""

    @abstractmethod
    def _min_count(self, n_transactions: int) -> int:
        """The count that makes an itemset frequent in a window of this size."""

    @abstractmethod
    def _frequent(self, window: W, min_count: int, end: WindowEnd) -> Labelled:
        """The window's closed itemsets that reach `min_count`."""

    @abstractmethod
    def _windows_state(self) -> State:
        """What gives back `window`, `before` and `newest`."""

    @abstractmethod
    def _load_windows(self, state: State) -> tuple[W, W, Parts]:
        """Undo `_windows_state`."""

    def _economised(self, rows: Rows, held: int) -> Part:
        """The form in which to keep the newest rows, when the miner needs `held` bytes."""
        return rows

    @property
    def nbytes(self) -> int:
        return self._n_bytes_needed() + self._loose_bytes

    def _n_bytes_needed(self) -> int:
        """`nbytes`, without any cache that gives way when memory is short."""
        return self._now.window.nbytes + size_of(self._now.unfinished()) + self._vocabulary.nbytes

    @property
    def _n_taken(self) -> int:
        return self._now.n_taken

    @property
    def n_pending(self) -> int:
        """The transactions of the unfinished segment."""
        return self._now.n_pending + self.n_seen - self._n_taken

    @property
    def n_drifts(self) -> int:
        """How often an adaptive window has shrunk."""
        return self._now.n_drifts

    def end_segment(self) -> None:
        self._take_loose()
        self._end_segment()

    def result(self) -> Result:
        return self._result_of(*self._view(at_slide=False))

    def slide_result(self) -> Result:
        return self._result_of(*self._view(at_slide=True))

    def _slide_result(self, window: W, stop: int) -> Result:
        return self._result_of(window, self._slide_end(window, stop), 0)

    def _slide_end(self, window: W, stop: int) -> WindowEnd:
        return WindowEnd(stop, stop, self._n_ahead * window.n_segments >= window.n_transactions)

    def _view(self, at_slide: bool) -> tuple[W, WindowEnd, int]:
        """What to read, as the arguments of `_result_of`."""
        if at_slide:
            now = self._now
            return now.window, self._slide_end(now.window, now.n_finished), 0
        window, now = self._window_with_tail(), self._now
        if window is now.window:
            return window, WindowEnd(now.n_finished, now.n_finished, False), 0
        settled, place = now.n_finished + now.n_pending, now.place.without_stray()
        end = WindowEnd(settled + place.n_waiting, settled, False)
        return window, end, place.newest_period + 1 - place.period

    def _result_of(
        self, window: W, end: WindowEnd, n_open: int, frequent: Labelled | None = None
    ) -> Result:
        """A time window's result ends so many periods after the start of the open one."""
        n_transactions, n_segments, now = window.n_transactions, window.n_segments, self._now
        min_count, period = self._min_count(n_transactions), None
        if frequent is None:
            shown, frequent = self._shown or (None, None)
            if frequent is None or shown is not window:
                frequent = self._frequent(window, min_count, end)
            if self.adaptive and not n_open:
                self._shown = window, frequent
        if self._timeline and now.place.has_begun and n_segments:
            period = self._timeline.covered(now.place.period + n_open, n_segments)
        return self._result(
            frequent,
            n_transactions,
            min_count,
            end.stop,
            n_segments=n_segments,
            period=period,
            n_drifts=now.n_drifts if self.adaptive else None,
            relaxed_support=self._relaxed_support,
            n_held=self.n_held + now.place.n_waiting - now.place.without_stray().n_waiting,
        )

    def _window_with_tail(self) -> W:
        self._take_loose()
        if not self._room():
            self._end_segment()
        now, place = self._now, self._now.place.without_stray()
        if not now.n_pending + place.n_waiting:
            return now.window
        if not self._timeline:
            return self._slide(now.before, now.newest + now.pending)
        window = self._slide(now.window, now.pending)
        for last, period in pairwise([place.period, *sorted(place.waiting)]):
            for _ in range(min(period - last - 1, self.window_size)):
                window = self._slide(window, ())
            window = self._slide(window, place.waiting[period])
        return window

    def _room(self) -> int:
        return self.segment_length - self._now.n_pending if self.segment_length else CHUNK

    def _unfinished(self) -> Parts:
        return self._now.pending + self._now.place.without_stray().parts()

    def _learn(self, batch: Batch) -> Iterator[None]:
        start, n_rows = 0, len(batch)
        while start < n_rows or not self._room():
            if room := self._room():  # else a slide has failed, and is tried again
                part = batch.slice(start, start + min(room, CHUNK))
                self._take(self._encoded(part), len(part), self._now.place)
                start += len(part)
            if not self._room():
                yield from self._pause_after_slide(n_rows - start)

    def _opened(self, now: Progress[W], period: int) -> Progress[W]:
        place, parts = self._needed_timeline().opened(now.place, period)
        return now._replace(place=place, pending=parts, n_pending=n_rows_of(parts))

    def _pause_after_slide(self, n_ahead: int) -> Iterator[None]:
        self._n_ahead = n_ahead
        self._end_segment()
        yield
        self._n_ahead = inf

    def _take(self, rows: Rows, n_taken: int, place: Place) -> None:
        """Add rows to the unfinished segment. `n_taken` also counts those that `place` has got."""
        now = self._now
        *pending, last = gathered(now.pending, rows)
        pending.append(self._economised(unpacked(last), self._n_bytes_needed() + rows.nbytes))
        rest = now.n_pending + rows.n_rows, now.n_taken + n_taken, place, now.detector, now.n_drifts
        self._now = Progress(now.window, now.before, now.newest, tuple(pending), *rest)

    def _end_segment(self) -> None:
        poll_cancel()
        old, segment = self._now, compacted(self._now.pending)
        before, newest = (self._empty, ()) if self._timeline else (old.window, segment)
        rest = old.n_taken, old.place, old.detector, old.n_drifts
        new = Progress(self._slide(old.window, segment), before, newest, (), 0, *rest)
        if self.adaptive:
            new = self._adapted(new, segment)
        self._now = self._opened(new, new.place.period + 1) if self._timeline else new
        self._lend(segment, new.n_finished, (old.place.start, old.place.end))
        self._sweep()

    def _adapted(self, new: Progress[W], segment: Parts) -> Progress[W]:
        """On drift, without what came before the segment."""
        detector, is_drift = new.detector.after(self._slide_result(new.window, new.n_finished))
        if not is_drift:
            return new._replace(detector=detector)
        window = self._slide(self._empty, segment)
        sample = Sample.of(self._slide_result(window, new.n_finished))
        # A drift inside a segment shrinks the window twice, and is still one drift.
        n_drifts = new.n_drifts + (detector.drifted.start != new.detector.drifted.stop)
        detector = detector._replace(previous=sample)
        return new._replace(window=window, before=self._empty, detector=detector, n_drifts=n_drifts)

    def _budget(self, min_count: int) -> Budget:
        return Budget(self.memory_limit, min_count, self._n_bytes_needed())

    def _intake_budget(self) -> Budget:
        min_count = self._min_count(self._now.window.n_transactions + self._now.n_pending)
        return self._budget(min_count)._replace(advice=ROWS_ADVICE)

    def _keys_in_use(self) -> Iterable[Array]:
        now = self._now
        segments = (unpacked(part).items for part in now.newest + now.unfinished())
        return chain(now.window.keys(), now.before.keys(), segments)

    def _state(self) -> State:
        now = self._now
        return (
            self._windows_state()
            | prefixed("pending", parts_state(now.pending))
            | prefixed("time", self._timeline.state(now.place) if self._timeline else {})
            | prefixed("drift", now.detector.state() | {"count": now.n_drifts})
        )

    def _restore(self, state: State) -> None:
        window, before, newest = self._load_windows(state)
        place = Place()
        if self._timeline:
            before, newest, place = self._empty, (), self._timeline.restored(part_of(state, "time"))
        pending = parts_from(part_of(state, "pending")), state["pending.size"]
        drift = Detector.from_state(part_of(state, "drift")), state["drift.count"]
        self._now = Progress(window, before, newest, *pending, state["n_taken"], place, *drift)
