"""Watching a stream for changes in what sets one group apart, such as its errors."""

from math import log

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Parts, n_rows_of
from incmine.change import levels
from incmine.change.contrast import Bar
from incmine.change.series import Sides
from incmine.change.split import Split
from incmine.change.steps import MIN_SEGMENTS, WORTH_A_LOOK, best_steps
from incmine.change.watcher import LEAST_ITEMS, Ranked, Watcher, threshold
from incmine.data.nearest import absence
from incmine.results.display import plural
from incmine.results.result import Result
from incmine.search.fisher import log_p_values
from incmine.search.short import PAD, LineCounter, indexed, with_subsets

GROUP, REST = range(2)
_LEAST_COUNT = 4  # of a candidate; with fewer, only a group of under 0.3% could be set apart
_FRESH_SEGMENTS = 2
_ENOUGH_ROWS = 8  # of the group, for a short segment to stand by itself
_MOST_CAUSES = 50  # that are tried as the explanation of a further one
_HINT = log(0.1)
_WORTH_WATCHING = log(1e-4)  # the p with which a candidate must set the group apart


class GroupWatcher(Watcher):
    """Looks for steps in an itemset's share of the group, where it sets the group apart.

    The empty itemset's marks are those of the group's own share of the stream.
    """

    n_sides = 2
    _least_g = 7.0
    _n_waited = 2

    def __init__(self, bar: Bar, split: Split) -> None:
        super().__init__(bar)
        self.split = split

    def why_blind(self) -> str:
        series = self._series
        if not self._extents or series.totals[GROUP, series.now, 0] + n_rows_of(
            self._gathered[GROUP]
        ):
            return super().why_blind()
        n_rows = self._extents[-1].stop - self._extents[0].start
        problem = f"is in none of the last {plural(n_rows, 'transaction')}"
        known = (x for x in self._vocabulary.labels.values() if x != self.split.item)
        return f"split: {absence(self.split.item, known, problem)}"

    def _sides(self, rows: Parts) -> Sides:
        return tuple(zip(*(self.split.sides(part, self._vocabulary) for part in rows), strict=True))

    def _is_enough(self, n_rows: int, result: Result) -> bool:
        is_large = n_rows_of(self._gathered[GROUP]) >= _ENOUGH_ROWS
        return is_large and super()._is_enough(n_rows, result)

    def _fresh_candidates(self, result: Result) -> Array:
        return self._candidates(_FRESH_SEGMENTS, result)

    def _candidates(self, n_segments: int, result: Result) -> Array:
        """Those with half the support in the group that seem to set it apart, and their subsets."""
        group, rest = (self._series.last(n_segments, side) for side in (GROUP, REST))
        lines, mine = self._frequent(group, max(threshold(group, result) / 2, _LEAST_COUNT), result)
        lines = np.concatenate((self._series.lines[:1], lines))
        mine, others = np.append(n_rows_of(group), mine), LineCounter(lines).counts(rest)
        totals = np.array([0 * mine, mine, mine + others], np.int32)
        which = np.flatnonzero(mine * others[0] > self.bar.min_ratio * mine[0] * others)
        logs = log_p_values(mine[which], totals[2, which], mine[0], totals[2, 0])
        which = which[logs <= _WORTH_WATCHING]
        if not len(which):
            return lines[:0]
        sides, bars = np.tile([0, 1, 1, 2], (len(which), 1)), np.full(len(which), log(0.05))
        is_own = self.bar.unexplained(indexed(lines), totals, which, sides, bars)
        return with_subsets(lines[which[is_own]])

    def _step_levels(self, steps: Array) -> Array:
        """`_are_own` corrects for all possible itemsets, which is enough for one that is new.

        One that has always set the group apart passes that test anyway, so its step must be surer.
        """
        before = np.column_stack((steps["start"], steps["at"]))
        is_new = self._log_apart(*self._counts(before, steps["itemset"]), before) > WORTH_A_LOOK
        has_ended = self._series.marks["direction"][steps["itemset"]] < 0
        is_new &= has_ended | (steps["at"] - steps["start"] >= MIN_SEGMENTS // 2)
        is_new &= steps["direction"] > 0
        return np.where(is_new, WORTH_A_LOOK, log(self._look.alpha / len(self._series.lines)))

    def _unusual(self, steps: Array) -> Array:
        """A cause is news each time that it comes."""
        return steps

    def _are_own(self, steps: Array) -> Array:
        """Whether each itemset sets the group apart on its step's higher side, and more there.

        The steps get the p of that test.
        """
        series, which, spans = self._series, steps["itemset"], self._spans(steps)
        high, low = spans[:, :2], spans[:, 2:]
        (mine, holders), (mine_low, holders_low) = (self._counts(x, which) for x in (high, low))
        steps["log_p"] = self._log_apart(mine, holders, high)
        is_own = steps["log_p"] <= self._levels(which)
        # Its share of the group also moves with its traffic, and with the group's other causes.
        is_own &= mine * holders_low >= self.bar.min_ratio * mine_low * holders
        totals = series.totals.reshape(-1, len(series.lines))
        sides = np.hstack((high, high + series.totals.shape[1]))
        level = self.bar.log_level_of_parts(len(series.lines))
        is_own &= self.bar.unexplained(
            series.table, totals, which, sides, np.full(len(which), level)
        )
        causes = np.flatnonzero(series.marks["direction"][1:]) + 1
        for index in sorted(np.flatnonzero(is_own).tolist(), key=steps["log_p"].__getitem__):
            # After one segment, a mere hint of a longer cause is worth waiting for the next.
            bar = _HINT if series.now - steps["at"][index] == 1 else level
            itemset, own_spans = which[[index]], spans[[index]]
            is_symptom = self._have_symptoms(itemset, own_spans)[0]
            is_own[index] = not (is_symptom or self._is_part(itemset[0], own_spans, bar))
            is_own[index] = is_own[index] and not self._is_bystander(itemset, high[index], causes)
            if is_own[index]:
                causes = np.append(causes, itemset)
        return is_own

    def _have_symptoms(self, which: Array, spans: Array) -> Array:
        """Whether an item of each only marks the group, as a slow answer marks any error.

        Such an item set the group apart on the lower side too, and was about as common in it.
        """
        series, high, low = self._series, spans[:, :2], spans[:, 2:]
        items, rests = series.item_places(which).ravel(), series.rest_places(which).ravel()
        width = series.lines.shape[1]
        mine, holders = self._counts(low, items)
        is_mark = self._log_apart(mine, holders, low) <= WORTH_A_LOOK
        with_item = self._counts(high, which.repeat(width))[0] * self._counts(low, 0)[0]
        is_mark &= with_item < self.bar.min_ratio * mine * self._counts(high, rests)[0]
        return (is_mark & (rests > 0)).reshape(-1, width).sum(axis=1) > 0

    def _is_part(self, itemset: int, spans: Array, log_level: float) -> bool:
        """Whether a superset is the cause: without that one's transactions, this is ordinary."""
        lines = self._series.lines
        items = lines[itemset][lines[itemset] != PAD]
        supersets = np.flatnonzero((lines[:, :, None] == items).sum(axis=(1, 2)) == len(items))
        supersets, span = supersets[~self._have_symptoms(supersets, spans)], spans[:, :2]
        (mine, holders), theirs = self._counts(span, itemset), self._counts(span, supersets)
        n_mine, n_all = self._counts(span, 0)
        is_cause = log_p_values(*theirs, mine, holders) <= log_level
        rest = mine - theirs[0], holders - theirs[1], n_mine - theirs[0], n_all - theirs[1]
        return bool((is_cause & (log_p_values(*rest) > WORTH_A_LOOK)).any())

    def _is_bystander(self, itemset: Array, span: Array, causes: Array) -> bool:
        """Whether most of its evidence goes with the transactions of a cause that is known."""
        series, line = self._series, self._series.lines[itemset]
        others = series.lines[causes[-_MOST_CAUSES:]]
        others = others[~np.isin(others, np.append(line, PAD)).all(axis=1)]  # not its own subsets
        if not len(others):
            return False
        # The empty itemset and each cause: first alone, and then together with the itemset.
        others = np.concatenate((series.lines[:1], others))
        joined = np.repeat([series.lines[0], line[0]], len(others), axis=0)
        counter = LineCounter(np.hstack((np.tile(others, (2, 1)), joined)))
        group, rest = (
            counter.counts(series.between(span[0], span[1], side)) for side in (GROUP, REST)
        )
        counts = np.array([group, group + rest]).reshape(2, 2, -1)
        counts[:, :, 1:] = counts[:, :, :1] - counts[:, :, 1:]
        logs = log_p_values(*counts[:, 1], *counts[:, 0])
        return bool((logs[1:] > max(logs[0] / 2, self._levels(itemset)[0])).any())

    def _counts(self, spans: Array, itemsets: Array | int) -> tuple[Array, Array]:
        """Between each pair of boundaries, the count in the group and the count in all."""
        start, stop = (self._series.totals[:, bound, itemsets] for bound in spans.T)
        counts = stop.astype(np.int64) - start
        return counts[GROUP], counts[GROUP] + counts[REST]

    def _log_apart(self, mine: Array, holders: Array, spans: Array) -> Array:
        return log_p_values(mine, holders, *self._counts(spans, 0))

    def _findings(self) -> list[Ranked]:
        return super()._findings() + self._own_share()

    def _own_share(self) -> list[Ranked]:
        """Whether the group as a whole has grown or shrunk."""
        series, level = self._series, log(self._look.alpha / (2 * LEAST_ITEMS))  # as for an item
        marks, first = series.marks, np.array([0])
        if series.now < marks["ready"][0]:
            return []
        sizes = series.totals[:, : series.now + 1, 0]
        totals = np.column_stack((sizes[GROUP] + sizes[REST], sizes[GROUP]))
        steps = best_steps(totals, first + 1, marks[first], self.bar.min_ratio, 0.0)
        if steps["log_p"][0] > level or self._wait_for_rhythm(steps[0], totals, 0):
            return []
        levels.record(marks, first, steps, self._n_waited)
        return self._ranked(steps, totals, lambda _: (self.split.item,))
