"""Pairs of generated concepts, and how long a miner takes to pass from one to the other."""

from collections.abc import Iterable, Sequence
from statistics import mean
from typing import Any, NamedTuple

import incmine

SEGMENT_LENGTH = 1000


class Pair(NamedTuple):
    name: str
    support: float
    before: dict[str, Any]
    changes: dict[str, Any]  # what the second concept has instead

    def first(self, n: int | None, seed: int = 0) -> Iterable[incmine.Batch]:
        return incmine.generate(n, **self.before, seed=2 * seed)

    def second(self, n: int | None, seed: int = 0) -> Iterable[incmine.Batch]:
        return incmine.generate(n, **self.before | self.changes, seed=2 * seed + 1)

    def drifting(self, position: int, n: int, width: int = 0, seed: int = 0) -> list[incmine.Batch]:
        streams = self.first(None, seed), self.second(None, seed)
        return list(incmine.drift_stream(*streams, position, width, n_transactions=n, seed=seed))

    def miner(self, window_size: int = 10, adaptive: bool = False) -> incmine.Miner:
        return incmine.IncMine(self.support, 0.5, SEGMENT_LENGTH, window_size, adaptive=adaptive)

    def n_real(self, window_size: int, seed: int = 0) -> float:
        """The mean number of frequent itemsets in true windows of the second concept."""
        length = window_size * SEGMENT_LENGTH
        windows = incmine.ExactMiner(self.support, length, 1).slides(self.second(3 * length, seed))
        return mean(n_frequent(windows))


THESIS = Pair(
    "T40I10kP6 to T50I10kP6C05",
    0.01,
    {"mean_length": 40, "n_items": 10_000, "pattern_length": 6},
    {"mean_length": 50, "correlation": 0.5},
)


def n_frequent(results: Iterable[incmine.Result]) -> list[int]:
    return [len(result.frequent()) for result in results]


def reaction_time(counts: Sequence[int], n_real: float) -> float:
    """Equations 5.2 and 5.3, in segments, from the counts of the slides after a sudden drift."""
    reached = (n for n, count in enumerate(counts, 1) if abs(count - n_real) <= 0.05 * n_real)
    return next(reached, float("inf"))
