"""What a report keeps of a stream. Its size is bounded, however many slides there are."""

from collections import Counter
from typing import NamedTuple

from incmine.base.errors import InputError
from incmine.change.tracking import Change
from incmine.data.batch import Item
from incmine.output.reporting.story import Line, Point, Story
from incmine.results.itemsets import Itemsets, holds_all, item_tuples

MAX_POINTS = 600  # beyond this, neighbouring points are merged
MAX_KEPT = 1000  # the closed itemsets that a point keeps, to look counts up in
N_LINES = 6


class _Kept(NamedTuple):
    point: Point
    top: Itemsets
    followed: list[int | None]

    def after(self, earlier: "_Kept") -> "_Kept":
        point = self.point._replace(
            add_rate=max(self.point.add_rate, earlier.point.add_rate),
            remove_rate=max(self.point.remove_rate, earlier.point.remove_rate),
            drift=self.point.drift or earlier.point.drift,
        )
        return self._replace(point=point)

    def count_of(self, items: tuple[Item, ...]) -> int | None:
        counts = self.top.counts[holds_all(self.top.rows, self.top.labels, items)]
        return int(counts[0]) if len(counts) else None


class Chronicle:
    def __init__(self, followed: list[list[Item]], kind: str) -> None:
        self.followed, self.kind = followed, kind
        self.n_slides = self.n_drifts = 0
        self.stride = 1  # the slides to a point
        self._kept: list[_Kept] = []
        self._last: Change | None = None

    def add(self, change: Change) -> None:
        result, self._last = change.result, change
        self.n_drifts += change.drift
        window = result.start, result.stop, result.period, result.min_count
        rates = (change.add_rate, change.remove_rate) if self.n_slides else (0.0, 0.0)
        kept = _Kept(
            Point(*window, len(change.itemsets), *rates, change.drift),
            result.closed().top(MAX_KEPT),
            [result.count(itemset) for itemset in self.followed],
        )
        if self.n_slides % self.stride:
            kept = kept.after(self._kept.pop())
        elif len(self._kept) == MAX_POINTS:
            self._kept = list(map(_Kept.after, self._kept[1::2], self._kept[::2]))
            self.stride *= 2
        self._kept.append(kept)
        self.n_slides += 1

    def story(self) -> Story:
        if self._last is None:
            raise InputError("there are no transactions to report on")
        points = [kept.point for kept in self._kept]
        totals = [point.stop - point.start for point in points]

        def lines(itemsets: list[tuple[Item, ...]]) -> list[Line]:
            return [Line(x, [kept.count_of(x) for kept in self._kept], totals) for x in itemsets]

        return Story(
            points=points,
            stride=self.stride,
            n_slides=self.n_slides,
            n_drifts=self.n_drifts,
            kind=self.kind,
            last=self._last,
            followed=[
                Line(tuple(items), [kept.followed[n] for kept in self._kept], totals)
                for n, items in enumerate(self.followed)
            ],
            top_items=lines(self._leaders(1, 1)),
            top_sets=lines(self._leaders(2, None)),
            findings=[],
            n_findings=0,
            split=None,
            unwatched="",
        )

    def _leaders(self, min_length: int, max_length: int | None) -> list[tuple[Item, ...]]:
        """The itemsets that led for longest, and those that lead at the end."""
        totals: Counter[tuple[Item, ...]] = Counter()
        for kept in self._kept:
            top = kept.top.filter(min_length=min_length, max_length=max_length).top(N_LINES)
            latest = list(item_tuples(top.rows, top.labels))
            totals.update(dict(zip(latest, top.supports.tolist(), strict=True)))
        lasting = [items for items, _ in totals.most_common(N_LINES)]
        half = N_LINES // 2
        return list(dict.fromkeys([*lasting[:half], *latest[:half], *lasting]))[:N_LINES]
