"""What a report keeps of a stream. Its size is bounded, however many slides there are."""

from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from incmine.base.errors import InputError
from incmine.change.findings import Finding, ItemTuple
from incmine.change.steps import MIN_SEGMENTS
from incmine.change.tracking import Change
from incmine.data.batch import Item
from incmine.output.reporting.ledger import Ledger
from incmine.output.reporting.story import Line, Point, Story
from incmine.results.itemsets import Itemsets, holds_all

MAX_POINTS = 600  # beyond this, neighbouring points are merged
MAX_KEPT = 1000  # the closed itemsets that a point keeps, to look counts up in
MAX_FINDINGS = 200  # on the page
MAX_UNREVIEWED = 1000  # of more than twice as many findings, only the largest are measured again
N_LINES = 6


class _Kept(NamedTuple):
    point: Point
    top: Itemsets
    counts: dict[tuple[ItemTuple, bool], tuple[int | None, int]]  # and totals; in the group or not

    def after(self, earlier: "_Kept") -> "_Kept":
        point = self.point._replace(
            add_rate=max(self.point.add_rate, earlier.point.add_rate),
            remove_rate=max(self.point.remove_rate, earlier.point.remove_rate),
            drift=self.point.drift or earlier.point.drift,
        )
        return self._replace(point=point)

    def count_of(self, items: ItemTuple, in_group: bool) -> tuple[int | None, int]:
        """From the transactions if they were at hand, and else from the result."""
        if counted := self.counts.get((items, in_group)):
            return counted
        if in_group:
            return None, 0
        counts = self.top.counts[holds_all(self.top.rows, self.top.labels, items)]
        return int(counts[0]) if len(counts) else None, self.point.n_transactions


