"""The Spark adapters beside the local miner and Spark's FPGrowth, on executor processes.

Every side gets generated T10 transactions from Parquet files and ends with each slide's closed
itemsets (FPGrowth: its frequent itemsets). A first run of each query warms Spark up.

    python -m benchmarks.spark
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame, SparkSession

import incmine
from benchmarks.grid import print_head, print_row, timed
from incmine.spark import mine_by_key, mine_heavy_stream

N_FILES, ROWS_A_FILE = 2, 2_000_000
N_ROWS = N_FILES * ROWS_A_FILE
SUPPORT = 0.01
KEYED, HEAVY = (SUPPORT, 0.5, 1000, 10), (SUPPORT, 0.5, 50_000, 4)


def write_input(folder: Path) -> pa.Array:
    stream = incmine.generate(N_ROWS, n_patterns=2000)
    baskets = pa.concat_arrays([pa.ListArray.from_arrays(b.offsets, b.values) for b in stream])
    table = pa.table({"seq": np.arange(N_ROWS), "basket": baskets})
    for name, n_files, n_rows in ("all", N_FILES, ROWS_A_FILE), ("warm", 1, 300_000):
        (folder / name).mkdir()
        for n in range(n_files):
            path = folder / name / f"{n}.parquet"
            pq.write_table(table.slice(n * n_rows, n_rows), path, row_group_size=250_000)
            os.utime(path, (n + 1.7e9,) * 2)
    return baskets


def cluster(n_executors: int) -> SparkSession:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.executor.memory": "3g",
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.executorEnv.NUMBA_NUM_THREADS": 1,
    }
    builder = SparkSession.builder.master(f"local-cluster[{n_executors},1,4096]")
    spark = builder.config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def query_rate(spark: SparkSession, folder: Path, run: Callable[[DataFrame, Path], None]) -> str:
    for name in "warm", "all":
        reader = spark.readStream.schema("seq long, basket array<int>")
        stream = reader.option("maxFilesPerTrigger", 1).parquet(str(folder / name))
        began = time.perf_counter()
        run(stream, Path(tempfile.mkdtemp(dir=folder)))
    return f"{N_ROWS / (time.perf_counter() - began):,.0f}"


def keyed(n_keys: int) -> Callable[[DataFrame, Path], None]:
    def run(stream: DataFrame, work: Path) -> None:
        stream = stream.withColumn("shop", stream["seq"] % n_keys)
        found = mine_by_key(
            stream, incmine.IncMine(*KEYED), key="shop", items="basket", order="seq"
        )
        writer = found.writeStream.option("checkpointLocation", str(work / "checkpoint"))
        writer.trigger(availableNow=True).start(str(work / "out")).awaitTermination()

    return run


def heavy(stream: DataFrame, work: Path) -> None:
    folders = {"output": work / "out", "checkpoint": work / "checkpoint"}
    miner = incmine.IncMine(*HEAVY)
    writer = mine_heavy_stream(stream, miner, items="basket", order="seq", **folders)
    writer.trigger(availableNow=True).start().awaitTermination()


def local_rate(settings: tuple[float, float, int, int], baskets: pa.Array) -> str:
    def job() -> int:
        return [r.closed() and r.stop for r in incmine.IncMine(*settings).slides(baskets)][-1]

    incmine.mine(baskets[:1000]).closed()
    return f"{timed(job).rate:,.0f}"


def fpgrowth_rate(spark: SparkSession, folder: Path, length: int, size: int) -> str:
    rows, n_slides = spark.read.parquet(str(folder / "all")), 3 if length < 10_000 else 1
    rows = rows.where(rows["seq"] < (size + n_slides) * length).repartition(2).cache()
    for slide in range(n_slides + 1):
        if slide == 1:
            began = time.perf_counter()
        window = rows.where(rows["seq"].between(slide * length, (slide + size) * length - 1))
        FPGrowth(itemsCol="basket", minSupport=SUPPORT).fit(window).freqItemsets.count()
    rate = n_slides * length / (time.perf_counter() - began)
    rows.unpersist()
    return f"{rate:,.0f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        baskets = write_input(folder)
        miner = incmine.IncMine(*KEYED)
        miner.learn_many(baskets[:20_000])
        print(f"A key's state: {len(miner.to_bytes()):,} bytes")
        print_head("Job", "Segment", "Executors", "Transactions a second")
        for settings in KEYED, HEAVY:
            print_row("Local IncMine", settings[2], "", local_rate(settings, baskets))
        with cluster(1) as spark:
            print_row("Heavy stream", HEAVY[2], 1, query_rate(spark, folder, heavy))
        with cluster(2) as spark:
            print_row("Heavy stream", HEAVY[2], 2, query_rate(spark, folder, heavy))
            for n_keys in 10, 1000:
                print_row(f"{n_keys:,} keys", KEYED[2], 2, query_rate(spark, folder, keyed(n_keys)))
            for *_, length, size in KEYED, HEAVY:
                print_row("FPGrowth", length, 2, fpgrowth_rate(spark, folder, length, size))


if __name__ == "__main__":
    main()
