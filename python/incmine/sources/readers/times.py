"""Timestamps from the columns of a table, as microseconds since 1970 in UTC."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.base.errors import InputError
from incmine.data.clock import DAY, EARLIEST, HOUR, LATEST, SECOND, Clock
from incmine.sources.readers import columns as cols
from incmine.sources.readers.blocks import Block, TypedBlock
from incmine.sources.readers.items import RowError
from incmine.sources.readers.options import DATE_ORDERS, Options, flag

_EPOCH = datetime(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(at|of)\b|t$"
)
_CLOCK_START = re.compile(r"\d\d?:\d\d|(?<=\d{8}T)\d{4}")
_CLOCK = re.compile(
    r"(\d\d?):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\.?)?\s*"
    r"(z|utc|gmt)?\s*(?:([+-])(\d\d?)(?::?(\d\d))?)?(?:\[[\w/+-]+\])?"
)
_EXAMPLE = "such as 2024-03-01 18:30, 1 Mar 2024 6:30 pm, 2024-03-01T18:30+01:00 or 1709314200"


class _Parts(NamedTuple):
    """What one column adds to each timestamp. Without a zone, it is a time on the wall clock."""

    micros: Array
    has_date: Array | bool = True
    has_zone: Array | bool = False


class TimeReader:
    """Reads a date by the one order of day and month that fits every date it can see."""

    def __init__(
        self,
        columns: Sequence[int],
        names: Sequence[object],
        options: Options,
        all_blocks: Callable[[], Iterable[Block]] | None,
    ) -> None:
        self._columns, self._names = columns, [names[index] for index in columns]
        self._clock = Clock(HOUR, options.timezone)
        self._is_told = options.date_order is not None
        self._orders = {options.date_order} if options.date_order else set(DATE_ORDERS)
        self._all_blocks = all_blocks  # None for a pipe, and once they have been looked through
        self._days: dict[str, int] = {}

    def read(self, block: Block) -> Array:
        micros, n_dates = np.zeros((2, len(block)), np.int64)
        has_zone = np.zeros(len(block), bool)
        for index, name in zip(self._columns, self._names, strict=True):
            parts = self._parts(block.column(index), name)
            micros += parts.micros
            n_dates += parts.has_date
            has_zone |= parts.has_zone
        cols.require(
            n_dates == 1,
            f"a time needs one date. Give {flag('time')} one column, or a date and a time of day",
        )
        cols.require((micros >= EARLIEST) & (micros < LATEST), "the year is not from 1000 to 9000")
        micros[~has_zone] = in_utc(micros[~has_zone], self._clock)
        return micros

    def _parts(self, column: cols.Column, name: object) -> _Parts:
        if isinstance(column, list) or not pa.types.is_primitive(column.type):
            column = cols.as_texts(column)
        cols.require(cols.is_filled(column), f"the time in column {name} is missing")
        kind = column.type
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            zone = getattr(kind, "tz", None)
            micros = column.cast(pa.timestamp("us", zone), safe=False)
            return _Parts(cols.to_numpy(micros), has_zone=zone is not None)
        if pa.types.is_time(kind) or pa.types.is_duration(kind):
            unit = pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")
            return _Parts(cols.to_numpy(column.cast(unit, safe=False)), has_date=False)
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            return _from_numbers(cols.to_numpy(column), name)
        column = cols.as_texts(column)
        for target in (pa.int64(), pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                column[:1].cast(target)  # failing on every text would be slow
                return self._parts(column.cast(target), name)
        codes, texts = cols.coded(column)
        parts = np.array(cols.convert(codes, texts, lambda text: self._parse(text, texts, name)))
        return _Parts(parts[codes, 0], parts[codes, 1] > 0, parts[codes, 2] > 0)

    def _parse(self, text: str, neighbours: list[str], name: object) -> tuple[int, bool, bool]:
        day, clock = _halves(text)
        if not clock and re.fullmatch(r"-?[0-9]{1,19}(\.[0-9]+)?", day):
            try:
                micros, _, has_zone = _from_numbers(
                    np.array([float(day) if "." in day else int(day)]), name
                )
            except RowError as error:
                raise InputError(str(error)) from None
            return int(micros[0]), True, bool(np.all(has_zone))
        if (time_of_day := _time_of_day(clock)) is None or not (day or clock):
            raise InputError(f"cannot read the time {text!r:.60}; expected one {_EXAMPLE}")
        if day and day not in self._days:
            self._days[day] = (self._date(day, neighbours) - _EPOCH.date()).days * DAY
        since_midnight, is_zoned = time_of_day
        return self._days.get(day, 0) + since_midnight, bool(day), is_zoned

    def _date(self, text: str, neighbours: list[str]) -> date:
        readings = _readings(text, prefers_ymd=self._is_told and "ymd" in self._orders)
        if not readings:
            raise InputError(f"cannot read the date {text!r:.60}; expected a time {_EXAMPLE}")
        if len({readings[order] for order in self._orders & readings.keys()}) > 1:
            self._look_ahead(neighbours)
        orders = self._orders & readings.keys()
        if not orders:
            basis = flag("date_order") if self._is_told else "the other dates"
            order = " or ".join(sorted(self._orders))
            raise InputError(f"the date {text!r} does not fit the order {order} of {basis}")
        if len({readings[order] for order in orders}) > 1:
            choices = " or ".join(
                f"{flag('date_order', order)} for {readings[order]}" for order in sorted(orders)
            )
            raise InputError(f"the date {text!r} is ambiguous. Give {choices}")
        self._orders = orders
        return readings[min(orders)]

    def _look_ahead(self, neighbours: list[str]) -> None:
        self._learn(neighbours)
        all_blocks, self._all_blocks = self._all_blocks, None
        for block in all_blocks() if all_blocks and len(self._orders) > 1 else ():
            for index in self._columns:
                self._learn(cols.coded(cols.as_texts(block.column(index)))[1])
            if len(self._orders) == 1:
                break

    def _learn(self, texts: list[str]) -> None:
        for day in dict.fromkeys(_halves(text)[0] for text in texts):
            self._orders = self._orders & _readings(day).keys() or self._orders


def typed_time(name: str, text: str, options: Options) -> int:
    """One time in any spelling that a column may have. `name` is the flag that gives it."""
    block = TypedBlock(name, "", np.zeros(1), [cols.texts_array([text.strip()])])
    try:
        return int(TimeReader([0], [name], options, None).read(block)[0])
    except InputError as error:
        cause = f"a time needs a date, {_EXAMPLE}" if "needs one date" in str(error) else error
        raise InputError(f"{name}: {cause}") from None


def in_utc(wall: Array, clock: Clock) -> Array:
    """From times on the wall clock, which changes only on a quarter of an hour."""
    codes, quarters = number(wall // (HOUR // 4) * (HOUR // 4))
    moments = (_EPOCH + timedelta(microseconds=start) for start in quarters.tolist())
    return wall + (np.fromiter(map(clock.time_of, moments), np.int64) - quarters)[codes]


def _from_numbers(numbers: Array, name: object) -> _Parts:
    """Seconds since 1970 or, by their size, smaller units; or digits such as 20240301."""
    size = np.abs(numbers.astype(np.float64))
    cols.require(size < 2**63, f"the time in column {name} is missing or too large")
    if "date" in str(name).lower():
        cols.require(
            (size < 20_000) | (size > 80_000),
            f"{name} seems to count days, as a spreadsheet does; format the column as dates",
        )
    whole = (
        np.floor(numbers).astype(np.int64)
        if numbers.dtype.kind == "f"
        else numbers.astype(np.int64)
    )
    unit = np.select([size < 1e11, size < 1e14], [SECOND, 1000], 1)
    micros = np.where(size < 1e17, whole * unit, whole // 1000)
    if numbers.dtype.kind == "f":
        micros += np.rint((numbers - whole) * unit).astype(np.int64)
    has_zone = np.ones(len(numbers), bool)
    for layout, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M%S", 10**6)):
        rows = np.flatnonzero((whole // scale >= 1970_00_00) & (whole // scale < 2100_00_00))
        if len(rows):
            import pyarrow.compute as pc

            digits = cols.to_arrow(whole[rows]).cast(pa.string())
            moments = pc.strptime(digits, layout, "us", error_is_null=True)
            is_date = cols.is_filled(moments)
            micros[rows[is_date]], has_zone[rows[is_date]] = cols.to_numpy(moments)[is_date], False
    return _Parts(micros, has_zone=has_zone)


def _halves(text: str) -> tuple[str, str]:
    """The date, and the time of day with its zone."""
    found = _CLOCK_START.search(text)
    if not found:
        return text.strip(), ""
    day, clock = text[: found.start()].strip(), text[found.start() :]
    if clock[-5:-3] in (" 1", " 2") and clock[-4:].isdigit():  # the year comes last, as from `date`
        return day + clock[-5:], clock[:-5]
    return day, clock


@lru_cache(maxsize=2**17)  # every second of a day
def _time_of_day(text: str) -> tuple[int, bool] | None:
    """Microseconds after midnight, less the zone's offset, and whether there is a zone."""
    if not text:
        return 0, False
    if not (found := _CLOCK.fullmatch(text.strip().lower())):
        return None
    hour, minute, second, _, _, _, _, zone_hour, zone_minute = (
        int(group[:9]) if group and group.isdigit() else 0 for group in found.groups()
    )
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second > 60 or zone_hour > 18:
        return None
    if found[5]:
        if hour > 12:
            return None
        hour = hour % 12 + 12 * (found[5] == "p")
    offset = (60 * zone_hour + zone_minute) * (-1 if found[7] == "-" else 1)
    seconds = 60 * (60 * hour + minute - offset) + second
    return seconds * SECOND + int((found[4] or "").ljust(6, "0")[:6]), bool(found[6] or found[7])


def _readings(text: str, *, prefers_ymd: bool = False) -> dict[str, date]:
    """The date under each order that makes it one."""
    words = re.findall(r"[0-9]+|[^\W\d_]+", _WEEKDAY.sub(" ", text.lower()))
    if len(words) == 1 and len(digits := words[0]) == 8:
        words = [digits[:4], digits[4:6], digits[6:]]
    if len(words) != 3:
        return {}
    readings = {}
    for order in DATE_ORDERS:
        year, month, day = (words[order.index(field)] for field in "ymd")
        if len(year) in (2, 4) and len(day) <= 2:
            with suppress(ValueError):
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
                readings[order] = date(century + int(year), _month(month), int(day))
    if readings and (len(words[0]) == 4 or not all(map(str.isdigit, words))):
        # Such a date says nothing about the order of the others. 30-Oct-16 is as Excel means it.
        order = "ymd" if prefers_ymd and "ymd" in readings else next(iter(readings))
        return dict.fromkeys(DATE_ORDERS, readings[order])
    return readings


def _month(word: str) -> int:
    months = enumerate(_MONTHS.split(), 1)
    named = [month for month, name in months if len(word) >= 3 and name.startswith(word)]
    return named[0] if named else int(word[:3])
