"""The adapters in a client of Spark Connect, whose server is the cluster of the other tests."""

import pytest
from pyspark.sql.connect.session import SparkSession

import incmine
from incmine.spark import parallel_slides
from spark_cluster import heavy_query, keyed_query, miner
from spark_data import events, local, output, write


@pytest.fixture
def client(spark, connect_port, monkeypatch):
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    session = SparkSession(f"sc://127.0.0.1:{connect_port}")
    session.conf.set("spark.sql.shuffle.partitions", "1")
    yield session
    session.stop()


def test_the_heavy_stream(client, tmp_path):
    rows = events(210)
    write(tmp_path, rows, 1)
    heavy_query(client, tmp_path, miner()).awaitTermination()
    assert output(client, tmp_path) == local(miner, rows, by_key=False)


def test_parallel_slides(client, tmp_path):
    rows = events(210)
    write(tmp_path, rows, 2)
    frame, ours, theirs = client.read.parquet(str(tmp_path / "in")), miner(), miner()
    stops = [result.stop for result in parallel_slides(ours, frame, items="basket", order="seq")]
    theirs.learn_many(row["basket"] for row in rows)
    assert stops == list(range(20, 201, 20)) and ours.semi_fcis() == theirs.semi_fcis()


def test_a_watermark_ends_the_period_of_a_quiet_key(client, tmp_path):
    rows = events(70)
    for row in rows:
        row["shop"] = "quiet" if row["seq"] < 60 else "busy"
    write(tmp_path, rows, 1)
    hourly = incmine.ExactMiner(0.2, segment_duration="1h", timezone="UTC")
    keyed_query(client, tmp_path, hourly, order="at", watermark="1 minute").awaitTermination()
    assert {slide[:3] for slide in output(client, tmp_path)} == {("quiet", 0, 60)}
