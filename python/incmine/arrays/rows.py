"""Lists of items in two flat arrays: transactions and itemsets alike, inside the engine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from incmine.arrays.bits import LANES, copy_lanes, copy_tagged
from incmine.arrays.jit import Array, lean_kernel


class Rows(NamedTuple):
    """Row r is `items[offsets[r]:offsets[r + 1]]`. Both arrays are int64 and never changed."""

    offsets: Array
    items: Array

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.items.nbytes

    def lengths(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def head(self, n: int) -> "Rows":
        return Rows(self.offsets[: n + 1], self.items[: self.offsets[n]])

    def tail(self, n: int) -> "Rows":
        offsets = self.offsets[self.n_rows - n :]
        return Rows(offsets - offsets[0], self.items[offsets[0] :])

    def row_numbers(self) -> Array:
        """The row of each entry of `items`."""
        return np.repeat(np.arange(self.n_rows), self.lengths())

    def keep(self, is_kept: Array) -> "Rows":
        """The same rows with only some entries of `items`."""
        return Rows(offsets_of(is_kept)[self.offsets], self.items[is_kept])

    def take(self, rows: Array) -> "Rows":
        return append_taken(NO_ROWS, self, rows)


class Coded(NamedTuple):
    """Rows whose items are `keys[code]` for `codes` of uint32 or less, which take little memory."""

    offsets: Array
    codes: Array
    keys: Array

    def rows(self) -> Rows:
        return Rows(self.offsets, self.keys.take(self.codes))

    def take(self, rows: Array) -> Rows:
        offsets = _offsets_after(NO_ROWS.offsets, self.offsets, rows)
        items = np.empty(offsets[-1], np.int64)
        _decode_taken(
            self.offsets, self.codes.astype(np.uint32, copy=False), self.keys, rows, items
        )
        return Rows(offsets, items)


NO_ROWS = Rows(np.zeros(1, np.int64), np.zeros(0, np.int64))


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def matrix_rows(matrix: Array) -> Rows:
    return Rows(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())


def resized(array: Array, length: int) -> Array:
    """A longer copy, with zeros at the end. Records are copied as bytes, which is far quicker."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return longer


def concat(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    offsets, size = [NO_ROWS.offsets], 0
    for part in parts:
        offsets.append(part.offsets[1:] + size)
        size += len(part.items)
    items = np.concatenate([NO_ROWS.items, *(part.items for part in parts)])
    return Rows(np.concatenate(offsets), items)


def side_by_side(left: Rows, right: Rows) -> Rows:
    """Each row of `left`, followed by the same row of `right`."""
    in_turn = np.arange(2 * left.n_rows).reshape(2, -1).T.ravel()
    return Rows(left.offsets + right.offsets, concat((left, right)).take(in_turn).items)


def append_taken(first: Rows, source: Rows, rows: Array) -> Rows:
    """`first`, then these rows of `source`."""
    offsets = _offsets_after(first.offsets, source.offsets, rows)
    items = np.empty(offsets[-1], np.int64)
    _copy_taken(first.items, *source, rows, items)
    return Rows(offsets, items)


def _offsets_after(first: Array, offsets: Array, rows: Array) -> Array:
    ends = np.empty(len(first) + len(rows), np.int64)
    _add_lengths(first, offsets, rows, ends)
    return ends


@lean_kernel
def _add_lengths(first: Array, offsets: Array, rows: Array, ends: Array) -> None:
    for at, end in enumerate(first):
        ends[at] = end
    for at, row in enumerate(rows, len(first)):
        end += offsets[row + 1] - offsets[row]
        ends[at] = end


@lean_kernel
def _copy_taken(first: Array, offsets: Array, items: Array, rows: Array, taken: Array) -> None:
    for at, item in enumerate(first):
        taken[at] = item
    at = len(first)
    for row in rows:
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        # Most rows are short: a copy of fixed length spares the branches that they mispredict.
        if length <= LANES and start + LANES <= len(items) and at + LANES <= len(taken):
            copy_lanes(taken, at, items, start)
        else:
            for i in range(length):
                taken[np.uint64(at + i)] = items[np.uint64(start + i)]
        at += length


@lean_kernel
def _decode_taken(offsets: Array, codes: Array, keys: Array, rows: Array, taken: Array) -> None:
    at = 0
    for row in rows:
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        if length <= LANES and start + LANES <= len(codes) and at + LANES <= len(taken):
            copy_tagged(taken, at, codes, start, 0)
        else:
            for i in range(length):
                taken[np.uint64(at + i)] = codes[np.uint64(start + i)]
        at += length
    for at, code in enumerate(taken):
        taken[np.uint64(at)] = keys[np.uint64(code)]
