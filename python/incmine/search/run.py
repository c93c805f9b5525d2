"""Run a search: rank the items, share the walk among threads, and keep within the budget."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numba
import numpy as np

from incmine.arrays.jit import Array, kernel, lean_kernel
from incmine.arrays.rows import NO_ROWS, Rows, distinct_rows, falling_order, number
from incmine.base.limits import Budget, poll_cancel, wait_for
from incmine.search.layout import (
    ALL,
    CLOSED,
    DONE,
    FULL_ARRAY,
    PAUSED,
    SLACK,
    History,
    Problem,
    Workspace,
    new_workspace,
)
from incmine.search.walk import walk

N_THREADS = min(numba.config.NUMBA_NUM_THREADS, 8)  # type: ignore[attr-defined]
SOLO_EFFORT = 500_000  # a shorter search is not worth waking a thread for
BURST_EFFORT = 20_000_000  # between looks at Ctrl-C
_OUTPUT_COPIES = 3  # found items are widened to 8 bytes, then sorted into a second array
_NO_HISTORY = History(NO_ROWS.items, NO_ROWS.items, np.zeros((0, 0), np.int32), NO_ROWS.items)

# glibc hands freed memory back to the system beyond twice the largest block that it has seen
# freed. Without this block, which is never touched, every slide would fault its pages in anew.
np.empty(6 * 2**20, np.uint8)


class Found(NamedTuple):
    """Itemsets in no order, with their rows as `Problem` describes them."""

    itemsets: Rows
    counts: Array
    new: Array
    old: Array


def search(
    rows: Rows,
    budget: Budget,
    *,
    report: int = CLOSED,
    min_rows: int = 1,
    min_length: int = 1,
    max_length: int | None = None,
    counts: Array = NO_ROWS.items,
    history: History = _NO_HISTORY,
) -> Found:
    """Solve the `Problem` with these fields."""
    n_new = rows.n_rows - len(history.needs)
    budget = budget._replace(held=budget.held + rows.nbytes + 4 * len(rows.items))  # with ranks
    budget.check(4 * len(rows.items))
    offsets, ranks, items, longest = _rank(rows.offsets, *number(rows.items), n_new, min_rows)
    if not len(items):
        return Found(NO_ROWS, *[NO_ROWS.items] * 3)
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
        np.zeros(len(items), np.int64),
    )
    found = _collect(_Team(problem, longest, budget).run(), items)
    if is_limited and report < ALL:
        once = distinct_rows(found.itemsets, found.counts)
        return Found(found.itemsets.take(once), *(column[once] for column in found[1:]))
    return found


@kernel
def _rank(
    offsets: Array, codes: Array, distinct: Array, n_new: int, min_rows: int
) -> tuple[Array, Array, Array, int]:
    """Rewrite numbered rows in ranks, the rarest item first, without repeats.

    An item goes if it is in fewer than `min_rows` new rows and in no old one. Also gives the item
    of each rank, and the length of the longest row. Overwrites `codes`.
    """
    spare = len(distinct)  # the code of a repeat
    counts, last_row = np.zeros(spare + 1, np.int64), np.zeros(spare + 1, np.int64)
    for row in range(1, n_new + 1):
        for at in range(np.uint64(offsets[row - 1]), np.uint64(offsets[row])):
            code = codes[at]
            if last_row[code] == row:
                codes[at] = spare
            else:
                last_row[code] = row
                counts[code] += 1
    for code in codes[offsets[n_new] :]:
        counts[code] = max(counts[code] + 1, min_rows)

    n_items = n_kept = 0
    kept, kept_counts = np.empty(spare, np.int64), np.empty(spare, np.int64)
    for code in range(spare):
        kept[n_items], kept_counts[n_items] = code, counts[code]
        n_items += counts[code] >= min_rows
    items, ranks = np.empty(n_items, np.int64), np.zeros(spare + 1, np.int64)
    for i, at in enumerate(falling_order(kept_counts[:n_items])):
        n_kept += kept_counts[at]
        ranks[kept[at]] = n_items - i  # the rank plus 1
        items[n_items - i - 1] = distinct[kept[at]]

    ranked, size = np.empty(min(n_kept, len(codes)) + SLACK, np.uint32), 0
    for at, code in enumerate(codes):
        ranked[np.uint64(size)] = ranks[code] - 1
        size += ranks[code] > 0
        codes[at] = size
    ends, longest = np.zeros(len(offsets), np.int64), 0
    for row in range(1, len(offsets)):
        ends[row] = codes[offsets[row] - 1] if offsets[row] else 0
        longest = max(longest, ends[row] - ends[row - 1])
    return ends, ranked[:size], items, longest


def _collect(workspaces: list[Workspace], items: Array) -> Found:
    sizes = [work.state.item()[2:4] for work in workspaces]
    n_found, n_found_items = map(sum, zip(*sizes, strict=True))
    itemsets = Rows(np.zeros(n_found + 1, np.int64), np.empty(n_found_items, np.int64))
    columns, start = np.empty((3, n_found), np.int64), 0
    for work, (n, _) in zip(workspaces, sizes, strict=True):
        _append(work.found[:n], work.found_items, items, start, *itemsets, columns)
        start += n
    return Found(itemsets, *columns)


@lean_kernel
def _append(
    found: Array, ranks: Array, items: Array, start: int, ends: Array, keys: Array, columns: Array
) -> None:
    first = ends[start]
    for row in range(len(found)):
        entry, at = found[row], np.uint64(start + row)
        ends[at + np.uint64(1)] = first + entry.end
        columns[0, at], columns[1, at], columns[2, at] = entry.count, entry.new, entry.old
    for i in range(ends[start + len(found)] - first):
        keys[np.uint64(first + i)] = items[ranks[i]]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(N_THREADS, thread_name_prefix="incmine")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)


class _Team:
    """The calling thread and its helpers. Each claims branches of the root until none is left."""

    expects_long = False  # as the last search was: the slides of a stream are much alike

    def __init__(self, problem: Problem, longest: int, budget: Budget) -> None:
        self.problem, self.longest, self.budget = problem, longest, budget
        self.workspaces = {1: new_workspace(problem, longest, 1)}
        self.has_failed = False

    def run(self) -> list[Workspace]:
        each = sum(array.nbytes for array in self.workspaces[1][:-2])  # the output is still empty
        self.budget.check(each)
        poll_cancel()
        if _Team.expects_long or not self._burst(1, SOLO_EFFORT):
            n_threads = min(N_THREADS, (self.budget.limit - self.budget.held) // (2 * each))
            helpers = [_pool().submit(self._finish, n) for n in range(2, n_threads + 1)]
            try:
                self._finish(1)
                for helper in helpers:
                    if not helper.cancel():
                        wait_for(helper)
                        helper.result()
            except BaseException:
                self.has_failed = True
                raise
        workspaces = list(self.workspaces.values())
        _Team.expects_long = sum(work.state.item()[-1] for work in workspaces) > SOLO_EFFORT
        return workspaces

    def _finish(self, thread: int) -> None:
        try:
            while not self.has_failed and not self._burst(thread, BURST_EFFORT):
                poll_cancel()
        except BaseException:
            self.has_failed = True
            raise

    def _burst(self, thread: int, effort: int) -> bool:
        """Walk for a while, and make room if the kernel asks. True when the thread is done."""
        if thread not in self.workspaces:
            self.workspaces[thread] = new_workspace(self.problem, self.longest, thread)
        work = self.workspaces[thread]
        status = walk(self.problem, work, effort)
        if status not in (DONE, PAUSED):
            full = getattr(work, FULL_ARRAY[status])
            self.budget.check(self._nbytes() + 2 * full.nbytes)
            grown = np.empty(2 * len(full), full.dtype)
            grown.view(np.uint8)[: full.nbytes] = full.view(np.uint8)
            self.workspaces[thread] = work._replace(**{FULL_ARRAY[status]: grown})
        return status == DONE

    def _nbytes(self) -> int:
        return sum(
            sum(array.nbytes for array in work)
            + _OUTPUT_COPIES * (work.found.nbytes + 2 * work.found_items.nbytes) // 2
            for work in list(self.workspaces.values())
        )
