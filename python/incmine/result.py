"""What a miner reports about its window."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from incmine.batch import Item, as_transaction
from incmine.itemsets import Itemsets, holds_all
from incmine.jit import Array
from incmine.limits import Budget
from incmine.rows import Rows, sort_rows
from incmine.search import Counted, maximal_rows, subsets, within_length


@dataclass(frozen=True, eq=False)
class Result:
    """An immutable snapshot of the frequent itemsets of transactions `start` to `stop`.

    Transactions are numbered from 0, and `stop` is the first one not covered. Unless `is_exact`,
    the counts are lower bounds and frequent itemsets may be missing.
    """

    stored: Counted  # an itemset has the count of the first row that holds it
    labels: Array
    start: int
    stop: int
    min_count: int
    max_length: int | None
    is_exact: bool
    memory_limit: int

    @property
    def n_transactions(self) -> int:
        return self.stop - self.start

    def __repr__(self) -> str:
        return f"<Result: {self.describe()}>"

    def describe(self) -> str:
        """One line that says what is covered, at which threshold, and whether it is exact."""
        span = f" ({self.start + 1:,} to {self.stop:,})" if self.n_transactions else ""
        kind = "exact" if self.is_exact else "approximate (counts are lower bounds)"
        return f"{self.n_transactions:,} transactions{span}, count >= {self.min_count:,}, {kind}"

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

    def count(self, items: Iterable[Item]) -> int | None:
        """The count of an itemset, or None where it is not reported as frequent."""
        itemset = set(as_transaction(items))
        if not itemset or len(itemset) > (self.max_length or len(itemset)):
            return None
        counts = self.stored.counts[holds_all(self.stored.itemsets, self.labels, itemset)]
        return int(counts[0]) if len(counts) else None

    @property
    def _budget(self) -> Budget:
        return Budget(self.memory_limit, self.min_count, self.stored.nbytes)

    @cached_property
    def _closed(self) -> Itemsets:
        return self._itemsets(*within_length(self.stored, self.max_length, self._budget))

    def _itemsets(self, rows: Rows, sources: Array) -> Itemsets:
        """Put rows in output order; each has the count of its source among the stored rows."""
        counts = self.stored.counts[sources]
        rows, order = sort_rows(rows, counts)
        return Itemsets(rows, counts[order], self.labels, self.n_transactions, self.is_exact)
