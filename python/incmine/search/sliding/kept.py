"""A search that is kept between slides, so that a slide costs what enters, leaves and is reported.

It is only a cache of the window's rows. After any failure it is thrown away.
"""

from collections.abc import Iterable, Sequence
from operator import gt
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.numbering import Numbering
from incmine.arrays.packed import CACHED_CHUNK, Part, in_chunks
from incmine.arrays.rows import Rows, resized
from incmine.base.limits import Budget, poll_cancel
from incmine.data.vocabulary import Vocabulary
from incmine.search import Labelled
from incmine.search.layout import GATHERED, SLACK
from incmine.search.run import BURST_EFFORT
from incmine.search.sliding.catalogue import Catalogue
from incmine.search.sliding.index import ITEM_EFFORT, append, count_earlier, count_rows, unlink
from incmine.search.sliding.layout import (
    BUD,
    DONE,
    EXPIRED,
    FRAME,
    FULL_ARRAYS,
    HELD,
    ITEM,
    MOVED,
    NEVER,
    NO_SLOT,
    NODE,
    PAUSED,
    STATE,
    WORD,
    Index,
    Tree,
)
from incmine.search.sliding.walk import walk

# Nanoseconds for a move and for listing an itemset, as measured on the benchmark's long windows.
_MOVE_EFFORT, _ENTRY_EFFORT = 40_000, 15
_STATE_FIELDS = STATE.names or ()
_MOST = 2**30  # of rows, stamps and entries of an array, which are all held in 32 bits


class Step(NamedTuple):
    """How a window has moved, in rows."""

    n_left: int  # the oldest
    n_withdrawn: int  # the newest
    n_entered: int


class TooCostlyError(Exception):
    """The work has passed its allowance, so mining anew is the better way."""


class OutgrownError(Exception):
    """More items are frequent than there is room for."""


