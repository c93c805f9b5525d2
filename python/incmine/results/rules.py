"""A list of association rules with their measures, held in arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows, side_by_side
from incmine.base.errors import ParameterError
from incmine.base.parameters import whole
from incmine.data.batch import Item
from incmine.results.display import item_text
from incmine.results.itemsets import arrow_metadata, data_frame, item_lists, item_tuples, matching
from incmine.results.listing import Listing

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class Rule(NamedTuple):
    """Transactions with the antecedent tend to hold the consequent. `count` hold both."""

    antecedent: tuple[Item, ...]
    consequent: tuple[Item, ...]
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Listing[Rule]):
    """Rules in the order of their itemsets; those of one itemset by falling confidence."""

    antecedents: Rows
    consequents: Rows
    counts: Array
    antecedent_counts: Array
    consequent_counts: Array
    labels: Array
    n_transactions: int
    is_exact: bool

    noun = "rule"

    def __iter__(self) -> Iterator[Rule]:
        sides = (item_tuples(side, self.labels) for side in (self.antecedents, self.consequents))
        numbers = (self.counts, self.supports, self.confidences, self.lifts)
        return map(Rule, *sides, *(column.tolist() for column in numbers))

    def cells(self) -> list[list[str]]:
        lines = (
            [
                *(f"{x.count:,}", f"{x.support:.2%}", f"{x.confidence:.1%}", f"{x.lift:.2f}"),
                f"{item_text(x.antecedent)} -> {item_text(x.consequent)}",
            ]
            for x in self
        )
        return [["count", "support", "confidence", "lift", "rule"], *lines]

    @property
    def supports(self) -> Array:
        return self.counts / self.n_transactions

    @property
    def confidences(self) -> Array:
        return self.counts / self.antecedent_counts

    @property
    def lifts(self) -> Array:
        return self.counts * self.n_transactions / (self.antecedent_counts * self.consequent_counts)

    def measures(self) -> dict[str, Array]:
        """Every measure that mlxtend gives, under its name."""
        n, both = self.n_transactions, self.counts
        left, right = self.antecedent_counts, self.consequent_counts
        excess = both * n - left * right

        def ratio(top: Array, bottom: Array, otherwise: float) -> Array:
            return np.divide(top, bottom, out=np.full(len(top), otherwise), where=bottom != 0)

        return {
            "antecedent support": left / n,
            "consequent support": right / n,
            "support": self.supports,
            "confidence": self.confidences,
            "lift": self.lifts,
            "representativity": np.ones(len(self)),
            "leverage": excess / n**2,
            "conviction": ratio(left * (n - right), n * (left - both), np.inf),
            "zhangs_metric": ratio(
                excess, np.maximum(both * (n - left), left * (right - both)), 0.0
            ),
            "jaccard": both / (left + right - both),
            "certainty": ratio(excess, left * (n - right), 0.0),
            "kulczynski": (both / left + both / right) / 2,
        }

    def top(self, k: int, by: str | None = None) -> "Rules":
        """The first k rules, or the k with the largest `"count"` or value of a measure."""
        k = whole("k", k, least=0)
        if by is None:
            return self[:k]
        measures = {"count": self.counts} if by == "count" else self.measures()
        if by not in measures:
            raise ParameterError(f"rules have no measure {by!r}; choose from {', '.join(measures)}")
        return self.take(np.argsort(-measures[by], kind="stable")[:k])

    def filter(
        self,
        *,
        containing: Iterable[Item] = (),
        min_length: int = 1,
        max_length: int | None = None,
    ) -> "Rules":
        """The rules whose two sides together pass `Itemsets.filter`."""
        wholes = side_by_side(self.antecedents, self.consequents)
        return self.take(matching(wholes, self.labels, containing, min_length, max_length))

    def take(self, positions: Array) -> "Rules":
        return replace(
            self,
            antecedents=self.antecedents.take(positions),
            consequents=self.consequents.take(positions),
            counts=self.counts[positions],
            antecedent_counts=self.antecedent_counts[positions],
            consequent_counts=self.consequent_counts[positions],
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
