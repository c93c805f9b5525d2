"""Many streams: one miner for each key, kept in Spark's state store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from incmine.base.errors import CheckpointError, IncMineError, InputError, ParameterError
from incmine.base.parameters import duration, whole
from incmine.miners.base import Miner, from_bytes
from incmine.miners.checkpoint import resumed
from incmine.results.result import Result
from incmine.sources.inputs import batches
from incmine.spark.frames import Answer, SlideRows, column, late_error, transactions

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame

STATE_VERSION = 1
_STATE = "version int, miner binary, waiting binary, reached long, n_dropped long"
_ROWS_AT_A_TIME = 10_000  # of output, handed to Spark; an untuned guess


def mine_by_key(
    stream: "DataFrame",
    miner: Miner,
    *,
    key: str | Sequence[str],
    items: str,
    order: str,
    answer: Answer = Result.closed,
    allowed_lateness: int | str = 0,
    drop_late: bool = False,
) -> "DataFrame":
    """A stream of each key's itemsets or rules, slide by slide.

    Args:
        stream: A streaming DataFrame with one transaction a row.
        miner: Each key starts with a copy of it.
        key: The column, or columns, that tell the streams apart.
        items: An array column of integers or strings.
        order: An integer or time column that orders a key's transactions.
        answer: What to show of a result, such as `lambda result: result.rules(0.6)`.
        allowed_lateness: Rows wait until their key's order has gone on by this much: a number or
            a duration. A time window uses its own `allowed_lateness` and `drop_late`.
        drop_late: Drop later rows and count them in `n_dropped`, in place of failing.
    """
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StructType

    if not stream.isStreaming:
        raise InputError("mine_by_key needs a streaming DataFrame, from spark.readStream")
    has_time = bool(miner.parameters.get("segment_duration"))
    if has_time and (allowed_lateness or drop_late):
        raise ParameterError("give allowed_lateness and drop_late to the miner of a time window")
    if isinstance(allowed_lateness, str):
        allowed_lateness = duration("allowed_lateness", allowed_lateness, zero=True)
    allowance = whole("allowed_lateness", allowed_lateness, 0, 2**62)

    keys = [column(stream, "key", name)[0] for name in ([key] if isinstance(key, str) else key)]
    rows = stream.select(*keys, *transactions(stream, items, order, has_time))
    key_fields = rows.schema.fields[: len(keys)]
    slide_rows = SlideRows(answer, miner.result(), dict(rows.dtypes)["_items"], has_time)
    names = [field.name for field in key_fields]
    if clashes := {name.lower() for name in names} & set(slide_rows.schema.names):
        raise InputError(f"key: rename column {clashes.pop()!r}, since the output has one too")

    update = _Update(miner, names, slide_rows, allowance, drop_late)
    schema = StructType([*key_fields, *from_arrow_schema(slide_rows.schema).fields])
    grouped = rows.groupBy(*(rows[i] for i in range(len(keys))))
    return grouped.applyInPandasWithState(
        lambda key, chunks, state: update(key, chunks, state), schema, _STATE, "append", "NoTimeout"
    )


@dataclass(frozen=True)
class _Update:
    """What an executor does with one key's rows of one micro-batch."""

    template: Miner
    key_names: list[str]
    slide_rows: SlideRows
    allowance: int
    drop_late: bool

    def __call__(
        self, key: tuple[Any, ...], chunks: "Iterator[pd.DataFrame]", state: Any
    ) -> "Iterator[pd.DataFrame]":
        named = dict(zip(self.key_names, key, strict=True))
        try:
            tables: list[pa.Table] = []
            for table in self._slides(chunks, state):
                tables.append(table)
                if sum(map(len, tables)) >= _ROWS_AT_A_TIME:
                    yield _with_key(named, tables)
                    tables = []
            if sum(map(len, tables)):
                yield _with_key(named, tables)
        except IncMineError as error:
            which = ", ".join(f"{name} = {value!r}" for name, value in named.items())
            raise type(error)(f"key {which}: {error}") from None

    def _slides(self, chunks: "Iterator[pd.DataFrame]", state: Any) -> Iterator[pa.Table]:
        miner, waiting, reached, n_dropped = self._restore(state)
        items = next(field.type for field in self.slide_rows.schema if pa.types.is_list(field.type))
        schema = pa.schema([("_items", items), ("_order", pa.int64()), ("_tie", pa.int64())])
        arrived = [
            pa.Table.from_pandas(c, schema, preserve_index=False, nthreads=1) for c in chunks
        ]
        rows = pa.concat_tables([*waiting, *arrived]).replace_schema_metadata()
        order = rows["_order"].to_numpy()
        by_order = np.lexsort((rows["_tie"].to_numpy(), order))
        rows, order = rows.take(by_order), order[by_order]

        start, stop = 0, len(rows)
        if not self.slide_rows.has_time:  # else the miner itself holds back, drops or refuses
            start = int(order.searchsorted(reached))
            if start and not self.drop_late:
                raise late_error(int(order[0]), reached)
            reached = max(reached, int(order[-1]) - self.allowance)
            stop = int(order.searchsorted(reached, "right"))
        n_dropped += start
        for batch in batches(rows["_items"][start:stop]):
            times = order[start : start + len(batch)] if self.slide_rows.has_time else None
            start += len(batch)
            for _ in miner.steps(replace(batch, times=times)):
                result = miner.slide_result()
                yield self.slide_rows(result, n_dropped + getattr(miner, "n_dropped", 0))
        state.update((STATE_VERSION, miner.to_bytes(), _to_bytes(rows[stop:]), reached, n_dropped))

    def _restore(self, state: Any) -> tuple[Miner, list[pa.Table], int, int]:
        if not state.exists:
            return from_bytes(self.template.to_bytes()), [], -(2**63), 0
        version, snapshot, waiting, reached, n_dropped = state.get
        if version != STATE_VERSION:
            raise CheckpointError(f"the state has format version {version}; upgrade incmine")
        miner = resumed(from_bytes(snapshot), self.template, "the query's checkpoint")
        return (
            miner,
            [pa.ipc.open_stream(waiting).read_all()] if waiting else [],
            reached,
            n_dropped,
        )


def _to_bytes(table: pa.Table) -> bytes | None:
    if not len(table):
        return None
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def _with_key(key: dict[str, Any], tables: list[pa.Table]) -> "pd.DataFrame":
    frame = pa.concat_tables(tables).to_pandas(use_threads=False)
    for position, (name, value) in enumerate(key.items()):
        frame.insert(position, name, [value] * len(frame))
    return frame
