"""What tells two groups of transactions apart. docs/differences.md states the rule."""

from collections.abc import Sequence
from fractions import Fraction
from math import log
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.packed import Part, n_rows_of
from incmine.arrays.rows import Coded
from incmine.base.limits import Budget
from incmine.base.parameters import count_threshold
from incmine.change.contrast import Bar
from incmine.data.vocabulary import Vocabulary
from incmine.results.differences import Differences
from incmine.results.display import floor_digits, floor_text, plural
from incmine.search import labelled
from incmine.search.fisher import log_p_values
from incmine.search.ranking import n_frequent_items
from incmine.search.short import PAD, LineCounter, as_rows, frequent_lines, indexed, places

Group = Sequence[Part]
_SIDES = np.array([[1, 2, 0, 1], [0, 1, 1, 2]])  # where b has more of an itemset, and where a has


class Comparison(NamedTuple):
    support: Fraction
    bar: Bar
    max_length: int

    def of(self, a: Group, b: Group, vocabulary: Vocabulary, budget: Budget) -> Differences:
        n_a, n_b = n_rows_of(a), n_rows_of(b)
        thresholds = [count_threshold(self.support, n) for n in (n_a, n_b)]
        # The correction counts items by both groups together, so the labels do not choose them.
        n_items = n_frequent_items([*a, *b], min(thresholds), budget)
        lines, in_a, in_b = self._candidates(a, b, thresholds, n_items, budget)
        share_a, share_b = in_a * n_b, in_b * n_a
        is_large = np.maximum(share_a, share_b) >= self.bar.min_ratio * np.minimum(share_a, share_b)
        which = np.flatnonzero(is_large & (share_a != share_b))
        n_large, sides = len(which), _SIDES[(share_a > share_b)[which].astype(int)]
        totals = np.array([np.zeros_like(in_a), in_a, in_a + in_b], np.int32)
        levels = np.full(n_large, self.bar.log_level_of_parts(len(lines) - 1))
        is_own = self.bar.unexplained(indexed(lines), totals, which, sides, levels)
        which = which[is_own]
        logs = log_p_values(in_a[which], totals[2, which], n_a, n_a + n_b, is_two_sided=True)
        is_sure = logs <= self.bar.log_levels(n_items, lines[which])
        which, logs = which[is_sure], logs[is_sure]

        rows, in_a, in_b = as_rows(lines[which]), in_a[which], in_b[which]
        listed = labelled(Coded(rows.offsets, *number(rows.items)), in_a + in_b, vocabulary)
        in_a, in_b, logs = (column[listed.sources] for column in (in_a, in_b, logs))
        why = "" if len(which) else self._why_none(len(lines) - 1, n_large)
        numbers = in_a, in_b, np.exp(logs), listed.labels, n_a, n_b
        found = Differences(listed.stored.itemsets, *numbers, why_empty=why)
        return found.take(logs.round(9).argsort(kind="stable"))

    def _candidates(
        self, a: Group, b: Group, thresholds: list[int], n_items: int, budget: Budget
    ) -> tuple[Array, Array, Array]:
        """The empty itemset and those that are frequent in either group, with both counts."""
        n_a, n_b = n_rows_of(a), n_rows_of(b)
        mined = []
        for group, n, threshold in zip((a, b), (n_a, n_b), thresholds, strict=True):
            # Even if all its transactions are in the group, a rarer itemset is not significant.
            least = int(log(self.bar.alpha / (2 * n_items or 1)) / log(n / (n_a + n_b)))
            own = budget._replace(min_count=max(threshold, least))
            mined.append(frequent_lines(group, self.max_length, own))
        (of_a, in_a), (of_b, in_b) = mined
        at = places(of_b, indexed(of_a))
        is_shared = at >= 0
        theirs = np.full(len(of_a), -1)
        theirs[at[is_shared]] = in_b[is_shared]
        only_a, only_b = theirs < 0, of_b[~is_shared]
        theirs[only_a] = LineCounter(of_a[only_a]).counts(b)
        return (
            np.concatenate((np.full((1, self.max_length), PAD), of_a, only_b)),
            np.concatenate(([n_a], in_a, LineCounter(only_b).counts(a))),
            np.concatenate(([n_b], theirs, in_b[~is_shared])),
        )

    def _why_none(self, n_candidates: int, n_large: int) -> str:
        if not n_candidates:
            return (
                f"no item has a support of {floor_text(float(self.support))} in either group, and "
                "a count that could be significant"
            )
        ratio = floor_digits(round(self.bar.min_ratio, 9))
        if not n_large:
            return f"no itemset is {ratio} times as common in one group as in the other"
        return f"chance explains the {plural(n_large, 'itemset')} whose supports differ so much"
