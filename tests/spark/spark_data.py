"""Rows for the queries, what the queries wrote, and what local miners make of the same rows."""

import os
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq

import incmine
from helpers import random_baskets

DAWN = datetime(2024, 3, 1, tzinfo=UTC)


def events(n, shops="abc", seed=0, items=tuple(range(7))):
    rng = random.Random(seed)
    baskets = [basket for _ in range(n // 10) for basket in random_baskets(rng, 10, list(items))]
    return [
        {
            "shop": rng.choice(shops),
            "seq": seq,
            "at": DAWN + timedelta(minutes=seq),
            "basket": basket,
        }
        for seq, basket in enumerate(baskets)
    ]


def write(folder, rows, n_files, **types):
    """Cut the rows at random into files, each shuffled, which Spark takes in this order."""
    rng = random.Random(n_files)
    (folder / "in").mkdir(parents=True, exist_ok=True)
    columns = {"shop": pa.string(), "seq": pa.int64(), "at": pa.timestamp("us", "UTC")}
    schema = pa.schema(columns | {"basket": pa.list_(pa.int32())} | types)
    first = len(list((folder / "in").iterdir()))
    cuts = [0, *sorted(rng.sample(range(1, len(rows)), n_files - 1)), len(rows)]
    for n, (start, stop) in enumerate(pairwise(cuts), first):
        path, part = folder / "in" / f"{n}.parquet", rng.sample(rows[start:stop], stop - start)
        pq.write_table(pa.Table.from_pylist(part, schema), path)
        os.utime(path, (1.7e9 + 10 * n,) * 2)


def local(make, rows, answer=incmine.Result.closed, by_key=True):
    expected = Counter()
    for shop in {row["shop"] for row in rows} if by_key else [None]:
        mine, one = [row for row in rows if row["shop"] == shop or not by_key], make()
        times = [row["at"] for row in mine] if one.parameters.get("segment_duration") else None
        for _ in one.steps([row["basket"] for row in mine], times):
            result = one.slide_result()
            expected.update((shop, result.start, result.stop, *x[:3]) for x in answer(result))
    assert expected
    return expected


def output(spark, folder, columns=("items", "count", "support")):
    return Counter(
        (row.get("shop"), row["start"], row["stop"])  # noqa: RUF005
        + tuple(tuple(row[c]) if isinstance(row[c], list) else row[c] for c in columns)
        for row in spark.read.parquet(str(folder / "out")).toArrow().to_pylist()
    )


def most_dropped(spark, folder):
    return spark.read.parquet(str(folder / "out")).agg({"n_dropped": "max"}).first()[0]
