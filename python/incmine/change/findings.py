"""A change that was found along a stream."""

from datetime import datetime
from typing import NamedTuple

from incmine.data.batch import Item

ItemTuple = tuple[Item, ...]


class Boundary(NamedTuple):
    """A place between two segments."""

    transaction: int  # how many came before it
    time: datetime | None = None  # in a time window


class Finding(NamedTuple):
    """An itemset whose support changed `at` a boundary.

    Side a has the `n_a` transactions from `start` to `at`, and side b the `n_b` from there to
    `stop`. With a split they are only those of the group, except where `items` is the split's own
    item: that finding says that the group as a whole grew or shrank.
    """

    items: ItemTuple
    count_a: int
    count_b: int
    n_a: int
    n_b: int
    p_value: float  # allows for how much the itemset varies from segment to segment
    start: Boundary
    at: Boundary
    stop: Boundary
    span: tuple[Boundary, Boundary] | None = None  # if the change was slow: from when to when

    @property
    def support_a(self) -> float:
        return self.count_a / self.n_a

    @property
    def support_b(self) -> float:
        return self.count_b / self.n_b

    @property
    def is_rise(self) -> bool:
        return self.support_b > self.support_a

    @property
    def ratio(self) -> float:
        """The higher support divided by the lower one, which may give infinity."""
        low, high = sorted((self.support_a, self.support_b))
        return high / low if low else float("inf")
