"""What a report keeps of a stream. Its size is bounded, however many slides there are."""

from collections import Counter, deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from incmine.base.errors import InputError
from incmine.change.tracking import Change
from incmine.data.batch import Item
from incmine.data.clock import time_text
from incmine.results.display import plural
from incmine.results.itemsets import Itemsets, holds_all, item_tuples
from incmine.results.result import Result

MAX_POINTS = 600  # beyond this, neighbouring points are merged
MAX_KEPT = 1000  # the closed itemsets that a point keeps, to look supports up in
MAX_DRIFTS = 50  # the newest ones are described
N_LINES = 6
N_MOVES = 10  # in each list of what came, went or moved


class Point(NamedTuple):
    """One slide or, in a long stream, the last of several, with the highest of their rates."""

    x: float
    label: str
    n_transactions: int
    n_itemsets: int
    add_rate: float
    remove_rate: float
    drift: bool
    top: Itemsets
    followed: list[float | None]

    def after(self, earlier: "Point") -> "Point":
        return self._replace(
            add_rate=max(self.add_rate, earlier.add_rate),
            remove_rate=max(self.remove_rate, earlier.remove_rate),
            drift=self.drift or earlier.drift,
        )

    def support(self, items: tuple[Item, ...]) -> float | None:
        supports = self.top.supports[holds_all(self.top.rows, self.top.labels, items)]
        return float(supports[0]) if len(supports) else None


class Move(NamedTuple):
    items: tuple[Item, ...]
    before: float | None
    after: float | None


@dataclass
class Contrast:
    """What came, went and moved between two windows."""

    title: str
    before: str
    after: str
    n_came: int
    n_went: int
    came: list[Move]
    went: list[Move]
    moved: list[Move]

    @classmethod
    def between(cls, title: str, old: Change, new: Change) -> "Contrast":
        sources = new.itemsets.positions_in(old.itemsets)
        change = Change(new.result, new.itemsets, old.itemsets, sources, True)
        stayed = np.flatnonzero(sources >= 0)
        before = old.itemsets.supports[sources[stayed]]
        order = np.argsort(-abs(new.itemsets.supports[stayed] - before), kind="stable")[:N_MOVES]
        moved = zip(new.itemsets.take(stayed[order]), before[order].tolist(), strict=True)
        # An itemset that has only stopped being closed still has a support on the other side.
        came, went = change.appeared.top(N_MOVES), change.vanished.top(N_MOVES)
        return cls(
            title,
            old.result.describe(),
            new.result.describe(),
            change.n_appeared,
            change.n_vanished,
            [Move(x.items, old.result.support(x.items), x.support) for x in came],
            [Move(x.items, x.support, new.result.support(x.items)) for x in went],
            [Move(x.items, support, x.support) for x, support in moved],
        )


class _OpenDrift(NamedTuple):
    title: str
    before: Change  # the slide before the drift


class Chronicle:
    def __init__(self, followed: list[list[Item]], kind: str) -> None:
        self.followed, self.kind = followed, kind
        self.points: list[Point] = []
        self.drifts: deque[Contrast] = deque(maxlen=MAX_DRIFTS)
        self.n_slides = self.n_drifts = 0
        self.stride = 1  # the slides to a point
        self._first: Change | None = None  # the first window, once it has stopped growing
        self._last: Change | None = None
        self._open: _OpenDrift | None = None

    @property
    def last(self) -> Change:
        if self._last is None:
            raise InputError("there are no transactions to report on")
        return self._last

    def summary(self) -> str:
        counts = (self.last.result.stop, "transaction"), (self.n_slides, "slide")
        return ", ".join(plural(*count) for count in (*counts, (self.n_drifts, "drift")))

    def add(self, change: Change) -> None:
        result = change.result
        if change.drift:
            self.finish()
            self.n_drifts += 1
            self._open = _OpenDrift(
                f"Drift {self.n_drifts}, {_place(self.last.result, result)}", self.last
            )
        self._last = change
        if self._first is None or result.start == self._first.result.start:
            self._first = change
        if self._open and _has_replaced(result, self._open.before.result):
            self.finish()
        x = result.period[1].timestamp() if result.period else result.stop
        label = time_text(result.period[1]) if result.period else f"{result.stop:,}"
        rates = (change.add_rate, change.remove_rate) if self.n_slides else (0.0, 0.0)
        followed = [result.support(itemset) for itemset in self.followed]
        sizes, top = (result.n_transactions, len(change.itemsets)), result.closed().top(MAX_KEPT)
        point = Point(x, label, *sizes, *rates, change.drift, top, followed)
        if self.n_slides % self.stride:
            point = point.after(self.points.pop())
        elif len(self.points) == MAX_POINTS:
            self.points = list(map(Point.after, self.points[1::2], self.points[::2]))
            self.stride *= 2
        self.points.append(point)
        self.n_slides += 1

    def finish(self) -> None:
        """Describe the drift in progress by the newest slide."""
        if self._open:
            self.drifts.append(Contrast.between(*self._open, self.last))
            self._open = None

    def overall(self) -> Contrast | None:
        if self._first is None or self._first is self.last:
            return None
        return Contrast.between("From the first window to the last", self._first, self.last)

    def leaders(self, min_length: int, max_length: int | None) -> list[tuple[Item, ...]]:
        """The itemsets that led for longest, and those that lead at the end."""
        totals: Counter[tuple[Item, ...]] = Counter()
        for point in self.points:
            top = point.top.filter(min_length=min_length, max_length=max_length).top(N_LINES)
            latest = list(item_tuples(top.rows, top.labels))
            totals.update(dict(zip(latest, top.supports.tolist(), strict=True)))
        lasting = [items for items, _ in totals.most_common(N_LINES)]
        half = N_LINES // 2
        return list(dict.fromkeys([*lasting[:half], *latest[:half], *lasting]))[:N_LINES]


def _has_replaced(new: Result, old: Result) -> bool:
    return new.start >= old.stop and (new.n_segments or 0) >= (old.n_segments or 0)


def _place(before: Result, after: Result) -> str:
    if before.period and after.period:
        return f"between {time_text(before.period[1])} and {time_text(after.period[1])}"
    return f"in transactions {before.stop + 1:,} to {after.stop:,}"
