"""Where a time window stands: which period is open, and what waits for later ones."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Parts, cut, gathered, loaded_parts, n_rows_of, stored_parts
from incmine.arrays.rows import Rows
from incmine.base.errors import CheckpointError, InputError
from incmine.base.snapshot import State
from incmine.data.batch import Batch
from incmine.data.clock import EARLIEST, LATEST, Clock, TimeColumn, span, span_text, time_text
from incmine.sources.inputs import CHUNK, batches


class Held(NamedTuple):
    """A transaction whose time skips a period, and which waits for another to agree."""

    rows: Rows
    time: int


class Place(NamedTuple):
    """The open period is the oldest that has not ended. It ends once the stream reaches `due`.

    A transaction is late if its period has ended, so order within a period does not matter.
    """

    period: int = 0
    start: int = EARLIEST
    end: int = EARLIEST
    due: int = EARLIEST  # so the first transaction opens its period
    waiting: Mapping[int, Parts] = MappingProxyType({})  # by period, after the open one
    n_waiting: int = 0
    n_dropped: int = 0
    held: Held | None = None
    first: int = EARLIEST  # the time of the stream's first transaction

    @property
    def has_begun(self) -> bool:
        return self.due > EARLIEST

    @property
    def newest_period(self) -> int:
        return max(self.waiting, default=self.period)

    def without_stray(self) -> "Place":
        """What a result shows. A lone transaction that waits beyond an empty period is left out.

        It may be within the allowed lateness, but it alone must not move the window that is read.
        """
        if not self.waiting:
            return self
        *earlier, newest = self.period, *sorted(self.waiting)
        if newest == earlier[-1] + 1 or n_rows_of(self.waiting[newest]) > 1:
            return self
        waiting = {period: self.waiting[period] for period in earlier[1:]}
        return self._replace(waiting=waiting, n_waiting=self.n_waiting - 1)

    def parts(self) -> Parts:
        return tuple(part for parts in self.waiting.values() for part in parts)


class Timeline:
    """The rules of a time window. They make new places, and never change one."""

    def __init__(
        self, length: object, timezone: str | tzinfo | None, allowance: object, drop_late: bool
    ) -> None:
        self.clock = Clock(span("segment_duration", length), timezone)
        self.allowance = span("allowed_lateness", allowance, zero=True)
        self.drop_late = drop_late

    def opened(self, place: Place, period: int) -> tuple[Place, Parts]:
        """The place in a later period, and what has waited for that."""
        start, end = self.clock.start(period), self.clock.start(period + 1)
        waiting = dict(place.waiting)
        parts = waiting.pop(period, ())
        n_waiting = place.n_waiting - n_rows_of(parts)
        bounds = period, start, end, end + self.allowance
        return Place(*bounds, waiting, n_waiting, place.n_dropped, place.held, place.first), parts

    def open_at(self, time: int) -> int:
        """The period that is open once the stream has reached a time."""
        return self.clock.period(time - self.allowance)

    def is_leap(self, place: Place, time: int) -> bool:
        """Whether a time skips a whole period, and would end all that have a transaction."""
        newest = place.newest_period
        return (
            place.has_begun and self.clock.period(time) > newest + 1 and self.open_at(time) > newest
        )

    def covered(self, end: int, n_segments: int) -> tuple[datetime, datetime]:
        """The start of so many periods before period `end`, and their end."""
        first = max(end - n_segments, self.clock.period(EARLIEST))
        return self.clock.local(self.clock.start(first)), self.clock.local(self.clock.start(end))

    def n_usable(self, place: Place, times: Array) -> int:
        """How many of these come before the first that ends the period or must be refused.

        The look ahead doubles, so that a short period does not cost a whole batch.
        """
        least, n = EARLIEST if self.drop_late else place.start, 1024
        while True:
            is_stop = (times[:n] < least) | (times[:n] >= place.due)
            if is_stop.any():
                return int(is_stop.argmax())
            if n >= len(times):
                return len(times)
            n *= 2

    def refusal(self, place: Place, time: int, number: int) -> InputError:
        if not EARLIEST <= time < LATEST:
            return InputError(
                f"transaction {number:,} of the stream has no time between the years 1000 and "
                "9000; a number stands for seconds since 1970"
            )
        return InputError(
            f"transaction {number:,} of the stream is late: its time is {self._text(time)}, and "
            f"the segments before {self._text(place.start)} have ended. "
            + self._advice("Sort the input by time")
        )

    def leap_refusal(self, time: int, next_time: int, number: int) -> InputError:
        return InputError(
            f"transaction {number:,} of the stream is far ahead of the others: its time is "
            f"{self._text(time)}, and the next is back at {self._text(next_time)}. "
            + self._advice("Mend its time")
        )

    def _advice(self, mend: str) -> str:
        return (
            f"{mend}, allow more lateness than {span_text(self.allowance)} (allowed_lateness, "
            "--allowed-lateness), or drop such transactions (drop_late, --drop-late)."
        )

    def _text(self, time: int) -> str:
        return time_text(self.clock.local(time))

    def dealt(self, place: Place, rows: Rows, times: Array) -> tuple[Place, Rows]:
        """The place with later rows waiting and earlier ones dropped, and the rest of the rows."""
        if place.start <= times.min() and times.max() < place.end:
            return place, rows
        order = times.argsort(kind="stable")
        times, waiting = times[order], dict(place.waiting)
        n_late, n_open = times.searchsorted([place.start, place.end]).tolist()
        at = n_open
        while at < len(times):
            period = self.clock.period(int(times[at]))
            stop = int(times.searchsorted(self.clock.start(period + 1)))
            waiting[period] = gathered(waiting.get(period, ()), rows.take(order[at:stop]))
            at = stop
        n_waiting, n_dropped = place.n_waiting + len(times) - n_open, place.n_dropped + n_late
        place = place._replace(waiting=waiting, n_waiting=n_waiting, n_dropped=n_dropped)
        return place, rows.take(order[n_late:n_open])

    def stamped(
        self, transactions: Any, times: Any, due: Callable[[], int], room: Callable[[], int]
    ) -> Iterator[Batch]:
        """The transactions with `times` attached. A live source is not read beyond `due()`."""
        column = TimeColumn(times, self.clock)
        for batch in batches(transactions, lambda: column.n_until(due(), min(room(), CHUNK))):
            taken = column.take(len(batch))
            yield replace(batch.slice(0, len(taken)), times=taken)
            if len(taken) < len(batch):
                raise column.fault()
        column.check_end()

    def state(self, place: Place) -> State:
        return {
            "period": place.period if place.has_begun else None,
            "start": place.start,
            "sizes": [[period, n_rows_of(parts)] for period, parts in place.waiting.items()],
            "rows": stored_parts(place.parts()),
            "n_dropped": place.n_dropped,
            "first": place.first,
            "held": place.held and [place.held.rows.items.tolist(), place.held.time],
        }

    def restored(self, state: State) -> Place:
        place = Place() if state["period"] is None else self.opened(Place(), state["period"])[0]
        if state["start"] not in (None, place.start):
            raise CheckpointError(
                "the miner was saved on a machine whose time zone has no name, and this one has "
                "other periods; go on in that zone"
            )
        sizes, held = dict(state["sizes"]), None
        if state["held"]:
            items, time = state["held"]
            held = Held(Rows(np.array([0, len(items)]), np.array(items, np.int64)), time)
        waiting = dict(zip(sizes, cut(loaded_parts(state["rows"]), sizes.values()), strict=True))
        n_waiting, n_dropped = sum(sizes.values()), state["n_dropped"]
        return place._replace(
            waiting=waiting,
            n_waiting=n_waiting,
            n_dropped=n_dropped,
            held=held,
            first=state["first"] or place.start,
        )
