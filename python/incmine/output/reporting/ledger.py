"""The transactions of a report's stream, for true counts of whatever turns out to matter."""

from collections.abc import Iterable, Sequence
from itertools import chain, product

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import LARGE_PART, Packed, Parts, size_of, unpacked
from incmine.arrays.rows import offsets_of
from incmine.change.extents import Extent, Extents
from incmine.change.findings import Boundary, Finding, ItemTuple
from incmine.change.levels import new_marks
from incmine.change.rhythms import repeats, shifts
from incmine.change.split import Split
from incmine.change.steps import best_steps, findings_of
from incmine.change.watcher import N_SEGMENTS
from incmine.data.batch import Item
from incmine.data.vocabulary import Vocabulary
from incmine.results.segment import Segment
from incmine.search.short import PAD, LineCounter

MAX_SEGMENTS = 8192


class Ledger:
    """Holds the newest segments. Its owner counts what it needs before it has the older half go."""

    def __init__(self, split: Item | None) -> None:
        self.extents, self.split = Extents(), None if split is None else Split(split)
        self._segments: list[tuple[Parts, Parts]] = []  # all rows, and those of the group
        self._vocabulary, self._nbytes = Vocabulary(), 0
        self.n_seen, self.has_gaps = 0, False

    def add(self, segment: Segment | None) -> None:
        stop = self.extents[-1].stop if self.extents else 0
        self.has_gaps |= segment is not None and segment.parts is None
        if segment is None or segment.stop <= stop or segment.start == segment.stop:
            return
        rows = segment.rows_in(self._vocabulary)
        whole = tuple(Packed.of(x) if self._nbytes > 16 * LARGE_PART else x for x in rows)
        group = tuple(self.split.sides(x, self._vocabulary)[0] for x in whole) if self.split else ()
        self._segments.append((whole, group))
        self._nbytes += size_of(whole + group)
        self.extents.append(Extent(segment.start, segment.stop, *segment.times))
        self.extents.clock = segment.clock or self.extents.clock
        self.has_gaps |= bool(self.n_seen) and segment.start > stop
        self.n_seen += 1

    def is_full(self, memory_limit: int) -> bool:
        nbytes, n_segments = self._nbytes + self._vocabulary.nbytes, len(self._segments)
        return n_segments > MAX_SEGMENTS or (4 * nbytes > memory_limit and n_segments > 1)

    @property
    def middle(self) -> int:
        """The first transaction that `halve` keeps."""
        return self.extents[len(self.extents) // 2].start

    def halve(self) -> None:
        n_old = len(self._segments) // 2
        del self._segments[:n_old], self.extents[:n_old]
        parts = list(chain(*chain(*self._segments)))
        self._nbytes = size_of(parts)
        self._vocabulary.sweep(lambda: (unpacked(part).items for part in parts), 0)

    def totals(self, itemsets: Sequence[ItemTuple], *, in_group: bool) -> Array:
        """Running counts [boundary, itemset], after a column for the transactions themselves."""
        lines = np.full((len(itemsets) + 1, max(map(len, itemsets), default=1)), PAD)
        for line, items in zip(lines[1:], itemsets, strict=True):
            line[: len(items)] = list(map(self._vocabulary.key_of, items))
        counter, totals = LineCounter(lines), np.zeros((len(self._segments) + 1, len(lines)), "i8")
        for counts, sides in zip(totals[1:], self._segments, strict=True):
            counts[:] = counter.counts(sides[in_group])
        return totals.cumsum(axis=0)

    def sizes(self) -> Array:
        """The transactions that are here before each boundary."""
        return offsets_of([extent.stop - extent.start for extent in self.extents])

    def boundaries(self, transactions: Iterable[int]) -> Array:
        """The boundary that comes after so many transactions, or -1 if there is none here."""
        places = {extent.stop: at for at, extent in enumerate(self.extents, 1)}
        places |= {extent.start: at for at, extent in enumerate(self.extents)}
        return np.array([places.get(n, -1) for n in transactions], np.int64)

    def reviewed(
        self, findings: list[Finding], *, in_group: bool, min_ratio: float
    ) -> list[Finding]:
        """The findings with hindsight. They are in the order in which they were found.

        Each is measured again up to the itemset's next one, and the stages of a slow change become
        one finding. Outside a group, those that turn out to be a rhythm are left out.
        """
        by_items: dict[ItemTuple, list[Finding]] = {}
        for finding in findings:
            by_items.setdefault(finding.items, []).append(finding)
        totals, reviewed = self.totals(list(by_items), in_group=in_group), []
        for column, own in enumerate(by_items.values(), 1):
            own_totals = totals[:, [0, column]].astype(np.int32, order="C")
            measured = self._in_hindsight(own, own_totals, min_ratio)
            reviewed += measured if in_group else self._without_rhythms(measured, own_totals)
        return reviewed

    def _in_hindsight(
        self, findings: list[Finding], totals: Array, min_ratio: float
    ) -> list[Finding]:
        """Those of one itemset, each measured from the end of the move before it to the next."""
        measured: list[Finding] = []
        stages, settled = _stages(findings), 0
        for stage, later in zip(stages, [*stages[1:], None], strict=True):
            stop = min(len(self.extents), self._first_from(stage[-1].stop) + N_SEGMENTS)
            if later:
                stop = min(stop, self._first_from(_began(later[0])))
            start = max(self._first_from(stage[0].start), settled)
            better = self._measured(stage, totals[: stop + 1], start, min_ratio)
            measured += [better] if better else stage
            settled = self._first_from((measured[-1].span or [measured[-1].at])[-1])
        return measured

    def _without_rhythms(self, findings: list[Finding], totals: Array) -> list[Finding]:
        """Of one itemset, those whose step is not one of three that are each a round apart."""
        kept = []
        for x in findings:
            bounds = self._first_from(x.start), self._first_from(x.at), self._first_from(x.stop)
            gaps = np.diff([self._first_from(y.at) for y in findings if y.is_rise == x.is_rise])
            period = int(gaps.min()) if len(gaps) else 0
            if period and (abs(gaps / period - np.round(gaps / period)) > 0.1).any():
                period = 0
            tries = product(shifts(self.extents, period), ((-2, -1), (-1, 1), (1, 2)))
            if not any(
                all(repeats(totals, bounds, shift, n) for n in pair) for shift, pair in tries
            ):
                kept.append(x)
        return kept

    def _first_from(self, boundary: Boundary) -> int:
        return self.extents.first_after(boundary.transaction)

    def _measured(
        self, stage: list[Finding], totals: Array, start: int, min_ratio: float
    ) -> Finding | None:
        """One finding for these over `totals` from a boundary on, unless that shows another."""
        first = stage[0]
        if len(totals) - start < 3:
            return None
        steps = best_steps(totals, np.array([1]), new_marks(1, start, start), min_ratio, 0.0)
        if not steps["log_p"][0] or (steps["direction"][0] > 0) != first.is_rise:
            return None
        [finding] = findings_of(steps, totals, lambda _: first.items, self.extents)
        if _began(finding).transaction > stage[-1].stop.transaction:
            return None
        return finding._replace(p_value=min(x.p_value for x in (finding, *stage)))


def _stages(findings: Iterable[Finding]) -> list[list[Finding]]:
    """An itemset's findings in runs, each of which is one slow move."""
    runs: list[list[Finding]] = []
    for finding in findings:
        if runs and _continues(runs[-1][-1], finding):
            runs[-1].append(finding)
        else:
            runs.append([finding])
    return runs


def _continues(earlier: Finding, later: Finding) -> bool:
    """Whether the later began about when the earlier was found, and one is slow or it is close."""
    is_near = _began(later).transaction <= 2 * earlier.stop.transaction - earlier.at.transaction
    is_stage = bool(earlier.span or later.span) or later.at.transaction <= earlier.stop.transaction
    return is_near and is_stage and earlier.is_rise == later.is_rise


def _began(finding: Finding) -> Boundary:
    return finding.span[0] if finding.span else finding.at
