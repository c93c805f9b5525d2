"""Synthetic transactions in the manner of IBM Quest (Agrawal and Srikant 1994; thesis 5.1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, kernel
from incmine.arrays.rows import offsets_of
from incmine.base.errors import ParameterError
from incmine.base.limits import poll_cancel
from incmine.base.parameters import share, whole
from incmine.data.batch import Batch

MAX_ITEMS = 10_000_000
MAX_PATTERNS = 1_000_000
MAX_PATTERN_ITEMS = 10_000_000
MAX_MEAN_LENGTH = 10_000
NOISE = 0.1  # the share of draws that give one item, any as likely as another, and no pattern
MAX_IDLE = 32  # after so many draws that add nothing, single items fill the transaction
CONFIDENCE_SPREAD = 0.1
BATCH_ITEMS = 2**17  # about so many in a batch; an untuned guess


class Patterns(NamedTuple):
    """The itemsets that transactions are made of."""

    offsets: Array
    items: Array
    confidences: Array
    bounds: Array  # a draw u in [0, 1) picks the first pattern whose bound is above u
    guide: Array  # where to begin that search, by int(u * n_patterns)


@dataclass(frozen=True)
class QuestStream:
    """What `generate` gives. Every pass over it yields the same batches."""

    n_transactions: int | None
    mean_length: float
    n_items: int
    n_patterns: int
    pattern_length: float
    correlation: float
    confidence: float
    seed: int

    def __iter__(self) -> Iterator[Batch]:
        rng = np.random.default_rng(self.seed)
        patterns = self._patterns(rng)
        size = int(BATCH_ITEMS / max(self.mean_length, self.pattern_length))
        left = self.n_transactions
        while left is None or left > 0:
            poll_cancel()
            lengths = self._lengths(rng, self.mean_length, size)
            offsets, cells = _fill(rng, patterns, lengths[:left], self.n_items)
            cells.sort()
            yield Batch(offsets, cells.astype(np.int32))
            left = None if left is None else left - size

    def _lengths(self, rng: np.random.Generator, mean: float, size: int) -> Array:
        """Close to Quest's 1 + Poisson, but never above `n_items`, so no cut moves the mean."""
        others = self.n_items - 1
        return 1 + rng.binomial(others, (mean - 1) / max(others, 1), size)

    def _patterns(self, rng: np.random.Generator) -> Patterns:
        n = self.n_patterns
        lengths = self._lengths(rng, self.pattern_length, n)
        shared = np.rint(lengths * rng.exponential(self.correlation, n)).astype(np.int64)
        shared = np.minimum(shared, np.minimum(lengths, np.append(0, lengths[:-1])))
        # Every item is dealt once, if there is room for that; popular ones fill the other places.
        n_dealt, popularity = int((lengths - shared).sum()), rng.exponential(size=self.n_items)
        extra = rng.multinomial(max(n_dealt - self.n_items, 0), popularity / popularity.sum())
        deck = rng.permutation(np.repeat(np.arange(self.n_items), 1 + extra))
        offsets = offsets_of(lengths)
        items = _deal(rng, offsets, shared, deck)
        confidences = rng.normal(self.confidence, CONFIDENCE_SPREAD, n)
        bounds = rng.exponential(size=n).cumsum()
        bounds /= bounds[-1]
        return Patterns(offsets, items, confidences, bounds, bounds.searchsorted(np.arange(n) / n))


