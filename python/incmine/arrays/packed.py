"""Rows in few bytes, for transactions that would otherwise fill the memory."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import NO_ROWS, Rows, concat, offsets_of

LARGE_PART = 2**20  # bytes; copying one takes far longer than Python's work on it
CACHED_CHUNK = 2**19  # bytes of rows that, with their codes, fit a core's own cache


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
Parts = tuple[Part, ...]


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


def gathered(parts: Parts, rows: Rows) -> Parts:
    """`parts` and then `rows`, with small ones joined so that they stay few."""
    while parts and isinstance(last := parts[-1], Rows) and last.nbytes <= rows.nbytes < LARGE_PART:
        parts, rows = parts[:-1], concat((last, rows))
    return (*parts, rows)


def compacted(parts: Parts) -> Parts:
    """The parts of a finished segment: one, unless that would be large."""
    is_small = len(parts) > 1 and all(isinstance(part, Rows) for part in parts)
    return (joined(parts),) if is_small and size_of(parts) < LARGE_PART else parts


def size_of(parts: Iterable[Part]) -> int:
    return sum([part.nbytes for part in parts])


def n_rows_of(parts: Iterable[Part]) -> int:
    return sum([part.n_rows for part in parts])


def stored_parts(parts: Iterable[Part]) -> Iterator[Array]:
    """The arrays that a file holds for these rows. They are made a few megabytes at a time."""
    for rows in in_chunks(parts, 2 * LARGE_PART):
        lengths, values, least, keys = Packed.of(rows)
        yield from (lengths, values, np.array([least]), NO_ROWS.items if keys is None else keys)


def loaded_parts(arrays: Sequence[Array]) -> list[Packed]:
    fields = (arrays[at : at + 4] for at in range(0, len(arrays), 4))
    return [
        Packed(a, b, int(least[0]), keys if len(keys) else None) for a, b, least, keys in fields
    ]


def cut(parts: Iterable[Packed], sizes: Iterable[int]) -> Iterator[Parts]:
    """The rows in runs of these sizes. A large part that lies within one run stays packed."""
    source, rest, at = iter(parts), NO_ROWS, 0
    for size in sizes:
        run: list[Part] = []
        while size:
            if at == rest.n_rows:
                part = next(source)
                if part.n_rows <= size and 8 * (len(part.values) + part.n_rows) >= 2 * LARGE_PART:
                    run.append(part)
                    size -= part.n_rows
                    continue
                rest, at = unpacked(part), 0
            run.append(rest.take(np.arange(at, min(at + size, rest.n_rows))))
            at, size = at + run[-1].n_rows, size - run[-1].n_rows
        yield compacted(tuple(run))
