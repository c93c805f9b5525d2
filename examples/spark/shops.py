"""Each shop's rules, slide by slide, from a folder of Parquet files on a local Spark."""

import os
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import incmine
from incmine.spark import mine_by_key

os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
builder = SparkSession.builder.master("local[2]").config("spark.sql.shuffle.partitions", 2)

with tempfile.TemporaryDirectory() as name, builder.getOrCreate() as spark:
    folder = Path(name)
    (folder / "receipts").mkdir()
    for seed, shop in enumerate(["north", "south"]):
        stream = incmine.generate(3000, n_patterns=200, seed=seed)
        baskets = [basket for batch in stream for basket in batch.to_lists()]
        table = pa.table({"shop": [shop] * 3000, "receipt": range(3000), "items": baskets})
        pq.write_table(table, folder / "receipts" / f"{shop}.parquet")

    receipts = spark.readStream.schema("shop string, receipt long, items array<long>")
    rules = mine_by_key(
        receipts.parquet(str(folder / "receipts")),
        incmine.ExactMiner(min_support=0.02, segment_length=1000, window_size=2),
        key="shop",
        items="items",
        order="receipt",
        answer=lambda result: result.rules(0.8).top(2, by="lift"),
    )
    writer = rules.writeStream.option("checkpointLocation", str(folder / "checkpoint"))
    writer.trigger(availableNow=True).start(str(folder / "rules")).awaitTermination()

    found = spark.read.parquet(str(folder / "rules")).orderBy("shop", "stop")
    found.select("shop", "stop", "antecedent", "consequent", "count", "lift").show(truncate=False)
