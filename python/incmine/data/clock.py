"""Periods of the local clock, and times as users give them.

Inside, a time is an integer: microseconds since 1970, in UTC.
"""

from collections.abc import Iterator, Sized
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.base.errors import InputError, ParameterError
from incmine.base.parameters import DURATION_UNITS, duration, zone

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
MAX_DURATION = 3660 * DAY
# The years 1000 and 9000 leave room for any period and allowance inside datetime's range.
EARLIEST, LATEST = -30_610_224_000 * SECOND, 221_845_392_000 * SECOND
_TICK = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONDAY = datetime(1970, 1, 5)


class Clock:
    """Numbers the periods of one length, from a Monday's midnight in the time zone.

    Periods of more than an hour follow the wall clock, so a day has 23 to 25 hours. Shorter ones
    all last equally long, so an hour that the wall clock repeats has periods of its own.
    """

    def __init__(self, length: int, timezone: str | tzinfo | None) -> None:
        self.length = length
        # A saved miner keeps the zone's name, so the name is what counts from the start.
        self.zone = zone(None if timezone is None else str(timezone))
        self._origin = self.time_of(datetime(2020, 1, 6)) % HOUR

    def start(self, period: int) -> int:
        if self.length <= HOUR:
            return self._origin + period * self.length
        return self.time_of(_MONDAY + period * self.length * _TICK)

    def period(self, time: int) -> int:
        if self.length <= HOUR:
            return (time - self._origin) // self.length
        period = (self.local(time).replace(tzinfo=None) - _MONDAY) // _TICK // self.length
        while self.start(period) > time:
            period -= 1
        while self.start(period + 1) <= time:
            period += 1
        return period

    def periods(self, times: Array) -> Array:
        if self.length <= HOUR:
            return np.asarray(self.period(times))  # type: ignore[arg-type]
        ordered, periods, starts, at = np.sort(times), [], [], 0
        while at < len(ordered):
            periods.append(self.period(int(ordered[at])))
            starts.append(ordered[at])
            at = int(ordered.searchsorted(self.start(periods[-1] + 1)))
        return np.array(periods)[np.searchsorted(starts, times, "right") - 1]

    def local(self, time: int) -> datetime:
        return (_EPOCH + time * _TICK).astimezone(self.zone)

    def time_of(self, value: object) -> int:
        """From a datetime, a date, ISO text or epoch seconds. With no zone, it is local time."""
        try:
            if isinstance(value, Real) and not isinstance(value, bool | np.timedelta64):
                return min(max(round(float(value) * SECOND), EARLIEST - 1), LATEST)
            moment = value.astype("M8[us]").item() if isinstance(value, np.datetime64) else value
            if isinstance(moment, str):
                moment = datetime.fromisoformat(moment.strip())
            if isinstance(moment, date) and not isinstance(moment, datetime):
                moment = datetime(moment.year, moment.month, moment.day)
            if isinstance(moment, datetime):
                # Made anew, since pandas reads a Timestamp with no zone as UTC.
                moment = datetime.combine(moment.date(), moment.timetz())
                seconds = moment.replace(tzinfo=moment.tzinfo or self.zone, microsecond=0)
                return int(seconds.timestamp()) * SECOND + moment.microsecond
        except (ValueError, OverflowError):
            pass
        raise InputError(
            "a time is a datetime, a date, a text such as '2024-03-01 18:30' or seconds since "
            f"1970; got {value!r:.60}"
        )


def span(name: str, value: object, *, zero: bool = False) -> int:
    """A duration in microseconds, of at most ten years."""
    length = 0 if zero and value in (0, "0", None) else duration(name, value, zero=zero)
    if length > MAX_DURATION:
        raise ParameterError(f"{name} is at most {MAX_DURATION // DAY:,} days; got {value!r}")
    return length


def span_text(length: int) -> str:
    """What `span` reads as this length."""
    for (unit, *_), size in DURATION_UNITS.items():
        if length % size == 0 and 0 < length // size < 10**6:
            return f"{length // size}{unit}"
    return f"{length / HOUR:.12f}h" if length else "0s"


def time_text(moment: datetime) -> str:
    """As short as it can be: midnight is left out, and so are seconds where they are 0."""
    text = moment.replace(tzinfo=None).isoformat(" ")
    return text if moment.second or moment.microsecond else text[:16].removesuffix(" 00:00")


class TimeColumn:
    """The `times` beside some transactions, handed out as far as they can be read."""

    def __init__(self, times: Any, clock: Clock) -> None:
        if isinstance(times, str | bytes) or not hasattr(times, "__iter__"):
            raise InputError(f"times holds one time for each transaction; got {times!r:.60}")
        self._clock, self._is_live = clock, not isinstance(times, Sized)
        self._values = iter(times.to_pylist() if hasattr(times, "to_pylist") else times)
        self._ready: list[int] = []
        self._n_taken = 0
        self._fault: InputError | None = None

    def n_until(self, due: int, most: int) -> int:
        """How many transactions can be drawn without waiting for one that comes after `due`."""
        if not self._is_live:
            return most
        if not self._ready:
            for time in islice(self._read(), most):
                self._ready.append(time)
                if time >= due:
                    break
        return max(len(self._ready), 1)

    def take(self, n: int) -> Array:
        """The next n times. If there are fewer, `fault` says why."""
        self._ready.extend(islice(self._read(), max(n - len(self._ready), 0)))
        taken, self._ready = self._ready[:n], self._ready[n:]
        self._n_taken += len(taken)
        return np.array(taken, np.int64)

    def fault(self) -> InputError:
        cause = self._fault or "it has no time; there are fewer times than transactions"
        return InputError(f"transaction {self._n_taken + 1:,}: {cause}")

    def check_end(self) -> None:
        n_transactions = self._n_taken
        if len(self.take(1)) or self._fault:
            raise InputError(f"there are more times than the {n_transactions:,} transactions")

    def _read(self) -> Iterator[int]:
        try:
            for value in () if self._fault else self._values:
                yield self._clock.time_of(value)
        except InputError as error:
            self._fault = error
