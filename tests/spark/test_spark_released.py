"""Queries that a release left in a checkpoint start again, and go on like a local miner."""

import shutil
from collections import Counter

import pyarrow.parquet as pq

from released.cases import FILES
from released.queries import LATENESS, ROWS_A_BATCH, SHOPS, STREAM, new_miner, run_heavy, run_keyed


def resumed_slides(spark, run, name, folder):
    """What the micro-batch after the released one writes."""
    shutil.unpack_archive(FILES / "spark" / f"{name}.zip", folder / "checkpoint")
    run(spark, folder / "checkpoint", folder / "output")
    return Counter(
        (row.get("shop"), row["start"], row["stop"], tuple(row["items"]), row["count"])
        for row in pq.read_table(folder / "output").to_pylist()
    )


def local_slides(shop, before, after):
    """The slides that `after` brings to a miner that has learnt `before`."""
    miner, slides = new_miner(), Counter()
    miner.learn_many(before)
    for _ in miner.steps(after):
        result = miner.result()
        slides.update((shop, result.start, result.stop, x.items, x.count) for x in result.closed())
    assert slides
    return slides


def test_the_released_state_of_each_key_goes_on(spark, tmp_path):
    expected = Counter()
    for turn, shop in enumerate(SHOPS):
        stream = STREAM[turn :: len(SHOPS)]
        n_arrived, n_waiting = ROWS_A_BATCH // len(SHOPS), LATENESS // len(SHOPS)
        cut = n_arrived - n_waiting
        expected += local_slides(shop, stream[:cut], stream[cut:-n_waiting])
    assert resumed_slides(spark, run_keyed, "keyed", tmp_path) == expected


def test_the_released_checkpoint_of_a_heavy_stream_goes_on(spark, tmp_path):
    expected = local_slides(None, STREAM[:ROWS_A_BATCH], STREAM[ROWS_A_BATCH:])
    assert resumed_slides(spark, run_heavy, "heavy", tmp_path) == expected
