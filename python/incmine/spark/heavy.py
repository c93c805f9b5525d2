"""One heavy stream: executors summarise IncMine's segments, and the driver folds them in order."""

import os
import pickle
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from incmine.base.errors import CheckpointError, InputError, ParameterError
from incmine.base.files import remove_drafts, replacing
from incmine.miners.base import from_bytes, load_with_notes
from incmine.miners.checkpoint import resumed
from incmine.miners.incmine import IncMine
from incmine.results.result import Result
from incmine.spark.columns import FIRST, Order, transactions
from incmine.spark.folders import Folders, mounted
from incmine.spark.frames import Answer, SlideRows

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.streaming import DataStreamWriter

# The driver holds the summaries of two partitions at a time; an untuned guess.
ROWS_A_PARTITION = 500_000
_MOST_CORES = 10_000


def parallel_slides(
    miner: IncMine, frame: "DataFrame", *, items: str, order: str
) -> Iterator[Result]:
    """Learn a DataFrame that is no stream, and yield the result after every finished segment."""
    _check(miner)
    if frame.isStreaming:
        raise InputError("parallel_slides needs a DataFrame that ends; use mine_heavy_stream")
    columns, _ = transactions(frame, items, order, False)
    return _slides(miner, frame.select(*columns), frame.count())


def mine_heavy_stream(
    stream: "DataFrame",
    miner: IncMine,
    *,
    items: str,
    order: str,
    output: str | os.PathLike[str],
    checkpoint: str | os.PathLike[str],
    answer: Answer = Result.closed,
    drop_late: bool = False,
) -> "DataStreamWriter":
    """A query, ready for `.start()`, that writes each micro-batch's slides as one Parquet file.

    `output` and `checkpoint` are folders on a file system that the driver has mounted. The other
    arguments are those of `mine_by_key`.
    """
    _check(miner)
    if not stream.isStreaming:
        raise InputError("mine_heavy_stream needs a streaming DataFrame; use parallel_slides")
    columns, meaning = transactions(stream, items, order, False)
    rows = stream.select(*columns)
    slide_rows = SlideRows(answer, miner, dict(rows.dtypes)["_items"], False)
    folders = Folders(mounted("output", output), mounted("checkpoint", checkpoint))
    fold = _Fold(miner, folders, meaning, slide_rows, drop_late)
    fold.restore()  # so what does not fit is refused before the query starts
    location = f"file:{folders.spark.as_posix()}"
    return rows.writeStream.option("checkpointLocation", location).foreachBatch(fold)


def _check(miner: IncMine) -> None:
    if not isinstance(miner, IncMine) or miner.adaptive or miner.segment_duration:
        raise ParameterError("a heavy stream needs an IncMine with a segment_length, not adaptive")


@dataclass(frozen=True)
class _Fold:
    """Learns a micro-batch, replaces its file, and only then saves the miner.

    So a batch that Spark runs again is either skipped or writes the same file once more.
    """

    template: IncMine
    folders: Folders
    order: Order
    slide_rows: SlideRows
    drop_late: bool

    def restore(self) -> tuple[Any, dict[str, Any]]:
        saved, query = self.folders.miner, self.folders.query()
        if saved.exists():
            miner, notes = load_with_notes(saved)
            miner = resumed(miner, self.template, str(saved))
        else:
            miner = from_bytes(self.template.to_bytes())
            notes = {"query": query, "batch": -1, "reached": FIRST, "n_dropped": 0}
        if "query" not in notes:  # format version 1
            (reached,) = self.order.from_version_1(np.array([notes["reached"]])).tolist()
            notes |= {"query": query, "reached": reached}
        if notes["query"] != query:
            raise self._mismatch()
        self.folders.check_output(notes["batch"] + 1)
        return miner, notes

    def _mismatch(self) -> CheckpointError:
        return CheckpointError(
            f"{self.folders.miner} does not belong to Spark's checkpoint beside it; "
            "bring both back from one copy, or give a new checkpoint and a new output folder"
        )

    def __call__(self, rows: "DataFrame", batch: int) -> None:
        from pyspark.sql import functions

        miner, notes = self.restore()
        if batch == notes["batch"]:
            return
        if batch != notes["batch"] + 1:
            raise self._mismatch()
        self.folders.claim_output()
        with ExitStack() as stack:
            is_late = rows["_order"] < notes["reached"]
            ends = functions.min("_order"), functions.max("_order")
            sizes = functions.count_if(is_late), functions.count_if(~is_late)
            first, last, n_late, n_rows = rows.agg(*ends, *sizes).collect()[0]
            if n_late and not self.drop_late:
                raise self.order.late_error(first, notes["reached"])
            reached = notes["reached"] if last is None else max(last, notes["reached"])
            notes |= {"batch": batch, "reached": reached, "n_dropped": notes["n_dropped"] + n_late}

            path = self.folders.slides(batch)
            remove_drafts(path)
            file = stack.enter_context(replacing(path))
            writer = stack.enter_context(pq.ParquetWriter(file, self.slide_rows.schema))
            for result in _slides(miner, rows.where(~is_late), n_rows):
                writer.write_table(self.slide_rows(miner, notes["n_dropped"], result))
        miner.save(self.folders.miner, notes)


