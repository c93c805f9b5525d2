"""When an itemset tells two sets of transactions apart, for `compare` and along a stream.

`totals[t, i]` is a running count of itemset i, so each set is a pair of lines of `totals`. Itemset
0 is the empty one, and every subset of an itemset is there too.
"""

from functools import lru_cache
from math import inf, isfinite, log
from numbers import Real
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.lookup import HashedRows, position
from incmine.base.errors import ParameterError
from incmine.results.significance import Family, checked_alpha
from incmine.search.fisher import log_tail
from incmine.search.short import PAD

DEFAULT_MIN_RATIO = 1.5
DEFAULT_MAX_LENGTH = 4
_SLACK = 1 + 1e-12  # so that a ratio exactly at the threshold reaches it


class Bar(NamedTuple):
    """What a difference must reach."""

    min_ratio: float
    alpha: float

    @classmethod
    def checked(cls, min_ratio: object, alpha: object) -> "Bar":
        if not (isinstance(min_ratio, Real) and isfinite(min_ratio) and float(min_ratio) >= 1):
            raise ParameterError(
                "min_ratio is how many times as high one support must be as the other, such as "
                f"1.5, and at least 1; got {min_ratio!r}"
            )
        return cls(float(min_ratio) / _SLACK, checked_alpha(alpha))

    def log_levels(self, n_items: int, lines: Array) -> Array:
        """The largest p for each itemset, among all that so many items could make."""
        return _levels(self.alpha, n_items, lines.shape[1])[(lines != PAD).sum(axis=1)]

    def log_level_of_parts(self, n_candidates: int) -> float:
        """The largest one-sided p with which an item of an itemset adds to the others."""
        return log(self.alpha / (2 * max(n_candidates, 1)))

    def unexplained(
        self, table: HashedRows, totals: Array, which: Array, sides: Array, log_levels: Array
    ) -> Array:
        """Whether each item of an itemset makes a difference where its other items are.

        A line of `sides` has the first and last line of `totals` for the set in which the itemset
        is more common, and then for the other. `log_levels` has the largest p for each itemset.
        """
        passes, subset = np.zeros(len(which), bool), np.full(table.offsets[1], PAD)
        _judge(table, totals, which, sides, self.min_ratio, log_levels, subset, passes)
        return passes


@lru_cache(maxsize=64)
def _levels(alpha: float, n_items: int, longest: int) -> Array:
    family = Family(n_items + 1, 1)
    return np.array([-inf, *(family.log_level(alpha, n + 1) for n in range(longest))])


@lean_kernel
def _judge(
    table: HashedRows,
    totals: Array,
    which: Array,
    sides: Array,
    min_ratio: float,
    log_levels: Array,
    subset: Array,
    passes: Array,
) -> None:
    """The ratios come first, since they are cheap and end most itemsets."""
    width = len(subset)
    for at, itemset in enumerate(which):
        high, low = _counts(totals, sides[at], itemset)
        line, is_good = table.items[itemset * width : (itemset + 1) * width], True
        for is_tested in range(2):
            left_out = 0
            while is_good and left_out < width and line[left_out] != PAD:
                for i in range(np.uint64(width - 1)):
                    subset[i] = line[i + np.uint64(i >= left_out)]
                n_high, n_low = _counts(totals, sides[at], position(table, subset))
                if is_tested:
                    is_good = log_tail(high, n_high, high + low, n_high + n_low) <= log_levels[at]
                else:
                    is_good = n_low > 0 and high * n_low >= min_ratio * low * n_high
                left_out += 1
        passes[at] = is_good


@inline
def _counts(totals: Array, sides: Array, itemset: int) -> tuple[int, int]:
    high = np.int64(totals[sides[1], itemset]) - totals[sides[0], itemset]
    return high, np.int64(totals[sides[3], itemset]) - totals[sides[2], itemset]
