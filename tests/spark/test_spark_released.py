"""Queries that a release left in a checkpoint start again, and go on like a local miner."""

import shutil
from collections import Counter
from datetime import timedelta
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq
import pytest
from pyspark.errors import StreamingQueryException

from released.cases import FILES
from released.queries import (
    LATENESS,
    QUERIES,
    ROWS_A_BATCH,
    SHOPS,
    START,
    STREAM,
    ZONE,
    new_miner,
    new_time_miner,
)


@pytest.fixture(autouse=True)
def _in_the_zone_of_the_release(settings):
    settings("spark.sql.session.timeZone", ZONE)


def resumed_slides(spark, name, folder, **options):
    """What the micro-batch after the released one writes."""
    shutil.unpack_archive(FILES / "spark" / f"{name}.zip", folder / "checkpoint")
    QUERIES[name](spark, folder / "checkpoint", folder / "output", **options)
    return Counter(
        (row.get("shop"), row["start"], row["stop"], tuple(row["items"]), row["count"])
        for row in pq.read_table(folder / "output").to_pylist()
    )


def local_slides(shop, miner, stream, cut, times=None):
    """The slides that the rest of the stream brings to a miner that has learnt up to `cut`."""
    slides = Counter()
    miner.learn_many(stream[:cut], times and times[:cut])
    for _ in miner.steps(stream[cut:], times and times[cut:]):
        result = miner.slide_result()
        slides.update((shop, result.start, result.stop, x.items, x.count) for x in result.closed())
    assert slides
    return slides


@pytest.mark.parametrize("name", ["keyed", "keyed-wall-clock"])
def test_the_released_state_of_each_key_goes_on(spark, tmp_path, name):
    expected = Counter()
    for turn, shop in enumerate(SHOPS):
        stream = STREAM[turn :: len(SHOPS)]
        n_arrived, n_waiting = ROWS_A_BATCH // len(SHOPS), LATENESS // len(SHOPS)
        expected += local_slides(shop, new_miner(), stream[:-n_waiting], n_arrived - n_waiting)
    assert resumed_slides(spark, name, tmp_path) == expected


@pytest.mark.parametrize("name", ["heavy", "heavy-wall-clock"])
def test_the_released_checkpoint_of_a_heavy_stream_goes_on(spark, tmp_path, name):
    expected = local_slides(None, new_miner(), STREAM, ROWS_A_BATCH)
    assert resumed_slides(spark, name, tmp_path) == expected


def test_a_released_time_window_goes_on_once_its_watermark_is_hidden(spark, tmp_path):
    with pytest.raises(StreamingQueryException, match="STATE_STORE_VALUE_SCHEMA_NOT_COMPATIBLE"):
        resumed_slides(spark, "keyed-by-time", tmp_path / "as it was")

    def hide_watermark(rows):
        return rows.withMetadata("at", {})

    first = START.replace(tzinfo=ZoneInfo(ZONE)).astimezone(ZoneInfo("UTC"))
    times = [first + timedelta(minutes=n) for n in range(len(STREAM))]
    expected, n = Counter(), len(SHOPS)
    for turn, shop in enumerate(SHOPS):
        stream, cut = STREAM[turn::n], ROWS_A_BATCH // n
        expected += local_slides(shop, new_time_miner(), stream, cut, times[turn::n])
    assert resumed_slides(spark, "keyed-by-time", tmp_path, prepare=hide_watermark) == expected
