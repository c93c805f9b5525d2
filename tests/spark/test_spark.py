"""The Spark adapters against the local miners."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import StreamingQueryException

import incmine
import spark_cluster
from helpers import random_baskets
from incmine.spark import mine_by_key, mine_heavy_stream, parallel_slides
from spark_cluster import SCHEMA, heavy_query, keyed_query, miner, read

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


def write(folder, rows, n_files, item_type=None):
    """Cut the rows at random into files, each shuffled, which Spark takes in this order."""
    rng = random.Random(n_files)
    (folder / "in").mkdir(parents=True, exist_ok=True)
    columns = {"shop": pa.string(), "seq": pa.int64(), "at": pa.timestamp("us", "UTC")}
    schema = pa.schema(columns | {"basket": pa.list_(item_type or pa.int32())})
    first = len(list((folder / "in").iterdir()))
    cuts = [0, *sorted(rng.sample(range(1, len(rows)), n_files - 1)), len(rows)]
    for n, (start, stop) in enumerate(pairwise(cuts), first):
        path, part = folder / "in" / f"{n}.parquet", rng.sample(rows[start:stop], stop - start)
        pq.write_table(pa.Table.from_pylist(part, schema), path)
        os.utime(path, (1.7e9 + 10 * n,) * 2)


def local(make, rows, answer=incmine.Result.closed, by_key=True):
    expected = Counter()
    for shop in {row["shop"] for row in rows} if by_key else [None]:
        mine, one = [row for row in rows if shop in (None, row["shop"])], make()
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


@pytest.mark.parametrize(
    ("make", "n_files", "order"),
    [
        (miner, 1, "seq"),
        (miner, 5, "at"),
        (lambda: incmine.Moment(0.2, 50, report_every=25), 2, "seq"),
        (
            lambda: incmine.ExactMiner(0.2, window_size=3, segment_duration="1h", timezone="UTC"),
            3,
            "at",
        ),
    ],
)
def test_each_key_equals_the_local_miner(spark, tmp_path, make, n_files, order):
    rows = events(600)
    write(tmp_path, rows, n_files)
    keyed_query(spark, tmp_path, make(), order=order).awaitTermination()
    assert output(spark, tmp_path) == local(make, rows)


def test_rules_of_texts(spark, tmp_path):
    def answer(result):
        return result.rules(0.7)

    rows = events(200, items=["tea", "crème", "39", "a b"])
    write(tmp_path, rows, 2, pa.string())
    schema = SCHEMA.replace("<int>", "<string>")
    keyed_query(spark, tmp_path, miner(), schema=schema, answer=answer).awaitTermination()
    found = output(spark, tmp_path, ("antecedent", "consequent", "count"))
    assert found == local(miner, rows, answer)


@pytest.mark.parametrize("query", [keyed_query, heavy_query])
def test_late_rows_fail_the_query_unless_they_are_dropped(spark, tmp_path, query):
    rows = events(100, shops="a")
    write(tmp_path, rows[2:50], 1)
    write(tmp_path, rows[:2] + rows[50:], 1)
    with pytest.raises(StreamingQueryException, match=r"order 0 came after .* 49; pass drop_late"):
        query(spark, tmp_path, miner()).awaitTermination()
    query(spark, tmp_path, miner(), drop_late=True).awaitTermination()
    assert output(spark, tmp_path) == local(miner, rows[2:], by_key=query is keyed_query)
    assert most_dropped(spark, tmp_path) == 2


def test_rows_within_the_allowance_take_their_place(spark, tmp_path):
    rows = events(110, shops="a")
    write(tmp_path, rows[:45] + rows[47:50], 1)
    write(tmp_path, rows[45:47] + rows[50:], 1)
    keyed_query(spark, tmp_path, miner(), order="at", allowed_lateness="5m").awaitTermination()
    assert output(spark, tmp_path) == local(miner, rows)


def test_a_key_past_the_memory_limit_is_named_and_the_limit_can_be_raised(spark, tmp_path):
    def make(limit="1G", support=0.2):
        return incmine.IncMine(support, 0.5, 16, 2, memory_limit=limit)

    rows = events(50, shops="a")[:32]
    for gap, row in enumerate(rows[16:]):
        row |= {"shop": "big", "basket": [item for item in range(16) if item != gap]}
    write(tmp_path, rows, 1)
    with pytest.raises(StreamingQueryException, match="key shop = 'big': the memory limit"):
        keyed_query(spark, tmp_path, make("1M")).awaitTermination()
    keyed_query(spark, tmp_path, make()).awaitTermination()
    assert output(spark, tmp_path) == local(make, rows)
    write(tmp_path, events(60, shops="a")[50:], 1)
    with pytest.raises(StreamingQueryException, match=r"min_support = 0\.2, not 0\.3"):
        keyed_query(spark, tmp_path, make(support=0.3)).awaitTermination()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"key": "store"}, "key: there is no column 'store' among shop, seq"),
        ({"items": "shop"}, "items: column 'shop' is string, not an array"),
        ({"order": "shop"}, "order: column 'shop' is string, not an integer or a time"),
    ],
)
def test_a_wrong_column_is_refused_when_the_query_is_built(spark, tmp_path, columns, message):
    write(tmp_path, events(10), 1)
    good = {"key": "Shop", "items": "basket", "order": "seq"}
    with pytest.raises(incmine.InputError, match=message):
        mine_by_key(read(spark, tmp_path), miner(), **good | columns)


def test_a_heavy_stream_needs_incmine(spark, tmp_path):
    write(tmp_path, events(10), 1)
    names = {"items": "basket", "order": "seq", "output": tmp_path, "checkpoint": tmp_path}
    with pytest.raises(incmine.ParameterError, match="needs an IncMine"):
        mine_heavy_stream(read(spark, tmp_path), incmine.ExactMiner(), **names)


@pytest.mark.parametrize("n_files", [1, 4])
def test_the_heavy_stream_equals_the_local_miner(spark, tmp_path, n_files):
    rows = events(610)
    write(tmp_path, rows, n_files)
    heavy_query(spark, tmp_path, miner()).awaitTermination()
    assert output(spark, tmp_path) == local(miner, rows, by_key=False)


def test_parallel_slides_leave_the_miner_as_local_learning_does(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("incmine.spark.heavy.ROWS_A_PARTITION", 1)
    rows, summaries = events(1010), []
    write(tmp_path, rows[7:], 1)
    ours, theirs = (incmine.IncMine(0.2, 0.5, 20, 3, max_length=3) for _ in range(2))
    learn = ours.learn_summary
    monkeypatch.setattr(ours, "learn_summary", lambda s: summaries.append(s) or learn(s))
    ours.learn_many(row["basket"] for row in rows[:7])
    frame = spark.read.parquet(str(tmp_path / "in"))
    stops = [result.stop for result in parallel_slides(ours, frame, items="basket", order="seq")]
    theirs.learn_many(row["basket"] for row in rows)
    assert stops == list(range(20, 1001, 20)) and len(summaries) > 35
    assert ours.semi_fcis() == theirs.semi_fcis()


def test_killed_queries_lose_and_repeat_no_slide(spark, tmp_path):
    rows, folders = events(800), [tmp_path / "keyed", tmp_path / "heavy"]
    for folder in folders:
        write(folder, rows, 8)
    checkpoints = folders[0] / "checkpoint", folders[1] / "checkpoint/spark"
    command = [sys.executable, spark_cluster.__file__, str(tmp_path)]

    def has_committed(batch):
        return any((folder / f"commits/{batch}").exists() for folder in checkpoints)

    for batch in 1, 3:
        with subprocess.Popen(command, start_new_session=True) as driver:
            while not has_committed(batch):
                assert driver.poll() is None
                time.sleep(0.05)
            time.sleep(0.1 * batch)
            os.killpg(driver.pid, signal.SIGKILL)
    assert not has_committed(7)
    keyed_query(spark, folders[0], miner()).awaitTermination()
    heavy_query(spark, folders[1], miner()).awaitTermination()
    assert output(spark, folders[0]) == local(miner, rows)
    assert output(spark, folders[1]) == local(miner, rows, by_key=False)


def test_the_example_runs(tmp_path):
    example = Path(__file__).parents[2] / "examples/spark/shops.py"
    run = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and run.stdout.count("|south|") == 6, run.stderr
