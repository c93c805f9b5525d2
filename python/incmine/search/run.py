"""Run a search: share the walk among threads, and keep within the budget."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from incmine.arrays import threads
from incmine.arrays.jit import Array
from incmine.arrays.packed import Part, n_rows_of
from incmine.arrays.rows import NO_ROWS, Coded, resized
from incmine.arrays.sorting import distinct_rows
from incmine.base.limits import Budget, poll_cancel, wait_for
from incmine.search.dense import Scratch, new_scratch, search_dense
from incmine.search.layout import (
    ALL,
    CLOSED,
    DONE,
    FOUND,
    FULL_ARRAY,
    OUTPUT_FULL,
    PAUSED,
    TASKS_READY,
    History,
    Problem,
    new_output,
    new_workspace,
)
from incmine.search.ranking import ranked
from incmine.search.walk import walk

# A unit of effort is about a nanosecond.
SOLO_EFFORT = 300_000  # a few times what waking a thread costs
BURST_EFFORT = 20_000_000  # between looks at Ctrl-C
ITEM_EFFORT = 4  # to rank an item, or to count it and hand it down at the root
_OLD_EFFORT = 250  # for each row of IncMine's table, as measured on the grid's sparse rows

# The copies that are made of a found itemset until it is sorted: bytes for it, and for an item.
_ROW_BYTES, _ITEM_BYTES = 64, 12
_MANY_ITEMS = 2_000_000  # from here on, fresh memory for them costs more than finding them did
_NO_HISTORY = History(NO_ROWS.items, NO_ROWS.items, np.zeros((0, 0), np.int32), NO_ROWS.items)

# glibc hands freed memory back to the system beyond twice the largest block that it has seen
# freed. Without this block, which is never touched, every slide would fault its pages in anew.
np.empty(6 * 2**20, np.uint8)


class Found(NamedTuple):
    """Itemsets in no order, each with the fields of `FOUND`."""

    itemsets: Coded
    rows: Array  # empty if the new rows are transactions and there is no history
    counts: Array
    effort: int  # of the thread that did most
    n_items: int = 0  # distinct, in all the rows


class TooManyError(Exception):
    """A search has found more itemsets than it was allowed."""


def search(
    parts: Sequence[Part],
    budget: Budget,
    *,
    report: int = CLOSED,
    min_rows: int = 1,
    min_length: int = 1,
    max_length: int | None = None,
    counts: Array = NO_ROWS.items,
    history: History = _NO_HISTORY,
    most: int | None = None,
) -> Found:
    """Solve the `Problem` with these fields, or give up after `most` itemsets."""
    n_new = n_rows_of(parts) - len(history.needs)
    is_window = not len(counts) + len(history.minsup)
    offsets, ranks, keys, longest, n_read, n_items = ranked(
        parts, n_new, min_rows, budget, is_window=is_window
    )
    if not len(keys):
        nothing = Coded(NO_ROWS.offsets, ranks[:0].copy(), keys)
        return Found(nothing, NO_ROWS.items, NO_ROWS.items, ITEM_EFFORT * n_read, n_items)
    is_limited = max_length is not None and max_length < longest
    problem = Problem(
        offsets,
        ranks,
        n_new,
        counts,
        history,
        min_rows,
        min_length,
        max_length if max_length and is_limited else sys.maxsize,
        is_limited,
        report,
        np.zeros(len(keys), np.int64),
    )
    held = budget.held + offsets.nbytes + ranks.nbytes
    workers = _Team(problem, longest, budget._replace(held=held), most).run()
    effort = ITEM_EFFORT * n_read + max(worker.effort for worker in workers)
    found = _collect([part for worker in workers for part in worker.outputs], keys, problem, effort)
    if is_limited and report < ALL:
        found = _distinct(found)
    return found._replace(n_items=n_items)


def _collect(
    outputs: list[tuple[Array, Array]], keys: Array, problem: Problem, effort: int
) -> Found:
    def column(name: str) -> Array:
        return np.concatenate([records[name] for records, _ in outputs])

    offsets = np.concatenate([NO_ROWS.offsets, *(records["length"] for records, _ in outputs)])
    pieces = [codes for _, codes in outputs]
    is_narrow = len(keys) <= 256 and sum(map(len, pieces)) > _MANY_ITEMS
    codes = np.concatenate(pieces, dtype=np.uint8 if is_narrow else np.uint32, casting="unsafe")
    rows = NO_ROWS.items
    if len(problem.counts) or len(problem.history.minsup):
        rows = column("row").astype(np.int64)
    return Found(Coded(offsets.cumsum(out=offsets), codes, keys), rows, column("count"), effort)


def _distinct(found: Found) -> Found:
    once = distinct_rows(found.itemsets, found.counts)
    keys = found.itemsets.keys
    offsets, codes = found.itemsets._replace(keys=np.arange(len(keys))).take(once)
    rows = found.rows[once] if len(found.rows) else found.rows
    itemsets = Coded(offsets, codes.astype(np.uint32), keys)
    return Found(itemsets, rows, found.counts[once], found.effort)


class _Team:
    """The calling thread and its helpers. Each claims branches of the root until none is left."""

    def __init__(self, problem: Problem, longest: int, budget: Budget, most: int | None) -> None:
        self.problem, self.longest, self.budget = problem, longest, budget
        self.most, self.n_found = most, 0
        self.has_failed = False
        # With room for all of the root's row lists, and to double that, they are made in one round.
        n_rows, room = len(problem.offsets) - 1, (budget.limit - budget.held) // 8
        self.arena = 2 * n_rows + len(problem.items) + 1024
        self.is_tight = 3 * self.arena > room
        self.n_threads = min(threads.N_THREADS, max(room // (3 * self.arena), 1))
        if self.is_tight:
            self.arena = min(self.arena, max(room * 3 // 4, 2 * n_rows + 1024))
        self.workers: list[_Worker] = []

    def run(self) -> list["_Worker"]:
        self.budget.check(8 * self.arena)
        first = _Worker(self, 1)
        self.budget.check(first.nbytes)
        poll_cancel()
        least = ITEM_EFFORT * len(self.problem.items) + _OLD_EFFORT * len(
            self.problem.history.needs
        )
        if least > SOLO_EFFORT or not first.burst(SOLO_EFFORT):
            numbers = range(2, self.n_threads + 1)
            helpers = [threads.offer(partial(self._finish, None, number)) for number in numbers]
            try:
                self._finish(first, 1)
                for helper in helpers:
                    if not helper.cancel():
                        wait_for(helper)
            except BaseException:
                self.has_failed = True
                raise
        workers, self.workers = self.workers, []  # or their arrays would wait for the collector
        return workers

    def _finish(self, worker: "_Worker | None", number: int) -> None:
        try:
            worker = worker or _Worker(self, number)
            while not self.has_failed and not worker.burst(BURST_EFFORT):
                poll_cancel()
        except BaseException:
            self.has_failed = True
            raise

    def check(self, nbytes: int) -> None:
        self.budget.check(nbytes + sum(worker.nbytes for worker in list(self.workers)))


class _Worker:
    """One thread's part in a search: the walk, and the dense nodes that the walk sets aside."""

    def __init__(self, team: _Team, number: int) -> None:
        self.team, self.problem = team, team.problem
        self.work = new_workspace(self.problem, team.longest, team.arena, number, team.is_tight)
        self.scratch: Scratch | None = None
        self.outputs: list[tuple[Array, Array]] = []
        self.effort, self.nbytes = 0, sum([array.nbytes for array in self.work[:-2]])
        self._has_tasks = self._has_walked = False
        team.workers.append(self)

    def burst(self, effort: int) -> bool:
        """Search for about so long, and make room where a kernel asks. True when all is done."""
        state = self.work.state[0]
        until = int(state["effort"]) + effort
        while self._has_tasks or not self._has_walked:
            status = self._search_dense(until) if self._has_tasks else self._walk(until)
            if status == PAUSED:
                return False
            if status == OUTPUT_FULL:
                self._hand_over()
                found, items = new_output(min(2 * len(self.work.found), 2**18), self.team.longest)
                self.work = self.work._replace(found=found, found_items=items)
            elif status in FULL_ARRAY:
                self._grow(FULL_ARRAY[status])
        self._hand_over()
        self.effort = int(state["effort"])
        return True

    def _walk(self, until: int) -> int:
        status = walk(self.problem, self.work, until)
        self._has_walked = status == DONE
        self._has_tasks = status in (DONE, TASKS_READY) and self.work.state[0]["tasks_end"] > 0
        return status

    def _search_dense(self, until: int) -> int:
        work, problem = self.work, self.problem
        if self.scratch is None:
            self.scratch = new_scratch()
            self.nbytes += sum([array.nbytes for array in self.scratch])
        output = work.state, work.found, work.found_items
        status = search_dense(
            work.tasks, *output, self.scratch, problem.owners, problem.min_rows, until
        )
        self._has_tasks = status != DONE
        return status

    def _hand_over(self) -> None:
        state = self.work.state[0]
        n_found, n_items = int(state["n_found"]), int(state["n_found_items"])
        state["n_found"] = state["n_found_items"] = 0
        self.outputs.append((self.work.found[:n_found], self.work.found_items[:n_items]))
        self.nbytes += (FOUND.itemsize + _ROW_BYTES) * n_found + (4 + _ITEM_BYTES) * n_items
        self.team.check(0)
        self.team.n_found += n_found
        if self.team.most is not None and self.team.n_found > self.team.most:
            raise TooManyError

    def _grow(self, name: str) -> None:
        owner = "work" if name in self.work._fields else "scratch"
        arrays = getattr(self, owner)
        full = getattr(arrays, name)
        self.team.check(2 * full.nbytes)
        self.nbytes += full.nbytes
        setattr(self, owner, arrays._replace(**{name: resized(full, 2 * len(full))}))
