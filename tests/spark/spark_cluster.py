"""A cluster of separate executor processes on loopback; as a program, the queries to be killed."""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

import incmine
from incmine.spark import mine_by_key, mine_heavy_stream

SCHEMA = "shop string, seq long, at timestamp, basket array<int>"


def start_cluster(folder, master="local-cluster[2,1,1024]", connect_port=None):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.execution.arrow.maxRecordsPerBatch": "17",  # many chunks in a group
    }
    if connect_port:
        settings |= {
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": connect_port,
        }
    session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    return session


def read(spark, folder, files_a_batch=1, schema=SCHEMA):
    return (
        spark.readStream.schema(schema)
        .option("maxFilesPerTrigger", files_a_batch)
        .parquet(str(folder / "in"))
    )


def keyed_query(spark, folder, miner, order="seq", schema=SCHEMA, watermark=None, **options):
    stream = read(spark, folder, schema=schema).repartition(4)
    if watermark:
        stream = stream.withWatermark(order, watermark)
    found = mine_by_key(stream, miner, key="shop", items="basket", order=order, **options)
    writer = found.writeStream.option("checkpointLocation", str(folder / "checkpoint"))
    return writer.format("parquet").trigger(availableNow=True).start(str(folder / "out"))


def heavy_query(spark, folder, miner, files_a_batch=1, **options):
    folders = {"output": folder / "out", "checkpoint": folder / "checkpoint"}
    stream = read(spark, folder, files_a_batch)
    writer = mine_heavy_stream(stream, miner, items="basket", order="seq", **folders, **options)
    return writer.trigger(availableNow=True).start()


def miner():
    return incmine.IncMine(0.2, 0.5, 20, 3)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    spark = start_cluster(root, "local[2]")
    queries = (
        keyed_query(spark, root / "keyed", miner()),
        heavy_query(spark, root / "heavy", miner()),
    )
    for query in queries:
        query.awaitTermination()
