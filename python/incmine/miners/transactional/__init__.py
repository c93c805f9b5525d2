"""Miners whose window slides by one transaction, and the structures that they share."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import comb
from typing import Any, ClassVar

from incmine.arrays.jit import Array
from incmine.arrays.packed import Parts
from incmine.arrays.rows import NO_ROWS, Rows
from incmine.base.errors import MemoryLimitError
from incmine.base.limits import ROWS_ADVICE, Budget, poll_cancel
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, count_threshold, share, whole
from incmine.base.snapshot import State
from incmine.data.batch import Batch
from incmine.miners.base import Miner
from incmine.miners.transactional.parts import grown, size_of
from incmine.miners.transactional.table import ClosedTable
from incmine.miners.transactional.tree import Tree
from incmine.miners.transactional.window import (
    ColumnsByKey,
    WindowLog,
    is_behind,
    logged,
    new_window,
    newest,
)
from incmine.results.result import Result
from incmine.results.significance import need_exact
from incmine.results.transactions import Transactions
from incmine.search import UNMINED, Counted, closed_itemsets, in_labels

BURST_EFFORT = 10_000_000  # between looks at Ctrl-C, in the units of `spend`; an untuned guess
FIRST_ALLOWANCE = 2048  # see `_cut`; a round number above the 1,830 items and pairs of 60 items
MANY_IDS = 4096  # fewer free ids are not worth building afresh for; an untuned guess
MOST_ITEMSETS = 250_000  # under the default memory limit; the time grows with their square
_SEARCH_BYTES = 32  # that a batch search needs for an item, read or found
_ITEMSET_BYTES = 64  # in a structure; an estimate, not a measurement
_COLUMN_BYTES = 120  # a dictionary entry and two integers; an estimate, not a measurement


class TransactionMiner(Miner):
    """Logs transactions, and has the subclass's kernel follow each change of the window.

    A kernel keeps all its state in arrays, so it can stop anywhere, for memory or for Ctrl-C, and
    go on later. Its structure depends on the window alone: only the transactions are saved.
    """

    has_segments = False
    # Whether it searches bit-sequences, and so can build its structure from a whole window and
    # stop at `max_length`.
    _has_bits: ClassVar[bool] = True
    _advice: ClassVar[str] = Budget._field_defaults["advice"]
    _window: WindowLog
    _columns: ColumnsByKey
    _parts: tuple[Any, ...]  # the kernel's arguments after the window

    def __init__(
        self,
        min_support: float = 0.1,
        window_length: int = 10_000,
        max_length: int | None = None,
        *,
        report_every: int = 1000,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        super().__init__(max_length, memory_limit)
        self._support = share("min_support", min_support)
        self.min_support = float(min_support)
        self.window_length = whole("window_length", window_length)
        self.report_every = whole("report_every", report_every)
        self._n_logged = self._n_unreported = 0
        self._longest, self._allowance = 0, FIRST_ALLOWANCE
        self._start(NO_ROWS)

    @abstractmethod
    def _new_parts(self, n_transactions: int) -> tuple[Any, ...]:
        """An empty structure, for a window that starts with this many transactions."""

    @abstractmethod
    def _follow(self, window: WindowLog, *parts: Any) -> None:
        """The kernel: follow the window's changes until they, the effort or the room run out."""

    @property
    def _n_taken(self) -> int:
        return self._n_logged

    @property
    def nbytes(self) -> int:
        return self._n_bytes_needed() + self._loose_bytes

    def _n_bytes_needed(self) -> int:
        labels = _COLUMN_BYTES * len(self._columns) + self._vocabulary.nbytes
        return size_of(self._window) + self.structure_nbytes + labels

    @property
    def structure_nbytes(self) -> int:
        """The part of `nbytes` that is the algorithm's own: all but the window and its labels."""
        return size_of(*self._parts)

    @property
    def _store(self) -> ClosedTable | Tree:
        """The part that holds the itemsets."""
        return next(part for part in self._parts if isinstance(part, ClosedTable | Tree))

    def end_segment(self) -> None:
        """Count `report_every` from here. The window has no segments, and does not change."""
        self._take_loose()
        self._n_unreported = 0

    def result(self) -> Result:
        return self._result_at(self._support)

    def _result_at(self, support: Fraction) -> Result:
        self._take_loose()
        self._catch_up()
        n_transactions = min(self._n_taken, self.window_length)
        min_count = count_threshold(support, n_transactions)
        (offsets, ranks), counts = self._stored(min_count)
        itemsets = Rows(offsets, self._window.ranks["key"].take(ranks))
        frequent = in_labels(Counted(itemsets, counts), self._vocabulary)
        n_items = int((self._window.items["count"] > 0).sum())
        return self._result(
            frequent._replace(n_items=n_items), n_transactions, min_count, self._n_taken
        )

    def transactions(self, *, at_slide: bool = False) -> Transactions:
        need_exact(self.is_exact)
        self._take_loose()
        rows = newest(self._window)
        covered = self._result(UNMINED, rows.n_rows, 0, self._n_taken)
        return Transactions(covered, [rows], self._vocabulary, self._budget())

    def _stored(self, min_count: int) -> Counted:
        return self._store.stored(min_count, self._budget())

    def _room(self) -> int:
        return self.report_every - self._n_unreported

    def _unfinished(self) -> Parts:
        return (newest(self._window, self._n_unreported),)

    def _learn(self, batch: Batch) -> Iterator[None]:
        start = 0
        while start < len(batch) or not self._room():
            self._catch_up()  # after a failure or a load
            if self._room():
                until_full = self.window_length - self._n_taken
                size = min(self._room(), until_full if until_full > 0 else self.window_length)
                part = batch.slice(start, start + size)
                self._take(self._encoded(part))
                start += len(part)
                self._catch_up()
                self._sweep()
            if not self._room():
                self._lend(self._unfinished(), self._n_taken)
                self._n_unreported = 0
                yield

    def _take(self, rows: Rows) -> None:
        self._longest = max(self._longest, _longest(rows))
        log = logged(self._window, self._columns, rows, self._intake_budget())
        counts = self._n_logged + rows.n_rows, self._n_unreported + rows.n_rows
        (self._window, self._columns), (self._n_logged, self._n_unreported) = log, counts

    def _start(self, transactions: Rows) -> None:
        """Begin again from these transactions, with an empty structure."""
        self._longest = _longest(transactions)
        support = self._support if self._has_bits else Fraction(0)
        unlimited = Budget(2**63, 1)  # they have been held before
        started = new_window(
            transactions, self.window_length, support, self._cut(), self._has_bits, unlimited
        )
        (self._window, self._columns), self._parts = started, self._new_parts(transactions.n_rows)

    def _cut(self) -> int:
        """The length at which the search stops, or 0 to keep whole closed itemsets.

        Stopping at `max_length` lists every short subset of a long basket, and not stopping may
        find far more long itemsets than there are short ones. So stop if the longest transaction
        has no more short subsets than the largest uncut structure had room for.
        """
        if not self._has_bits or not self.max_length or self.max_length >= self._longest:
            return 0
        n_subsets = 0
        for length in range(1, self.max_length + 1):
            n_subsets += comb(self._longest, length)
            if n_subsets > self._allowance:
                return 0
        return self.max_length

    def _catch_up(self) -> None:
        """Follow the log to its end."""
        while is_behind(self._window):
            poll_cancel()
            if self._is_outdated():
                self._start(newest(self._window))
            self._window.state["effort"] = BURST_EFFORT
            self._follow(self._window, *self._parts)
            if self._window.state[0]["effort"] > 0 and is_behind(self._window):
                self._grow()

    def _is_outdated(self) -> bool:
        """Whether to build the structure afresh, from the newest transactions of the log."""
        window, store = self._window.state[0], self._store.state[0]
        # The papers' initial step runs on the first full window, where it frees what the low
        # thresholds needed, and on the first batch, where it avoids the lowest.
        n_built = window["n_built"]
        if self._has_bits and (not n_built or n_built < self.window_length <= self._n_taken):
            return True
        is_hollow = store["n_ids"] > 8 * store["n_live"] + MANY_IDS  # as after a dense spell
        return (is_hollow and window["start"] >= self.window_length) or window["cut"] != self._cut()

    def _grow(self) -> None:
        if self.max_length and not self._window.state[0]["cut"]:
            self._longest = _longest(newest(self._window))
            self._allowance = max(self._allowance, self.structure_nbytes // _ITEMSET_BYTES)
            if self._cut():
                return
        self._check_pace()
        self._window = grown(self._window, self._budget())
        for i, part in enumerate(self._parts):
            self._parts = (*self._parts[:i], grown(part, self._budget()), *self._parts[i + 1 :])

    def _check_pace(self) -> None:
        """Refuse itemsets so many that the structure would crawl long before memory is full.

        Once they are many, the batch search counts those that the structure is heading for.
        """
        n_live = int(self._store.state[0]["n_live"])
        most = max(MOST_ITEMSETS, self.memory_limit * MOST_ITEMSETS // DEFAULT_MEMORY_LIMIT)
        if not self._has_bits or n_live < MOST_ITEMSETS // 16:
            return
        rows = newest(self._window)
        min_count = count_threshold(self._support, rows.n_rows)
        try:
            budget = Budget(_SEARCH_BYTES * (len(rows.items) + 16 * most), min_count)
            n_closed = len(closed_itemsets([rows], self.max_length, budget).counts)
        except MemoryLimitError:
            n_closed = most + 1
        if n_closed > most:
            raise MemoryLimitError(
                f"{type(self).__name__} follows at most {most:,} closed itemsets, and there are "
                f"more at a count threshold of {min_count:,}. Raise the support, set a maximum "
                "length or use ExactMiner. More memory (memory_limit, --memory-limit) admits more."
            )

    def _intake_budget(self) -> Budget:
        budget = self._budget()
        is_window = 2 * self.structure_nbytes < budget.held
        return budget._replace(advice=ROWS_ADVICE) if is_window else budget

    def _budget(self) -> Budget:
        min_count = int(self._window.state[0]["min_count"])
        return Budget(self.memory_limit, min_count, self._n_bytes_needed(), self._advice)

    def _keys_in_use(self) -> Iterable[Array]:
        return (newest(self._window).items,)

    def _state(self) -> State:
        return newest(self._window)._asdict() | {"n_unreported": self._n_unreported}

    def _restore(self, state: State) -> None:
        self._n_logged, self._n_unreported = state["n_taken"], state["n_unreported"]
        self._start(Rows(state["offsets"], state["items"]))


def _longest(rows: Rows) -> int:
    return int(rows.lengths().max(initial=0))
