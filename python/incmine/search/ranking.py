"""Rewrite rows as a search reads them: in ranks, the rarest item first, without repeats."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, lean_kernel
from incmine.arrays.numbering import Numbering
from incmine.arrays.packed import CACHED_CHUNK, Packed, Part, in_chunks, n_rows_of
from incmine.arrays.rows import resized
from incmine.arrays.sorting import falling_order
from incmine.base.limits import ROWS_ADVICE, Budget, poll_cancel
from incmine.search.layout import SLACK

_REPEAT = 2**32 - 1
_COUNT, _LAST_ROW = range(2)


class Ranked(NamedTuple):
    offsets: Array
    ranks: Array  # uint32; `SLACK` more can be read after the last
    keys: Array  # the item of each rank
    longest: int
    n_read: int  # the items before any was left out
    n_items: int  # the distinct ones among those


def ranked(
    parts: Sequence[Part], n_new: int, min_rows: int, budget: Budget, *, is_window: bool
) -> Ranked:
    """An item goes if it is in fewer than `min_rows` of the first `n_new` rows, and in no other."""
    # A higher support would not help with transactions that are too many to count.
    counting = budget._replace(advice=ROWS_ADVICE) if is_window else budget
    counter = _Counter(parts, n_new, min_rows, counting)
    is_large = any(isinstance(part, Packed) for part in parts)  # then the codes are made twice
    chunks, n_read = [], 0
    for offsets, codes in counter.chunks():
        n_read += len(codes)
        if not is_large:
            counter.keep(offsets.nbytes + codes.nbytes)
            chunks.append((offsets, codes))

    counts = counter.tallies[: counter.numbering.n_codes, _COUNT]
    kept = (counts >= min_rows).nonzero()[0]
    counts = counts[kept].astype(np.int64)
    kept = kept.take(falling_order(counts)[::-1])
    size = min(int(np.add.reduce(counts)), n_read)
    budget.check(counter.nbytes + 4 * (size + counter.numbering.n_codes) + 8 * counter.n_rows)
    ranks = np.zeros(counter.numbering.n_codes + 1, np.uint32)  # plus 1; the last is a repeat's
    ranks[kept] = np.arange(1, len(kept) + 1)
    ends, items = np.zeros(counter.n_rows + 1, np.int64), np.empty(size + SLACK, np.uint32)
    row = longest = 0
    for offsets, codes in counter.chunks() if is_large and size else chunks:
        longest = max(longest, _rewrite(offsets, codes, ranks, ends[row:], items))
        row += len(offsets) - 1
    keys = counter.numbering.keys
    return Ranked(ends, items[: ends[-1]], keys[kept], longest, n_read, len(keys))


def n_frequent_items(parts: Sequence[Part], min_rows: int, budget: Budget) -> int:
    counter = _Counter(parts, n_rows_of(parts), min_rows, budget._replace(advice=ROWS_ADVICE))
    for _ in counter.chunks():
        pass
    return int(np.count_nonzero(counter.tallies[:, _COUNT] >= min_rows))


class _Counter:
    def __init__(self, parts: Sequence[Part], n_new: int, min_rows: int, budget: Budget) -> None:
        self.parts, self.n_new, self.min_rows, self.budget = parts, n_new, min_rows, budget
        self.numbering = Numbering(sum(part.nbytes for part in parts[:64]) // 8)
        self.tallies = np.zeros((0, 2), np.uint32)
        self.n_rows = self._kept_bytes = 0

    @property
    def nbytes(self) -> int:
        return self.numbering.nbytes + self.tallies.nbytes + self._kept_bytes

    def keep(self, nbytes: int) -> None:
        """Count a chunk that the caller holds on to."""
        self._reserve(nbytes)
        self._kept_bytes += nbytes

    def _reserve(self, nbytes: int) -> None:
        self.budget.check(self.nbytes + nbytes)

    def chunks(self) -> Iterator[tuple[Array, Array]]:
        """Count the items from nothing, and give the rows as offsets and codes."""
        self.n_rows = self.tallies[:] = 0
        for offsets, items in in_chunks(self.parts, CACHED_CHUNK):
            poll_cancel()
            codes, known = self.numbering.codes(items, self._reserve), len(self.tallies)
            if self.numbering.n_codes > known:
                length = max(self.numbering.n_codes, known * 3 // 2)
                self._reserve(8 * length)
                self.tallies = resized(self.tallies, length)
            _count(offsets, codes, self.n_rows, self.n_new, self.min_rows, self.tallies)
            self.n_rows += len(offsets) - 1
            yield offsets, codes


@lean_kernel
def _count(
    offsets: Array, codes: Array, n_before: int, n_new: int, min_rows: int, tallies: Array
) -> None:
    """Count the new rows of each item, and mark its repeats. An item of an old row is kept."""
    n_new = min(max(n_new - n_before, 0), len(offsets) - 1)
    for row in range(1, n_new + 1):
        for at in range(np.uint64(offsets[row - 1]), np.uint64(offsets[row])):
            code = codes[at]
            if tallies[code, _LAST_ROW] == n_before + row:
                codes[at] = _REPEAT
            else:
                tallies[code, _LAST_ROW] = n_before + row
                tallies[code, _COUNT] += 1
    for code in codes[offsets[n_new] :]:
        tallies[code, _COUNT] = max(tallies[code, _COUNT] + 1, min_rows)


@lean_kernel
def _rewrite(offsets: Array, codes: Array, ranks: Array, ends: Array, items: Array) -> int:
    """Append the rows after `ends[0]`, and give the length of the longest. Overwrites `codes`."""
    size, longest, start, spare = 0, 0, ends[0], np.uint64(len(ranks) - 1)
    for at, code in enumerate(codes):
        rank = ranks[min(np.uint64(code), spare)]
        items[np.uint64(start + size)] = rank - 1
        size += rank > 0
        codes[np.uint64(at)] = size
    for row in range(1, len(offsets)):
        ends[row] = start + (codes[np.uint64(offsets[row] - 1)] if offsets[row] else 0)
        longest = max(longest, ends[row] - ends[row - 1])
    return longest
