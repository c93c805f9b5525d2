"""The page of itemsets or of rules."""

from collections import deque
from collections.abc import Iterable
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from incmine.data.batch import Item
from incmine.output.reporting.network import MAX_ITEMS, Network, network
from incmine.output.reporting.shell import MAX_ROWS, Report, render
from incmine.output.reporting.wording import window
from incmine.results.display import plural
from incmine.results.itemsets import Itemset, Itemsets
from incmine.results.result import Result
from incmine.results.rules import Rule, Rules

ROWS_A_SLIDE = 20  # of each slide but the last
N_LINKED = 200  # the strongest rows, from which the picture is made
N_COMMON = 5


class RuleRow(NamedTuple):
    """A rule without the evidence that a `Rule` keeps alive."""

    antecedent: tuple[Item, ...]
    consequent: tuple[Item, ...]
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float
    n_antecedent: int
    n_extra: float  # the leverage, in transactions
    p_value: float | None  # None unless the rule is known to be significant

    @property
    def items(self) -> tuple[Item, ...]:
        return self.antecedent + self.consequent


class Answer(NamedTuple):
    """The first rows of some itemsets or rules, out of `n_rows`."""

    rows: list[Itemset] | list[RuleRow]
    n_rows: int
    noun: str
    covers: str = ""

    @classmethod
    def of(cls, found: Itemsets | Rules, n_rows: int, covers: str = "") -> "Answer":
        first = found[:n_rows]
        if isinstance(first, Itemsets):
            return cls(list(first), len(found), "combination", covers)
        p_values = first.p_values.tolist() if first.is_tested else [None] * len(first)
        n_extra = (first.leverages * first.n_transactions).tolist()
        columns = zip(first, first.antecedent_counts.tolist(), n_extra, p_values, strict=True)
        rows = [RuleRow._make((*rule, *others)) for rule, *others in columns]
        return cls(rows, len(found), "rule", covers)

    def strongest(self, n: int) -> list[RuleRow]:
        """The rules that bring the most extra transactions, each over other items."""
        rules = [row for row in self.rows if isinstance(row, RuleRow) and row.n_extra > 0]
        rules.sort(key=lambda rule: (-rule.n_extra, -rule.confidence))
        return [rules[position] for position in first_over_each_itemset(rules)[:n]]

    def network(self) -> Network:
        """A rule whose sides avoid each other joins nothing."""
        rows = self.strongest(len(self.rows)) if self.noun == "rule" else self.rows
        drawn = network((a, b, row.count) for row in rows[:N_LINKED] for a, b in _pairs(row))
        return drawn._replace(is_cut=drawn.is_cut or self.n_rows > N_LINKED)


def _pairs(row: Itemset | RuleRow) -> Iterable[tuple[Item, Item]]:
    if isinstance(row, RuleRow):
        return product(row.antecedent, row.consequent)
    return combinations(row.items[:MAX_ITEMS], 2)


def first_over_each_itemset(rules: Iterable[Rule | RuleRow]) -> list[int]:
    """Their positions. So "tea → jam" does not come with "jam → tea"."""
    first: dict[frozenset[Item], int] = {}
    for position, rule in enumerate(rules):
        first.setdefault(frozenset(rule.antecedent + rule.consequent), position)
    return list(first.values())


def commonest(itemsets: Itemsets) -> list[Itemset]:
    """The most common few that have two items or more."""
    sets = itemsets.filter(min_length=2)
    return list(sets.take(np.argsort(-sets.counts, kind="stable")[:N_COMMON]))


def answer_page(
    found: Itemsets | Rules,
    title: str = "",
    notes: Iterable[str] = (),
    result: Result | None = None,
    earlier: Iterable[Answer] = (),
    n_earlier: int = 0,
) -> Report:
    """`result` is where they come from, and `earlier` are the newest of `n_earlier` slides."""
    html = render(
        "answers.html",
        title or "What goes together",
        notes,
        found=found,
        answer=Answer.of(found, MAX_ROWS),
        common=commonest(found) if isinstance(found, Itemsets) else [],
        result=result,
        covers=covers(result) if result else "",
        earlier=list(earlier),
        n_earlier=n_earlier,
        rows_a_slide=ROWS_A_SLIDE,
    )
    return Report(html, plural(len(found), found.noun))


def covers(result: Result) -> str:
    return window(result.start, result.stop, result.period)


class AnswerPage:
    """Gathers the answer for one window or, in bounded memory, for each slide."""

    def __init__(self) -> None:
        self._earlier: deque[Answer] = deque(maxlen=MAX_ROWS // ROWS_A_SLIDE)
        self._n_slides = 0
        self._last: tuple[Result, Itemsets | Rules]

    def add(self, result: Result, found: Itemsets | Rules) -> None:
        if self._n_slides:
            self._earlier.appendleft(Answer.of(self._last[1], ROWS_A_SLIDE, covers(self._last[0])))
        self._last = result, found
        self._n_slides += 1

    def report(self, title: str, notes: Iterable[str]) -> Report:
        result, found = self._last
        return answer_page(found, title, notes, result, self._earlier, self._n_slides - 1)
