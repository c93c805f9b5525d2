"""Miners whose segments can also be the periods of the clock."""

from collections.abc import Iterator
from datetime import timedelta, tzinfo
from typing import Any

import numpy as np

from incmine.arrays.rows import NO_ROWS
from incmine.base.errors import InputError, ParameterError
from incmine.base.parameters import machine_zone, whole
from incmine.data.batch import Batch
from incmine.data.clock import EARLIEST, LATEST, span_text
from incmine.miners.base import Miner
from incmine.miners.progress import Progress, W
from incmine.miners.segmented import SegmentMiner
from incmine.miners.timeline import Held, Place, Timeline
from incmine.sources.inputs import CHUNK

DEFAULT_SEGMENT_LENGTH = 1000


class ClockedMiner(SegmentMiner[W]):
    """With a `segment_duration`, the times of the transactions end the segments."""

    def _set_segments(
        self,
        length: int | None,
        duration: str | timedelta | None,
        timezone: str | tzinfo | None,
        lateness: str | timedelta | None,
        drop_late: bool,
    ) -> None:
        timeline = None
        if duration is None:
            if timezone or lateness or drop_late:
                raise ParameterError(
                    "timezone, allowed_lateness and drop_late go with segment_duration"
                )
            length = whole("segment_length", DEFAULT_SEGMENT_LENGTH if length is None else length)
        elif length is not None:
            raise ParameterError("give segment_length or segment_duration, not both")
        else:
            timezone = machine_zone() if timezone is None else timezone
            timeline = Timeline(duration, timezone, lateness, bool(drop_late))
        self._timeline, self.segment_length, self.drop_late = timeline, length, bool(drop_late)
        self.segment_duration = span_text(timeline.clock.length) if timeline else None
        self.allowed_lateness = span_text(timeline.allowance) if timeline else None
        self.timezone = None if timezone is None else str(timezone)

    @property
    def n_dropped(self) -> int:
        """The transactions that were dropped for their times. `n_seen` includes them."""
        return self._now.place.n_dropped

    @property
    def n_held(self) -> int:
        return int(self._now.place.held is not None)

    def withdraw_held(self) -> None:
        now = self._now
        place = now.place._replace(held=None)
        self._now = now._replace(place=place, n_taken=now.n_taken - self.n_held)

    def adopt_allowances(self, other: Miner) -> None:
        super().adopt_allowances(other)
        if (mine := self._timeline) and (theirs := other._timeline):
            given = {name: other.parameters[name] for name in ("allowed_lateness", "drop_late")}
            vars(self).update(given)
            mine.allowance, mine.drop_late = theirs.allowance, theirs.drop_late
            if (place := self._now.place).has_begun:
                self._now = self._now._replace(place=place._replace(due=place.end + mine.allowance))

    def end_segment(self) -> None:
        """End the current segment now. In a time window this ends the oldest open period."""
        self._take_loose()
        if not self._timeline or self._now.place.has_begun:
            self._release_held()
            self._end_segment()
            self._release_held()

    def advance(self, time: object) -> Iterator[None]:
        """End every period that has ended by a time, and pause after each slide as `steps` does.

        Unlike a transaction's time, this one is trusted. It is for a stream that has gone quiet.
        """
        timeline = self._needed_timeline()
        moment = timeline.clock.time_of(time)
        if not EARLIEST <= moment < LATEST:
            raise ParameterError(
                f"the time to advance to is not in the years 1000 to 9000: {time!r}"
            )
        self._take_loose()
        if held := self._now.place.held:
            yield from self._run_until(min(moment, held.time), 0)
            self._release_held()
        if self._now.place.has_begun:
            yield from self._run_until(moment, 0)

    def _is_due(self, time: int) -> bool:
        place = self._now.place
        return not place.start <= time < place.due or place.held is not None

    def _stamped(self, transactions: Any, times: Any) -> Iterator[Batch]:
        def due() -> int:
            return EARLIEST if self._now.place.held else self._now.place.due

        return self._needed_timeline().stamped(transactions, times, due, self._n_to_draw)

    def _learn(self, batch: Batch) -> Iterator[None]:
        if self._timeline:
            return self._learn_by_time(batch, self._timeline)
        return super()._learn(batch)

    def _learn_by_time(self, batch: Batch, timeline: Timeline) -> Iterator[None]:
        """A transaction is taken after the slides that it brings, so a failed one comes again."""
        if not len(batch):
            return
        if batch.times is None:
            raise InputError(
                "segment_duration needs a time for each transaction: pass times, or name the "
                "column that holds them (time=, --time)"
            )
        start, times = 0, batch.times
        while start < len(batch):
            place, time, n_ahead = self._now.place, int(times[start]), len(batch) - start
            if not EARLIEST <= time < LATEST:
                raise timeline.refusal(place, time, self._n_taken + 1)
            if place.held and time >= place.start:
                yield from self._judge_held(place.held, time, n_ahead)
            elif self._is_first_in_doubt(time):
                self._withdraw(Progress(self._empty, self._empty), Place(), place.first, time)
            elif time < place.due:
                # The row after a held one, or after the first of all, is judged by itself.
                most = 1 if place.held or self._n_taken == place.n_dropped else CHUNK
                n = timeline.n_usable(place, times[start : start + most])
                if not n:
                    raise timeline.refusal(place, time, self._n_taken + 1)
                rows = self._encoded(batch.slice(start, start + n))
                place, rows = timeline.dealt(place, rows, times[start : start + n])
                if self._n_taken == self.n_dropped:
                    place = place._replace(first=time)
                self._take(rows, n, place)
                start += n
            elif timeline.is_leap(place, time):
                held = Held(self._encoded(batch.slice(start, start + 1)), time)
                self._take(NO_ROWS, 1, place._replace(held=held))
                start += 1
            else:
                yield from self._run_until(time, n_ahead)

    def _judge_held(self, held: Held, time: int, n_ahead: int) -> Iterator[None]:
        """The next time agrees with the held one, unless that one would make it late."""
        timeline, now = self._needed_timeline(), self._now
        if timeline.clock.period(time) < timeline.open_at(held.time):
            self._withdraw(now, now.place._replace(held=None), held.time, time)
        else:
            yield from self._run_until(held.time, n_ahead)
            self._release_held()

    def _is_first_in_doubt(self, time: int) -> bool:
        """Whether the stream has one transaction, which is a leap from this time."""
        now, place = self._now, self._now.place
        if now.n_taken != place.n_dropped + 1 or now.window.n_segments or time >= place.start:
            return False
        return place.newest_period > self._needed_timeline().clock.period(time) + 1

    def _withdraw(self, now: Progress[W], place: Place, leap: int, time: int) -> None:
        """Go on from a state without the last transaction, whose time was a faulty leap."""
        timeline, n_taken = self._needed_timeline(), self._n_taken
        if timeline.drop_late:
            place = place._replace(n_dropped=self.n_dropped + 1)
            self._now = now._replace(place=place, n_taken=n_taken)
        else:
            self._now = now._replace(place=place, n_taken=n_taken - 1)
            raise timeline.leap_refusal(leap, time, n_taken)

    def _release_held(self) -> None:
        """Put the held transaction in its period, if the clock has come so far."""
        place = self._now.place
        if place.held and place.held.time < place.due:
            rows, times = place.held.rows, np.array([place.held.time])
            place, rows = self._needed_timeline().dealt(place._replace(held=None), rows, times)
            self._take(rows, 0, place)

    def _run_until(self, time: int, n_ahead: int) -> Iterator[None]:
        timeline = self._needed_timeline()
        while time >= (now := self._now).place.due:
            if now.n_pending or now.window.n_transactions:
                yield from self._pause_after_slide(n_ahead)
            else:  # more empty segments would change nothing
                period = min([timeline.open_at(time), *now.place.waiting])
                self._now = self._opened(now, period)
