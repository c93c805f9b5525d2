"""Checks of parameters, and thresholds in exact arithmetic."""

import re
import warnings
from contextlib import suppress
from datetime import timedelta, tzinfo
from fractions import Fraction
from numbers import Integral, Real
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from incmine.base.errors import ParameterError

DEFAULT_MEMORY_LIMIT = 2 * 2**30
MAX_COUNT = 2**31 - 1
# A text of this form stands for an integer item. The bound is well within what `int` will convert.
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")
# The units of a duration in microseconds, longest first, by their names. The first name is written.
DURATION_UNITS = {
    ("w", "week", "weeks"): 7 * 24 * 3600 * 10**6,
    ("d", "day", "days"): 24 * 3600 * 10**6,
    ("h", "hr", "hour", "hours"): 3600 * 10**6,
    ("m", "min", "minute", "minutes"): 60 * 10**6,
    ("s", "sec", "second", "seconds"): 10**6,
    ("ms", "millisecond", "milliseconds"): 1000,
}


def share(name: str, value: object, *, zero: bool = False) -> Fraction:
    """The fraction that a share stands for, so that 0.28 is 7/25. `zero` admits 0."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number <= 1 or (zero and number == 0):
            return Fraction(number).limit_denominator(10**9)
    interval = "[0, 1]" if zero else "(0, 1]"
    raise ParameterError(f"{name} is a share in {interval}, such as 0.05 for 5%; got {value!r}")


def whole(name: str, value: object, least: int = 1, most: int = MAX_COUNT) -> int:
    """`value` as an integer from `least` to `most`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise ParameterError(f"{name} is a whole number from {least} to {most:,}; got {value!r}")


def byte_size(name: str, value: object) -> int:
    """A number of bytes, given as an integer or as a text such as `512M` or `1.5GiB`."""
    if isinstance(value, str):
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?", value.strip(), re.IGNORECASE)
        if not match:
            raise ParameterError(f"{name} is a size such as 512M or 4G; got {value!r}")
        value = int(float(match[1]) * 1024 ** " KMGT".index((match[2] or " ").upper()))
    return whole(name, value, most=2**62)


def duration(name: str, value: object, *, zero: bool = False) -> int:
    """Microseconds, from a `timedelta` or a text such as `90s`, `5m`, `1.5h`, `1d` or `2w`."""
    span = value
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(\w+)", value)):
        unit = match[2].lower() if match[2] != "M" else "month"
        for names, size in DURATION_UNITS.items():
            if unit in names:
                span = float(match[1]) * timedelta(microseconds=size)
    if isinstance(span, timedelta) and (span > timedelta(0) or (zero and not span)):
        return span // timedelta(microseconds=1)
    raise ParameterError(f"{name} is a duration such as 30s, 5m, 12h, 1d or 2w; got {value!r}")


def zone(value: str | tzinfo | None) -> tzinfo | None:
    """The time zone with this name. None stands for the machine's."""
    if value is None or isinstance(value, tzinfo):
        return value
    try:
        return ZoneInfo("UTC" if value == "utc" else value)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise ParameterError(
            f"timezone is a name such as UTC or Europe/Madrid; got {value!r}"
        ) from None


def machine_zone() -> str | None:
    """The name of this machine's time zone, if it has one."""
    import tzlocal

    with suppress(LookupError, ValueError), warnings.catch_warnings(action="ignore"):
        tzlocal.reload_localzone()
        return tzlocal.get_localzone_name()
    return None


def count_threshold(support: Fraction, n_transactions: int) -> int:
    """The least count that reaches `support` among `n_transactions`; never below 1."""
    return max(1, -(-support.numerator * n_transactions // support.denominator))
