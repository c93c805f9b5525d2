"""Where in the stream, and when, each segment of a series lies."""

from bisect import bisect_left
from math import nan
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.change.findings import Boundary
from incmine.data.clock import DAY, Clock

RHYTHMS = 7 * DAY, DAY


class Extent(NamedTuple):
    start: int
    stop: int
    start_time: int  # in a time window
    stop_time: int


class Extents(list[Extent]):
    clock: Clock | None = None

    def boundary(self, at: int) -> Boundary:
        """The start of a segment, or the end of the last one."""
        transaction, time = self[at][::2] if at < len(self) else self[-1][1::2]
        return Boundary(transaction, self.clock.local(time) if self.clock else None)

    def first_from(self, time: int) -> int:
        return bisect_left(self, time, key=attrgetter("start_time"))

    def is_rhythm(self, step: np.void, totals: Array, known: int) -> bool:
        """Whether a support made at least half of this step a week or a day earlier, and went back.

        The itemset's counts in `totals` begin at the boundary `known`.
        """
        counts, sizes = totals[:, step["itemset"]], totals[:, 0]

        def support(start: int, stop: int) -> float:
            size = sizes[stop] - sizes[start]
            return (counts[stop] - counts[start]) / size if size > 0 else nan

        start, at, last = step["start"], step["at"], self[-1]
        move = support(at, len(self)) - support(start, at)
        times = self[start].start_time, self[at].start_time, last.stop_time
        length = last.stop_time - last.start_time
        for lag in RHYTHMS:
            if 2 * length < lag:
                # The nearest boundaries, since the clocks may have changed in between.
                a, b, c = (max(self.first_from(time - lag - length // 2), known) for time in times)
                around = support(a, b), support(max(c, start), at)
                if all((support(b, c) - level) / move >= 0.5 for level in around):
                    return True
        return False
