"""The drift signal: whether supports have moved by more than chance and habit explain.

It reads nothing but results, and tests supports rather than who is above the threshold, so an
itemset that flickers there adds no more than any other. docs/change.md gives the formulas.
"""

from itertools import repeat
from math import sqrt
from statistics import median_low
from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import lowest_bit
from incmine.arrays.jit import Array, kernel, lean_kernel
from incmine.arrays.rows import Rows
from incmine.base.snapshot import State
from incmine.data.batch import Item
from incmine.results.result import Result
from incmine.results.stored import closed_sets

MAX_ITEMSETS = 1024  # the most frequent closed itemsets stand for a result
SURPRISE = 10.0  # chance passes its bound about once in exp(SURPRISE) comparisons, or less
MIN_SHIFT = 0.15
USUAL_FACTOR = 2.0
N_USUAL = 500  # slides; enough that a slow drift does not become the stream's habit
SMALL_JUMP = 16  # a count that jumps by less stays within what chance is allowed


class Sample:
    """The top of a result, ready to be compared. An itemset not in it counts `ceiling` at most."""

    def __init__(
        self, rows: Rows, counts: Array, labels: list[Item], ceiling: int, start: int, stop: int
    ) -> None:
        self.rows, self.counts, self.labels, self.ceiling = rows, counts, labels, ceiling
        self.start, self.stop, self.size = start, stop, stop - start
        self._codes = dict(zip(labels, range(len(labels)), strict=True))
        self._weights, self._holders = _index(*rows, len(labels))

    @classmethod
    def of(cls, result: Result) -> "Sample":
        # Under a maximum length, one long row may stand for millions of closed itemsets.
        closed = closed_sets(result).itemsets if result.is_cut else result.closed()
        ceiling = max(result.min_count - 1, _unsteady_count(result))
        rows, counts, labels = closed.rows, closed.counts, closed.labels
        if len(counts) > MAX_ITEMSETS:
            ceiling = max(ceiling, int(counts[MAX_ITEMSETS]))
        if len(counts) and counts[-1] <= ceiling:
            counts = counts[: np.count_nonzero(counts > ceiling)].copy()
            rows = rows.head(len(counts))
            used, items = np.unique(rows.items, return_inverse=True)
            rows, labels = Rows(rows.offsets.copy(), items), labels[used]
        return cls(rows, counts, labels.tolist(), ceiling, result.start, result.stop)

    def state(self) -> list[object]:
        arrays = [array.tolist() for array in (*self.rows, self.counts)]
        return [*arrays, self.labels, self.ceiling, self.start, self.stop]

    @classmethod
    def from_state(cls, state: list) -> "Sample":
        offsets, items, counts = (np.array(values, np.int64) for values in state[:3])
        return cls(Rows(offsets, items), counts, *state[3:])

    def sums_against(self, other: "Sample") -> Array:
        codes = np.fromiter(map(other._codes.get, self.labels, repeat(-1)), np.int64)
        mine = (*self.rows, self.counts, self._weights, self.size)
        return np.array(
            _sums(*mine, codes, other._holders, other.counts, other.size, other.ceiling)
        )


def _unsteady_count(result: Result) -> int:
    """Up to this count, IncMine may record 0 for a segment by chance, which looks like a jump.

    Above it, a segment's expected count is 3.5 standard deviations over the relaxed threshold.
    """
    n_segments = result.n_segments or 1
    jump = result.relaxed_support * result.n_transactions / n_segments
    half = 1.75 * sqrt(1 - result.relaxed_support)
    return 0 if jump < SMALL_JUMP else int(n_segments * (half + sqrt(half**2 + jump)) ** 2)


class Shift(NamedTuple):
    """By what share the new transactions' supports differ from the old."""

    least: float
    likely: float


def shift(old: Sample, new: Sample) -> Shift:
    n_common = max(old.stop - new.start, 0)
    n_entered = new.size - n_common
    variance = 1 / old.size + 1 / new.size - 2 * n_common / (old.size * new.size)
    weight, squares, support, rarity = (old.sums_against(new) + new.sums_against(old)).tolist()
    if not weight:
        return Shift(0.0, 0.0)
    # Laurent and Massart's bound on a mean of squared normals. Each itemset was met from both
    # sides, and one that few transactions hold has heavier tails, so it counts for less.
    n_free = weight**2 / (weight + rarity / (2 * n_entered)) / 2
    chance = 1 + 2 * sqrt(SURPRISE / n_free) + 2 * SURPRISE / n_free
    noise, scale = variance * weight, new.size / n_entered / sqrt(support)
    return Shift(
        scale * sqrt(max(squares - chance * noise, 0)), scale * sqrt(max(squares - noise, 0))
    )


