"""The Spark adapters against the local miners."""

import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pytest
from pyspark.errors import StreamingQueryException

import incmine
import spark_cluster
from incmine.spark import mine_by_key, mine_heavy_stream, parallel_slides
from incmine.spark.folders import mounted
from spark_cluster import SCHEMA, heavy_query, keyed_query, miner, read
from spark_data import events, local, most_dropped, output, write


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
    write(tmp_path, rows, 2, basket=pa.list_(pa.string()))
    schema = SCHEMA.replace("<int>", "<string>")
    keyed_query(spark, tmp_path, miner(), schema=schema, answer=answer).awaitTermination()
    found = output(spark, tmp_path, ("antecedent", "consequent", "count"))
    assert found == local(miner, rows, answer)


def test_the_best_rules(spark, tmp_path):
    rows = events(120, shops=["north"])
    for n, row in enumerate(rows):
        row["basket"] = [[1, 2], [3], [4, 5] if n < 60 else [4]][n % 3]
    write(tmp_path, rows, 1)
    exact, question = incmine.ExactMiner(0.9, 30, 2), incmine.BestRules(k=2)
    keyed_query(spark, tmp_path, exact, answer=question).awaitTermination()
    found = output(spark, tmp_path, ("antecedent", "p_value"))
    assert len(found) > 4
    assert sorted(row[2:] for row in found.elements()) == sorted(
        (exact.n_seen, rule.antecedent, rule.p_value)
        for _ in exact.steps([row["basket"] for row in rows])
        for rule in incmine.best_rules(exact, 2)
    )
    with pytest.raises(incmine.ParameterError, match="needs true counts"):
        keyed_query(spark, tmp_path, incmine.IncMine(), answer=question)


def test_long_integers_stay_exact_beside_nulls(spark, tmp_path):
    long = [2**62 + n for n in range(1, 6)]
    rows = events(150, shops=[*long[:3], None], items=long)
    for row in rows[::7]:
        row["basket"] = [*row["basket"], None]
    write(tmp_path, rows, 1, shop=pa.int64(), basket=pa.list_(pa.int64()))
    schema = SCHEMA.replace("<int>", "<long>").replace("string", "long")
    keyed_query(spark, tmp_path, miner(), schema=schema).awaitTermination()
    assert output(spark, tmp_path) == local(miner, rows)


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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "seq", "allowed_lateness": "1h"}, "integers as the order, .* a whole number"),
        ({"order": "seq", "allowed_lateness": timedelta(hours=1)}, "integers as the order"),
        ({"order": "at", "allowed_lateness": 3600}, "times as the order, .* a duration"),
        ({"order": "at", "forget_after": "1d"}, "withWatermark on column 'at'"),
    ],
)
def test_a_span_that_does_not_fit_the_order_is_refused(spark, tmp_path, options, message):
    write(tmp_path, events(10), 1)
    with pytest.raises(incmine.ParameterError, match=message):
        mine_by_key(read(spark, tmp_path), miner(), key="shop", items="basket", **options)


def test_a_heavy_stream_needs_incmine(spark, tmp_path):
    write(tmp_path, events(10), 1)
    names = {"items": "basket", "order": "seq", "output": tmp_path, "checkpoint": tmp_path}
    with pytest.raises(incmine.ParameterError, match="needs an IncMine"):
        mine_heavy_stream(read(spark, tmp_path), incmine.ExactMiner(), **names)


def test_the_heavy_stream_equals_the_local_miner(spark, tmp_path):
    rows = events(610)
    write(tmp_path, rows, 4)
    heavy_query(spark, tmp_path, miner()).awaitTermination()
    assert output(spark, tmp_path) == local(miner, rows, by_key=False)


def test_a_heavy_stream_keeps_to_its_own_folders(spark, tmp_path, monkeypatch):
    def query(checkpoint, out="out"):
        folders = {
            "checkpoint": f"file:{tmp_path}/{checkpoint}",
            "output": f"file://{tmp_path}/{out}",
        }
        stream = read(spark, tmp_path)
        return mine_heavy_stream(stream, miner(), items="basket", order="seq", **folders)

    monkeypatch.chdir(tmp_path)
    rows = events(610)
    write(tmp_path, rows, 1)
    first, second = query("a b%20"), query("second")
    first.trigger(availableNow=True).start().awaitTermination()
    assert {path.name for path in tmp_path.iterdir()} == {"in", "out", "a b%20"}

    refusal = "out is the output of a query with another checkpoint"
    with pytest.raises(StreamingQueryException, match=refusal):
        second.trigger(availableNow=True).start().awaitTermination()
    with pytest.raises(incmine.CheckpointError, match=refusal):
        query("new")
    (tmp_path / "out/_query").unlink()  # as release 0.1.0 left it
    with pytest.raises(incmine.CheckpointError, match=refusal):
        query("new")
    query("a b%20")
    assert output(spark, tmp_path) == local(miner, rows, by_key=False)

    shutil.rmtree(tmp_path / "a b%20/spark")
    with pytest.raises(incmine.CheckpointError, match="does not belong to Spark's checkpoint"):
        query("a b%20", "elsewhere")


@pytest.mark.parametrize("path", ["hdfs:/slides", "s3a://bucket/slides", "file://other/slides"])
def test_a_folder_that_is_not_mounted_is_refused(path):
    with pytest.raises(incmine.ParameterError, match="not a folder that the driver has mounted"):
        mounted("output", path)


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
