"""Rows in few bytes, for transactions that would otherwise fill the memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import Rows, concat, offsets_of


class Packed(NamedTuple):
    """An item is `least + values[i]`, or the entry of `keys` at that place if there are keys."""

    lengths: Array
    values: Array
    least: int
    keys: Array | None

    @classmethod
    def of(cls, rows: Rows) -> "Packed":
        """Items that lie close together are kept as differences, and others by their codes."""
        lengths = rows.lengths()
        lengths = lengths.astype(np.min_scalar_type(lengths.max(initial=0)))
        least = int(rows.items.min(initial=2**63 - 1))
        dtype = np.min_scalar_type(max(int(rows.items.max(initial=least)) - least, 0))
        if dtype.itemsize > 2:
            codes, keys = number(rows.items)
            codes = codes.astype(np.min_scalar_type(len(keys)))
            if codes.nbytes + keys.nbytes < dtype.itemsize * len(codes):
                return cls(lengths, codes, 0, keys.copy())
        return cls(lengths, (rows.items - least).astype(dtype), least, None)

    @property
    def n_rows(self) -> int:
        return len(self.lengths)

    @property
    def nbytes(self) -> int:
        keys = 0 if self.keys is None else self.keys.nbytes
        return self.lengths.nbytes + self.values.nbytes + keys


Part = Rows | Packed


def unpacked(part: Part) -> Rows:
    if isinstance(part, Rows):
        return part
    items = part.values.astype(np.int64)
    items += part.least
    return Rows(offsets_of(part.lengths), items if part.keys is None else part.keys.take(items))


def joined(parts: Iterable[Part]) -> Rows:
    return concat(list(map(unpacked, parts)))


def in_chunks(parts: Iterable[Part], nbytes: int) -> Iterator[Rows]:
    """The same rows, with small parts joined until they have about so many bytes."""
    chunk, size = [], 0
    for rows in map(unpacked, parts):
        chunk.append(rows)
        size += rows.nbytes
        if size >= nbytes:
            yield concat(chunk)
            chunk, size = [], 0
    if chunk:
        yield concat(chunk)