def generate(
    n_transactions: int | None,
    *,
    mean_length: float = 10,
    n_items: int = 1000,
    n_patterns: int = 10_000,
    pattern_length: float = 4,
    correlation: float = 0.25,
    confidence: float = 0.75,
    seed: int = 0,
) -> QuestStream:
    """A seeded stream of market baskets, which any miner can learn, as often as needed.

    No transaction is empty, and its items are distinct and sorted. A shorter stream is the start
    of a longer one with the same arguments.

    Args:
        n_transactions: How many; None for a stream with no end.
        mean_length: The mean number of items in a transaction.
        n_items: The items are the integers from 0 to `n_items - 1`.
        n_patterns: How many itemsets the transactions are made of.
        pattern_length: The mean number of items in a pattern.
        correlation: The mean share of a pattern that it takes from the pattern before it.
        confidence: The mean chance that a pattern enters a transaction whole.
        seed: Decides the patterns as well as the transactions, so another seed is another concept.

    >>> sum(map(len, generate(2500, mean_length=5)))
    2500
    """
    n_items = whole("n_items", n_items, most=MAX_ITEMS)
    stream = QuestStream(
        None if n_transactions is None else whole("n_transactions", n_transactions, 0, 2**62),
        _mean("mean_length", mean_length, n_items),
        n_items,
        whole("n_patterns", n_patterns, most=MAX_PATTERNS),
        _mean("pattern_length", pattern_length, n_items),
        float(share("correlation", correlation, zero=True)),
        float(share("confidence", confidence)),
        whole("seed", seed, 0, 2**63),
    )
    if stream.n_patterns * stream.pattern_length > MAX_PATTERN_ITEMS:
        raise ParameterError(f"n_patterns × pattern_length is at most {MAX_PATTERN_ITEMS:,}")
    return stream


def _mean(name: str, value: object, n_items: int) -> float:
    if isinstance(value, Real) and 1 <= float(value) <= min(n_items, MAX_MEAN_LENGTH):
        return float(value)
    most = f"n_items ({n_items:,})" if n_items <= MAX_MEAN_LENGTH else f"{MAX_MEAN_LENGTH:,}"
    raise ParameterError(f"{name} is a number from 1 to {most}; got {value!r}")


@kernel
def _deal(rng: np.random.Generator, offsets: Array, shared: Array, deck: Array) -> Array:
    """Each pattern takes `shared` items from the one before it, and the rest from the deck."""
    items, n_dealt = np.empty(offsets[-1], np.int64), 0
    for pattern, n_shared in enumerate(shared):
        start = offsets[pattern]
        for i in range(offsets[pattern + 1] - start):
            if i < n_shared:
                at = offsets[pattern - 1] + i
                pick = at + int(rng.random() * (start - at))
                items[at], items[pick] = items[pick], items[at]
                items[start + i] = items[at]
            else:
                items[start + i] = deck[n_dealt]
                n_dealt += 1
    return items


@kernel
def _fill(
    rng: np.random.Generator, patterns: Patterns, lengths: Array, n_items: int
) -> tuple[Array, Array]:
    """Offsets, and a cell for each item: its transaction in the high half, itself in the low.

    A pattern that brings m new items where only k fit is kept with the chance k / m, and ends the
    transaction. So the expected length is the one drawn. A first pattern is cut to fit instead.
    """
    offsets, holder = np.zeros(len(lengths) + 1, np.int32), np.zeros(n_items, np.int32)
    cells = np.empty(4 * lengths.sum() + n_items, np.int64)
    end = 0
    for t, length in enumerate(lengths):
        start, goal, n_idle = end, end + length, 0
        if start + n_items > len(cells):
            cells = np.concatenate((cells, cells))
        while end < goal:
            before, at, left = end, 0, 1
            is_noise = rng.random() < NOISE or n_idle >= MAX_IDLE
            u = rng.random()
            if not is_noise:
                pattern = patterns.guide[int(u * len(patterns.guide))]
                while patterns.bounds[pattern] <= u:
                    pattern += 1
                at = patterns.offsets[pattern]
                left = patterns.offsets[pattern + 1] - at
            wanted = left
            while not is_noise and wanted and rng.random() > patterns.confidences[pattern]:
                wanted -= 1
            if end == start:
                wanted = min(wanted, length)
            while wanted:
                if wanted == left or rng.random() * left < wanted:
                    item = int(u * n_items) if is_noise else patterns.items[at]
                    if holder[item] <= t:
                        holder[item], cells[end] = t + 1, t << 32 | item
                        end += 1
                    wanted -= 1
                at, left = at + 1, left - 1
            n_idle += end == before
            if end > goal and rng.random() * (end - before) >= goal - before:
                end = before
                break
        offsets[t + 1] = end
    return offsets, cells[:end]
