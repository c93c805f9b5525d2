"""A list of association rules with their measures, held in arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows, side_by_side
from incmine.base.errors import ParameterError
from incmine.base.lazy import lazy
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, whole
from incmine.data.batch import Item
from incmine.results.display import floor_digits, item_text, p_text, plural
from incmine.results.itemsets import (
    Items,
    arrow_metadata,
    as_items,
    data_frame,
    item_lists,
    item_tuples,
    passes,
)
from incmine.results.listing import Listing
from incmine.results.matching import Matcher
from incmine.results.significance import DEFAULT_ALPHA, Evidence, Family, checked_alpha, need_exact

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class _RuleFields(NamedTuple):
    antecedent: tuple[Item, ...]
    consequent: tuple[Item, ...]
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float


class Rule(_RuleFields):
    """Transactions with the antecedent tend to hold the consequent. `count` hold both."""

    _place: "tuple[Rules, int]"  # a p-value is costly, so it is worked out only when it is read

    @property
    def leverage(self) -> float:
        """The support, less what it would be if the two sides were independent."""
        return self.support - self.support / self.lift

    @property
    def p_value(self) -> float:
        """See `Rules.p_values`."""
        rules, position = self._place
        return float(rules.p_values[position])


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Listing[Rule]):
    """Rules. A result's are in the order of their itemsets, and then by falling confidence."""

    antecedents: Rows
    consequents: Rows
    counts: Array
    antecedent_counts: Array
    consequent_counts: Array
    labels: Array
    n_transactions: int
    is_exact: bool
    family: Family
    evidence: Evidence | Array  # the p-values, once the rules are known to be significant
    why_empty: str = ""

    noun = "rule"

    def __iter__(self) -> Iterator[Rule]:
        sides = (item_tuples(side, self.labels) for side in (self.antecedents, self.consequents))
        numbers = (self.counts, self.supports, self.confidences, self.lifts)
        lines = zip(*sides, *(column.tolist() for column in numbers), strict=True)
        for position, line in enumerate(lines):
            rule = tuple.__new__(Rule, line)
            rule._place = self, position
            yield rule

    def cells(self) -> list[list[str]]:
        lines = (
            [
                *(f"{x.count:,}", f"{x.support:.2%}", f"{x.confidence:.1%}", f"{x.lift:.2f}"),
                *((f"{x.leverage:.2%}", p_text(x.p_value)) if self.is_tested else ()),
                f"{item_text(x.antecedent)} -> {item_text(x.consequent)}",
            ]
            for x in self
        )
        tests = ["leverage", " p-value"] * self.is_tested
        return [["count", "support", "confidence", "lift", *tests, "rule"], *lines]

    @property
    def is_tested(self) -> bool:
        """Whether these are significant rules. Their tables then show leverage and p-value."""
        return not isinstance(self.evidence, Evidence)

    @property
    def supports(self) -> Array:
        return self.counts / self.n_transactions

    @property
    def confidences(self) -> Array:
        return self.counts / self.antecedent_counts

    @property
    def lifts(self) -> Array:
        return self.counts * self.n_transactions / (self.antecedent_counts * self.consequent_counts)

    @property
    def excesses(self) -> Array:
        """The leverages times the square of `n_transactions`, which makes them whole numbers."""
        return self.counts * self.n_transactions - self.antecedent_counts * self.consequent_counts

    @property
    def leverages(self) -> Array:
        return self.excesses / max(self.n_transactions, 1) ** 2

    @lazy
    def p_values(self) -> Array:
        """For each rule, the largest one-sided Fisher p over the items x of its antecedent.

        Each test asks: among the transactions with the rest of the antecedent, does x make the
        consequent more likely?
        """
        need_exact(self.is_exact)
        evidence = self.evidence
        return evidence.p_values(self) if isinstance(evidence, Evidence) else evidence

    def measures(self) -> dict[str, Array]:
        """Every measure that mlxtend gives, under its name, and `p_value` if `is_tested`."""
        n, both, excess = self.n_transactions, self.counts, self.excesses
        left, right = self.antecedent_counts, self.consequent_counts

        def ratio(top: Array, bottom: Array, otherwise: float) -> Array:
            return np.divide(top, bottom, out=np.full(len(top), otherwise), where=bottom != 0)

        return {
            "antecedent support": left / n,
            "consequent support": right / n,
            "support": self.supports,
            "confidence": self.confidences,
            "lift": self.lifts,
            "representativity": np.ones(len(self)),
            "leverage": self.leverages,
            "conviction": ratio(left * (n - right), n * (left - both), np.inf),
            "zhangs_metric": ratio(
                excess, np.maximum(both * (n - left), left * (right - both)), 0.0
            ),
            "jaccard": both / (left + right - both),
            "certainty": ratio(excess, left * (n - right), 0.0),
            "kulczynski": (both / left + both / right) / 2,
            **({"p_value": self.p_values} if self.is_tested else {}),
        }

    def productive(self) -> "Rules":
        """The rules with one item on the right whose confidence beats every shorter version's."""
        need_exact(self.is_exact)
        if not isinstance(self.evidence, Evidence):
            return self
        rules = self.filter(max_consequent_length=1)
        kept = rules.take(np.flatnonzero(self.evidence.productive(rules)))
        why = f"of {plural(len(self), 'rule')}, none has one consequent and beats its shorter forms"
        return replace(kept, why_empty=why) if len(self) and not len(kept) else kept

    def significant(self, alpha: float = DEFAULT_ALPHA) -> "Rules":
        """The productive rules that chance does not explain.

        The chance that any of them is false is below `alpha`, because each p-value must pass a
        correction for all the rules that the items could form.
        """
        alpha, rules = checked_alpha(alpha), self.productive()
        n_left, p_values = rules.antecedents.lengths(), rules.p_values
        rules = replace(rules, evidence=p_values)
        kept = rules.take(np.flatnonzero(self.family.passes(p_values, alpha, n_left)))
        if len(kept) or not len(rules):
            return kept
        return replace(kept, why_empty=rules.top(1, by="p_value").shortfall(alpha, "the likeliest"))

    def shortfall(self, alpha: float, title: str) -> str:
        """Why the first rule, which is called `title`, is not significant."""
        rule = self[0]
        level = np.exp(self.family.log_level(alpha, len(rule.antecedent)))
        return (
            f"no rule is significant: {title}, {item_text(rule.antecedent)} -> "
            f"{item_text(rule.consequent)} in {plural(rule.count, 'transaction')}, has "
            f"p = {rule.p_value:.2g}, and among {plural(self.family.n_items, 'item')} it needs "
            f"{level:.2g}. More transactions, or fewer and broader items, would tell more"
        )

    def top(self, k: int, by: str | None = None) -> "Rules":
        """The first k rules, or the best k by `"count"`, `"p_value"` or another measure."""
        k = whole("k", k, least=0)
        if by is None:
            return self[:k]
        if by in ("count", "p_value"):
            values = self.counts if by == "count" else -self.p_values
        elif by in (measures := self.measures()):
            values = measures[by]
        else:
            raise ParameterError(f"rules have no measure {by!r}; choose from {', '.join(measures)}")
        return self.take(np.argsort(-values, kind="stable")[:k])

    def filter(
        self,
        *,
        containing: Items = (),
        min_length: int = 1,
        max_length: int | None = None,
        antecedent: Items = (),
        min_antecedent_length: int = 1,
        max_antecedent_length: int | None = None,
        consequent: Items = (),
        min_consequent_length: int = 1,
        max_consequent_length: int | None = None,
        min_lift: float = 0,
    ) -> "Rules":
        """The rules that reach `min_lift`, and whose sides hold such items and have such lengths.

        The first three are about the two sides together, as in `Itemsets.filter`.
        """
        containing, antecedent, consequent = map(as_items, (containing, antecedent, consequent))
        is_kept = self.lifts >= checked_lift(min_lift)
        left = antecedent, min_antecedent_length, max_antecedent_length
        right = consequent, min_consequent_length, max_consequent_length
        is_kept &= passes(self.antecedents, self.labels, *left, side="antecedent_")
        is_kept &= passes(self.consequents, self.labels, *right, side="consequent_")
        is_kept &= passes(self._wholes(), self.labels, containing, min_length, max_length)
        kept = self.take(np.flatnonzero(is_kept))
        if len(kept) or not len(self):
            return kept
        why = self._why_none(containing + antecedent + consequent)
        if min_lift > self.lifts.max():
            why = f"the highest lift is {floor_digits(self.lifts.max())}"
        return replace(kept, why_empty=why)

    def matches(
        self, transactions: Any, *, memory_limit: int | str = DEFAULT_MEMORY_LIMIT
    ) -> Array:
        """Booleans [transaction, rule]: whether the transaction holds both sides."""
        return Matcher(self._wholes(), self.labels).matrix(transactions, memory_limit)

    def recommend(self, basket: Items, n: int = 5) -> "Rules":
        """For the best n items that are not in the basket, the best rule that applies to it.

        Rules are compared by confidence, then by lift, then by count, and the shorter wins a tie.
        """
        return self.recommend_many([as_items(basket)], n)[0]

    def recommend_many(
        self, transactions: Any, n: int = 5, *, memory_limit: int | str = DEFAULT_MEMORY_LIMIT
    ) -> "Recommendations":
        """`recommend` for each transaction of anything that a miner can learn."""
        rules, matcher, owners = self._offers
        entries = matcher.offers(transactions, rules.consequents, whole("n", n), memory_limit)
        items = Rows(entries.offsets, rules.consequents.items[entries.items])
        return Recommendations(rules, items, owners[entries.items])

    @lazy
    def _offers(self) -> "tuple[Rules, Matcher, Array]":
        """The rules from the best down, their antecedents' index, and each consequent's rule."""
        lengths = self.antecedents.lengths(), self.consequents.lengths()
        is_joint = lengths[1] > 1  # such a rule's lift is not that of the item
        order = np.lexsort((*lengths, -self.counts, -self.lifts, is_joint, -self.confidences))
        rules = self.take(order)
        return rules, Matcher(rules.antecedents, rules.labels), rules.consequents.row_numbers()

    def _wholes(self) -> Rows:
        return side_by_side(self.antecedents, self.consequents)

    def take(self, positions: Array) -> "Rules":
        evidence = self.evidence
        return replace(
            self,
            antecedents=self.antecedents.take(positions),
            consequents=self.consequents.take(positions),
            counts=self.counts[positions],
            antecedent_counts=self.antecedent_counts[positions],
            consequent_counts=self.consequent_counts[positions],
            evidence=evidence if isinstance(evidence, Evidence) else evidence[positions],
        )

    def to_arrow(self) -> "pa.Table":
        """Columns `antecedent`, `consequent`, `count` and the measures, with `_` for a space."""
        import pyarrow as pa

        columns = {
            "antecedent": item_lists(self.antecedents, self.labels),
            "consequent": item_lists(self.consequents, self.labels),
            "count": self.counts,
            **{name.replace(" ", "_"): values for name, values in self.measures().items()},
        }
        return pa.table(columns, metadata=arrow_metadata(self.n_transactions, self.is_exact))

    def to_pandas(self) -> "pd.DataFrame":
        """mlxtend's columns: `antecedents`, `consequents` and the measures."""
        sides = {"antecedents": self.antecedents, "consequents": self.consequents}
        return data_frame(self, {**sides, **self.measures()})


