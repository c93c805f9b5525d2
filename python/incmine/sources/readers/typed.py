"""Tables whose columns have types: Parquet and Arrow files and folders, and tables in memory."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from incmine.base.errors import InputError
from incmine.data.batch import Item
from incmine.sources.readers.blocks import InputTable, TypedBlock
from incmine.sources.readers.columns import Column, flattened
from incmine.sources.readers.guessing.names import Role, role
from incmine.sources.readers.guessing.sniffing import SAMPLE_ROWS
from incmine.sources.readers.options import Options
from incmine.sources.readers.streams import Input, OpenInput

_SMALL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")


def _block_rows(n_columns: int) -> int:
    return min(2**16, max(2**10, 2**23 // max(n_columns, 1)))


def _table(
    name: str,
    kind: str,
    names: Sequence[Item],
    parts: Callable[[], Iterable[Sequence[Column]]],
    *,
    is_pipe: bool = False,
) -> InputTable:
    def blocks() -> Iterator[TypedBlock]:
        row = 1
        for columns in parts():
            if n_rows := len(columns[0]) if columns else 0:
                yield TypedBlock(name, "row", np.arange(row, row + n_rows), columns)
                row += n_rows

    stream = blocks()
    first = next(stream, None)
    sample = TypedBlock(name, "row", np.arange(0), [[] for _ in names]) if first is None else first
    once = chain([] if first is None else [first], stream)
    again = (lambda: once) if is_pipe else blocks
    return InputTable(name, kind, names, sample.head(SAMPLE_ROWS), again, is_pipe)


def _arrow_table(
    name: str,
    kind: str,
    schema: pa.Schema,
    batches: Callable[[], Iterable[pa.RecordBatch]],
    *,
    is_pipe: bool = False,
) -> InputTable:
    """The index that pandas has stored is a column here, as it is in a CSV file."""
    names = [n for f in schema for n, _ in flattened(f.name, pa.nulls(0, f.type))]

    def parts() -> Iterator[Sequence[Column]]:
        size = _block_rows(len(names))
        for batch in batches():
            for start in range(0, len(batch), size):
                columns = batch.slice(start, size).columns
                yield [_readable(inner) for c in columns for _, inner in flattened("", c)]

    return _table(name, kind, names, parts, is_pipe=is_pipe)


def _readable(column: pa.Array) -> Column:
    """The intervals of `pd.cut`, which pandas stores as a type of its own, become texts."""
    kind = getattr(column.type, "value_type", column.type)
    if getattr(kind, "extension_name", None) in ("pandas.interval", "pandas.period"):
        return _from_series(pa.table({"cells": column}).to_pandas()["cells"])
    return column


def parts_table(source: Input) -> InputTable:
    """Parquet files as one table. A folder such as `day=mon` gives a column, as in Spark."""
    import pyarrow.dataset as ds

    with source.explaining(pa.ArrowException):
        paths, base = list(map(str, source.files)), str(source.path)
        dataset = ds.dataset(paths, partitioning=_folder_columns(source), partition_base_dir=base)
        schemas = (part.physical_schema for part in dataset.get_fragments())
        schema = pa.unify_schemas([dataset.schema, *schemas], promote_options="permissive")

    def batches() -> Iterator[pa.RecordBatch]:
        with source.explaining(pa.ArrowException):
            for n, part in enumerate(dataset.get_fragments(), 1):
                yield from part.to_batches(schema, batch_readahead=1)
                source.advance((source.size or 0) * n // len(paths))

    kind = f"{len(paths):,} Parquet file{'s' * (len(paths) != 1)}"
    return _arrow_table(source.name, kind, schema, batches)


def _folder_columns(source: Input) -> Any:
    """Those that only the folders have. Polars keeps such a column in the files as well."""
    import pyarrow.dataset as ds

    stored = ds.dataset(source.files[0]).schema.names
    values: dict[str, list[str]] = {}
    for path in source.files:
        for folder in Path(os.path.relpath(path, source.path)).parent.parts:
            name, equals, value = map(unquote, folder.partition("="))
            if equals and name not in stored:
                values.setdefault(name, []).append(value)

    def kind(texts: list[str]) -> pa.DataType:  # `shop=01` is a text
        known = set(texts) - {"__HIVE_DEFAULT_PARTITION__"}
        return pa.int32() if all(map(_SMALL_INTEGER.fullmatch, known)) else pa.string()

    return ds.partitioning(pa.schema({n: kind(v) for n, v in values.items()}), flavor="hive")


@contextmanager
def columnar_table(source: Input, stream: OpenInput) -> Iterator[InputTable]:
    """A Parquet or Arrow file. Only an Arrow stream can be read before its end has come."""
    kind = str(stream.columnar)
    with ExitStack() as stack, source.explaining(pa.ArrowException):
        path = source.path
        if kind == "Arrow stream" and source.is_pipe:
            live = pa.ipc.open_stream(io.BufferedReader(stream.content))
            yield _arrow_table(source.name, kind, live.schema, lambda: live, is_pipe=True)
            return
        if source.is_pipe or stream.is_compressed:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="incmine-"))
            with (path := Path(folder, "copy")).open("wb") as copy:
                shutil.copyfileobj(stream.content, copy)

        def batches() -> Iterator[pa.RecordBatch]:
            with pa.OSFile(str(path)) as file:
                _, parts = _open(file, kind)
                for batch, share in parts:
                    source.advance(int(share * (source.size or 0)))
                    yield batch
            source.advance(source.size or 0)

        with pa.OSFile(str(path)) as file:
            schema, _ = _open(file, kind)
        yield _arrow_table(source.name, kind, schema, batches)


def _open(file: Any, kind: str) -> tuple[pa.Schema, Iterator[tuple[pa.RecordBatch, float]]]:
    """The schema, and each batch with the share of the file that has been read with it."""
    if kind == "Parquet":
        import pyarrow.parquet as pq

        parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        size, n_rows = _block_rows(len(parquet.schema_arrow)), parquet.metadata.num_rows
        parts = enumerate(parquet.iter_batches(size), 1)
        return parquet.schema_arrow, ((b, min(1, n * size / n_rows)) for n, b in parts)
    if kind == "Arrow":
        arrow = pa.ipc.open_file(file)
        n_batches = arrow.num_record_batches
        return arrow.schema, ((arrow.get_batch(n), (n + 1) / n_batches) for n in range(n_batches))
    live = pa.ipc.open_stream(file)
    return live.schema, ((batch, file.tell() / file.size()) for batch in live)


def memory_table(source: Any, options: Options) -> InputTable:
    """A pandas or Polars data frame, an Arrow table, or whatever can give an Arrow stream."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__}
    label = f"{type(source).__module__.partition('.')[0].lstrip('_')} {type(source).__name__}"
    if ("pandas", "DataFrame") in kinds:
        return _from_pandas(source, options)
    if kinds & {("polars", "DataFrame"), ("polars", "LazyFrame")}:
        source = _from_polars(source.lazy().collect())
    if isinstance(source, list) and source and isinstance(source[0], dict):
        from incmine.sources.readers.jsonl import events_table

        return events_table(source, "a list of events", options)
    if isinstance(source, pa.RecordBatch):
        source = pa.Table.from_batches([source])
    if isinstance(source, pa.Table):
        return _arrow_table("the table", label, source.schema, source.to_batches)
    is_column = any(name in ("Series", "ChunkedArray") for _, name in kinds)
    if hasattr(source, "__arrow_c_stream__") and not is_column:
        live = pa.RecordBatchReader.from_stream(source)
        table = _arrow_table("the table", label, live.schema, lambda: live, is_pipe=True)
        if isinstance(source, pa.RecordBatchReader) and not len(table.sample):
            raise InputError(
                "the RecordBatchReader has no rows left. It can be read only once; to read it "
                "again, keep its read_all()"
            )
        return replace(table, has_end=True)
    raise InputError(
        f"read_transactions takes paths, '-' and tables; got {source!r:.60}. A miner takes a "
        "list of baskets as it is, and several paths go in as read_transactions(*paths)"
    )