class KeptSearch:
    """Rows `start` to `stop` of `index` are the window."""

    def __init__(self, vocabulary: Vocabulary, max_length: int | None) -> None:
        self.effort = 0  # of the last move
        self.is_worn = False
        self._vocabulary, self._max_length = vocabulary, max_length or 0
        self._numbering, self._catalogue = Numbering(2**15), Catalogue()
        self._start = self._stop = self._n_slots = self._longest = self._min_count = 0
        links = np.zeros(0, np.uint32)
        bits = np.zeros((0, 1), np.int64)
        self._index = Index(np.zeros(1, np.int64), links, links, np.zeros(0, ITEM), bits)
        self._tree = _new_tree(0)
        self._pairs = np.empty(GATHERED + 2 * SLACK, np.int64)
        self._most_sizes: list[int] = []
        self._measure()

    def _measure(self) -> None:
        self._array_bytes = sum(array.nbytes for array in (*self._index, *self._tree))

    @property
    def nbytes(self) -> int:
        return self._array_bytes + self._numbering.nbytes + self._catalogue.nbytes

    def _sizes(self, state: dict[str, int]) -> tuple[int, ...]:
        n_counters = state["n_counters"] - _n_first_counters(len(self._tree.places))
        n_codes = self._numbering.n_codes
        return state["n_nodes"], n_counters, state["n_pool"], state["n_entries"], n_codes

    def _judge_wear(self, n_listed: int) -> None:
        """Nothing frees memory but a new search, which is due once most of this may be garbage."""
        state = dict(zip(_STATE_FIELDS, self._tree.state.item(), strict=True))
        sizes = self._sizes(state)
        self._most_sizes = self._most_sizes or [3 * size + 1024 for size in sizes]
        is_swollen = any(map(gt, sizes, self._most_sizes)) or state["stamp"] > _MOST
        self.is_worn = is_swollen or state["n_entries"] > 4 * n_listed + 1024

    def move(
        self, step: Step, entering: Sequence[Part], budget: Budget, allowance: int
    ) -> Labelled:
        """The closed itemsets after the step. The first one only brings rows."""
        self.effort, self._budget, self._allowance = _MOVE_EFFORT, budget, allowance
        is_first, min_count = not self._most_sizes, min(budget.min_count, _MOST)
        if step.n_withdrawn:
            stop = self._stop - step.n_withdrawn
            self._count(stop, self._stop, -1, NEVER)
            self._walk((stop, self._stop), (0, 0), is_retreat=True)
            unlink(self._index, stop, self._stop)
            self._stop = stop

        chunks = list(in_chunks(entering, CACHED_CHUNK))
        self._make_room(step.n_entered, sum(len(rows.items) for rows in chunks))
        leaving = self._start, self._start + step.n_left
        self._count(*leaving, -1, NEVER)
        self._start, first_new = leaving[1], self._stop
        waiting = [self._append(rows, min_count) for rows in chunks]
        is_rescan = min_count < self._min_count
        if is_rescan:
            items = self._index.items[: self._numbering.n_codes]
            waiting.append(
                np.flatnonzero((items["count"] >= min_count) & (items["slot"] == NO_SLOT))
            )
        if is_first or any(map(len, waiting)):
            self._add_slots(np.concatenate([np.zeros(0, np.int64), *waiting]), first_new, is_first)
        self._min_count = min_count
        self._count(first_new, self._stop, 1, min_count)
        n_entries = self._walk(leaving, (first_new, self._stop), is_rescan=is_rescan)

        budget.check(self.nbytes + 16 * int(self._tree.entry_offsets[n_entries]) + 64 * n_entries)
        listing = self._catalogue.listing(self._tree, n_entries, min_count)
        self.effort += _ENTRY_EFFORT * n_entries
        self._judge_wear(len(listing.sources))
        counts = self._index.items["count"][: self._numbering.n_codes]
        return listing._replace(n_items=int(np.count_nonzero(counts)))

    def _spend(self, effort: int) -> None:
        self.effort += effort
        if self.effort > self._allowance:
            raise TooCostlyError
        poll_cancel()

    def _reserve(self, nbytes: int) -> None:
        self._budget.check(self.nbytes + nbytes)

    def _make_room(self, n_rows: int, n_items: int) -> None:
        """Once the arrays are full, move the window to new ones that are half as long again."""
        offsets, codes, links, items, bits = self._index
        end = int(offsets[self._stop])
        if self._stop + n_rows < len(offsets) and end + n_items <= len(codes):
            return
        shift = self._start // 64 * 64
        first = int(offsets[shift])
        n_rows = (self._stop - shift + n_rows) * 3 // 2 + 64
        n_items, n_words = (end - first + n_items) * 3 // 2, n_rows // 64 + 1 | 1
        if n_rows > _MOST:
            raise TooCostlyError
        words = self._tree.words
        self._reserve(8 * (n_rows + n_items + n_words * (len(bits) + 8 * len(words))))
        moved, held = (
            np.zeros((len(bits), n_words), np.int64),
            bits[:, shift // 64 : self._stop // 64 + 1],
        )
        moved[: self._n_slots, : held.shape[1]] = held[: self._n_slots]
        self._index = Index(
            resized(offsets[shift : self._stop + 1] - first, n_rows),
            resized(codes[first:end], n_items),
            resized(links[first:end], n_items),
            items,
            moved,
        )
        for rows in items["last"], self._tree.nodes["expires"]:
            np.maximum(rows - shift, -1, out=rows, where=rows != NEVER)
        self._tree = self._tree._replace(words=np.empty((len(words), 2, n_words + 3), WORD))
        self._start, self._stop = self._start - shift, self._stop - shift
        self._measure()

    def _append(self, rows: Rows, min_count: int) -> Array:
        """Gives the codes of the items that the rows make frequent for the first time."""
        codes, items = self._numbering.codes(rows.items, self._reserve), self._index.items
        if self._numbering.n_codes > len(items):
            self._reserve(2 * self._numbering.n_codes * ITEM.itemsize)
            self._index = self._index._replace(items=resized(items, 2 * self._numbering.n_codes))
            self._index.items[len(items) :] = 0, NO_SLOT, -1, 0
            self._measure()
        waiting = np.empty(len(codes), np.int64)
        longest, n_waiting = append(
            self._index, self._stop, rows.offsets, codes, min_count, waiting
        )
        self._stop += rows.n_rows
        if longest > self._longest:
            self._longest = longest
            self._tree = self._tree._replace(scratch=_scratch(longest))
            self._pairs = np.empty(GATHERED + longest + 2 * SLACK, np.int64)
        self._spend(2 * ITEM_EFFORT * len(codes))
        return waiting[:n_waiting].copy()

    def _add_slots(self, codes: Array, first_new: int, is_first: bool) -> None:
        """The most frequent items come first, so that a rare item's node counts the common ones."""
        items = self._index.items
        if is_first:
            self._plant(len(codes) * 3 // 2 + 64)
        tree, n_slots = self._tree, self._n_slots + len(codes)
        if n_slots > len(tree.places):
            raise OutgrownError
        codes = codes[np.argsort(-items["count"][codes], kind="stable")]
        items["slot"][codes] = np.arange(self._n_slots, n_slots)
        self._catalogue.add_items(tree, self._vocabulary.labels_of(self._numbering.keys[codes]))
        tree.nodes["n_children"][0] = self._n_slots = n_slots
        if self._start < first_new:
            # No item had more rows than the old threshold, so this many make a burst at most.
            step = BURST_EFFORT // (200 * self._min_count) + 1
            for at in range(0, len(codes), step):
                some = codes[at : at + step]
                span = items["last"][some], self._start, first_new
                self._spend(count_earlier(self._index, tree.counters, some, *span))

    def _plant(self, n_slots: int) -> None:
        n_words, n_counters = self._index.bits.shape[1], _n_first_counters(n_slots)
        if n_counters > _MOST:
            raise TooCostlyError
        self._spend(n_counters // 2 + n_slots * n_words)
        self._reserve(10 * n_counters + 8 * n_slots * n_words)
        self._index = self._index._replace(bits=np.zeros((n_slots, n_words), np.int64))
        self._tree = _new_tree(n_slots)._replace(words=self._tree.words, scratch=self._tree.scratch)
        self._measure()

    def _count(self, start: int, stop: int, sign: int, min_count: int) -> None:
        tree = self._tree
        while start < stop:
            counted = tree.counters, tree.has_risen, tree.scratch, self._pairs
            start, effort = count_rows(
                self._index, *counted, start, stop, sign, min_count, BURST_EFFORT
            )
            self._spend(effort)

    def _walk(
        self,
        leaving: tuple[int, int],
        entering: tuple[int, int],
        *,
        is_rescan: bool = False,
        is_retreat: bool = False,
    ) -> int:
        """Gives the number of entries."""
        tree, spans = self._tree, (*leaving, *entering, self._start, self._stop)
        settings = self._min_count, self._max_length, is_rescan, is_retreat
        _begin(tree.state, tree.frames, tree.words, *spans, *settings)
        while True:
            status, effort, n_entries = walk(self._index, self._tree, BURST_EFFORT)
            self._spend(effort)
            if status == DONE:
                return n_entries
            if self._tree.state[0]["stamp"] > 3 * _MOST // 2:
                raise TooCostlyError
            if status != PAUSED:
                self._grow(FULL_ARRAYS[status])

    def _grow(self, names: Iterable[str]) -> None:
        for name in names:
            full = getattr(self._tree, name)
            if len(full) > _MOST:
                raise TooCostlyError
            self._reserve(2 * full.nbytes)
            self._tree = self._tree._replace(**{name: resized(full, 2 * len(full))})
            self._measure()


def _n_first_counters(n_slots: int) -> int:
    """Those of the root and of its children."""
    return n_slots * (n_slots + 1) // 2


def _scratch(longest: int) -> Array:
    return np.empty(longest + 2 * SLACK, np.uint32)


def _new_tree(n_slots: int) -> Tree:
    """A root with room for so many children. Entry 0 is its empty itemset."""
    state, nodes, slots = np.zeros(1, STATE), np.zeros(8 * n_slots + 64, NODE), np.arange(n_slots)
    n_counters = _n_first_counters(n_slots)
    state["n_nodes"], state["n_counters"], state["n_entries"] = n_slots + 1, n_counters, 1
    nodes["first"][0], singles = 1, nodes[1 : n_slots + 1]
    singles["slot"], singles["column"] = slots, slots
    singles["counters"] = n_slots + slots * (slots - 1) // 2
    singles["entry"], singles["expires"] = BUD, EXPIRED
    n_entries = 4 * n_slots + 64
    return Tree(
        state,
        np.zeros(n_slots, bool),
        np.zeros(n_slots, np.int64),
        np.zeros(n_slots, np.int64),
        _scratch(0),
        np.zeros(8, FRAME),
        np.empty((8, 2, 4), WORD),
        nodes,
        np.zeros(n_counters + n_counters // 8 + 64 * n_slots + 64, np.int32),
        np.zeros(1024, np.uint32),
        np.zeros(n_entries + 1, np.int64),
        np.zeros(4 * n_entries, np.uint32),
        np.zeros(n_entries, np.int64),
    )


@lean_kernel
def _begin(
    states: Array,
    frames: Array,
    words: Array,
    leaving_start: int,
    leaving_stop: int,
    entering_start: int,
    entering_stop: int,
    start: int,
    stop: int,
    min_count: int,
    max_length: int,
    is_rescan: bool,
    is_retreat: bool,
) -> None:
    """Put the root on the path, with all the rows that move and all that are held."""
    state, root = states[0], frames[0]
    state.depth = state.held_depth = root.node = root.next = 0
    state.start, state.min_count, state.max_length = start, min_count, max_length
    state.is_rescan, state.is_retreat = is_rescan, is_retreat
    n_leaving = _spread(leaving_start, leaving_stop, -1, words[0, MOVED])
    root.n_moved = n_leaving + _spread(
        entering_start, entering_stop, 1, words[0, MOVED, n_leaving:]
    )
    root.n_held = _spread(start, stop, 1, words[0, HELD])


@inline
def _spread(start: int, stop: int, sign: int, words: Array) -> int:
    """Write the rows `start` to `stop` as words, and give their number."""
    n_words = (stop + 63 >> 6) - (start >> 6) if start < stop else 0
    for at in range(n_words):
        words[at].bits, words[at].number, words[at].sign = -1, (start >> 6) + at, sign
    if n_words:
        words[0].bits &= -1 << (start & 63)
        words[n_words - 1].bits &= ~(np.int64(-2) << (stop - 1 & 63))
    return n_words
