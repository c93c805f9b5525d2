"""The newest segment of a result, from which changes are counted."""

from collections import deque
from typing import Any
from weakref import ref

from incmine.arrays.packed import Parts, n_rows_of, size_of, unpacked
from incmine.arrays.rows import Rows
from incmine.data.batch import Item
from incmine.data.clock import Clock
from incmine.data.vocabulary import Vocabulary, decoded

_LEAST_BYTES = 1024  # that a segment is taken to cost, however few its rows are


class Segment:
    """The transactions before number `stop`. `parts` is None once they have been let go.

    In a time window, `times` has the start and the end of its period on `clock`.
    """

    __slots__ = "__weakref__", "_labels", "clock", "parts", "stop", "times"

    def __init__(
        self,
        parts: Parts | None,
        labels: dict[int, Item],
        stop: int,
        times: tuple[int, int] = (0, 0),
        clock: Clock | None = None,
    ) -> None:
        self.parts, self._labels, self.stop = parts, labels, stop
        self.times, self.clock = times, clock

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled result has its itemsets, and no transactions."""
        return Segment, (None, {}, self.stop)

    @property
    def start(self) -> int:
        return self.stop - n_rows_of(self.parts or ())

    def rows_in(self, vocabulary: Vocabulary) -> tuple[Rows, ...]:
        """The transactions in the keys of another vocabulary, which may outlast the miner's."""
        rows = map(unpacked, self.parts or ())
        if not self._labels:
            return tuple(rows)
        return tuple(vocabulary.encode(decoded(some, self._labels)) for some in rows)

    def let_go(self) -> None:
        self.parts, self._labels = None, {}


class Lender:
    """Bounds the segments that results hold, so that a list of them cannot keep a whole stream."""

    def __init__(self) -> None:
        self.newest: Segment | None = None
        self._lent: deque[tuple[ref[Segment], int]] = deque()
        self._nbytes = 0

    def lend(self, segment: Segment, most_bytes: int) -> None:
        self.newest, lent = segment, self._lent
        nbytes = size_of(segment.parts or ()) + _LEAST_BYTES
        while lent and (lent[0][0]() is None or self._nbytes + nbytes > most_bytes):
            oldest, size = lent.popleft()
            self._nbytes -= size
            if held := oldest():
                held.let_go()
        lent.append((ref(segment), nbytes))
        self._nbytes += nbytes
