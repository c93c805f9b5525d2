"""Turn whatever a user hands to a miner into batches."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np

from incmine.batch import Batch, Item, as_transaction
from incmine.errors import InputError

CHUNK = 65_536


def batches(source: Any, room: Callable[[], int] = lambda: CHUNK) -> Iterator[Batch]:
    """The transactions of `source`: a batch, Arrow lists, or an iterable of baskets or batches.

    No more than `room()` baskets are drawn ahead, so that a live generator gets its result as soon
    as a segment ends. If the source fails, the baskets before the failure come first.
    """
    if isinstance(source, Batch):
        yield source
    elif type(source).__module__.startswith("pyarrow"):
        yield from _from_arrow(source)
    elif isinstance(source, str | bytes | PathLike):
        raise InputError(f"to mine the file {source!r}, pass incmine.read_transactions(path)")
    elif isinstance(source, Iterable):
        yield from _from_iterable(source, room)
    else:
        raise InputError(f"cannot read transactions from a {type(source).__name__}")


def _from_iterable(source: Iterable[Any], room: Callable[[], int]) -> Iterator[Batch]:
    baskets: list[list[Item]] = []
    wanted, n_read = min(room(), CHUNK), 0
    try:
        for n_read, element in enumerate(source, 1):
            is_batch = isinstance(element, Batch)
            if not is_batch:
                try:
                    baskets.append(as_transaction(element))
                except InputError as error:
                    raise InputError(f"transaction {n_read:,}: {error}") from None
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


def _from_arrow(source: Any) -> Iterator[Batch]:
    import pyarrow as pa

    for chunk in source.chunks if isinstance(source, pa.ChunkedArray) else [source]:
        if chunk.type == pa.list_(pa.int32()) and not chunk.null_count + chunk.values.null_count:
            offsets, values = chunk.offsets, chunk.values
            yield Batch(
                np.frombuffer(offsets.buffers()[1], np.int32, len(offsets), 4 * offsets.offset),
                np.frombuffer(values.buffers()[1], np.int32, len(values), 4 * values.offset),
            )
        else:
            yield from _from_iterable(chunk.to_pylist(), lambda: CHUNK)
