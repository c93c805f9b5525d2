"""The answers that need no threshold, beside runs that are given one, at 1 and 10 times the size.

A data set is made ten times as large by drawing its baskets again at random.

    python -m benchmarks.rules [--data FOLDER] [--rows commands top-k recommend]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import incmine
from benchmarks.grid import arguments, as_arrow, load, medians, print_head, print_row, timed

SIZES = 1, 10
TILLS = {"groceries": "groceries.csv", "bakery": "BreadBasket_DMS.csv"}
SPARSE, DENSE = (*TILLS, "retail"), ("mushroom", "chess")
QUESTIONS = (10, 1), (100, 2), (1000, 3), (100_000, 1)


@cache
def baskets_of(data: str, folder: Path | None, size: int) -> list[list[Any]]:
    if size > 1:
        baskets = baskets_of(data, folder, 1)
        return random.Random(0).choices(baskets, k=size * len(baskets))
    if data not in TILLS:
        return load(data, folder)
    stream = incmine.generate(9800, mean_length=4, n_items=170, n_patterns=100)
    source = incmine.read_transactions(folder / TILLS[data]) if folder else stream
    return [basket for batch in source for basket in batch.to_lists()]


def seconds(*jobs: Callable[[], Any], rounds: int) -> list[float]:
    def once(job: Callable[[], Any]) -> int:
        job()
        return 1

    speeds = medians([partial(timed, partial(once, job)) for job in jobs], rounds)
    return [1 / speed.rate for speed in speeds]


def command(*words: object) -> Callable[[], Any]:
    line = [sys.executable, "-m", "incmine", *map(str, words)]
    return partial(subprocess.run, line, check=True, capture_output=True)


def commands(folder: Path | None, scratch: Path) -> None:
    """The goals are under 3 times `mine -s 1%`, and for dense data under 20 times groceries."""
    print_head("Data", "Size", "rules, s", "Against", "Ratio", "mine --top 100 / told")
    for size in SIZES:
        for data in SPARSE + DENSE:
            baskets, path = baskets_of(data, folder, size), scratch / f"{data}.txt"
            spell = json.dumps if data in TILLS else lambda basket: " ".join(map(str, basket))
            path = path.with_suffix(".jsonl" if data in TILLS else ".dat")
            if folder and size == 1 and data in TILLS:
                path = folder / TILLS[data]
            else:
                path.write_text("\n".join(map(spell, baskets)) + "\n")
            min_count = incmine.mine(incmine.read_transactions(path), top_k=100).min_count
            first = partial(command, "mine", path, "--top", 100)
            jobs = [command("rules", path), first(), first("--min-count", min_count)]
            jobs += [command("mine", path, "-s", "1%")] * (data in SPARSE)
            rules, top, told, *mine = seconds(*jobs, rounds=1)
            if data == "groceries":
                groceries = rules
            against = "mine -s 1%" if mine else "rules on groceries"
            ratio = rules / (mine[0] if mine else groceries)
            print_row(data, size, f"{rules:.2f}", against, f"{ratio:.2f}", f"{top / told:.2f}")


def top_k(folder: Path | None, _: Path) -> None:
    """In one process, from Arrow data. The goal is at most twice the run that is told."""
    print_head("Data", "Size", *(f"k = {k:,}, length {n}: told, ratio" for k, n in QUESTIONS))
    for size in SIZES:
        for data in SPARSE + DENSE:
            baskets, cells = baskets_of(data, folder, size), []
            source = list(incmine.batches(baskets)) if data in TILLS else as_arrow(baskets)
            for k, min_length in QUESTIONS:
                job = partial(incmine.mine, source, top_k=k, min_length=min_length)
                told = partial(incmine.mine, source, min_count=job().min_count)
                ours, theirs = seconds(job, told, rounds=3)
                cells.append(f"{1000 * theirs:.1f} ms, {ours / theirs:.1f}")
            print_row(data, size, *cells)

    def slide(**threshold: Any) -> Iterator[incmine.Result]:
        return incmine.ExactMiner(None, 200, 200, **threshold).slides(source)

    source = as_arrow(baskets_of("retail", folder, 1))
    last = [*slide(top_k=100, min_length=2)][-1]
    told = partial(incmine.ExactMiner, last.min_count / last.n_transactions, 200, 200)
    ours, theirs = seconds(
        lambda: [*slide(top_k=100, min_length=2)], lambda: [*told().slides(source)], rounds=3
    )
    print(f"\nEvery slide of retail, 200 segments of 200, k = 100: {ours / theirs:.1f} times")


def recommend(folder: Path | None, scratch: Path) -> None:
    """Both read Parquet, and give every item that some rule recommends. The goal is 10 times."""
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import SparkSession, functions

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    known = [sorted(map(str, set(basket))) for basket in baskets_of("groceries", folder, 1)]

    def stored(baskets: list[list[str]]) -> str:
        path = str(scratch / f"{len(baskets)}.parquet")
        pq.write_table(pa.table({"items": baskets}), path, row_group_size=25_000)
        return path

    def theirs(path: str) -> int:
        found = model.transform(spark.read.parquet(path))
        return found.select(functions.sum(functions.size("prediction"))).first()[0]

    def ours(path: str) -> int:
        return len(rules.recommend_many(pq.read_table(path)["items"], 1000).reasons)

    small = stored(known)
    model = FPGrowth(minSupport=0.005, minConfidence=0.25).fit(spark.read.parquet(small))
    rules = incmine.mine(known, 0.005).rules(0.25).filter(max_consequent_length=1)
    assert (len(rules), ours(small)) == (model.associationRules.count(), theirs(small))
    print_head("Baskets", "Rules", "Spark, s", "recommend_many, s", "Ratio")
    for size in SIZES:
        path = stored(random.Random(0).choices(known, k=size * 100_000))
        slow, fast = seconds(partial(theirs, path), partial(ours, path), rounds=1)
        print_row(
            f"{size * 100_000:,}", len(rules), f"{slow:.2f}", f"{fast:.3f}", f"{slow / fast:.0f}"
        )
    spark.stop()


class Part(NamedTuple):
    name: str
    run: Callable[[Path | None, Path], None]


def main() -> None:
    parts = Part("commands", commands), Part("top-k", top_k), Part("recommend", recommend)
    options = arguments(__doc__, parts)
    incmine.best_rules(baskets_of("groceries", options.data, 1))  # compile
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.rows:
            part.run(options.data, Path(scratch))


if __name__ == "__main__":
    main()
