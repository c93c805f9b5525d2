"""The Spark queries behind the released checkpoints, for `make.py` and for the tests.

Their rows come from Spark's own counter, since a checkpoint of a file source holds full paths.
"""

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
    columns = {"key": "shop", "items": "basket", "order": "seq"}
    found = mine_by_key(_rows(spark), new_miner(), **columns, allowed_lateness=LATENESS)
    writer = found.writeStream.format("parquet").option("checkpointLocation", str(checkpoint))
    writer.trigger(availableNow=True).start(str(output)).awaitTermination()


def run_heavy(spark, checkpoint, output):
    """One micro-batch of `mine_heavy_stream`."""
    folders = {"checkpoint": checkpoint, "output": output}
    writer = mine_heavy_stream(_rows(spark), new_miner(), items="basket", order="seq", **folders)
    writer.trigger(availableNow=True).start().awaitTermination()
