"""The transactions of a window, for the questions that a result's itemsets cannot answer."""

from collections.abc import Sequence
from typing import NamedTuple

from incmine.arrays.packed import Part
from incmine.base.limits import Budget
from incmine.data.vocabulary import Vocabulary
from incmine.results.result import Result


class Transactions(NamedTuple):
    """A view into a miner, which holds only until the miner learns more."""

    covered: Result  # says which they are; it has no itemsets and no threshold
    parts: Sequence[Part]
    vocabulary: Vocabulary
    budget: Budget
