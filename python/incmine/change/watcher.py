"""Watching a stream for the itemsets whose supports change. docs/findings.md states the rule."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from math import ceil, log, sqrt

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Parts, compacted, cut, loaded_parts, n_rows_of, stored_parts
from incmine.arrays.rows import NO_ROWS, Rows
from incmine.base.errors import MemoryLimitError
from incmine.base.limits import Budget
from incmine.base.snapshot import State, part_of, prefixed
from incmine.change import levels
from incmine.change.contrast import DEFAULT_MAX_LENGTH, Bar
from incmine.change.extents import Extent, Extents
from incmine.change.findings import Finding, ItemTuple
from incmine.change.rhythms import repeats, shifts
from incmine.change.series import KEPT_SEGMENTS, MOST_WATCHED, Series, Sides
from incmine.change.steps import (
    MIN_SEGMENTS,
    WORTH_A_LOOK,
    best_steps,
    findings_of,
    suspects,
    usual_spread,
)
from incmine.data.batch import item_order
from incmine.data.clock import DAY
from incmine.data.vocabulary import Vocabulary
from incmine.results.result import Result
from incmine.results.segment import Segment
from incmine.search.run import TooManyError
from incmine.search.short import PAD, frequent_lines, unlisted, with_subsets

N_SEGMENTS = 128  # whose counts are kept
MOST_SEGMENTS = 1500  # a time window keeps 15 days of them, up to this number
N_LOOKS = 400  # alpha is spent over a hundred slides, each worth about four independent boundaries
LEAST_ITEMS = 50  # that the correction assumes, since a rare item can become a candidate too
GATHERED_ROWS = 1000  # the short segments of a long window are joined up to this size
LEAST_COUNT = 10  # of a candidate; a step with fewer is not significant
_PAUSE = 4  # segments between fresh candidates, since each lot is counted in all kept segments
_MANY = 5000  # itemsets, from which looking them all up is worth a pause too
_CLOSER = 4.0  # standard errors by which the logarithm of an odds ratio must move
_N_UNSETTLED = 24  # segments after a step, in which it may yet turn out to be an itemset's own
_N_FOLLOWING = 3  # segments after an item's step, in which its supersets keep their levels
_MOST_ROWS = 2**30  # in the kept segments, whose running counts have 32 bits
_NUMBERS = "_n_until_review", "_n_paused", "_length", "_spread", "stop"
_LOST = (
    "a result no longer holds its newest segment, so changes in it cannot be found: it was "
    "pickled, or kept with too many others. Pass miner.slides(source) itself"
)

Ranked = tuple[float, Finding]  # with the logarithm of its p, which does not underflow


class Watcher:
    """Takes the results of one miner, and gives the changes that each new segment shows."""

    n_sides = 1
    _least_g = 14.0  # see `suspects`

    def __init__(self, bar: Bar) -> None:
        self.bar = bar
        self._begin()

    def _begin(self) -> None:
        self._vocabulary, self._series = Vocabulary(), Series(self.n_sides)
        self._extents = Extents()  # of the series' segments, and then of the gathered rows
        self._gathered: Sides = ((),) * self.n_sides
        self._n_until_review, self._length, self._spread = MIN_SEGMENTS, DEFAULT_MAX_LENGTH, 0.0
        self._n_paused = 0
        self.stop = 0  # of the last segment that was seen

    @property
    def _look(self) -> Bar:
        """What a finding must reach at one look."""
        return Bar(self.bar.min_ratio, self.bar.alpha / N_LOOKS)

    @property
    def _is_long_enough(self) -> bool:
        return self._series.now >= MIN_SEGMENTS

    def why_blind(self) -> str:
        """Why no change can have been found so far, if that is so."""
        if self._is_long_enough:
            return ""
        return (
            f"it takes {MIN_SEGMENTS} segments to tell a change from chance, and there are "
            f"{self._series.now} so far"
        )

    def update(self, result: Result) -> list[Finding]:
        segment = result.segment
        if segment is None or segment.stop == self.stop:
            return []
        if segment.parts is None:
            warnings.warn(_LOST, stacklevel=3)
            return []
        if segment.stop < self.stop:  # another stream begins
            self._begin()
        if not self._gather(segment, result):
            return []
        self._series.append(tuple(map(compacted, self._gathered)))
        self._gathered = ((),) * self.n_sides
        self._n_until_review -= 1
        self._n_paused -= 1
        if self._n_until_review <= 0:
            self._review(result)
        elif self._is_long_enough:
            self._series.watch(self._fresh_candidates(result))
        ranked = self._findings() if self._is_long_enough else []
        ranked.sort(key=lambda x: (x[0], len(x[1].items), list(map(item_order, x[1].items))))
        return [finding for _, finding in ranked]

    def _gather(self, segment: Segment, result: Result) -> bool:
        """Add a segment to the rows that wait. True if they are enough to stand as one."""
        extents, extent = self._extents, Extent(segment.start, segment.stop, *segment.times)
        self.stop, extents.clock = segment.stop, segment.clock
        if extent.start == extent.stop:
            return False
        sides = zip(self._gathered, self._sides(segment.rows_in(self._vocabulary)), strict=True)
        self._gathered = tuple(old + new for old, new in sides)
        if len(extents) > self._series.now:
            first = extents.pop()
            extent = extent._replace(start=first.start, start_time=first.start_time)
        extents.append(extent)
        n_rows = extent.stop - extent.start
        return n_rows >= GATHERED_ROWS or self._is_enough(n_rows, result)

    def _is_enough(self, n_rows: int, result: Result) -> bool:
        return bool(result.period) or n_rows >= result.n_transactions // KEPT_SEGMENTS

    def _sides(self, rows: Parts) -> Sides:
        return (rows,)

    def _review(self, result: Result) -> None:
        """About once a window: watch what has been frequent, and forget what is too old."""
        series, extents = self._series, self._extents
        n_in_window = series.now - extents.first_after(result.start)
        self._n_until_review = min(max(n_in_window, MIN_SEGMENTS), 2 * MIN_SEGMENTS)
        self._length = min(self._length + 1, DEFAULT_MAX_LENGTH)
        new = series.name(self._candidates(self._n_until_review, result))

        n_kept, most_bytes = N_SEGMENTS, result.memory_limit // 8
        if extents.clock:
            n_recent = series.now - extents.first_from(extents[-1].stop_time - 15 * DAY)
            n_kept = min(max(n_kept, n_recent), MOST_SEGMENTS)
        if self.stop - extents[0].start > _MOST_ROWS:
            n_kept = min(n_kept, series.now - extents.first_after(self.stop - _MOST_ROWS))
        n_kept = max(min(n_kept, most_bytes // series.totals[:, 0].nbytes), KEPT_SEGMENTS)
        n_old = max(series.now - n_kept, 0)
        series.follow_items(series.now - _N_FOLLOWING)
        series.forget(n_old, series.now - n_kept // 2, most_bytes)
        series.admit(new)
        del extents[:n_old]
        first = series.now - min(len(series.recent), KEPT_SEGMENTS)
        self._spread = usual_spread(series.totals[0, first : series.now + 1])
        self._vocabulary.sweep(series.keys, most_bytes)

    def _candidates(self, n_segments: int, result: Result) -> Array:
        """The itemsets that are frequent in the last segments."""
        parts = self._series.last(n_segments, 0)
        if abs(n_rows_of(parts) - result.n_transactions) * 4 > result.n_transactions:
            return self._frequent(parts, max(threshold(parts, result), LEAST_COUNT), result)[0]
        rows, counts = result.stored  # it covers about the same, and is mined already
        keys = Rows(rows.offsets, self._vocabulary.keys_of(result.labels).take(rows.items))
        return self._frequent((keys,), 1, result, counts)[0]

    def _fresh_candidates(self, result: Result) -> Array:
        """Those that cannot wait for the review: new ones that are well above the threshold."""
        if self._n_paused > 0:
            return self._series.lines[:0]
        least = max(result.min_count + 2 * sqrt(result.min_count), LEAST_COUNT)
        rows = result.stored.reaching(ceil(least)).itemsets
        keys = self._vocabulary.keys_of(result.labels)
        new = unlisted(rows, keys, self._longest(result), self._series.table)
        self._n_paused = _PAUSE if len(new) or rows.n_rows > _MANY else 0
        return with_subsets(new[: MOST_WATCHED // 100])

    def _longest(self, result: Result) -> int:
        return min(self._length, result.max_length or self._length)

    def _frequent(
        self, parts: Parts, min_count: float, result: Result, counts: Array = NO_ROWS.items
    ) -> tuple[Array, Array]:
        """Where the frequent itemsets are too many to watch, only the shorter ones.

        With `counts`, the rows are closed itemsets and not transactions.
        """
        budget, width = Budget(result.memory_limit, ceil(min_count)), DEFAULT_MAX_LENGTH
        while (length := self._longest(result)) > 1:
            with suppress(TooManyError, MemoryLimitError):
                return frequent_lines(parts, length, budget, MOST_WATCHED // 2, width, counts)
            self._length = length - 1
        return frequent_lines(parts, 1, budget, None, width, counts)

    def _findings(self) -> list[Ranked]:
        series, ratio = self._series, self.bar.min_ratio
        totals, marks = series.totals[0, : series.now + 1], series.marks
        which = suspects(totals, marks, series.dispersions, ratio, self._least_g)
        if not len(which):
            return []
        steps = best_steps(totals, which, marks[which], ratio, self._spread)
        series.dispersions[which] = steps["dispersion"]
        steps = steps[steps["log_p"] <= WORTH_A_LOOK]
        if len(steps):
            steps = self._unusual(steps[self._are_sure(steps)])
        if not len(steps):
            return []
        is_own = self._are_own(steps)
        settled = steps[~is_own & (series.now - steps["at"] >= _N_UNSETTLED)]
        levels.restart(marks, settled["itemset"], settled["at"])
        steps = steps[is_own]
        levels.record(marks, steps["itemset"], steps, self._n_waited)
        return self._ranked(steps, totals, self._items)

    def _are_sure(self, steps: Array) -> Array:
        """Whether a burst has ended is one question, and not one among all possible itemsets."""
        marks = self._series.marks[steps["itemset"]]
        is_end = (marks["direction"] > 0) & (steps["direction"] < 0)
        is_soon = (steps["start"] == marks["last"]) & (steps["at"] - marks["last"] < MIN_SEGMENTS)
        bars = np.where(is_end & is_soon, log(self._look.alpha), self._step_levels(steps))
        return steps["log_p"] <= bars

    def _unusual(self, steps: Array) -> Array:
        """The steps that have no precedent in their levels, and are part of no rhythm."""
        totals = self._series.totals[0, : self._series.now + 1]
        steps = steps[~levels.have_precedents(totals, steps)]
        is_usual = np.zeros(len(steps), bool)
        may_be = (self._series.marks["period"][steps["itemset"]] > 0) | bool(self._extents.clock)
        for index in np.flatnonzero(may_be).tolist():
            is_usual[index] = self._wait_for_rhythm(steps[index], totals, steps["itemset"][index])
        return steps[~is_usual]

    def _wait_for_rhythm(self, step: np.void, totals: Array, itemset: int) -> bool:
        """Whether a step repeats the last round. Once it has come back too, a new level begins.

        One that stays soon repeats that round no more, and is then reported with its own date.
        """
        marks, now = self._series.marks, self._series.now
        mark, bounds = marks[itemset], (step["start"], step["at"], now)
        if mark["n_turns"] % 2 and mark["direction"] != step["direction"]:
            return False  # the end of what was reported
        own = totals[:, [0, step["itemset"]]]
        own[: mark["known"]] = own[mark["known"]]
        if not any(
            repeats(own, bounds, shift, -1) for shift in shifts(self._extents, mark["period"])
        ):
            return False
        if levels.has_come_back(totals, step):
            levels.restart(marks, np.array([itemset]), np.array([now - 1]))
        return True

    @property
    def _n_waited(self) -> int:
        """After a step. By the day, a new level needs a whole week to show its weekend."""
        clock = self._extents.clock
        return MIN_SEGMENTS if clock and clock.length == DAY else 2

    def _levels(self, which: Array) -> Array:
        """The largest p for these itemsets at one look, as logarithms."""
        n_items = max(self._series.n_items, LEAST_ITEMS)
        return self._look.log_levels(n_items, self._series.lines[which])

    def _step_levels(self, steps: Array) -> Array:
        return self._levels(steps["itemset"])

    def _spans(self, steps: Array) -> Array:
        """For each step, the boundaries of its higher side and then those of its lower one.

        They begin after any earlier step of one of its items, which would blur the comparison.
        """
        latest = self._series.last_steps(steps["itemset"], steps["at"][:, None])
        bounds = np.empty((len(steps), 4), np.int64)
        bounds[:, 0], bounds[:, 3] = np.maximum(steps["start"], latest), self._series.now
        bounds[:, 1] = bounds[:, 2] = steps["at"]
        return np.where(steps["direction"][:, None] > 0, bounds[:, [2, 3, 0, 1]], bounds)

    def _are_own(self, steps: Array) -> Array:
        """Whether each step is more than those of its subsets."""
        series = self._series
        is_own = series.lines[steps["itemset"], 1] == PAD
        if len(longer := np.flatnonzero(~is_own)):
            which, spans = steps["itemset"][longer], self._spans(steps[longer])
            bars = self.bar.log_level_of_parts(len(series.lines)) * steps["dispersion"][longer]
            passes = self.bar.unexplained(series.table, series.totals[0], which, spans, bars)
            if passes.any():
                is_own[longer[passes]] = self._are_closer(which[passes], spans[passes])
        return is_own

    def _are_closer(self, which: Array, spans: Array) -> Array:
        """Whether each item goes with the others more on the higher side, by the odds ratio.

        Two items that each rise by themselves meet more often too, which is no third change.
        """
        series, totals = self._series, self._series.totals[0]
        items, rests = series.item_places(which), series.rest_places(which)
        start, stop = spans.T.reshape(2, 2, -1, 1).swapaxes(0, 1)  # each [side, itemset, 1]
        both, item, rest, n = (
            totals[stop, x] - totals[start, x] for x in (which[:, None], items, rests, 0)
        )
        table = both, n - item - rest + both, item - both, rest - both
        cells = np.array(np.broadcast_arrays(*table)) + 0.5
        high, low = np.log(cells[0] * cells[1] / (cells[2] * cells[3]))
        least = np.maximum(log(self.bar.min_ratio), _CLOSER * np.sqrt((1 / cells).sum(axis=(0, 1))))
        return ((high - low < least) & (items > 0)).sum(axis=1) == 0

    def _items(self, itemset: int) -> ItemTuple:
        line = self._series.lines[itemset]
        return tuple(sorted(self._vocabulary.labels_of(line[line != PAD]).tolist(), key=item_order))

    def _ranked(
        self, steps: Array, totals: Array, items_of: Callable[[int], ItemTuple]
    ) -> list[Ranked]:
        findings = findings_of(steps, totals, items_of, self._extents)
        return list(zip(steps["log_p"].tolist(), findings, strict=True))

    def state(self) -> State:
        return prefixed("series", self._series.state()) | {
            "labels": self._vocabulary.state(),
            "extents": self._extents,
            "gathered": stored_parts(chain(*self._gathered)),
            "sizes": list(map(n_rows_of, self._gathered)),
            "numbers": [getattr(self, name) for name in _NUMBERS],
        }

    def restore(self, state: State) -> None:
        self._series = Series.from_state(part_of(state, "series"))
        self._vocabulary = Vocabulary.from_state(state["labels"])
        self._extents = Extents(Extent(*extent) for extent in state["extents"])
        self._gathered = tuple(cut(loaded_parts(state["gathered"]), state["sizes"]))
        vars(self).update(zip(_NUMBERS, state["numbers"], strict=True))


def threshold(parts: Parts, result: Result) -> float:
    """The count that these rows need for the support that the result needs."""
    return n_rows_of(parts) * result.min_count / max(result.n_transactions, 1)
