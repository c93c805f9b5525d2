"""Times without a zone, watermarks, and the state of keys that have gone."""

from collections import Counter
from datetime import timedelta

import pyarrow as pa
import pytest
from pyspark.errors import StreamingQueryException

import incmine
from spark_cluster import SCHEMA, keyed_query, miner
from spark_data import DAWN, events, local, most_dropped, output, write

pytestmark = pytest.mark.usefixtures("settings")


def hourly(**options):
    return incmine.ExactMiner(0.2, window_size=2, segment_duration="1h", timezone="UTC", **options)


def of_shop(shop, rows):
    return [row | {"shop": shop} for row in rows]


def n_keys_held(query):
    return query.lastProgress["stateOperators"][0]["numRowsTotal"]


def run(spark, folder, miner, **options):
    query = keyed_query(spark, folder, miner, order="at", watermark="10 minutes", **options)
    query.awaitTermination()
    return query


def true_slides(shop, rows, hours):
    """By the definition: at each of these full hours, the closed itemsets of the two before."""
    slides = Counter()
    for hour in hours:
        end = DAWN + timedelta(hours=hour)
        before = [row for row in rows if row["at"] < end]
        window = [row["basket"] for row in before if row["at"] >= end - timedelta(hours=2)]
        covers = shop, len(before) - len(window), len(before)
        slides.update((*covers, *x[:3]) for x in incmine.mine(window, 0.2).closed())
    return slides


@pytest.mark.parametrize("kind", ["date", "timestamp_ntz"])
def test_times_without_a_zone_are_in_the_zone_of_the_miner(spark, tmp_path, kind):
    def make():
        return incmine.ExactMiner(
            0.2, window_size=2, segment_duration="1d", timezone="America/New_York"
        )

    rows = events(300, shops="a")  # past the night in which the clocks go forward
    for row in rows:
        wall = DAWN.replace(tzinfo=None) + timedelta(hours=row["seq"])
        row["at"] = wall.date() if kind == "date" else wall
    write(tmp_path, rows, 1, at=pa.date32() if kind == "date" else pa.timestamp("us"))
    schema = SCHEMA.replace("timestamp", kind)
    keyed_query(spark, tmp_path, make(), order="at", schema=schema).awaitTermination()
    assert output(spark, tmp_path) == local(make, rows)
    first = min(output(spark, tmp_path, ["period_start"]))[-1]
    assert first == DAWN + timedelta(hours=5)


def test_a_quiet_key_slides_until_it_is_empty_and_is_then_freed(spark, tmp_path):
    busy, quiet = events(260, shops=["busy"]), events(90, shops=["quiet"], seed=1)
    write(tmp_path, busy[:135] + quiet, 1)
    assert n_keys_held(run(spark, tmp_path, hourly())) == 2
    assert output(spark, tmp_path) == (
        true_slides("busy", busy, [1, 2]) + true_slides("quiet", quiet, [1, 2])
    )
    write(tmp_path, busy[135:], 1)
    assert n_keys_held(run(spark, tmp_path, hourly())) == 1
    expected = true_slides("busy", busy, [1, 2, 3, 4]) + true_slides("quiet", quiet, [1, 2, 3])
    assert output(spark, tmp_path) == expected

    # Spark alone would drop this row in silence, and a new miner would repeat its period.
    write(tmp_path, quiet[:1], 1)
    with pytest.raises(StreamingQueryException, match=r"key shop = 'quiet': .* is late"):
        run(spark, tmp_path, hourly())
    back = events(320, shops=["quiet"])[290:]
    write(tmp_path, back, 1)
    run(spark, tmp_path, hourly(drop_late=True))
    expected += true_slides("busy", busy, [5]) + true_slides("quiet", back, [5])
    assert output(spark, tmp_path) == expected
    assert most_dropped(spark, tmp_path) == 1


def test_a_mistyped_year_moves_the_clock_of_no_key(spark, tmp_path):
    rows = events(200, shops="ab")
    faulty = rows[0] | {"shop": "a", "at": DAWN.replace(year=2204)}
    write(tmp_path, [*rows[:90], faulty], 1)
    write(tmp_path, rows[90:], 1)
    with pytest.raises(StreamingQueryException, match=r"key shop = 'a': .*2204-03-01"):
        run(spark, tmp_path, hourly())
    run(spark, tmp_path, hourly(drop_late=True))
    assert output(spark, tmp_path) == local(hourly, rows)
    assert most_dropped(spark, tmp_path) == 1


def test_a_window_by_count_is_forgotten_after_the_rows_that_wait(spark, tmp_path):
    rows = events(160)
    gone, resting, busy = (
        of_shop("gone", rows[:40]),
        of_shop("resting", rows[80:100]),
        of_shop("busy", rows[130:]),
    )
    write(tmp_path, gone + resting + busy, 1)
    query = run(spark, tmp_path, miner(), allowed_lateness="5m", forget_after="1h")
    assert n_keys_held(query) == 2
    assert output(spark, tmp_path) == local(miner, gone + busy)
