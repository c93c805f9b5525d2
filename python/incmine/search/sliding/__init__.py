"""The closed itemsets of a window that moves: by a kept search where that pays, else mined anew."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from incmine.arrays.packed import Part
from incmine.base.errors import MemoryLimitError
from incmine.base.limits import Budget
from incmine.data.vocabulary import Vocabulary
from incmine.search import Labelled, closed_itemsets, labelled
from incmine.search.sliding.kept import KeptSearch, OutgrownError, Step, TooCostlyError

# The kept search has an account, whose unit is what mining the window anew costs. It earns 1 for
# each read that it serves, and pays for its work. So a stream that it does not suit loses at most
# `MAX_DEBT` at the start, and `ALLOWANCE` at each read after that.
MAX_DEBT = 3.0
MAX_SAVINGS = 4.0
ALLOWANCE = 0.1
MIN_STILL = 3  # the window must be so many times as long as the rows that enter and leave

# Nanoseconds, as measured on the benchmark's grids.
_SEARCH_EFFORT = 120_000  # to set up a search
_SORT_EFFORT = 40  # for an itemset that it finds
_BUILD_EFFORT = 15  # for a byte of the window: twice what the grids' sparse windows need


class Span(NamedTuple):
    """The transactions of a window, numbered along the stream.

    Those from `settled` on are out of order: others will come before them.
    """

    start: int
    stop: int
    settled: int

    def step_to(self, new: "Span") -> Step | None:
        """None if the two share no transaction, or the new one begins earlier."""
        shared = min(self.settled, new.stop)
        if not self.start <= new.start < shared:
            return None
        return Step(new.start - self.start, self.stop - shared, new.stop - shared)


class Read(NamedTuple):
    """A window whose closed itemsets are wanted."""

    span: Span
    newest: Callable[[int], Sequence[Part]]  # gives so many of its last rows, oldest first
    n_segments: int
    is_series: bool  # whether more reads are known to follow, one for each slide
    vocabulary: Vocabulary
    budget: Budget
    most: int | None = None  # itemsets, after which mining anew gives up

    @property
    def size(self) -> int:
        return self.span.stop - self.span.start


class _LastRead(NamedTuple):
    span: Span
    kept: KeptSearch | None


class SlidingSearch:
    def __init__(self, max_length: int | None) -> None:
        self._max_length = max_length
        self._last: _LastRead | None = None
        self._row_effort = 0.0  # what mining anew costs for each row, as far as is known
        self._is_guess = False  # if so, a debt is forgiven once that is measured
        self._account = 0.0
        self._n_mined = 0  # a build costs about two searches, so one or two reads do not get one
        self._is_limit_felt = True  # whether closed itemsets reach `max_length`, as far as is known

    @property
    def nbytes(self) -> int:
        return self._last.kept.nbytes if self._last and self._last.kept else 0

    @property
    def _can_build(self) -> bool:
        return self._account >= 0

    def trim(self, start: int, room: int) -> None:
        """Drop the kept search if the window has moved on to `start` unread, or room is short."""
        last = self._last
        if last and last.kept and (start >= last.span.settled or last.kept.nbytes > room):
            self._last = _LastRead(last.span, None)

    def closed(self, read: Read) -> Labelled:
        """The search is out of reach while it changes, so any failure or interrupt drops it."""
        last, self._last = self._last, _LastRead(read.span, None)
        step, kept = (last.span.step_to(read.span), last.kept) if last else (None, None)
        is_first, last = last is None, None
        try:
            if step and MIN_STILL * sum(step) <= read.size:
                if kept and not kept.is_worn:
                    with suppress(OutgrownError):
                        return self._move(kept, step, read)
                is_habit = sum(step) and self._n_mined >= (1 if read.is_series else 2)
                if kept or (is_habit and self._can_build):
                    kept = None
                    return self._build(read)
            elif is_first and read.is_series and read.size and read.n_segments >= 2 * MIN_STILL:
                return self._build_first(read)
        except TooCostlyError:
            pass
        except MemoryLimitError:
            self._account = -MAX_DEBT
        kept = None  # its memory is needed
        return self._mine(read)

    def _mine(self, read: Read) -> Labelled:
        found = closed_itemsets(read.newest(read.size), self._max_length, read.budget, read.most)
        listing = labelled(found.itemsets, found.counts, read.vocabulary)
        listing = listing._replace(n_items=found.n_items)
        effort = _SEARCH_EFFORT + found.effort + _SORT_EFFORT * len(found.counts)
        self._row_effort = effort / max(read.size, 1)
        self._account = 0 if self._is_guess else min(self._account + ALLOWANCE, MAX_SAVINGS)
        self._is_guess, self._n_mined = False, self._n_mined + 1
        if self._max_length:
            longest = listing.stored.itemsets.lengths().max(initial=0)
            self._is_limit_felt = longest >= self._max_length
        return listing

    def _build(self, read: Read) -> Labelled:
        kept = self._new_search(read)
        listing = self._move(kept, Step(0, 0, read.size), read)
        self._row_effort = min(self._row_effort, kept.effort / read.size)
        return listing

    def _build_first(self, read: Read) -> Labelled:
        """The cost of mining anew is guessed low, so that it is soon measured if it matters."""
        kept, parts = self._new_search(read), read.newest(read.size)
        allowance, self._account = _BUILD_EFFORT * sum(part.nbytes for part in parts), -MAX_DEBT
        listing = kept.move(Step(0, 0, read.size), parts, read.budget, allowance)
        self._row_effort, self._is_guess, self._account = kept.effort / read.size / 3, True, 0.0
        self._last = _LastRead(read.span, kept)
        return listing

    def _new_search(self, read: Read) -> KeptSearch:
        return KeptSearch(read.vocabulary, self._max_length if self._is_limit_felt else None)

    def _move(self, kept: KeptSearch, step: Step, read: Read) -> Labelled:
        unit = self._row_effort * read.size
        allowance = int((self._account + MAX_DEBT + 1) * unit)
        try:
            listing = kept.move(step, read.newest(step.n_entered), read.budget, allowance)
        finally:
            self._account = max(self._account - kept.effort / unit, -MAX_DEBT - 1)
        self._account = min(self._account + 1, MAX_SAVINGS)
        self._last = _LastRead(read.span, kept)
        return listing
