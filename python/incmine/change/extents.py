"""Where in the stream, and when, each segment of a series lies."""

from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

from incmine.change.findings import Boundary
from incmine.data.clock import Clock


class Extent(NamedTuple):
    start: int
    stop: int
    start_time: int  # in a time window
    stop_time: int


class Extents(list[Extent]):
    clock: Clock | None = None

    def boundary(self, at: int) -> Boundary:
        """The start of a segment, or the end of the last one."""
        return self._place(*(self[at][::2] if at < len(self) else self[-1][1::2]))

    def first_from(self, time: int) -> int:
        return bisect_left(self, time, key=attrgetter("start_time"))

    def first_after(self, n_transactions: int) -> int:
        return bisect_left(self, (n_transactions,))

    def gap(self, at: int) -> tuple[Boundary, Boundary] | None:
        """The transactions that were not seen before a segment, if there are any."""
        if self[at - 1].stop == self[at].start:
            return None
        return self._place(*self[at - 1][1::2]), self.boundary(at)

    def _place(self, transaction: int, time: int) -> Boundary:
        return Boundary(transaction, self.clock.local(time) if self.clock else None)
