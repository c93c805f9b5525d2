"""What tells two groups of transactions apart. docs/differences.md states the rule."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import log
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.packed import Part, n_rows_of
from incmine.arrays.rows import Coded
from incmine.base.limits import Budget, poll_cancel
from incmine.base.parameters import count_threshold
from incmine.change.contrast import Bar
from incmine.data.vocabulary import Vocabulary
from incmine.results.differences import Differences
from incmine.results.display import floor_digits, floor_text, plural
from incmine.search import labelled
from incmine.search.fisher import log_p_values
from incmine.search.ranking import n_frequent_items
from incmine.search.short import PAD, LineCounter, as_rows, frequent_lines, indexed

Group = Sequence[Part]
_SIDES = np.array([[1, 2, 0, 1], [0, 1, 1, 2]])  # where b has more of an itemset, and where a has
_ROUNDING = 1e-9  # so that a chance exactly at its level reaches it
_CHUNK = 2**16  # itemsets that are judged at a time, so that no step needs fresh memory


class _Counted(NamedTuple):
    """Itemsets, with their counts in both groups."""

    lines: Array
    in_a: Array
    in_b: Array

    def where(self, is_kept: Array) -> "_Counted":
        which = np.flatnonzero(is_kept)
        return _Counted(*(column.take(which, 0) for column in self))

    def chunks(self, size: int) -> Iterator["_Counted"]:
        for start in range(0, len(self.lines), size):
            poll_cancel()
            yield _Counted(*(column[start : start + size] for column in self))


def _joined(parts: Iterable[_Counted]) -> _Counted:
    return _Counted(*map(np.concatenate, zip(*parts, strict=True)))


class Comparison(NamedTuple):
    support: Fraction
    bar: Bar
    max_length: int

    def of(self, a: Group, b: Group, vocabulary: Vocabulary, budget: Budget) -> Differences:
        n_a, n_b = n_rows_of(a), n_rows_of(b)
        # The correction counts items by both groups together, so the labels do not choose them.
        n_items = n_frequent_items([*a, *b], count_threshold(self.support, min(n_a, n_b)), budget)
        candidates, n_candidates = self._candidates(a, b, n_items, budget)
        (lines, in_a, in_b), n_large = self._unexplained(candidates, n_candidates)
        logs = log_p_values(in_a, in_a + in_b, n_a, n_a + n_b, is_two_sided=True)
        which = np.flatnonzero(logs <= self.bar.log_levels(n_items, lines))
        rows, in_a, in_b, logs = as_rows(lines[which]), in_a[which], in_b[which], logs[which]

        listed = labelled(Coded(rows.offsets, *number(rows.items)), in_a + in_b, vocabulary)
        in_a, in_b, logs = (column[listed.sources] for column in (in_a, in_b, logs))
        why = "" if len(logs) else self._why_none(n_candidates, n_large)
        numbers = in_a, in_b, np.exp(logs), listed.labels, n_a, n_b
        found = Differences(listed.stored.itemsets, *numbers, why_empty=why)
        return found.take(logs.round(9).argsort(kind="stable"))

    def _candidates(
        self, a: Group, b: Group, n_items: int, budget: Budget
    ) -> tuple[list[_Counted], int]:
        """The empty itemset and those that are frequent in either group, and how many those are."""
        n_a, n_b, width = n_rows_of(a), n_rows_of(b), self.max_length
        least_a, least_b = (self._least_count(n, n_a + n_b, n_items) for n in (n_a, n_b))
        lines, in_a = frequent_lines(a, width, budget._replace(min_count=least_a))
        of_a = _Counted(lines, in_a, LineCounter(lines).counts(b))
        held = budget.held + sum(column.nbytes for column in of_a)
        lines, in_b = frequent_lines(b, width, budget._replace(min_count=least_b, held=held))
        of_b = _Counted(lines, LineCounter(lines).counts(a), in_b)
        only_b = of_b.where(of_b.in_a < least_a)
        nothing = _Counted(np.full((1, width), PAD), np.array([n_a]), np.array([n_b]))
        return [nothing, of_a, only_b], len(of_a.lines) + len(only_b.lines)

    def _least_count(self, n_group: int, n_both: int, n_items: int) -> int:
        """A rarer itemset lacks the support, or would not be significant even if only here."""
        level = log(self.bar.alpha / (2 * n_items or 1)) + _ROUNDING

        def is_enough(count: int) -> bool:
            return bool(log_p_values(np.array([count]), count, n_group, n_both)[0] <= level)

        threshold = count_threshold(self.support, n_group)
        if is_enough(threshold):
            return threshold
        return bisect_left(range(n_group + 1), True, threshold, key=is_enough)

    def _unexplained(self, candidates: list[_Counted], n_candidates: int) -> tuple[_Counted, int]:
        """Those that differ enough and by each of their items, and how many differ enough."""
        [n_a], [n_b] = candidates[0][1:]
        # Only a shorter itemset can be a subset, and a table of those alone stays in the cache.
        subsets = _joined(part.where(part.lines[:, -1] == PAD) for part in candidates)
        table, n_subsets = indexed(subsets.lines), len(subsets.lines)
        level, found, n_large = self.bar.log_level_of_parts(n_candidates), [], 0
        for part in (x for whole in candidates for x in whole.chunks(max(_CHUNK, n_subsets))):
            a, b = part.in_a * n_b, part.in_b * n_a
            is_large = (np.maximum(a, b) >= self.bar.min_ratio * np.minimum(a, b)) & (a != b)
            large = part.where(is_large)
            lines, in_a, in_b = _joined([subsets, large])
            totals = np.zeros((3, len(lines)), np.int32)
            totals[1], totals[2] = in_a, in_a + in_b
            which, sides = np.arange(n_subsets, len(lines)), _SIDES.take((a > b)[is_large], 0)
            passes = self.bar.unexplained(
                table._replace(items=lines.ravel()),
                totals,
                which,
                sides,
                np.full(len(which), level),
            )
            found.append(large.where(passes))
            n_large += len(which)
        return _joined(found), n_large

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
