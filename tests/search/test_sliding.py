"""The kept search against mining each window anew, and against the definition."""

import random
from collections import Counter
from datetime import UTC, datetime

import pytest

import incmine
import naive
from helpers import data_file, random_baskets, random_items
from incmine.search import sliding
from incmine.search.sliding import kept


@pytest.fixture
def moves(monkeypatch):
    """Counts the reads that a kept search has served: by a new tree, and by moving an old one."""
    served, move = Counter(), kept.KeptSearch.move

    def counted(self, *arguments):
        kind = "moved" if self.effort else "built"
        listing = move(self, *arguments)
        served[kind] += 1
        return listing

    monkeypatch.setattr(kept.KeptSearch, "move", counted)
    return served


@pytest.fixture
def always_kept(monkeypatch, moves):
    """Use the kept search wherever it can work, whatever it costs."""
    monkeypatch.setattr(sliding, "MAX_DEBT", 1e9)
    monkeypatch.setattr(sliding, "MIN_STILL", 0)
    monkeypatch.setattr(sliding.SlidingSearch, "_can_build", True)
    return moves


def listed(result):
    closed = result.closed()
    return list(closed), closed.labels.dtype, closed.labels.tolist()


def assert_as_anew(result, rows):
    """`rows` is the whole stream, in the order in which results number it."""
    window = rows[result.start : result.stop]
    anew = incmine.mine(window, min_count=result.min_count, max_length=result.max_length)
    assert listed(result) == listed(anew)


def changing_stream(rng, n):
    """Runs of baskets with their own items and habits, so that closures form and break."""
    items, rows = random_items(rng, 10), []
    while len(rows) < n:
        some = rng.sample(items, rng.randint(1, len(items)))
        always, passing = rng.sample(items, rng.choice([0, 0, 1])), f"new {len(rows)}"
        for basket in random_baskets(rng, rng.choice([1, 3, 10, 40]), some):
            extra = [passing] * (rng.random() < 0.3) + [len(rows) + 100] * (rng.random() < 0.2)
            rows.append(basket + always + extra + basket[:1])
    return rows


def random_miner(rng, **more):
    share = rng.choice([0.02, 0.1, 0.2, 0.4, 0.7, 1])
    threshold = rng.choice([{"min_support": share}] * 2 + [{"min_count": rng.choice([1, 2, 5])}])
    return incmine.ExactMiner(
        window_size=rng.choice([2, 3, 6, 20]),
        max_length=rng.choice([None, None, None, 1, 2, 3, 5]),
        adaptive=rng.random() < 0.1,
        **threshold,
        **more,
    )


def check_by_count(seed):
    rng = random.Random(seed)
    miner = random_miner(rng, segment_length=rng.choice([1, 2, 5, 12, 70]))
    rows = changing_stream(rng, min(30 * miner.segment_length, 700))
    while miner.n_seen < len(rows):
        step = rng.choice([1, miner.segment_length, 3 * miner.segment_length])
        part, way = rows[miner.n_seen : miner.n_seen + step], rng.random()
        if way < 0.1:
            miner.end_segment()
        elif way < 0.6:
            for result in miner.slides(part):
                assert_as_anew(result, rows)
        else:
            miner.learn_many(part)
        if rng.random() < 0.7:
            assert_as_anew(rng.choice([miner.result, miner.slide_result])(), rows)
    result = miner.result()
    frequent = naive.frequent(rows[result.start :], result.min_count, miner.max_length)
    assert result.closed().to_dict() == naive.closed(frequent)


def check_by_time(seed):
    rng = random.Random(seed)
    lateness = rng.choice([0, 0, 15, 30])
    miner = random_miner(
        rng, segment_duration="10s", timezone="UTC", allowed_lateness=f"{lateness}s"
    )
    now, taken = datetime(2020, 1, 1, tzinfo=UTC).timestamp(), []
    for basket in changing_stream(rng, 120):
        now += rng.choice([0, 0, 1, 1, 2, 9])
        taken.append((now - rng.randint(0, lateness), basket))
        rows = [basket for _, basket in sorted(taken, key=lambda row: row[0] // 10)]
        for _ in miner.steps([basket], [taken[-1][0]]):
            assert_as_anew(miner.slide_result(), rows)
        if rng.random() < 0.2:
            assert_as_anew(miner.result(), rows)


@pytest.mark.parametrize(("check", "n_streams"), [(check_by_count, 1500), (check_by_time, 500)])
def test_every_read_equals_mining_anew(check, n_streams, always_kept):
    for seed in range(n_streams):
        check(seed)
    assert always_kept["moved"] > max(10 * n_streams, 3 * always_kept["built"])
