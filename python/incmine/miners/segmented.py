"""Miners whose window slides by whole segments."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from incmine.batch import Batch
from incmine.jit import Array
from incmine.limits import Budget, poll_cancel
from incmine.miners.base import Miner
from incmine.parameters import whole
from incmine.result import Result
from incmine.rows import NO_ROWS, Rows, concat
from incmine.search import Counted
from incmine.snapshot import State

MAX_WINDOW_SIZE = 1_000_000


class Window(Protocol):
    """What a miner keeps of its window. It is never changed: a slide makes a new one."""

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of transactions in each segment, newest first."""

    @property
    def nbytes(self) -> int: ...

    def keys(self) -> Iterable[Array]: ...

    def state(self) -> State: ...


W = TypeVar("W", bound=Window)


class SegmentMiner(Miner, Generic[W]):
    """Cuts the stream into segments, and reads a tail as part of the newest finished segment.

    For that it keeps the newest segment, and the window as it was before that segment.
    """

    def __init__(
        self,
        empty: W,
        segment_length: int,
        window_size: int,
        max_length: int | None,
        memory_limit: int | str,
    ) -> None:
        super().__init__(max_length, memory_limit)
        self.segment_length = whole("segment_length", segment_length)
        self.window_size = whole("window_size", window_size, most=MAX_WINDOW_SIZE)
        self._window = self._before = empty
        self._newest = NO_ROWS
        self._pending: list[Rows] = []
        self._n_pending = 0

    @abstractmethod
    def _slide(self, window: W, segment: Rows) -> W:
        """The window after one more segment, of any size."""

    @abstractmethod
    def _min_count(self, n_transactions: int) -> int:
        """The count that makes an itemset frequent in a window of this size."""

    @abstractmethod
    def _frequent(self, window: W, min_count: int) -> Counted:
        """The window's closed itemsets that reach `min_count`."""

    @abstractmethod
    def _load_window(self, state: State) -> W:
        """Undo `Window.state`."""

    @property
    def nbytes(self) -> int:
        segments = sum(rows.nbytes for rows in (self._newest, *self._pending))
        return self._window.nbytes + segments + self._vocabulary.nbytes

    def end_segment(self) -> None:
        self._take_loose()
        self._end_segment()

    def result(self) -> Result:
        window = self._window_with_tail()
        n_transactions = sum(window.sizes)
        min_count = self._min_count(n_transactions)
        return self._result(self._frequent(window, min_count), n_transactions, min_count)

    def _room(self) -> int:
        return self.segment_length - self._n_pending

    def _learn(self, batch: Batch) -> Iterator[None]:
        start = 0
        while start < len(batch) or not self._room():
            if self._room():  # else a slide has failed, and is tried again
                part = batch.slice(start, start + self._room())
                self._take(part)
                start += len(part)
            if not self._room():
                self._end_segment()
                yield

    def _take(self, part: Batch) -> None:
        rows = self._vocabulary.encode(part)
        in_window = sum(self._window.sizes) + self._n_pending + len(part)
        advice = "The transactions alone fill it: use a smaller window"
        self._budget(self._min_count(in_window))._replace(advice=advice).check(rows.nbytes)
        self._pending.append(rows)
        self._n_pending += len(part)
        self._n_taken += len(part)
        while (
            len(self._pending) > 1 and self._pending[-2].nbytes <= self._pending[-1].nbytes < 2**20
        ):
            self._pending[-2:] = [concat(self._pending[-2:])]  # many small parts become few

    def _end_segment(self) -> None:
        poll_cancel()
        segment = concat(self._pending)
        window = self._slide(self._window, segment)
        self._before, self._window, self._newest = self._window, window, segment
        self._pending, self._n_pending = [], 0
        self._vocabulary.sweep(self._keys_in_use)

    def _window_with_tail(self) -> W:
        self._take_loose()
        if not self._room():
            self._end_segment()
        if not self._n_pending:
            return self._window
        return self._slide(self._before, concat([self._newest, *self._pending]))

    def _budget(self, min_count: int) -> Budget:
        return Budget(self.memory_limit, min_count, self.nbytes)

    def _keys_in_use(self) -> Iterable[Array]:
        segments = (rows.items for rows in (self._newest, *self._pending))
        return (*self._window.keys(), *self._before.keys(), *segments)

    def _state(self) -> State:
        parts = {
            "window": self._window.state(),
            "before": self._before.state(),
            "newest": self._newest._asdict(),
            "pending": concat(self._pending)._asdict(),
        }
        return {f"{part}.{name}": parts[part][name] for part in parts for name in parts[part]}

    def _restore(self, state: State) -> None:
        def part(name: str) -> State:
            prefix = f"{name}."
            return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}

        self._window = self._load_window(part("window"))
        self._before = self._load_window(part("before"))
        self._newest, self._pending = Rows(**part("newest")), [Rows(**part("pending"))]
        self._n_pending = self._pending[0].n_rows
