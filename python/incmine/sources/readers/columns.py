"""Columns of cells, in Arrow or as Python lists, and the items that they hold.

Python looks at each distinct value of a chunk once; all else is done on arrays. Arrays cross
between numpy and Arrow as buffers, since pyarrow's own conversions import pandas.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item, as_item, as_transaction, checked_batch
from incmine.data.fields import COLLECTIONS, leaves
from incmine.sources.readers.items import RowError, text_item

Column = Any  # a pyarrow array, or a list where Arrow has no type for the values


def to_numpy(array: pa.Array) -> Array:
    """The values of an array of numbers or booleans. A null has any value."""
    if not len(array):
        return np.empty(0, bool if array.type == pa.bool_() else _dtype(array))
    if array.type == pa.bool_():
        return _bits(array, array.buffers()[1])
    dtype = _dtype(array)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def _dtype(array: pa.Array) -> np.dtype[Any]:
    kind = "u" if pa.types.is_unsigned_integer(array.type) else "i"
    return np.dtype(f"{'f' if pa.types.is_floating(array.type) else kind}{array.type.byte_width}")


def _bits(array: pa.Array, buffer: pa.Buffer) -> Array:
    byte, bit = divmod(array.offset, 8)
    packed = np.frombuffer(buffer, np.uint8)[byte:]
    return np.unpackbits(packed, count=bit + len(array), bitorder="little")[bit:].view(bool)


def is_filled(array: pa.Array) -> Array:
    if array.null_count in (0, len(array)):
        return np.full(len(array), not array.null_count)
    return _bits(array, array.buffers()[0])


def bitmap(is_set: Array) -> pa.Buffer | None:
    return None if is_set.all() else pa.py_buffer(np.packbits(is_set, bitorder="little"))


def to_arrow(values: Array, is_set: Array | None = None) -> pa.Array:
    """An array of numbers, with nulls where `is_set` is False."""
    buffers = [
        None if is_set is None else bitmap(is_set),
        pa.py_buffer(np.ascontiguousarray(values)),
    ]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def texts_array(texts: list[str]) -> pa.Array:
    words = [text.encode() for text in texts]
    ends = offsets_of(list(map(len, words))).astype(np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(words))]
    return pa.Array.from_buffers(pa.string(), len(words), buffers)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def holds_lists(column: Column) -> bool:
    if isinstance(column, list):
        return any(isinstance(cell, COLLECTIONS) for cell in column)
    return hasattr(column.type, "value_field")


def encoded(array: pa.Array) -> tuple[Array, pa.Array]:
    """The code of each cell, -1 for a null, and the distinct values in order of appearance."""
    if pa.types.is_dictionary(array.type):
        filled = is_filled(array.indices)
        places, used = number(to_numpy(array.indices)[filled].astype(np.int64))
        inner, distinct = encoded(_plain(array.dictionary).take(to_arrow(used)))
        codes = np.full(len(array), -1, np.int32)
        codes[filled] = inner[places]
        return codes, distinct
    if array.null_count == len(array):
        return np.full(len(array), -1, np.int32), array[:0]
    coded = _plain(array).dictionary_encode()
    codes = to_numpy(coded.indices)
    return np.where(is_filled(array), codes, -1) if array.null_count else codes, coded.dictionary


def _plain(array: pa.Array) -> pa.Array:
    if array.type == pa.float32():  # by its digits, so that 0.1 stays 0.1
        return array if _is_whole(array) else array.cast(pa.string()).cast(pa.float64())
    return array.cast(pa.large_string()) if array.type == pa.string_view() else array


def _is_whole(array: pa.Array) -> bool:
    numbers = to_numpy(array)[is_filled(array)]
    return bool((numbers == np.floor(numbers)).all())


def flattened(name: Item, column: pa.Array) -> Iterator[tuple[Item, pa.Array]]:
    """A column for each field of a struct, under its dotted name; also within a list."""
    if pa.types.is_struct(column.type):
        for field, inner in zip(column.type, column.flatten(), strict=True):
            yield from flattened(f"{name}.{field.name}", inner)
    elif type(column) in (pa.ListArray, pa.LargeListArray) and pa.types.is_struct(
        column.type.value_type
    ):
        offsets = to_arrow(offsets_of(_lengths(column)).astype(np.int64))
        for inner_name, inner in flattened(name, column.flatten()):
            yield inner_name, pa.LargeListArray.from_arrays(offsets, inner)
    else:
        yield name, column


def _lengths(lists: pa.Array) -> Array:
    import pyarrow.compute as pc

    return np.where(is_filled(lists), to_numpy(pc.list_value_length(lists)), 0)


def taken(column: Column, rows: Array) -> Column:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    return _plain(column).take(to_arrow(rows))


def spread(column: Column) -> tuple[Array, Column]:
    """The plain values of a column, each of those in a list too, and the row of each."""
    rows = np.arange(len(column))
    if isinstance(column, list) and holds_lists(column):
        lists = [[value for _, value in leaves("", cell)] for cell in column]
        return rows.repeat(list(map(len, lists))), [value for cell in lists for value in cell]
    while holds_lists(column):
        rows, column = rows.repeat(_lengths(column)), column.flatten()
    return rows, column


def coded(column: Column) -> tuple[Array, list[Any]]:
    """As `encoded`, for any column, with Python values."""
    if not isinstance(column, list) and not (
        pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType)
    ):
        codes, distinct = encoded(column)
        return codes, distinct.to_pylist()
    cells = column if isinstance(column, list) else column.to_pylist()
    if len(kinds := set(map(type, cells)) - {type(None)}) == 1 and kinds <= {str, int, float, bool}:
        places = {None: -1} | {
            cell: n for n, cell in enumerate(dict.fromkeys(c for c in cells if c is not None))
        }
        return np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)), list(places)[1:]
    codes = np.arange(len(cells), dtype=np.int32)
    codes[[cell is None for cell in cells]] = -1
    return codes, cells


def convert(codes: Array, values: list[Any], function: Callable[[Any], Any]) -> list[Any]:
    """`function` of each value. Its `InputError` becomes a `RowError` at the first such code."""
    results = []
    try:
        for value in values:
            results.append(None if value is None else function(value))
    except InputError as error:
        raise RowError(int((codes == len(results)).argmax()), str(error)) from None
    return results


def require(is_good: Array, message: str) -> None:
    if not is_good.all():
        raise RowError(int(is_good.argmin()), message)


def as_texts(column: Column) -> pa.Array:
    """Any column as strings that are equal where its values are."""
    if not isinstance(column, list):
        try:
            texts = column.cast(pa.string())
            if not pa.types.is_floating(column.type) or not np.isnan(to_numpy(column)).any():
                return texts
        except pa.ArrowException:
            pass
        column = column.to_pylist()
    return pa.array([None if is_padding(cell) else str(cell) for cell in column], pa.string())


def is_padding(cell: object) -> bool:
    return type(cell).__name__ in ("NoneType", "NAType", "NaTType") or (
        isinstance(cell, float | np.floating) and bool(cell != cell)
    )


def items_of(offsets: Array, cells: Column, *, from_text: bool = False) -> Batch:
    """Rows of cells as a batch. `from_text` reads a cell as a text file means it."""
    if not isinstance(cells, list) and pa.types.is_integer(cells.type):
        batch = Batch.from_integers(offsets, to_numpy(cells))
        return batch.keep(is_filled(cells)) if cells.null_count else batch
    if from_text:
        codes, distinct = encoded(cells)
        if (integers := _plain_integers(distinct)) is None:
            texts = distinct.to_pylist()  # trimmed, so most names need no further look
            labels = [t if t[0] > "9" and t.isascii() else text_item(t) for t in texts]
            return Batch.from_codes(offsets, codes, labels)
        return Batch(offsets.astype(np.int32), codes, integers).keep(codes >= 0)
    codes, labels = coded(cells)
    if isinstance(cells, list) or not is_text(cells.type):
        try:
            labels = convert(codes, labels, _as_item)
        except RowError as error:
            raise error.in_rows(offsets) from None
    return Batch.from_codes(offsets, codes, labels)


def _as_item(value: Any) -> Item | None:
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return int(value)
    return str(value) if isinstance(value, UUID) else as_item(value)


def _plain_integers(texts: pa.Array) -> Array | None:
    try:
        texts[:8].cast(pa.int64())  # failing on every text would be slow
        integers = texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return to_numpy(integers) if integers.cast(texts.type).equals(texts) else None


def baskets_of(column: Column, *, from_text: bool = False) -> Batch:
    """A transaction for each cell: its list of items, its one item, or nothing for a null."""
    if not holds_lists(column):
        return items_of(np.arange(len(column) + 1), column, from_text=from_text)
    if isinstance(column, list):
        if (batch := checked_batch(column)) is not None:
            return batch
        lists = [() if is_padding(cell) else cell for cell in column]
        return Batch.from_lists(convert(np.arange(len(lists)), lists, as_transaction))
    if pa.types.is_map(column.type):
        raise RowError(0, "a transaction is a list of items, and not a map")
    if isinstance(column, pa.ListArray | pa.LargeListArray) and not column.null_count:
        offsets = to_numpy(column.offsets) if len(column) else np.zeros(1, np.int32)
        return items_of(offsets - offsets[0], column.values[int(offsets[0]) : int(offsets[-1])])
    return items_of(offsets_of(_lengths(column)), column.flatten())
