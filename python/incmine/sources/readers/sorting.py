"""Bring the rows of each basket together, out of core. Only this module needs DuckDB."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError
from incmine.base.limits import poll_cancel
from incmine.data.batch import Batch
from incmine.sources.readers import columns as cols
from incmine.sources.readers.columns import to_arrow
from incmine.sources.readers.events import Events

_SETTINGS: dict[str, Any] = {
    "memory_limit": "256MB",
    "threads": 2,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_BLOCK_ROWS = 2**16  # fetched at a time; an untuned guess


def in_order(
    events: Iterable[Events], keys: Sequence[str], *, by_time: bool, name: str
) -> Iterator[Events]:
    """Baskets in the order of their first row or, `by_time`, of their first time."""
    try:
        with (
            tempfile.TemporaryDirectory(prefix="incmine-") as folder,
            duckdb.connect(str(Path(folder, "rows.db")), config=_SETTINGS) as database,
        ):
            database.execute("SET enable_progress_bar = false")
            n_rows = 0
            for part in events:
                rows = _flat(part, n_rows)
                database.register("part", rows)
                database.execute(
                    f"{'INSERT INTO rows' if n_rows else 'CREATE TABLE rows AS'} FROM part"
                )
                n_rows += len(rows)
            if n_rows:
                yield from map(_events, _fetch(database, _query(keys, by_time)))
    except (duckdb.Error, OSError) as error:
        raise InputError(
            f"cannot group the rows of {name} in {tempfile.gettempdir()} (TMPDIR names another "
            f"folder): {str(error).splitlines()[0]}"
        ) from None


def _query(keys: Sequence[str], by_time: bool) -> str:
    if by_time and len(keys) == 1:
        return "FROM rows ORDER BY time, position"
    key, time = ", ".join(keys), "time, " * by_time
    return (
        f"SELECT rows.* FROM rows JOIN (SELECT {key}, {'min(time) AS start, ' * by_time}"
        f"min(position) AS first FROM rows GROUP BY {key}) USING ({key}) "
        f"ORDER BY {'start, ' * by_time}first, {time}position"
    )


def _fetch(database: Any, query: str) -> Iterator[pa.RecordBatch]:
    """DuckDB works on another thread, so that this one can be cancelled."""

    def blocks() -> Iterator[pa.RecordBatch]:
        yield from filter(len, database.sql(query).to_arrow_reader(_BLOCK_ROWS))

    stream = blocks()

    def fetch(future: Future[pa.RecordBatch | None]) -> None:
        try:
            future.set_result(next(stream, None))
        except BaseException as error:
            future.set_exception(error)

    while True:
        future: Future[pa.RecordBatch | None] = Future()
        try:
            Thread(target=fetch, args=[future]).start()  # a pool closes with the main thread
        except RuntimeError:  # and some versions of Python then start no thread
            fetch(future)
        try:
            while not wait([future], 0.1).done:
                poll_cancel()
        except BaseException:
            while not future.done():
                database.interrupt()
                wait([future], 0.1)
            raise
        if (block := future.result()) is None:
            return
        yield block


def _flat(events: Events, position: int) -> pa.Table:
    """A row for each item, or a null where there is none. A quote tells a text from an integer."""
    rows, marks = events
    lengths = np.diff(rows.offsets)
    sources = np.arange(len(rows)).repeat(np.maximum(lengths, 1))
    codes, items = rows.distinct()
    spelled = pa.array([f"'{x}" if isinstance(x, str) else str(x) for x in items], pa.string())
    has_item = lengths[sources] > 0
    places = np.zeros(len(sources), np.int32)
    places[has_item] = codes
    flat = marks.take(to_arrow(sources))
    flat = flat.append_column("item", spelled.take(to_arrow(places, has_item)))
    flat = flat.append_column("position", to_arrow(position + np.arange(len(sources))))
    return flat if rows.times is None else flat.append_column("time", to_arrow(rows.times[sources]))


def _events(block: pa.RecordBatch) -> Events:
    codes, spelled = cols.coded(block["item"])
    items = [x[1:] if x[0] == "'" else int(x) for x in spelled]
    rows = Batch.from_codes(offsets_of(codes >= 0), codes[codes >= 0], items)
    if "time" in block.schema.names:
        rows = replace(rows, times=cols.to_numpy(block["time"]))
    return Events(rows, pa.Table.from_batches([block]))