def _from_polars(frame: Any) -> pa.Table:
    """Arrow has no type for integers of 128 bits, but has decimals."""
    import polars as pl

    wide = [name for name, kind in frame.schema.items() if str(kind) in ("Int128", "UInt128")]
    try:
        return frame.cast(dict.fromkeys(wide, pl.Decimal(38, 0))).to_arrow()
    except (pa.ArrowException, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"the table has a column that Arrow cannot hold: {cause}") from None


def _from_pandas(frame: Any, options: Options) -> InputTable:
    """The index is no column, unless an option names it, or it holds the times or groups rows."""
    named = {str(name).casefold() for name in options.sought}
    is_named = any(str(name).casefold() in named for name in frame.index.names if name)
    is_named |= any(
        role(name) in (Role.RECEIPT, Role.OWNER) and frame.index.get_level_values(at).has_duplicates
        for at, name in enumerate(frame.index.names)
        if name not in frame.columns
    )
    if is_named or (options.wants_time and not options.time and frame.index.dtype.kind == "M"):
        frame = frame.rename_axis("timestamp") if frame.index.names == [None] else frame
        frame = frame.reset_index(allow_duplicates=True)
    names = [name if isinstance(name, int | str) else _label(name) for name in frame.columns]
    firsts = frame.head(SAMPLE_ROWS).select_dtypes(object).to_numpy().flat
    if any(isinstance(cell, dict) for cell in firsts):
        from incmine.sources.readers.jsonl import events_table

        return events_table(frame.to_dict("records"), "pandas DataFrame", options)

    def parts() -> Iterator[list[Column]]:
        size = _block_rows(len(names))
        for start in range(0, len(frame), size):
            yield [_from_series(series) for _, series in frame.iloc[start : start + size].items()]

    return _table("the table", "pandas DataFrame", names, parts)


def _label(name: Any) -> Item:
    """`unstack` leaves names such as ('Quantity', 'milk'), of which the last part is the item."""
    name = name[-1] if isinstance(name, tuple) else name
    return int(name) if isinstance(name, int | np.integer) else str(name)


def _from_series(series: Any) -> Column:
    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    if str(getattr(series.dtype, "categories", series).dtype).startswith(("interval", "period")):
        series = series.astype(str).where(series.notna())
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # such as integers among texts
        return series.tolist()
    if series.dtype == object and pa.types.is_nested(array.type) and str in map(type, series):
        return series.tolist()  # pyarrow would read a text among lists as its letters
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
