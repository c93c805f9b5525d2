"""A table as blocks of rows, whether it is text or has typed columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import offsets_of
from incmine.base.lazy import lazy
from incmine.data.batch import Batch, Item
from incmine.sources.readers import columns as cols
from incmine.sources.readers.columns import Column, to_arrow, to_numpy
from incmine.sources.readers.items import RowError
from incmine.sources.readers.options import flag
from incmine.sources.readers.streams import CHUNK_BYTES, Chunk
from incmine.sources.readers.tokens import Dialect, Tokens, split_cells
from incmine.sources.readers.watching import current_watch

Namer = Callable[[int, Any], Item | None]  # the item that a value in a column stands for


@dataclass(frozen=True)
class TextBlock:
    """Rows of any width, in which an empty cell is a null."""

    name: str
    chunk: Chunk
    starts: Array
    offsets: Array
    cells: pa.Array

    @classmethod
    def of(cls, name: str, chunk: Chunk, tokens: Tokens) -> "TextBlock":
        ends = tokens.ends
        buffers = [cols.bitmap(ends[1:] > ends[:-1]), pa.py_buffer(ends), pa.py_buffer(tokens.text)]
        cells = pa.Array.from_buffers(pa.string(), len(ends) - 1, buffers)
        return cls(name, chunk, tokens.starts, tokens.offsets, cells)

    def __len__(self) -> int:
        return len(self.starts)

    def head(self, n: int) -> "TextBlock":
        cells = self.cells[: int(self.offsets[n])]
        return replace(self, starts=self.starts[:n], offsets=self.offsets[: n + 1], cells=cells)

    def after(self, n: int) -> "TextBlock":
        offsets, cells = self.offsets[n:] - self.offsets[n], self.cells[int(self.offsets[n]) :]
        return replace(self, starts=self.starts[n:], offsets=offsets, cells=cells)

    def keep(self, is_kept: Array) -> "TextBlock":
        cells = self.cells.take(to_arrow(np.flatnonzero(is_kept.repeat(self.widths))))
        offsets = offsets_of(self.widths[is_kept]).astype(np.int32)
        return replace(self, starts=self.starts[is_kept], offsets=offsets, cells=cells)

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.chunk.line_at(self.starts[row])}"

    @property
    def numbers(self) -> Array:
        """The line of each row."""
        line_ends = np.flatnonzero(np.frombuffer(self.chunk.data, np.uint8) == ord("\n"))
        if len(line_ends) == len(self):
            return self.chunk.line + np.arange(len(self))
        return self.chunk.line + line_ends.searchsorted(self.starts)

    @lazy
    def widths(self) -> Array:
        return np.diff(self.offsets)

    @lazy
    def positions(self) -> Array:
        """The column of each cell."""
        return np.arange(len(self.cells), dtype=np.int32) - self.offsets[:-1].repeat(self.widths)

    def column(self, index: int) -> pa.Array:
        return self.cells.take(to_arrow(self.offsets[:-1] + index, self.widths > index))

    def check_shape(self, width: int) -> None:
        """Every row has `width` cells; any further ones are empty."""
        fits = self.widths >= width
        if (self.widths > width).any():
            surplus = np.flatnonzero((self.positions >= width) & cols.is_filled(self.cells))
            fits[self.offsets.searchsorted(surplus, "right") - 1] = False
        if not fits.all():
            row = int(fits.argmin())
            advice = ". Quote a cell that holds the separator" * bool(self.widths[row] > width)
            raise RowError(row, f"expected {width} cells, and found {self.widths[row]}{advice}")

    def items(self, columns: Sequence[int], rest_from: int | None = None) -> Batch:
        """The cells of these columns as items, and those of any column from `rest_from` on."""
        if rest_from is None and len(columns) == 1:
            return cols.baskets_of(self.column(columns[0]), from_text=True)
        if rest_from == len(columns):
            return cols.items_of(self.offsets, self.cells, from_text=True)
        is_kept = self._within(columns, rest_from)
        cells = self.cells.take(to_arrow(np.flatnonzero(is_kept)))
        return cols.items_of(offsets_of(is_kept)[self.offsets], cells, from_text=True)

    def named(self, columns: Sequence[int], namer: Namer) -> Batch:
        codes, values = cols.coded(self.cells)
        if not set(columns).issuperset(range(self.widths.max(initial=0))):
            codes = np.where(self._within(columns, None), codes, -1)
        return name_cells(self.offsets, self.positions, codes, values, namer)

    def _within(self, columns: Sequence[int], rest_from: int | None) -> Array:
        is_wanted = np.zeros(max(self.widths.max(initial=0), *columns, 0) + 1, bool)
        is_wanted[list(columns)] = True
        if rest_from is not None:
            is_wanted[rest_from:] = True
        return is_wanted[self.positions]


def name_cells(
    offsets: Array, positions: Array, codes: Array, values: list[Any], namer: Namer
) -> Batch:
    """Ask `namer` once about each distinct pair of a column and a value. Code -1 is no value."""
    values = [*values, None]
    codes, pairs = number((positions.astype(np.int64) << 32) + (codes + 1))
    cells = [(pair >> 32, values[(pair & 0xFFFFFFFF) - 1]) for pair in pairs.tolist()]
    try:
        labels = cols.convert(codes, cells, lambda cell: None if cell[1] is None else namer(*cell))
    except RowError as error:
        raise error.in_rows(offsets) from None
    return Batch.from_codes(offsets, codes.view(np.int32), labels)


def text_blocks(name: str, chunks: Iterable[Chunk], dialect: Dialect) -> Iterator[TextBlock]:
    """A quoted cell may hold line ends, and so reach into the next chunk."""
    rest = Chunk(b"", 0)
    for chunk in chain(chunks, [None]):
        if chunk is not None:
            rest = Chunk(rest.data + chunk.data, rest.line) if rest.data else chunk
        while rest.data:
            tokens = split_cells(rest.data, dialect)
            if len(tokens.starts):
                yield TextBlock.of(name, rest, tokens)
            rest = rest.after(tokens.n_used) if tokens.n_used < len(rest.data) else Chunk(b"", 0)
            if not rest.data or (chunk and tokens.is_open and len(rest.data) <= CHUNK_BYTES):
                break
            current_watch().bad_row(
                f"{name}, line {rest.line}",
                "a cell begins with a quote, and does not end with one. Within quotes, write a "
                f'quote as "". If the separator is wrong, give {flag("separator")}',
            )
            rest = rest.after(rest.data.index(b"\n") + 1)


class ColumnItems(NamedTuple):
    """The items that one column gives: item i is `labels[codes[i]]`, in row `rows[i]`."""

    rows: Array
    codes: Array
    labels: list[Any]


@dataclass(frozen=True)
class TypedBlock:
    """Columns of equal length, from Arrow, a data frame or JSON."""

    name: str
    unit: str  # what `numbers` counts
    numbers: Array
    columns: Sequence[Column]

    def __len__(self) -> int:
        return len(self.numbers)

    def head(self, n: int) -> "TypedBlock":
        return replace(self, numbers=self.numbers[:n], columns=[c[:n] for c in self.columns])

    def after(self, n: int) -> "TypedBlock":
        return replace(self, numbers=self.numbers[n:], columns=[c[n:] for c in self.columns])

    def keep(self, is_kept: Array) -> "TypedBlock":
        columns = [cols.taken(column, np.flatnonzero(is_kept)) for column in self.columns]
        return replace(self, numbers=self.numbers[is_kept], columns=columns)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.numbers[row]}"

    def column(self, index: int) -> Column:
        """A field of JSON that comes only in later rows is empty here."""
        return self.columns[index] if index < len(self.columns) else pa.nulls(len(self))

    def check_shape(self, width: int) -> None:
        """A schema has seen to that."""

    def items(self, columns: Sequence[int], rest_from: int | None = None) -> Batch:
        parts = [cols.baskets_of(self.column(index)) for index in columns]
        return parts[0] if len(parts) == 1 else joined(list(map(_entries, parts)), len(self))

    def named(self, columns: Sequence[int], namer: Namer) -> Batch:
        return joined([self._named(index, namer) for index in columns], len(self))

    def _named(self, index: int, namer: Namer) -> ColumnItems:
        column = self.column(index)
        if getattr(column, "type", None) == pa.bool_() and namer(index, False) is None:
            rows = np.flatnonzero(to_numpy(column) & cols.is_filled(column))
            return ColumnItems(rows, np.zeros(len(rows), np.int32), [namer(index, True)])
        codes, values = cols.coded(column)
        labels = cols.convert(
            codes, values, lambda value: None if cols.is_padding(value) else namer(index, value)
        )
        rows = np.flatnonzero(np.array([*(x is not None for x in labels), False])[codes])
        return ColumnItems(rows, codes[rows], labels)


def joined(parts: list[ColumnItems], n_rows: int) -> Batch:
    """One batch from the rows, codes and labels of each column's items."""
    firsts = offsets_of([len(part.labels) for part in parts]).tolist()
    codes = [part.codes + at for part, at in zip(parts, firsts, strict=False)]
    labels = [label for part in parts for label in part.labels]
    if parts and all(np.array_equal(part.rows, np.arange(n_rows)) for part in parts):
        return Batch.from_codes(
            np.arange(n_rows + 1) * len(parts), np.column_stack(codes).ravel(), labels
        )
    rows = np.concatenate([np.empty(0, np.int64), *(part.rows for part in parts)])
    in_order = np.concatenate([np.empty(0, np.int32), *codes])[rows.argsort(kind="stable")]
    return Batch.from_codes(offsets_of(np.bincount(rows, minlength=n_rows)), in_order, labels)


def _entries(batch: Batch) -> ColumnItems:
    return ColumnItems(np.arange(len(batch)).repeat(np.diff(batch.offsets)), *batch.distinct())


Block = TextBlock | TypedBlock


@dataclass(frozen=True)
class InputTable:
    """Named columns. Unless it comes through a pipe, `blocks` can be called again."""

    name: str
    kind: str  # for the description
    names: Sequence[Item]  # without a header: the numbers from 1
    sample: Block
    blocks: Callable[[], Iterator[Block]]
    is_pipe: bool = False
    has_header: bool = True
    has_end: bool = False  # it is read only once, but is not live, and so can be sorted
    bad_cells: Mapping[int, str] = field(default_factory=dict)  # as in `Input`

    def values(self, index: int) -> list[Any]:
        """The first cells of a column."""
        column = self.sample.column(index)
        return column if isinstance(column, list) else column.to_pylist()
