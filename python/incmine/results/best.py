"""The significant rules with the highest leverage, whatever their support."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows, matrix_rows, offsets_of
from incmine.base.errors import ParameterError
from incmine.base.parameters import share, whole
from incmine.data.batch import item_order
from incmine.data.nearest import absence
from incmine.data.vocabulary import in_output_order, plain_labels
from incmine.results.display import floor_digits, floor_text, plural
from incmine.results.itemsets import Items, as_items
from incmine.results.rules import Rules, checked_lift
from incmine.results.significance import DEFAULT_ALPHA, Evidence, Family, checked_alpha
from incmine.results.transactions import Transactions
from incmine.search.rules import LONGEST, Candidates, Goal, RuleSearch

DEFAULT_K, DEFAULT_MAX_LENGTH = 20, 4
_ADVICE = "Ask for fewer or shorter rules, or use a smaller window"
_ENTRY_BYTES = 1000  # of a rule as Python objects; an estimate


@dataclass(frozen=True)
class BestRules:
    """The question that `best_rules` answers, with the same arguments. Spark takes it as such."""

    k: int = DEFAULT_K
    consequent: Items | None = None
    alpha: float = DEFAULT_ALPHA
    _: KW_ONLY
    containing: Items = ()
    min_confidence: float = 0
    min_lift: float = 0
    max_length: int = DEFAULT_MAX_LENGTH

    def __post_init__(self) -> None:
        whole("k", self.k), whole("max_length", self.max_length, 2, LONGEST)
        checked_alpha(self.alpha), checked_lift(self.min_lift)
        share("min_confidence", self.min_confidence, zero=True)
        vars(self)["containing"] = tuple(dict.fromkeys(as_items(self.containing)))
        if self.consequent is not None:
            vars(self)["consequent"] = tuple(dict.fromkeys(as_items(self.consequent)))
            if not self.consequent:
                raise ParameterError("consequent needs at least one item")

    def of(self, transactions: Transactions, *, is_strict: bool = False) -> Rules:
        """If it `is_strict`, an item that is named and absent is an error."""
        budget = transactions.budget._replace(min_count=0, advice=_ADVICE)
        search = RuleSearch(transactions.parts, budget)
        labels = transactions.vocabulary.labels_of(search.keys)
        containing, consequents = as_items(self.containing), as_items(self.consequent or ())
        codes = {x: at for at, x in enumerate(labels.tolist())} if containing + consequents else {}
        family = Family(len(labels), len(consequents) or len(labels))
        board = _Board(self, search, labels, family)
        is_hopeless = codes.keys().isdisjoint(consequents)
        for item in containing + consequents:
            if item not in codes and (is_strict or item in containing or is_hopeless):
                if is_strict:
                    raise ParameterError(absence(item, codes))
                return replace(board.rules(), why_empty=absence(item, codes, "does not occur"))
        wanted = [codes[item] for item in consequents if item in codes] if consequents else None
        aim = wanted, [codes[item] for item in containing]
        rules = board.filled(*aim)
        return rules if len(rules) else replace(rules, why_empty=self._why_empty(board, aim))

    def _why_empty(self, board: "_Board", aim: tuple[list[int] | None, list[int]]) -> str:
        """Search again with less and less asked, and describe the first rule that turns up."""

        def best(question: BestRules, *, is_tested: bool = True) -> Rules:
            return _Board(question, board.search, board.labels, board.family, is_tested).filled(
                *aim
            )

        plain = replace(self, k=1, min_confidence=0, min_lift=0)
        if (self.min_confidence or self.min_lift) and len(rules := best(plain)):
            return (
                "no significant rule has such a confidence and lift; the one with the highest "
                f"leverage has a confidence of {floor_text(rules[0].confidence)} and a lift of "
                f"{floor_digits(rules[0].lift)}"
            )
        if len(aim[1]) > 2:
            return f"no significant rule of at most {self.max_length} items holds all these"
        if len(rules := best(replace(plain, max_length=2), is_tested=False)):
            return rules.shortfall(self.alpha, "the strongest pair")
        among = plural(board.search.n_rows, "transaction")
        such = "such " * any(aim)
        return f"among {among}, no {such}pair of items is more common than chance would make it"


class _Entry(NamedTuple):
    order: tuple[Any, ...]  # the best is the least
    antecedent: list[int]
    consequent: int
    count: int  # type: ignore[assignment]
    antecedent_count: int
    p_value: float


class _Board:
    """The best rules so far, one for each itemset. Items are the search's numbers."""

    def __init__(
        self,
        question: BestRules,
        search: RuleSearch,
        labels: Array,
        family: Family,
        is_tested: bool = True,
    ) -> None:
        self.question, self.search, self.labels, self.family = question, search, labels, family
        self._is_tested = is_tested
        self._entries: list[_Entry] = []

    @property
    def _least(self) -> int:
        """The excess that a rule needs to get on the board."""
        return -self._entries[-1].order[0] if len(self._entries) == self.question.k else 1

    def filled(self, consequents: list[int] | None, containing: list[int]) -> Rules:
        question, search = self.question, self.search
        search.begin(consequents, containing)
        longest = min(question.max_length, len(self.labels))
        levels = [self.family.log_level(question.alpha, n) for n in range(1, longest)]
        for n, level in enumerate(levels, 1):
            later, patience = max(levels[n:], default=-inf), max(question.k, 256)
            goal = [Goal(self._least, level if self._is_tested else inf, later, patience)]
            for candidates in search.extend(goal):
                for rules in self._promising(candidates, containing):
                    self._enter(rules.significant(question.alpha) if self._is_tested else rules)
                goal[0] = goal[0]._replace(least=self._least)
            if search.is_spent:
                break
        return self.rules()

    def _promising(self, found: Candidates, containing: list[int]) -> Iterator[Rules]:
        """The candidates that pass the filters, best first, for as long as they are good enough."""
        search, (itemsets, places, counts) = self.search, found
        is_right = np.arange(itemsets.shape[1]) == places[:, None]
        left, right = itemsets[~is_right].reshape(len(counts), -1), itemsets[is_right]
        known = Rows(*search.table[:2]), search.counts, search.n_rows, search.budget, search.table
        evidence = Evidence(*known)
        rules = Rules(
            matrix_rows(left),
            matrix_rows(right[:, None]),
            counts,
            evidence.count(left),
            search.item_counts[right],
            self.labels,
            search.n_rows,
            True,
            self.family,
            evidence,
        )
        confidence = share("min_confidence", self.question.min_confidence, zero=True)
        is_kept = np.isin(itemsets, containing).sum(axis=1) == len(containing)
        is_kept &= rules.confidences >= float(confidence)
        is_kept &= rules.lifts >= self.question.min_lift
        excesses, rest = rules.excesses, np.flatnonzero(is_kept)
        rest, size = rest[np.argsort(-excesses[rest], kind="stable")], 2 * self.question.k
        while len(rest := rest[excesses[rest] >= self._least]):
            yield rules.take(rest[:size])
            rest, size = rest[size:], 2 * size

    def _enter(self, rules: Rules) -> None:
        if not len(rules):
            return
        self.search.budget.check(_ENTRY_BYTES * (len(self._entries) + len(rules)))
        lefts = rules.antecedents.items.reshape(len(rules), -1).tolist()
        columns = rules.consequents.items, rules.antecedent_counts, rules.excesses, rules.p_values
        lines = zip(rules, lefts, *(column.tolist() for column in columns), strict=True)
        for rule, left, right, left_count, excess, p_value in lines:
            items = sorted(map(item_order, rule.antecedent)), item_order(rule.consequent[0])
            order = -excess, -rule.confidence, len(left), *items
            self._entries.append(_Entry(order, left, right, rule.count, left_count, p_value))
        firsts: dict[frozenset[int], _Entry] = {}
        for entry in sorted(self._entries):
            firsts.setdefault(frozenset([*entry.antecedent, entry.consequent]), entry)
        self._entries = list(firsts.values())[: self.question.k]

    def rules(self) -> Rules:
        """With labels of their own, in output order."""
        entries = self._entries
        left = np.array([item for entry in entries for item in entry.antecedent], np.int64)
        right = np.array([entry.consequent for entry in entries], np.int64)
        used = np.union1d(left, right)
        places, labels = in_output_order(self.labels[used])
        lefts = Rows(
            offsets_of([len(e.antecedent) for e in entries]), places[used.searchsorted(left)]
        )
        return Rules(
            Rows(lefts.offsets, lefts.items[np.lexsort((lefts.items, lefts.row_numbers()))]),
            matrix_rows(places[used.searchsorted(right)][:, None]),
            np.array([entry.count for entry in entries], np.int64),
            np.array([entry.antecedent_count for entry in entries], np.int64),
            self.search.item_counts[right],
            *(plain_labels(labels), self.search.n_rows, True, self.family),
            np.array([entry.p_value for entry in entries], float),
        )
