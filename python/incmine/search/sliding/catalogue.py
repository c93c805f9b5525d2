"""The tree's itemsets in output order, without sorting them all at each slide.

An itemset never changes, so its place by length and items is found once. What a slide must do is
pick the closed frequent ones and sort them by count.
"""

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.rows import Coded
from incmine.arrays.sorting import falling_order, sort_coded
from incmine.data.vocabulary import in_output_order, plain_labels
from incmine.search import Counted, Labelled
from incmine.search.sliding.layout import Tree


class Catalogue:
    def __init__(self) -> None:
        self._order = np.zeros(1, np.int64)  # the entries by length and items; 0 is the root's
        self._slots = self._labels = np.zeros(0, np.int64)  # both in output order

    @property
    def nbytes(self) -> int:
        return 4 * self._order.nbytes + 2 * self._slots.nbytes

    def add_items(self, tree: Tree, labels: Array) -> None:
        """Take the labels of the next slots. The earlier slots keep their order."""
        n_slots = len(self._slots)
        slots = np.concatenate((self._slots, np.arange(n_slots, n_slots + len(labels))))
        places, self._labels = in_output_order(np.concatenate((self._labels, labels)))
        tree.places[slots] = places
        self._slots = np.empty_like(slots)
        self._slots[places] = slots

    def listing(self, tree: Tree, n_entries: int, min_count: int) -> Labelled:
        """What the last walk has marked. This clears the marks."""
        n_known = len(self._order)
        if n_entries > n_known:
            self._insert(tree, n_known, n_entries)
        entries, counts = np.empty(n_entries, np.int64), np.empty(n_entries, np.int64)
        codes, used = np.empty(len(self._slots), np.int64), np.empty(len(self._slots), np.int64)
        size = _pick_entries(self._order, tree.entry_counts, entries, counts)
        labels = self._labels.take(
            used[: _pick_slots(self._slots, tree.counters, min_count, codes, used)]
        )
        order = falling_order(counts[:size])
        entries = entries.take(order)
        rows = Coded(tree.entry_offsets, tree.entry_slots, codes).take(entries)
        return Labelled(Counted(rows, counts.take(order)), plain_labels(labels), entries)

    def _insert(self, tree: Tree, start: int, stop: int) -> None:
        new = np.zeros(stop - start, np.int64)
        if len(new) > 1:
            rows = Coded(tree.entry_offsets[start:], tree.entry_slots, tree.places)
            new = sort_coded(rows, new)[2]
        order = np.empty(stop, np.int64)
        _merge(tree.entry_offsets, tree.entry_slots, tree.places, self._order, new + start, order)
        self._order = order


@lean_kernel
def _merge(offsets: Array, slots: Array, places: Array, old: Array, new: Array, to: Array) -> None:
    start = 0
    for n_new, entry in enumerate(new):
        low, high = start, len(old)
        while low < high:
            middle = (low + high) // 2
            if _is_before(offsets, slots, places, old[middle], entry):
                low = middle + 1
            else:
                high = middle
        for at in range(start, low):
            to[np.uint64(at + n_new)] = old[np.uint64(at)]
        to[low + n_new], start = entry, low
    for at in range(start, len(old)):
        to[np.uint64(at + len(new))] = old[np.uint64(at)]


@inline
def _is_before(offsets: Array, slots: Array, places: Array, a: int, b: int) -> bool:
    length = offsets[a + 1] - offsets[a]
    if length != offsets[b + 1] - offsets[b]:
        return length < offsets[b + 1] - offsets[b]
    for i in range(length):
        if slots[offsets[a] + i] != slots[offsets[b] + i]:
            return places[slots[offsets[a] + i]] < places[slots[offsets[b] + i]]
    return False


@lean_kernel
def _pick_entries(order: Array, entry_counts: Array, entries: Array, counts: Array) -> int:
    size = 0
    for entry in order:
        entries[np.uint64(size)], counts[np.uint64(size)] = entry, entry_counts[np.uint64(entry)]
        size += entry_counts[np.uint64(entry)] > 0
        entry_counts[np.uint64(entry)] = 0
    return size


@lean_kernel
def _pick_slots(slots: Array, counts: Array, min_count: int, codes: Array, used: Array) -> int:
    """Number the frequent items in output order, and list where each stands in `slots`."""
    size = 0
    for at, slot in enumerate(slots):
        codes[np.uint64(slot)], used[np.uint64(size)] = size, at
        size += counts[np.uint64(slot)] >= min_count
    return size
