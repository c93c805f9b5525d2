"""What a miner reports about its window."""

import warnings
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from html import escape

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows
from incmine.arrays.sorting import sort_rows
from incmine.base.errors import AbsentItemWarning
from incmine.base.lazy import lazy
from incmine.base.limits import Budget
from incmine.base.parameters import share
from incmine.data.batch import Item, item_order
from incmine.data.clock import time_text
from incmine.data.nearest import absence
from incmine.results.display import floor_text, item_text
from incmine.results.itemsets import Items, Itemsets, as_items, holds_all
from incmine.results.rule_search import all_rules, basis_rules, highest_confidence
from incmine.results.rules import Rules
from incmine.results.segment import Segment
from incmine.results.significance import Family
from incmine.search import Counted, maximal_rows, subsets, within_length

_NO_THRESHOLD = "lower the support, or use top_k or best_rules, which need none"


@dataclass(frozen=True, eq=False)
class Result:
    """An immutable snapshot of the frequent itemsets of transactions `start` to `stop`.

    Transactions are numbered from 0, and `stop` is the first one not covered. Unless `is_exact`,
    the counts are lower bounds and frequent itemsets may be missing. A time window numbers its
    transactions by segment, and leaves out those that it has dropped.
    """

    stored: Counted  # in output order; an itemset has the count of the first row that holds it
    labels: Array
    start: int
    stop: int
    min_count: int
    max_length: int | None
    is_exact: bool
    memory_limit: int
    n_segments: int | None = None  # in the window, if it has segments
    period: tuple[datetime, datetime] | None = None  # of a time window; the end is not covered
    n_drifts: int | None = None  # how often an adaptive window has shrunk so far
    relaxed_support: float = 0.0  # IncMine's r × σ, below which a segment's count is not recorded
    n_held: int = 0  # later transactions, left out until another agrees with their time
    n_items: int = 0  # the distinct items of an exact window, frequent or not
    segment: Segment | None = None  # the newest that has ended, for a `ChangeTracker`
    tail: Segment | None = None  # in the last result of `slides`: the transactions after that

    @property
    def n_transactions(self) -> int:
        return self.stop - self.start

    @property
    def is_cut(self) -> bool:
        """Whether a stored row is longer than `max_length`, and so stands for its subsets."""
        rows = self.stored.itemsets
        return bool(self.max_length and rows.lengths().max(initial=0) > self.max_length)

    def __repr__(self) -> str:
        return f"<Result: {self.describe()}>"

    def describe(self) -> str:
        """One line that says what is covered, at which threshold, and whether it is exact."""
        span = f" ({self.start + 1:,} to {self.stop:,})" if self.n_transactions else ""
        if self.period:
            start, end = self.period
            span += f" from {time_text(start)} until {time_text(end)} {end:%Z}"
        kind = "exact" if self.is_exact else "approximate (counts are lower bounds)"
        if self.n_held:
            kind += "; a later transaction is left out, since no other agrees with its time yet"
        if self.min_count:
            span += f", count >= {self.min_count:,}"
        return f"{self.n_transactions:,} transactions{span}, {kind}"

    def closed(self) -> Itemsets:
        """The frequent itemsets that have no superset with the same count."""
        return self._closed

    def frequent(self) -> Itemsets:
        """Every frequent itemset; each has the largest count among its closed supersets."""
        budget = self._budget._replace(
            advice="Ask for the closed itemsets, raise the support or set a maximum length"
        )
        return self._itemsets(*subsets(self.stored, 1, self.max_length, budget))

    def maximal(self) -> Itemsets:
        """The frequent itemsets that have no frequent superset."""
        closed = self._closed
        positions = maximal_rows(Counted(closed.rows, closed.counts), self._budget)
        positions.sort()
        return closed.take(positions)

    def rules(
        self,
        min_confidence: float = 0.8,
        *,
        consequent: Items | None = None,
        non_redundant: bool = False,
    ) -> Rules:
        """The association rules among the frequent itemsets that reach `min_confidence`.

        With `consequent`, only the rules with exactly those items on the right. `non_redundant`
        leaves out each rule for which another with the same count and confidence asks for no more
        and concludes no less; it never lists the frequent itemsets, so it suits dense data.
        """
        confidence = share("min_confidence", min_confidence, zero=True)
        fixed = None if consequent is None else set(as_items(consequent))
        rules = self._rules(confidence, fixed, non_redundant)
        if len(rules) or not self.n_transactions:
            return rules
        known = self.labels.tolist()
        for item in sorted((fixed or set()).difference(known), key=item_order):
            why = absence(item, known, "is in no frequent itemset")
            warnings.warn(why, AbsentItemWarning, stacklevel=2)
            return replace(rules, why_empty=why)
        return replace(rules, why_empty=self._why_no_rule(fixed, non_redundant))

    def _rules(self, confidence: Fraction, fixed: set[Item] | None, non_redundant: bool) -> Rules:
        budget = self._budget._replace(
            advice="Raise the support or the confidence, or ask for non-redundant rules"
        )
        family = Family(self.n_items, self.n_items if fixed is None else 1)
        if non_redundant:
            return basis_rules(self._closed, fixed, confidence, self.max_length, family, budget)
        return all_rules(self.frequent(), fixed, confidence, family, budget)

    def _why_no_rule(self, fixed: set[Item] | None, non_redundant: bool) -> str:
        if fixed:
            best = self._rules(Fraction(0), fixed, non_redundant).confidences.max(initial=0)
        else:  # with no rule at 100%, every frequent itemset is closed
            best = highest_confidence(self._closed)
        if best:
            return f"the highest confidence is {floor_text(best)}"
        what = (
            f"nothing is frequent with {item_text(sorted(fixed, key=item_order))}" if fixed else ""
        )
        return f"{what or 'no pair of items is frequent'}; {_NO_THRESHOLD}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.describe())}</p>{self._closed._repr_html_()}"

    def count(self, items: Items) -> int | None:
        """The count of an itemset, or None where it is not reported as frequent."""
        itemset = set(as_items(items))
        if not itemset or len(itemset) > (self.max_length or len(itemset)):
            return None
        counts = self.stored.counts[holds_all(self.stored.itemsets, self.labels, itemset)]
        return int(counts[0]) if len(counts) else None

    def support(self, items: Items) -> float | None:
        """`count` as a share of the transactions."""
        count = self.count(items)
        return None if count is None else count / self.n_transactions

    @property
    def _budget(self) -> Budget:
        return Budget(self.memory_limit, self.min_count, self.stored.nbytes)

    @lazy
    def _closed(self) -> Itemsets:
        if self.is_cut:
            return self._itemsets(*within_length(self.stored, self.max_length, self._budget))
        return self._listed(*self.stored)

    def _itemsets(self, rows: Rows, sources: Array) -> Itemsets:
        """Put rows in output order; each has the count of its source among the stored rows."""
        counts = self.stored.counts[sources]
        rows, order = sort_rows(rows, counts)
        return self._listed(rows, counts[order])

    def _listed(self, rows: Rows, counts: Array) -> Itemsets:
        why = (
            f"no item is frequent; {_NO_THRESHOLD}"
            if self.n_transactions and not len(counts)
            else ""
        )
        return Itemsets(rows, counts, self.labels, self.n_transactions, self.is_exact, why)
