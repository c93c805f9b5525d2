"""A key's state in Spark's state store, and what an executor does with it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from incmine.base.errors import CheckpointError, IncMineError
from incmine.data.clock import DAY, EARLIEST, LATEST
from incmine.miners.base import Miner, from_bytes
from incmine.miners.checkpoint import resumed
from incmine.miners.timeline import Place, Timeline
from incmine.sources.inputs import batches
from incmine.sources.readers.times import in_utc
from incmine.spark.columns import FIRST, Order
from incmine.spark.frames import SlideRows
from incmine.spark.watermark import Watermark

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql.streaming.state import GroupState

STATE_VERSION = 2
STATE_SCHEMA = "version int, miner binary, waiting binary, reached long, n_dropped long"
_ROWS_AT_A_TIME = 10_000  # of output, handed to Spark; an untuned guess


@dataclass
class _Stream:
    """A key's state. Only a window by count leaves `rows` waiting here, and uses `reached`."""

    miner: Any
    rows: pa.Table  # sorted, and not yet learnt
    reached: int = FIRST
    n_dropped: int = 0
    is_over: bool = False


@dataclass(frozen=True)
class Update(ABC):
    """What an executor does with one key in one micro-batch."""

    template: Miner
    key_names: list[str]
    order: Order
    slide_rows: SlideRows
    watermark: Watermark | None

    def __call__(
        self, key: tuple[Any, ...], chunks: "Iterator[pd.DataFrame]", state: "GroupState"
    ) -> "Iterator[pd.DataFrame]":
        named = dict(zip(self.key_names, key, strict=True))
        try:
            stream = self._restore(chunks, state)
            tables: list[pa.Table] = []
            n_rows = 0
            for _ in self._steps(stream, state):
                n_dropped = stream.n_dropped + getattr(stream.miner, "n_dropped", 0)
                tables.append(self.slide_rows(stream.miner, n_dropped))
                n_rows += len(tables[-1])
                if n_rows >= _ROWS_AT_A_TIME:
                    yield _with_key(named, tables)
                    tables, n_rows = [], 0
            if n_rows:
                yield _with_key(named, tables)
            if stream.is_over:
                state.remove()
            else:
                stored = stream.miner.to_bytes(), _to_bytes(stream.rows)
                state.update((STATE_VERSION, *stored, stream.reached, stream.n_dropped))
        except IncMineError as error:
            which = ", ".join(f"{name} = {_plain(value)!r}" for name, value in named.items())
            raise type(error)(f"key {which}: {error}") from None

    @abstractmethod
    def _steps(self, stream: _Stream, state: "GroupState") -> Iterator[None]:
        """Learn what can be learnt, pause after every slide, and say when to wake the key."""

    def _restore(self, chunks: "Iterator[pd.DataFrame]", state: "GroupState") -> _Stream:
        items = next(field.type for field in self.slide_rows.schema if pa.types.is_list(field.type))
        schema = pa.schema([("_items", items), ("_order", pa.int64()), ("_tie", pa.int64())])
        stream = _Stream(None, schema.empty_table())
        if state.exists:
            version, snapshot, waiting, stream.reached, stream.n_dropped = state.get
            if version > STATE_VERSION:
                raise CheckpointError(f"the state has format version {version}; upgrade incmine")
            stream.miner = resumed(from_bytes(snapshot), self.template, "the query's checkpoint")
            if waiting:
                stream.rows = pa.ipc.open_stream(waiting).read_all()
            if version == 1:
                orders = np.append(stream.rows["_order"].to_numpy(), stream.reached)
                orders = self.order.from_version_1(orders)
                stream.rows = stream.rows.set_column(1, "_order", pa.array(orders[:-1]))
                stream.reached = int(orders[-1])
        else:
            stream.miner = from_bytes(self.template.to_bytes())
        arrived = [
            pa.Table.from_pandas(chunk, schema, preserve_index=False, nthreads=1)
            for chunk in chunks
            if len(chunk)
        ]
        rows = pa.concat_tables([stream.rows, *arrived]).replace_schema_metadata()
        stream.rows = rows.take(np.lexsort((rows["_tie"].to_numpy(), rows["_order"].to_numpy())))
        return stream


@dataclass(frozen=True)
class ByCount(Update):
    """The miner knows no order, so rows wait, and are found to be late, out here."""

    allowance: int
    drop_late: bool
    forget_after: int

    def _steps(self, stream: _Stream, state: "GroupState") -> Iterator[None]:
        order = stream.rows["_order"].to_numpy()
        n_late = int(order.searchsorted(stream.reached))
        if n_late and not self.drop_late:
            raise self.order.late_error(int(order[0]), stream.reached)
        stream.n_dropped += n_late
        if len(order):
            stream.reached = max(stream.reached, int(order[-1]) - self.allowance)
        if self.watermark:
            due = stream.reached + self.allowance + self.forget_after
            stream.is_over = state.hasTimedOut and (self.watermark.time(state) or FIRST) >= due
            if not stream.is_over:
                self.watermark.wake(state, due)
        stop = len(order) if stream.is_over else int(order.searchsorted(stream.reached, "right"))
        ready, stream.rows = stream.rows["_items"][n_late:stop], stream.rows[stop:]
        yield from stream.miner.steps(ready)


@dataclass(frozen=True)
class ByTime(Update):
    """The miner itself holds rows back. It drops or refuses those that its own rows made late."""

    def _steps(self, stream: _Stream, state: "GroupState") -> Iterator[None]:
        miner, rows, stream.rows = stream.miner, stream.rows, stream.rows[:0]
        timeline = Timeline(
            miner.segment_duration, miner.timezone, miner.allowed_lateness, miner.drop_late
        )
        clock, times = timeline.clock, rows["_order"].to_numpy()
        if self.order.is_wall_clock:
            times = in_utc(times.clip(EARLIEST - DAY, LATEST + DAY), clock)

        n_late = due = 0
        if self.watermark and (now := self.watermark.time(state)):
            yield from miner.advance(clock.local(now))
            # A new miner would take these rows, and give slides for periods that have had theirs.
            place, _ = timeline.opened(Place(), timeline.open_at(now))
            n_late, due = int(times.searchsorted(place.start)), place.due
            if n_late and not miner.drop_late:
                raise timeline.refusal(place, int(times[0]), miner.n_seen + 1)
            stream.n_dropped += n_late
        times = times[n_late:]
        for batch in batches(rows["_items"][n_late:]):
            yield from miner.steps(replace(batch, times=times[: len(batch)]))
            times = times[len(batch) :]

        if self.watermark:
            may_be_empty = state.hasTimedOut and not (miner.n_pending or miner.n_held)
            stream.is_over = may_be_empty and not miner.result().n_transactions
            if not stream.is_over:
                self.watermark.wake(state, due)


def _to_bytes(table: pa.Table) -> bytes | None:
    if not len(table):
        return None
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.integer) else value


def _with_key(key: dict[str, Any], tables: list[pa.Table]) -> "pd.DataFrame":
    import pandas as pd

    frame = pa.concat_tables(tables).to_pandas(use_threads=False)
    for position, (name, value) in enumerate(key.items()):
        # Spark joins the frames of several keys, where a null key would turn integers into floats.
        kind = object if isinstance(value, int | np.integer) else None
        frame.insert(position, name, pd.Series([_plain(value)] * len(frame), dtype=kind))
    return frame
