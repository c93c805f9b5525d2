"""Turn whatever a user hands to a miner into batches."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item, as_transaction, checked_batch

if TYPE_CHECKING:
    from incmine.sources.readers.reader import Reader

CHUNK = 65_536  # the most transactions in a batch; an untuned guess
_LIST_CHUNK = 8_192  # baskets whose items should fit the processor's cache; an untuned guess
_CELLS = 2**22  # of a matrix, at a time; an untuned guess


def batches(source: Any, room: Callable[[], int] = lambda: CHUNK) -> Iterator[Batch]:
    """The transactions of `source`: baskets or batches, Arrow lists, a matrix or a table.

    No more than `room()` baskets are drawn ahead from an iterator, so that a live generator gets
    its result as soon as a segment ends. If the source fails, the baskets before the failure come
    first.
    """
    package = type(source).__module__.partition(".")[0]
    if isinstance(source, Batch):
        yield source
    elif isinstance(source, list | tuple):
        yield from _from_sequence(source)
    elif isinstance(source, str | bytes | PathLike):
        raise InputError(f"to mine the file {source!r}, pass incmine.read_transactions(path)")
    elif isinstance(source, np.ndarray):
        yield from _from_numpy(source)
    elif package == "scipy" and hasattr(source, "tocsr"):
        matrix = source.tocsr()
        yield Batch.from_integers(matrix.indptr, matrix.indices).keep(matrix.data > 0)
    elif package == "pandas" and getattr(source, "ndim", None) == 1:
        is_arrow = hasattr(source.dtype, "pyarrow_dtype")
        yield from batches(source.array.__arrow_array__() if is_arrow else source.tolist())
    elif package == "polars" and type(source).__name__ == "Series":
        yield from _from_arrow(source.to_arrow())
    elif package == "pyarrow" and hasattr(source, "type"):
        yield from _from_arrow(source)
    elif is_table(source):
        from incmine.sources.readers.reader import read_transactions

        yield from table_batches(read_transactions(source))
    elif isinstance(source, Iterable):
        yield from _from_iterable(source, room)
    else:
        raise InputError(f"cannot read transactions from a {type(source).__name__}")


def is_table(source: Any) -> bool:
    kind = type(source)
    if kind.__name__ in ("Series", "ChunkedArray"):
        return False
    return hasattr(kind, "__arrow_c_stream__") or kind.__name__ == "LazyFrame"


def table_batches(reader: "Reader") -> Iterator[Batch]:
    """Nobody sees this reader's description, so what it leaves out is told by a warning."""
    try:
        yield from reader
    except InputError as error:
        if " --" not in str(error):
            raise
        advice = (
            "To give an option, pass incmine.read_transactions(table, ...) in the table's place"
        )
        raise InputError(f"{error}. {advice}") from None
    is_categorical = "categorical table" in reader.description
    if ": left out " in reader.description or (
        is_categorical and ", without " in reader.description
    ):
        warnings.warn(reader.description, stacklevel=2)


def _from_sequence(source: Sequence[Any]) -> Iterator[Batch]:
    for start in range(0, len(source), _LIST_CHUNK):
        baskets = source[start : start + _LIST_CHUNK]
        if type(baskets[0]) is np.ndarray:  # as pandas holds the lists of a Parquet file
            baskets = [b.tolist() if type(b) is np.ndarray else b for b in baskets]
        if (batch := checked_batch(baskets)) is None:
            yield from _from_iterable(baskets, lambda: CHUNK, start)
        else:
            yield batch


def _from_iterable(
    source: Iterable[Any], room: Callable[[], int], n_before: int = 0
) -> Iterator[Batch]:
    """Each basket is checked and copied as it is drawn: its source may use the list again."""
    baskets: list[list[Item]] = []
    wanted = min(room(), CHUNK)
    try:
        for number, element in enumerate(source, n_before + 1):
            is_batch = isinstance(element, Batch)
            if not is_batch:
                try:
                    baskets.append(as_transaction(element))
                except InputError as error:
                    raise InputError(f"transaction {number:,}: {error}") from None
            if is_batch or len(baskets) >= wanted:
                ready, baskets = baskets, []
                if ready:
                    yield Batch.from_lists(ready)
                if is_batch:
                    yield element
                wanted = min(room(), CHUNK)
    finally:
        if baskets:
            yield Batch.from_lists(baskets)


def _from_numpy(matrix: Array) -> Iterator[Batch]:
    """Each row is a basket. A matrix of booleans, or a wide one of 0 and 1, is one-hot."""
    if matrix.ndim != 2 or not matrix.size:
        yield from _from_sequence(np.atleast_1d(matrix).tolist())
        return
    kind, width = matrix.dtype.kind, matrix.shape[1]
    size = max(1, _CELLS // width)
    is_masked = np.ma.isMaskedArray(matrix)
    starts = range(0, len(matrix), size)
    is_onehot = kind == "b" or (
        kind in "iuf" and width > 2 and all(_is_binary(matrix[at : at + size]) for at in starts)
    )
    for start in starts:
        part = (
            matrix[start : start + size] if is_masked else np.asarray(matrix[start : start + size])
        )
        if is_onehot:
            is_set = np.ma.filled(part, 0) != 0
            yield Batch.from_integers(offsets_of(is_set.sum(axis=1)), np.nonzero(is_set)[1])
        elif kind in "iu" and not is_masked:
            yield Batch.from_integers(np.arange(len(part) + 1) * width, part.ravel())
        elif (
            kind == "f" and not is_masked and _is_whole(items := part[(is_set := ~np.isnan(part))])
        ):
            yield Batch.from_integers(offsets_of(is_set.sum(axis=1)), items.astype(np.int64))
        elif (batch := checked_batch(baskets := part.tolist())) is not None:
            yield batch
        else:
            yield from _from_iterable(baskets, lambda: CHUNK, start)


def _is_binary(numbers: Array) -> bool:
    return bool(((numbers == 0) | (numbers == 1)).all())


def _is_whole(numbers: Array) -> bool:
    return bool(((np.abs(numbers) < 2.0**63) & (numbers == np.floor(numbers))).all())


def _from_arrow(source: Any) -> Iterator[Batch]:
    from incmine.sources.readers.columns import baskets_of, holds_lists
    from incmine.sources.readers.items import RowError

    if not holds_lists(source):
        raise InputError(f"Arrow transactions are lists of items; got an array of {source.type}")
    n_before = 0
    for chunk in getattr(source, "chunks", [source]):
        for start in range(0, len(chunk), CHUNK):
            part = chunk[start : start + CHUNK]
            try:
                batch = baskets_of(part)
            except RowError as error:
                if error.row:
                    yield baskets_of(part[: error.row])
                raise InputError(f"transaction {n_before + error.row + 1:,}: {error}") from None
            yield batch
            n_before += len(part)
