"""The Spark queries behind the released checkpoints, for `make.py` and for the tests.

Their rows come from Spark's own counter, since a checkpoint of a file source holds full paths.
"""

from datetime import datetime

from pyspark.sql import functions

import incmine
from incmine.spark import mine_by_key, mine_heavy_stream
from released.cases import NUMBERS, baskets

ROWS_A_BATCH = 150
STREAM = baskets(2 * ROWS_A_BATCH, NUMBERS, seed=5)
SHOPS = ["north", "south"]  # they take turns
LATENESS = 10  # so the state of each shop holds rows that wait


def new_miner():
    return incmine.IncMine(min_support=0.2, segment_length=20, window_size=3)


def _rows(spark):
    """Each run of a query takes the next ROWS_A_BATCH transactions of STREAM."""
    counter = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", ROWS_A_BATCH)
    seq = functions.col("value")
    stream = functions.from_json(functions.lit(str(STREAM)), "array<array<int>>")
    shop = functions.lit(SHOPS)[(seq % len(SHOPS)).cast("int")]
    columns = {"shop": shop, "seq": seq, "basket": stream[seq.cast("int")]}
    return counter.load().withColumns(columns)


def run_keyed(spark, checkpoint, output):
    """One micro-batch of `mine_by_key`."""
    _run_by_key(
        _rows(spark), new_miner(), checkpoint, output, order="seq", allowed_lateness=LATENESS
    )


def run_heavy(spark, checkpoint, output):
    """One micro-batch of `mine_heavy_stream`."""
    folders = {"checkpoint": checkpoint, "output": output}
    writer = mine_heavy_stream(_rows(spark), new_miner(), items="basket", order="seq", **folders)
    writer.trigger(availableNow=True).start().awaitTermination()


# Transaction n has the time START + n minutes on a wall clock. In ZONE, the second micro-batch
# holds the hour that the clocks skip.
ZONE, START = "America/New_York", datetime(2024, 3, 9, 23)


def new_time_miner():
    return incmine.ExactMiner(min_support=0.2, window_size=3, segment_duration="20m")


def _timed_rows(spark, kind):
    """`_rows` with a column `at`. Set Spark's time zone to ZONE first."""
    start = functions.lit(str(START)).cast(kind)
    return _rows(spark).withColumn("at", functions.timestamp_add("MINUTE", "seq", start))


def _run_by_key(rows, miner, checkpoint, output, **options):
    found = mine_by_key(rows, miner, key="shop", items="basket", **options)
    writer = found.writeStream.format("parquet").option("checkpointLocation", str(checkpoint))
    writer.trigger(availableNow=True).start(str(output)).awaitTermination()


def run_keyed_wall_clock(spark, checkpoint, output):
    """`run_keyed`, in the order of times that have no zone."""
    rows, lateness = _timed_rows(spark, "timestamp_ntz"), f"{LATENESS}m"
    _run_by_key(rows, new_miner(), checkpoint, output, order="at", allowed_lateness=lateness)


def run_heavy_wall_clock(spark, checkpoint, output):
    """`run_heavy`, in the order of times that have no zone."""
    rows, folders = (
        _timed_rows(spark, "timestamp_ntz"),
        {"checkpoint": checkpoint, "output": output},
    )
    writer = mine_heavy_stream(rows, new_miner(), items="basket", order="at", **folders)
    writer.trigger(availableNow=True).start().awaitTermination()


def run_keyed_by_time(spark, checkpoint, output, prepare=lambda rows: rows):
    """A time window with no zone, on a stream with a watermark."""
    rows = prepare(_timed_rows(spark, "timestamp").withWatermark("at", "5 minutes"))
    _run_by_key(rows, new_time_miner(), checkpoint, output, order="at")


QUERIES = {
    "keyed": run_keyed,
    "heavy": run_heavy,
    "keyed-wall-clock": run_keyed_wall_clock,
    "heavy-wall-clock": run_heavy_wall_clock,
    "keyed-by-time": run_keyed_by_time,
}