def _n_cores(spark: "SparkSession") -> int:
    """Spark's default parallelism. Spark Connect shows it only in how it splits a range."""
    from pyspark.sql import functions

    parts = spark.range(_MOST_CORES).select(functions.spark_partition_id().alias("part"))
    return parts.agg(functions.max("part")).collect()[0][0] + 1


def _slides(miner: IncMine, rows: "DataFrame", n_rows: int) -> Iterator[Result]:
    from pyspark.sql import functions

    length = miner.segment_length or 1
    n_parts = max(_n_cores(rows.sparkSession), n_rows // max(ROWS_A_PARTITION, 8 * length))
    with ExitStack() as stack:
        ordered = rows.repartitionByRange(n_parts, "_order", "_tie")
        ordered = ordered.sortWithinPartitions("_order", "_tie").select("_items").persist()
        stack.callback(ordered.unpersist)
        sizes = dict(map(tuple, ordered.groupBy(functions.spark_partition_id()).count().collect()))
        pending = miner.n_pending
        starts = list(accumulate((sizes.get(part, 0) for part in range(n_parts)), initial=pending))
        # The miner needs the transactions of the newest segment, to read a tail.
        newest = ((pending + n_rows) // length - 1) * length
        cutter = _Cutter(IncMine(**miner.parameters), length, starts, newest)
        pieces = ordered.mapInArrow(lambda chunks: cutter(chunks), "piece binary").persist()
        stack.callback(pieces.unpersist)
        pieces.count()  # makes them in parallel; the iterator alone takes a partition at a time
        for (data,) in pieces.toLocalIterator(prefetchPartitions=True):
            piece = pickle.loads(data)
            if isinstance(piece, Result):
                miner.learn_summary(piece)
                yield miner.result()
            else:
                yield from (miner.result() for _ in miner.steps(piece))


@dataclass(frozen=True)
class _Cutter:
    """Cuts a partition where segments end: summaries of whole ones, and the rest as it is."""

    miner: IncMine
    length: int
    starts: list[int]  # by partition, counted from the start of a segment
    newest: int

    def __call__(self, chunks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        context = TaskContext.get()
        assert context
        position, end = self.starts[context.partitionId() :][:2]
        parts = []
        for chunk in chunks:
            rest = chunk.column(0)
            while len(rest):
                room = self.length - position % self.length
                parts.append(rest[:room])
                position, rest = position + len(parts[-1]), rest[room:]
                if position % self.length == 0:
                    yield self._piece(parts, position)
                    parts = []
        if position != end:
            raise InputError("the DataFrame gave other rows when Spark read it a second time")
        if parts:
            yield self._piece(parts, position)

    def _piece(self, parts: list[pa.Array], end: int) -> pa.RecordBatch:
        piece = pa.concat_arrays(parts)
        if len(piece) == self.length and end <= self.newest:
            piece = self.miner.summarise(piece)
        return pa.record_batch({"piece": [pickle.dumps(piece)]})
