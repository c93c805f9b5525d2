"""Items, shares, dates and chances as people say them."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from math import ceil, log10

from markupsafe import Markup

from incmine.change.findings import Boundary, Finding
from incmine.data.batch import Item
from incmine.results.display import item_text

# Not `strftime`'s, which follow the locale while the rest of the page does not.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_LONG_WORD = 20  # characters; about the most that fit across a phone in a heading
_JOINT = re.compile(r"(?<=[=/_:&?.,])(?=[^\W\d_])|(?<=[=/_])(?=\d)|(?<=[a-z])(?=[A-Z][a-z])")


def breakable(text: str) -> Markup:
    """The text, in which a long path or `field=value` may wrap between its parts."""
    words = str(text).split(" ")
    pieces = (_JOINT.split(word) if len(word) > _LONG_WORD else [word] for word in words)
    return Markup(" ").join(map(Markup("<wbr>").join, pieces))


def names(items: Sequence[Item], noun: str = "") -> Markup:
    """Such as "tea + jam". In a sentence, bare numbers need a `noun`: "items 39 + 41"."""
    texts = [item_text([item]) for item in items]
    parts = [Markup('<bdi class="item">{}</bdi>').format(breakable(text)) for text in texts]
    parts[:-1] = [part + Markup("&nbsp;+") for part in parts[:-1]]
    if len(texts) > 1 and max(map(len, texts)) > _LONG_WORD:  # wrap between them before within
        parts = list(map(Markup('<span class="whole">{}</span>').format, parts))
    joined = Markup(" ").join(parts)
    if noun and all(isinstance(item, int) for item in items):
        return Markup("{}&nbsp;{}").format(noun + "s" * (len(items) > 1), joined)
    return joined


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if share in (0, 1):
        return f"{share:.0%}"
    decimals = 1 if share >= 0.01 else ceil(-log10(share)) - 1
    return f"{min(share, 0.999):.{decimals}%}"


def times(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 1.1 else 1 if ratio < 10 else 0}f}"


def sureness(p_value: float) -> str:
    """For a p-value that has passed its test."""
    return "very sure" if p_value < 1e-9 else "sure" if p_value < 1e-6 else "fairly sure"


def odds(p_value: float) -> str:
    """Such as "less than once in 10,000 tries"."""
    zeros = ceil(-log10(max(p_value, 1e-10))) - 1
    if zeros < 1:
        return f"about {percent(p_value)} of the time"
    tries = "a billion" if zeros >= 9 else "a million" if zeros >= 6 else f"{10**zeros:,}"
    return f"less than once in {tries} tries"


def stretch(start: Boundary, stop: Boundary) -> str:
    """What lies between two boundaries: "3 to 9 April 2017" or "transactions 1 to 500"."""
    if start.time and stop.time:
        return _period(start.time, stop.time)
    if start.transaction == stop.transaction:
        return "no transactions"
    return f"transactions {start.transaction + 1:,} to {stop.transaction:,}"


def window(start: int, stop: int, period: tuple[datetime, datetime] | None) -> str:
    first, last = period or (None, None)
    return stretch(Boundary(start, first), Boundary(stop, last))


def when(finding: Finding) -> str:
    """Such as "around 16 January 2017" or "gradually, from 9 to 22 January 2017"."""
    if finding.span:
        return f"gradually, {'from' if finding.at.time else 'over'} {stretch(*finding.span)}"
    if not (moment := finding.at.time):
        return f"around transaction {finding.at.transaction:,}"
    clock = "" if moment.time() == time() else f"{_clock(moment)} on "
    return f"around {clock}{_day(moment)}"


def _period(start: datetime, end: datetime) -> str:
    """The end is not covered, so a period until 10 April has 9 April as its last day."""
    first, last = start.date(), (end - timedelta(microseconds=1)).date()
    if start.time() == end.time() == time():
        if first == last:
            return _day(last)
        n_words = 3 if first.year != last.year else 2 if first.month != last.month else 1
        return f"{' '.join(_day(first).split()[:n_words])} to {_day(last)}"
    opens, closes = _clock(start), "24:00" if end.time() == time() else _clock(end)
    if start.utcoffset() != end.utcoffset():  # the clocks changed, so an hour may come twice
        opens, closes = f"{opens} {start:%Z}", f"{closes} {end:%Z}"
    if first == last:
        return f"{opens} to {closes} on {_day(last)}"
    return f"{opens} on {_day(first)} to {closes} on {_day(last)}"


def _day(day: date) -> str:
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


def _clock(moment: datetime) -> str:
    return moment.time().isoformat("auto" if moment.second or moment.microsecond else "minutes")