def _is_unusual(least: float, usual: tuple[float, ...]) -> bool:
    return least > MIN_SHIFT and bool(usual) and least > USUAL_FACTOR * median_low(usual)


class Span(NamedTuple):
    """The transactions from `start` up to but without `stop`."""

    start: int
    stop: int


class Detector(NamedTuple):
    """What is known of a stream's results. It is never changed: `after` makes a new one.

    A result is compared with the one before it, which shows sudden drift, and with an anchor from
    the start of the present concept, which shows gradual drift.
    """

    previous: Sample | None = None
    anchor: Sample | None = None
    usual: tuple[float, ...] = ()  # the shifts of the last slides
    drifted: Span = Span(0, -1)  # the transactions that brought the last drift

    def after(self, result: Result) -> "tuple[Detector, bool]":
        """Take in the next result, and say whether it brings a drift."""
        old, anchor, usual, drifted = self.previous, self.anchor, self.usual, self.drifted
        if not result.n_transactions:
            return self, False
        new = Sample.of(result)
        if old is None or new.start < old.start or new.stop < old.stop:  # another stream begins
            return Detector(new, new), False
        # A drift moves the supports until the window has lost all that came before it.
        is_echo = new.start < drifted.start or old.start < new.start <= drifted.stop
        if is_echo or new.stop == old.stop:
            return Detector(new, anchor, usual, drifted), False
        sudden, likely = shift(old, new)
        is_drift = _is_unusual(sudden, usual)
        if anchor and anchor is not old and not is_drift:
            is_drift = _is_unusual(shift(anchor, new).least, usual)
        if is_drift:
            anchor, drifted = None, Span(old.stop, new.stop)
        elif anchor is None or new.size >= 2 * anchor.size:
            anchor = new
        return Detector(new, anchor, (*usual, likely)[-N_USUAL:], drifted), is_drift

    def state(self) -> State:
        samples = [sample and sample.state() for sample in (self.previous, self.anchor)]
        return {"samples": samples, "usual": self.usual, "drifted": self.drifted}

    @classmethod
    def from_state(cls, state: State) -> "Detector":
        previous, anchor = (sample and Sample.from_state(sample) for sample in state["samples"])
        return cls(previous, anchor, tuple(state["usual"]), Span(*state["drifted"]))


@kernel
def _index(offsets: Array, items: Array, n_items: int) -> tuple[Array, Array]:
    """The weight of each row, and for each item a bitset of the rows that hold it.

    Itemsets that share an item rise and fall together, so together they weigh 1 at most.
    """
    n_rows = len(offsets) - 1
    holders = np.zeros((n_items, (n_rows + 63) // 64), np.int64)
    n_holders, weights = np.zeros(n_items, np.int64), np.ones(n_rows)
    for item in items:
        n_holders[item] += 1
    for row in range(n_rows):
        for at in range(offsets[row], offsets[row + 1]):
            holders[items[at], row >> 6] |= np.int64(1) << (row & 63)
            weights[row] = min(weights[row], 1 / n_holders[items[at]])
    return weights, holders


@lean_kernel
def _sums(
    offsets: Array,
    items: Array,
    counts: Array,
    weights: Array,
    size: int,
    codes: Array,
    holders: Array,
    other_counts: Array,
    other_size: int,
    ceiling: int,
) -> tuple[float, float, float, float]:
    """Weighted sums of 1, d² / pq, p and 1 / pq, for a support p that differs by d in the other.

    There an itemset has the count of the first row that holds it. If none does, it gets the
    support nearest to its own that `ceiling` admits.
    """
    total = squares = support = rarity = 0.0
    for row, weight in enumerate(weights):
        mine = counts[row] / size
        theirs = min(mine, ceiling / other_size)
        for word in range(holders.shape[1]):
            holding = -1
            for at in range(offsets[row], offsets[row + 1]):
                holding &= holders[codes[items[at]], word] if codes[items[at]] >= 0 else 0
            if holding:
                theirs = other_counts[64 * word + lowest_bit(holding)] / other_size
                break
        p = (counts[row] + theirs * other_size + 0.5) / (size + other_size + 1)
        total += weight
        squares += weight * (mine - theirs) ** 2 / (p * (1 - p))
        support += weight * p
        rarity += weight / (p * (1 - p))
    return total, squares, support, rarity
