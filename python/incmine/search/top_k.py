"""The count threshold at which there are k closed itemsets, found by trying thresholds.

The number of itemsets can explode within a small step, so a try ends once it has found far more
than it should. The early tries are made on a sample of the rows, where they cost little.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import ceil, comb, log, sqrt
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Part, n_rows_of, unpacked
from incmine.arrays.rows import Coded, Rows
from incmine.base.errors import MemoryLimitError, ParameterError
from incmine.base.limits import Budget
from incmine.data.vocabulary import Vocabulary, plain_labels
from incmine.search import Counted, Labelled, closed_itemsets, labelled, within_length
from incmine.search.run import Found, TooManyError

_SAMPLE_STEP = 17  # a prime, so that it is unlikely to follow a period of the data
_LEAST_SAMPLE = 200  # rows
_LEAST_COUNT = 4  # in a sample; lower counts say little about the whole
_GROWTH = 12  # of the number of itemsets from one try to the next
_SURPLUS = 1.15  # a little too much is cheaper than one more try
_LEAST_BYTES = 64  # of an itemset while it is sorted
_ADVICE = "Ask for fewer or shorter itemsets"


class _Tried(NamedTuple):
    min_count: int
    counts: Array  # of all rows that were found, in any order
    wanted: Array  # of the itemsets that are long enough, falling; there may be more after k


class TopK:
    """Finds the top k of one window after another, and starts from the last threshold."""

    def __init__(self, k: int, min_length: int, max_length: int | None) -> None:
        if min_length > (max_length or min_length):
            raise ParameterError(f"min_length is {min_length}, and max_length only {max_length}")
        self.k, self.min_length, self.max_length = k, min_length, max_length
        self._support = 0.0  # to try first; a little below the last threshold
        self._most = 4 * k + 2000

    def closed(
        self,
        n_rows: int,
        parts: Callable[[], Sequence[Part]],
        vocabulary: Vocabulary,
        budget: Budget,
        slide: Callable[[int, int], Labelled],
    ) -> Labelled:
        """`slide(min_count, most)` mines the window too, and profits from the calls before."""
        budget, start = budget._replace(advice=_ADVICE), 0
        if self._support and n_rows:
            start = max(round(self._support * n_rows), 1)
            with suppress(TooManyError, MemoryLimitError):
                listing = slide(start, self._most)
                tried = self._tried(start, *listing.stored, budget)
                if not self._is_enough(tried):
                    start = self._next(tried)
                    listing = slide(start, self._most)
                    tried = self._tried(start, *listing.stored, budget)
                if self._is_enough(tried):
                    return self._cut(listing, tried, n_rows)
        rows = parts()
        tried, found = self._descend(rows, start or self._guess(rows, budget), 1, budget)
        listing = labelled(found.itemsets, found.counts, vocabulary)
        return self._cut(listing._replace(n_items=found.n_items), tried, n_rows)

    def _guess(self, parts: Sequence[Part], budget: Budget) -> int:
        """A threshold that is likely to be just low enough, or else too high."""
        n_rows = n_rows_of(parts)
        if n_rows < _SAMPLE_STEP * _LEAST_SAMPLE:
            return max(n_rows * 7 // 8, 1)
        sample, first = [], 0
        for rows in map(unpacked, parts):
            sample.append(rows.take(np.arange(first, rows.n_rows, _SAMPLE_STEP)))
            first = (first - rows.n_rows) % _SAMPLE_STEP
        # Where the output costs more than the rows do, a sample is no cheaper than the whole.
        size = sum(len(rows.items) for rows in sample)
        small = TopK(min(self.k, size // 4 + 1), self.min_length, self.max_length)
        try:
            tried, _ = small._descend(sample, small._guess(sample, budget), _LEAST_COUNT, budget)
        except MemoryLimitError:
            return n_rows
        self._most = max(self._most, 4 * len(tried.counts))
        n_sampled = n_rows_of(sample)
        scale = n_rows / n_sampled
        if len(tried.wanted) < self.k:
            counts = tried.counts * scale, tried.wanted * scale
            return self._next(_Tried(int(tried.min_count * scale), *counts))
        # The more itemsets there are, the more their errors cancel.
        count = self._kth(tried)
        margin = 2.5 * sqrt(count * (1 - count / n_sampled)) / self.k**0.25
        return max(int((count - margin) * scale), 1)

    def _descend(
        self, parts: Sequence[Part], min_count: int, lowest: int, budget: Budget
    ) -> tuple[_Tried, Found]:
        """From `high` up there are too few itemsets, and `low` is too low for the memory."""
        low, high, most = lowest - 1, n_rows_of(parts) + 1, self._most
        failure = None
        while True:
            min_count = max(min(min_count, high - 1), low + 1)
            is_last = min_count + 1 >= high
            at = budget._replace(min_count=min_count)
            try:
                found = closed_itemsets(parts, self.max_length, at, None if is_last else most)
                tried = self._tried(min_count, found.itemsets, found.counts, at)
            except TooManyError:
                min_count, most = min((min_count + high) // 2, min_count * 3 // 2 + 1), 2 * most
                continue
            except MemoryLimitError as error:
                if is_last or _LEAST_BYTES * self.k > budget.limit:
                    raise
                low, min_count, failure = min_count, (min_count + high) // 2, error
                continue
            if min_count <= lowest or self._is_enough(tried):
                return tried, found
            high, most = min_count, max(most, _GROWTH * len(found.counts))
            min_count = self._next(tried)
            if failure and min_count <= low:
                if high == low + 1:
                    raise failure
                min_count = (low + high) // 2

    def _tried(self, min_count: int, rows: Rows | Coded, counts: Array, budget: Budget) -> _Tried:
        lengths, longest = np.diff(rows.offsets), self.max_length
        which = np.flatnonzero(lengths >= self.min_length)
        if not longest or lengths.max(initial=0) <= longest:
            return _Tried(min_count, counts, np.sort(counts[which])[::-1])
        # A long row stands for its subsets. One that has k of them settles the matter.
        which = which[np.argsort(-counts[which], kind="stable")]
        enough = next(
            (n for n in range(longest, lengths.max() + 1) if comb(n, longest) >= self.k), 0
        )
        is_huge = (lengths[which] >= enough) & (enough > 0)
        rest = np.full(self.k if is_huge.any() else 0, counts[which[is_huge]].max(initial=0))
        which = which[counts[which] > rest.max(initial=0)]
        _, sources = within_length(Counted(rows.take(which), counts[which]), longest, budget)
        return _Tried(min_count, counts, np.append(np.sort(counts[which][sources])[::-1], rest))

    def _is_enough(self, tried: _Tried) -> bool:
        return len(tried.wanted) >= self.k or tried.min_count == 1

    def _kth(self, tried: _Tried) -> int:
        return int(tried.wanted[self.k - 1]) if len(tried.wanted) >= self.k else 1

    def _next(self, tried: _Tried) -> int:
        """Take the number of itemsets for a power of the threshold, as it was just above."""
        at, counts, factor = tried.min_count, tried.wanted, float(_GROWTH)
        if len(counts) >= 8:
            factor = _SURPLUS * self.k / len(counts)
            factor = factor if factor <= _GROWTH else min(factor / 8, _GROWTH)
        else:
            counts = np.sort(tried.counts)[::-1]
        ratio = 0.5 if len(counts) > 1 else 0.25
        if len(counts) >= 8:
            doubling = (at - 0.5) / (counts[len(counts) // 2] + 0.5)
            ratio = max(doubling ** (log(factor) / log(2)), 0.25)
        return max(min(ceil(at * ratio), at - 1), 1)

    def _cut(self, listing: Labelled, tried: _Tried, n_rows: int) -> Labelled:
        """The listing at the true threshold."""
        min_count, counts = self._kth(tried), listing.stored.counts
        n_kept = int(np.count_nonzero(counts >= min_count))
        self._most = max(4 * self.k, 4 * n_kept) + 2000
        # A kept search likes a threshold that stays, so that moves only when it is far off.
        if not self._support or len(counts) > 1.5 * n_kept + 20:
            spare = min(int(_SURPLUS * n_kept) + 5, len(counts) - 1)
            lower = counts[spare] if spare < len(counts) - 1 else tried.min_count
            self._support = min(lower, min_count) / max(n_rows, 1)
        else:
            self._support = tried.min_count / max(n_rows, 1)
        rows, labels = listing.stored.itemsets.head(n_kept), listing.labels
        is_used = np.zeros(len(labels), bool)
        is_used[rows.items] = True
        if not is_used.all():
            rows = Rows(rows.offsets, (is_used.cumsum() - 1).take(rows.items))
            labels = plain_labels(labels[is_used])
        stored = Counted(rows, counts[:n_kept])
        return Labelled(stored, labels, listing.sources[:n_kept], listing.n_items, min_count)
