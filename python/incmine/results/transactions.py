"""The transactions of a window, for the questions that a result's itemsets cannot answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from incmine.arrays.numbering import number
from incmine.arrays.packed import Part, in_chunks
from incmine.arrays.rows import NO_ROWS
from incmine.base.limits import Budget
from incmine.data.batch import Item
from incmine.data.vocabulary import Vocabulary
from incmine.results.result import Result


class Transactions(NamedTuple):
    """A view into a miner, which holds only until the miner learns more."""

    covered: Result  # says which they are; it has no itemsets and no threshold
    parts: Sequence[Part]
    vocabulary: Vocabulary
    budget: Budget

    def items(self) -> set[Item]:
        keys = (number(rows.items)[1] for rows in in_chunks(self.parts, 2**20))
        distinct = number(np.concatenate([NO_ROWS.items, *keys]))[1]
        return set(self.vocabulary.labels_of(distinct).tolist())
