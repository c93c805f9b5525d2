"""Tables whose columns have types: Parquet and Arrow files, and tables in memory."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from incmine.base.errors import InputError
from incmine.data.batch import Item
from incmine.sources.readers.blocks import InputTable, TypedBlock
from incmine.sources.readers.columns import Column
from incmine.sources.readers.guessing.sniffing import SAMPLE_ROWS
from incmine.sources.readers.options import Options
from incmine.sources.readers.streams import Input, OpenInput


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


def _sliced(batches: Iterable[pa.RecordBatch]) -> Iterator[Sequence[Column]]:
    for batch in batches:
        size = _block_rows(batch.num_columns)
        for start in range(0, len(batch), size):
            yield batch.slice(start, size).columns


@contextmanager
def columnar_table(source: Input, stream: OpenInput) -> Iterator[InputTable]:
    """A Parquet or Arrow file. Only an Arrow stream can be read before its end has come."""
    kind = str(stream.columnar)
    with ExitStack() as stack, source.explaining(pa.ArrowException):
        path = source.path
        if kind == "Arrow stream" and source.is_pipe:
            live = pa.ipc.open_stream(io.BufferedReader(stream.content))
            yield _table(source.name, kind, live.schema.names, lambda: _sliced(live), is_pipe=True)
            return
        if source.is_pipe or stream.is_compressed:
            copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="incmine-"))
            shutil.copyfileobj(stream.content, copy)
            copy.flush()
            path = copy.name  # type: ignore[assignment]

        def batches() -> Iterator[pa.RecordBatch]:
            with pa.OSFile(str(path)) as file:
                _, parts = _open(file, kind)
                for batch, share in parts:
                    source.advance(int(share * (source.size or 0)))
                    yield batch
            source.advance(source.size or 0)

        with pa.OSFile(str(path)) as file:
            schema, _ = _open(file, kind)
        yield _table(source.name, kind, schema.names, lambda: _sliced(batches()))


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
    package, kind = type(source).__module__.partition(".")[0], type(source).__name__
    if package == "pandas" and kind == "DataFrame":
        return _from_pandas(source, options)
    if package == "polars" and kind in ("DataFrame", "LazyFrame"):
        source = source.lazy().collect().to_arrow()
    if isinstance(source, pa.RecordBatch):
        source = pa.Table.from_batches([source])
    label = f"{package} {kind}"
    if isinstance(source, pa.Table):
        table = source
        return _table("the table", label, table.schema.names, lambda: _sliced(table.to_batches()))
    if hasattr(source, "__arrow_c_stream__") and kind not in ("Series", "ChunkedArray"):
        live = pa.RecordBatchReader.from_stream(source)
        return _table("the table", label, live.schema.names, lambda: _sliced(live), is_pipe=True)
    raise InputError(
        f"read_transactions takes paths, '-' and tables; got {source!r:.60}. A miner takes a "
        "list of baskets as it is, and several paths go in as read_transactions(*paths)"
    )


def _from_pandas(frame: Any, options: Options) -> InputTable:
    """The index is no column, unless an option names it or it holds the times."""
    named = {str(name).casefold() for name in options.columns}
    is_named = any(str(name).casefold() in named for name in frame.index.names if name)
    if is_named or (options.wants_time and not options.time and frame.index.dtype.kind == "M"):
        frame = frame.rename_axis("timestamp") if frame.index.names == [None] else frame
        frame = frame.reset_index(allow_duplicates=True)
    names = [name if isinstance(name, int | str) else _label(name) for name in frame.columns]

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
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # such as integers among texts
        return series.tolist()
    if series.dtype == object and pa.types.is_nested(array.type) and str in map(type, series):
        return series.tolist()  # pyarrow would read a text among lists as its letters
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
