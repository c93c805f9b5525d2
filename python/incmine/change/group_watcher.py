"""Watching a stream for changes in what sets one group apart, such as its errors."""

from math import log

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Parts, n_rows_of
from incmine.change.contrast import Bar
from incmine.change.series import Sides
from incmine.change.split import Split
from incmine.change.steps import MIN_SEGMENTS, WORTH_A_LOOK, best_steps
from incmine.change.watcher import LEAST_ITEMS, Ranked, Watcher, threshold
from incmine.results.result import Result
from incmine.search.fisher import log_p_values
from incmine.search.short import PAD, LineCounter, indexed, with_subsets

GROUP, REST = range(2)
_LEAST_COUNT = 4  # of a candidate; with fewer, only a group of under 0.3% could be set apart
_FRESH_SEGMENTS = 2
_HINT = log(0.1)
_WORTH_WATCHING = log(1e-4)  # the p with which a candidate must set the group apart


class GroupWatcher(Watcher):
    """Looks for steps in an itemset's share of the group, where it sets the group apart.

    The empty itemset's marks are those of the group's own share of the stream.
    """

    n_sides = 2
    _least_g = 7.0

    def __init__(self, bar: Bar, split: Split) -> None:
        super().__init__(bar)
        self.split = split

    def _sides(self, rows: Parts) -> Sides:
        return tuple(zip(*(self.split.sides(part, self._vocabulary) for part in rows), strict=True))

    def _fresh_candidates(self, result: Result) -> Array:
        return self._candidates(_FRESH_SEGMENTS, result)

    def _candidates(self, n_segments: int, result: Result) -> Array:
        """The group's frequent itemsets that seem to set it apart, with their subsets."""
        group, rest = (self._series.last(n_segments, side) for side in (GROUP, REST))
        lines, mine = self._frequent(group, max(threshold(group, result), _LEAST_COUNT), result)
        lines = np.concatenate((self._series.lines[:1], lines))
        mine, others = np.append(n_rows_of(group), mine), LineCounter(lines).counts(rest)
        totals = np.array([0 * mine, mine, mine + others], np.int32)
        which = np.flatnonzero(mine * others[0] > self.bar.min_ratio * mine[0] * others)
        logs = log_p_values(mine[which], totals[2, which], mine[0], totals[2, 0])
        which = which[logs <= _WORTH_WATCHING]
        if not len(which):
            return lines[:0]
        sides, levels = np.tile([0, 1, 1, 2], (len(which), 1)), np.full(len(which), log(0.05))
        is_own = self.bar.unexplained(indexed(lines), totals, which, sides, levels)
        return with_subsets(lines[which[is_own]])

    def _step_levels(self, steps: Array) -> Array:
        """`_are_own` corrects for all possible itemsets, which is enough for one that is new.

        One that has always set the group apart passes that test anyway, so its step must be surer.
        """
        before = np.column_stack((steps["start"], steps["at"]))
        is_new = self._log_apart(*self._counts(before, steps["itemset"]), before) > WORTH_A_LOOK
        is_new &= (steps["direction"] > 0) & (steps["at"] - steps["start"] >= MIN_SEGMENTS // 2)
        return np.where(is_new, WORTH_A_LOOK, log(self._look.alpha / len(self._series.lines)))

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
        for index in np.flatnonzero(is_own).tolist():
            # After one segment, a mere hint of a longer cause is worth waiting for the next.
            is_early = series.now - steps["at"][index] == 1
            is_own[index] = not self._is_part(
                which[index], high[[index]], _HINT if is_early else level
            )
        return is_own

    def _is_part(self, itemset: int, span: Array, log_level: float) -> bool:
        """Whether a superset is the cause: without that one's transactions, this is ordinary."""
        lines = self._series.lines
        items = lines[itemset][lines[itemset] != PAD]
        supersets = np.flatnonzero((lines[:, :, None] == items).sum(axis=(1, 2)) == len(items))
        (mine, holders), theirs = self._counts(span, itemset), self._counts(span, supersets)
        n_mine, n_all = self._counts(span, 0)
        is_cause = log_p_values(*theirs, mine, holders) <= log_level
        rest = mine - theirs[0], holders - theirs[1], n_mine - theirs[0], n_all - theirs[1]
        return bool((is_cause & (log_p_values(*rest) > WORTH_A_LOOK)).any())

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
        if series.now - series.marks["start"][0] < MIN_SEGMENTS:
            return []
        sizes, marks = series.totals[:, : series.now + 1, 0], series.marks[[0, 0]]
        totals = np.column_stack((sizes[GROUP] + sizes[REST], sizes[GROUP]))
        steps = best_steps(totals, np.array([1]), marks["start"][1:], 0.0, self.bar.min_ratio)
        if steps["log_p"][0] > level:
            return []
        news = self._news(steps, np.array([True]), totals, marks)
        series.marks[0] = marks[1]
        return self._ranked(news, totals, lambda _: (self.split.item,))