class Chronicle:
    def __init__(
        self, followed: list[list[Item]], kind: str, split: Item | None, min_ratio: float
    ) -> None:
        self.followed = [tuple(dict.fromkeys(items)) for items in followed]
        self.kind, self.split, self.min_ratio = kind, split, min_ratio
        self.n_slides = self.n_drifts = self.n_findings = 0
        self.stride = 1  # the slides to a point
        self._kept: list[_Kept] = []
        self._last: Change | None = None
        self._ledger = Ledger(split)
        self._unreviewed: list[Finding] = []
        self._findings: list[Finding] = []

    def add(self, change: Change) -> None:
        result, self._last = change.result, change
        self.n_drifts += change.drift
        window = result.start, result.stop, result.period
        rates = (change.add_rate, change.remove_rate) if self.n_slides else (0.0, 0.0)
        kept = _Kept(
            Point(*window, len(change.itemsets), *rates, change.drift),
            result.closed().top(MAX_KEPT),
            {(x, False): (result.count(x), result.n_transactions) for x in self.followed},
        )
        if self.n_slides % self.stride:
            kept = kept.after(self._kept.pop())
        elif len(self._kept) == MAX_POINTS:
            self._kept = list(map(_Kept.after, self._kept[1::2], self._kept[::2]))
            self.stride *= 2
        self._kept.append(kept)
        self.n_slides += 1

        self.n_findings += len(change.changed)
        self._unreviewed += change.changed
        if len(self._unreviewed) > 2 * MAX_UNREVIEWED:
            largest = sorted(self._unreviewed, key=lambda x: -abs(x.support_b - x.support_a))
            self._unreviewed = sorted(largest[:MAX_UNREVIEWED], key=lambda x: x.stop.transaction)
        self._ledger.add(result.segment)
        if self._ledger.is_full(result.memory_limit):
            self._review(self._ledger.middle)
            self._count_drawn()
            self._ledger.halve()

    def story(self, why_blind: str = "") -> Story:
        """`why_blind` is the tracker's."""
        if self._last is None:
            raise InputError("there are no transactions to report on")
        self._review(self._last.result.stop)
        unwatched = self._unwatched() or (why_blind and f"Nothing could be found ({why_blind}).")
        self._ledger.add(self._last.result.tail)
        top_items, top_sets = self._count_drawn()
        return Story(
            points=[kept.point for kept in self._kept],
            stride=self.stride,
            n_slides=self.n_slides,
            n_drifts=self.n_drifts,
            kind=self.kind,
            last=self._last,
            followed=list(map(self._line, self.followed)),
            top_items=list(map(self._line, top_items)),
            top_sets=list(map(self._line, top_sets)),
            findings=[(x, self._line(x.items, self._is_of_group(x))) for x in self._findings],
            n_findings=self.n_findings,
            split=self.split,
            unwatched=unwatched,
        )

    def _review(self, until: int) -> None:
        """Measure the findings up to a transaction again, and keep the largest."""
        due = [x for x in self._unreviewed if x.at.transaction <= until]
        self._unreviewed = [x for x in self._unreviewed if x.at.transaction > until]
        for in_group in {*map(self._is_of_group, due)}:
            some = [x for x in due if self._is_of_group(x) == in_group]
            reviewed = self._ledger.reviewed(some, in_group=in_group, min_ratio=self.min_ratio)
            if in_group:
                reviewed = [x for x in reviewed if not any(_is_part(x, y) for y in reviewed)]
            self.n_findings -= len(some) - len(reviewed)
            self._findings += reviewed
        self._findings = sorted(self._findings, key=self._rank)[:MAX_FINDINGS]

    def _count_drawn(self) -> tuple[list[ItemTuple], list[ItemTuple]]:
        """Count all that has a line so far. Gives the leading items and the leading itemsets."""
        leaders = self._leaders(_top_items), self._leaders(_top_sets)
        drawn = {
            (x.items, self._is_of_group(x))
            for x in self._findings + self._unreviewed[:MAX_FINDINGS]
        }
        drawn |= {(items, False) for items in (*self.followed, *leaders[0], *leaders[1])}
        for kept in self._kept:
            for key in kept.counts.keys() - drawn:
                del kept.counts[key]
        for in_group in {side for _, side in drawn}:
            self._count([items for items, side in drawn if side == in_group], in_group)
        return leaders

    def _count(self, itemsets: list[ItemTuple], in_group: bool) -> None:
        """In each window that the ledger has whole."""
        ledger, keys = self._ledger, [(items, in_group) for items in itemsets]
        totals, sizes = ledger.totals(itemsets, in_group=in_group), ledger.sizes()
        starts = ledger.boundaries(kept.point.start for kept in self._kept)
        stops = ledger.boundaries(kept.point.stop for kept in self._kept)
        for kept, start, stop in zip(self._kept, starts, stops, strict=True):
            if 0 <= start <= stop and sizes[stop] - sizes[start] == kept.point.n_transactions:
                total, *counts = (totals[stop] - totals[start]).tolist()
                kept.counts.update((key, (n, total)) for key, n in zip(keys, counts, strict=True))

    def _is_of_group(self, finding: Finding) -> bool:
        return self.split is not None and finding.items != (self.split,)

    def _rank(self, x: Finding) -> tuple[bool, float]:
        """The largest change moves the most transactions. Causes come before the group's size."""
        return not self._is_of_group(x), -abs(x.support_b - x.support_a) * min(x.n_a, x.n_b)

    def _line(self, items: ItemTuple, in_group: bool = False) -> Line:
        counts, totals = zip(*(kept.count_of(items, in_group) for kept in self._kept), strict=True)
        return Line(items, list(counts), list(totals))

    def _unwatched(self) -> str:
        ledger = self._ledger
        if ledger.has_gaps:
            return "Some transactions could not be watched, since their results did not hold them."
        if ledger.n_seen < MIN_SEGMENTS:
            return (
                f"It takes {MIN_SEGMENTS} steps of the window to tell a change from chance, and "
                f"here it made {ledger.n_seen}. Shorter steps (segments) would give more."
            )
        return ""

    def _leaders(self, top_of: Callable[[Itemsets], dict[ItemTuple, float]]) -> list[ItemTuple]:
        """The itemsets that led for longest, and those that lead at the end."""
        totals: Counter[ItemTuple] = Counter()
        for kept in self._kept:
            totals.update(supports := top_of(kept.top))
        latest = list(supports)
        lasting = [items for items, _ in totals.most_common(N_LINES)]
        half = N_LINES // 2
        return list(dict.fromkeys([*lasting[:half], *latest[:half], *lasting]))[:N_LINES]


def _top_sets(closed: Itemsets) -> dict[ItemTuple, float]:
    return {x.items: x.support for x in closed.filter(min_length=2).top(N_LINES)}


def _top_items(closed: Itemsets) -> dict[ItemTuple, float]:
    """An item that is not closed has the support of the first itemset that holds it."""
    supports: dict[ItemTuple, float] = {}
    for itemset in closed.top(2**N_LINES):
        for item in itemset.items:
            supports.setdefault((item,), itemset.support)
    return dict(islice(supports.items(), N_LINES))


def _is_part(part: Finding, whole: Finding) -> bool:
    """Whether a finding only saw some of the items of a cause that was found after it."""
    is_same_change = part.at == whole.at and part.is_rise == whole.is_rise
    return is_same_change and set(part.items) < set(whole.items)
