"""Whether a rule says more than chance, and more than its shorter versions (Webb 2007)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb, log
from numbers import Real
from typing import NamedTuple, Protocol

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.lookup import HashedRows, InvertedRows, hashed, positions
from incmine.arrays.rows import Rows, matrix_rows
from incmine.base.errors import ParameterError
from incmine.base.limits import Budget, poll_cancel
from incmine.search.fisher import log_p_values

DEFAULT_ALPHA = 0.05


def checked_alpha(alpha: object) -> float:
    if isinstance(alpha, Real) and 1e-300 <= float(alpha) < 1:
        return float(alpha)
    raise ParameterError(
        f"alpha is the accepted chance of any false finding, above 0 and below 1, such as 0.05; "
        f"got {alpha!r}"
    )


def need_exact(is_exact: bool) -> None:
    if not is_exact:
        raise ParameterError(
            "a test needs true counts, and this miner's are only lower bounds, which could "
            "make anything look significant. Use the exact miner (ExactMiner, -a exact)"
        )


class Family(NamedTuple):
    """The rules that could have been tested: any of the items may imply any of the consequents."""

    n_items: int
    n_consequents: int

    def log_level(self, alpha: float, n_left: int) -> float:
        """The logarithm of the largest p that passes with so many items on the left.

        Rules with one item there share half of `alpha`, those with two a quarter, and so on. So the
        chance of any false rule stays under `alpha`, however long the rules get.
        """
        n_rules = self.n_consequents * comb(max(self.n_items - 1, 0), n_left)
        return log(alpha) - log(max(n_rules, 1) << n_left)

    def passes(self, p_values: Array, alpha: float, n_left: Array) -> Array:
        levels = [self.log_level(alpha, n) for n in range(n_left.max(initial=0) + 1)]
        return p_values <= np.exp(levels)[n_left]


class Sides(Protocol):
    @property
    def antecedents(self) -> Rows: ...
    @property
    def consequents(self) -> Rows: ...
    @property
    def counts(self) -> Array: ...
    @property
    def antecedent_counts(self) -> Array: ...


@dataclass(eq=False)
class Evidence:
    """Itemsets that give the count of every proper subset of some rules.

    A subset that is not among them has the count of the first one that holds it.
    """

    itemsets: Rows
    counts: Array
    n_transactions: int
    budget: Budget
    table: HashedRows | None = None
    index: InvertedRows | None = None

    def count(self, *columns: Array) -> Array:
        """The count of each itemset, whose items are a line of the matrices side by side."""
        matrix = np.sort(np.hstack(columns), axis=1)
        if not matrix.shape[1]:
            return np.full(len(matrix), self.n_transactions)
        poll_cancel()
        self.table = self.table or hashed(self.itemsets)
        found = positions(self.table, *matrix_rows(matrix))
        if (is_missing := found < 0).any():
            self.index = self.index or InvertedRows(self.itemsets, self.itemsets.items.max() + 1)
            found[is_missing] = self.index.first_holders(
                matrix_rows(matrix[is_missing]), self.budget
            )
        return self.counts[found]

    def p_values(self, rules: Sides) -> Array:
        """The largest p over each item x on the left: where the others are, does x help?"""
        p_values = np.zeros(len(rules.counts))
        for which, left, right in _by_shape(rules):
            for x in range(left.shape[1]):
                rest = np.delete(left, x, axis=1)
                own = rules.counts[which], rules.antecedent_counts[which]
                p = np.exp(log_p_values(*own, self.count(rest, right), self.count(rest)))
                p_values[which] = np.maximum(p_values[which], p)
        return p_values

    def productive(self, rules: Sides) -> Array:
        """Whether each rule has a higher confidence than all those with less on the left."""
        is_productive = np.zeros(len(rules.counts), bool)
        for which, left, right in _by_shape(rules):
            places = range(left.shape[1])
            for kept in (kept for n in reversed(places) for kept in combinations(places, n)):
                rest = left[:, list(kept)]
                theirs = self.count(rest, right) * rules.antecedent_counts[which]
                is_better = rules.counts[which] * self.count(rest) > theirs
                which, left, right = which[is_better], left[is_better], right[is_better]
                if not len(which):
                    break
            is_productive[which] = True
        return is_productive


def _by_shape(rules: Sides) -> Iterator[tuple[Array, Array, Array]]:
    """The positions of the rules whose sides have the same lengths, and the sides as matrices."""
    sides = rules.antecedents, rules.consequents
    shapes = sides[0].lengths() << 32 | sides[1].lengths()
    for shape in np.unique(shapes):
        which = np.flatnonzero(shapes == shape)
        left, right = (side.take(which).items.reshape(len(which), -1) for side in sides)
        yield which, left, right
