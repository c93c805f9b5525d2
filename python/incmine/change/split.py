"""An item whose transactions form a group, such as `status=500`."""

from itertools import islice

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.packed import Packed, Part, unpacked
from incmine.arrays.rows import NO_ROWS, Rows
from incmine.base.errors import ParameterError
from incmine.data.batch import Item, as_transaction
from incmine.data.vocabulary import Vocabulary


class Split:
    def __init__(self, item: Item) -> None:
        if not isinstance(item, str | int | np.integer):
            raise ParameterError(f"split is one item, such as 'status=500'; got {item!r:.60}")
        [self.item] = as_transaction([item])
        self._labels: dict[int, Item] = {}  # the vocabulary's, which only grows
        self._n_seen = 0
        self._siblings = NO_ROWS.items

    def sides(self, part: Part, vocabulary: Vocabulary) -> tuple[Part, Part]:
        """The rows that hold the item and those that do not.

        Both lose it, and all other values of its column, such as `status=200`. Those would only
        say which group a row is in.
        """
        rows, key = unpacked(part), vocabulary.key_of(self.item)
        ends, items = (
            np.zeros((2, len(rows.offsets)), np.int64),
            np.empty((2, len(rows.items) + 1), np.int64),
        )
        sizes = _deal(*rows, key, self._keys_in_column(vocabulary), ends, items)
        group, rest = (
            Rows(ends[side, : n + 1].copy(), items[side, : ends[side, n]].copy())
            for side, n in enumerate(sizes)
        )
        return (Packed.of(group), Packed.of(rest)) if isinstance(part, Packed) else (group, rest)

    def _keys_in_column(self, vocabulary: Vocabulary) -> Array:
        """In rising order."""
        column, equals, _ = str(self.item).partition("=")
        if vocabulary.labels is not self._labels:
            self._labels, self._n_seen, self._siblings = vocabulary.labels, 0, NO_ROWS.items
        if n_new := len(self._labels) - self._n_seen:
            new = islice(reversed(self._labels.items()), n_new)
            keys = [key for key, x in new if equals and str(x).startswith(column + equals)]
            self._siblings = np.sort(np.append(self._siblings, np.array(keys, np.int64)))
            self._n_seen += n_new
        return self._siblings


@lean_kernel
def _deal(
    offsets: Array, source: Array, key: int, siblings: Array, ends: Array, items: Array
) -> tuple[int, int]:
    """Copy each row to side 0 if it holds the key, and else to side 1. Gives the rows of each."""
    n_group = 0
    for row in range(len(offsets) - 1):
        basket, side = source[offsets[row] : offsets[row + 1]], 1
        for item in basket:
            side &= item != key
        at = row - n_group if side else n_group
        size = ends[side, at]
        for item in basket:
            items[side, np.uint64(size)] = item
            size += (item != key) & (not _is_among(item, siblings))
        ends[side, at + 1] = size
        n_group += 1 - side
    return n_group, len(offsets) - 1 - n_group


@inline
def _is_among(item: int, keys: Array) -> bool:
    at, n = 0, len(keys)
    while n > 1:
        at += n // 2 * (keys[np.uint64(at + n // 2)] <= item)
        n -= n // 2
    return n > 0 and keys[np.uint64(at)] == item