def checked_lift(min_lift: object) -> float:
    if isinstance(min_lift, Real) and not isinstance(min_lift, bool) and float(min_lift) >= 0:
        return float(min_lift)
    raise ParameterError(f"min_lift is a number from 0 up, such as 1.5; got {min_lift!r}")


@dataclass(frozen=True, eq=False, repr=False)
class Recommendations:
    """What some rules recommend to each of many baskets. Entry i is `recommend` for basket i."""

    rules: Rules
    items: Rows  # by basket, the best first, as places in the rules' labels
    reasons: Array  # the position of the rule for each of those items

    def __len__(self) -> int:
        return self.items.n_rows

    def __getitem__(self, basket: int) -> Rules:
        basket = range(len(self))[basket]
        start, stop = self.items.offsets[basket : basket + 2]
        return self.rules.take(np.unique(self.reasons[start:stop]))

    def __iter__(self) -> Iterator[Rules]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<{plural(len(self.reasons), 'recommendation')} for {plural(len(self), 'basket')}>"

    def to_lists(self) -> list[list[Item]]:
        """The recommended items of each basket, the best first."""
        return list(map(list, item_tuples(self.items, self.rules.labels)))

    def to_arrow(self) -> "pa.Table":
        """A row for each recommended `item`, with its `basket` from 0 and its rule's measures."""
        import pyarrow as pa

        rules = self.rules.to_arrow().select(["antecedent", "count", "confidence", "lift"])
        items = item_lists(self.items, self.rules.labels).values
        table = rules.take(self.reasons).add_column(0, "item", items)
        return table.add_column(0, "basket", pa.array(self.items.row_numbers()))
