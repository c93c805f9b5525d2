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
    monkeypatch.setattr(sliding, "_BUILD_EFFORT", 10**9)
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
        taken.append((now - rng.randint(0, lateness) * (len(taken) % 2), basket))
        rows = [basket for _, basket in sorted(taken, key=lambda row: row[0] // 10)]
        for _ in miner.steps([basket], [taken[-1][0]]):
            assert_as_anew(miner.slide_result(), rows)
        if rng.random() < 0.2:
            assert_as_anew(miner.result(), rows)


@pytest.mark.short
@pytest.mark.parametrize(("check", "n_streams"), [(check_by_count, 1500), (check_by_time, 500)])
def test_every_read_equals_mining_anew(check, n_streams, always_kept, seeds):
    for seed in seeds(n_streams):
        check(seed)
    assert always_kept["moved"] > max(10 * len(seeds(n_streams)), 3 * always_kept["built"])


PUBLIC = [
    ("retail.dat", 0.002, 250, 40),
    ("T10I4D100K.dat", 0.002, 500, 20),
    ("bms2.dat", 0.003, 250, 40),
    ("T40I10D100K-first10k.dat", 0.02, 100, 40),
    ("T40-quest.ascii.gz", 0.02, 100, 40),
    ("mushroom.dat", 0.15, 100, 30),
    ("chess.dat", 0.85, 40, 30),
    ("connect-first10k.dat", 0.9, 100, 40),
    ("groceries.csv", 0.003, 100, 40),
    ("BreadBasket_DMS.csv", 0.002, 100, 40),
    ("supermarket.arff", 0.2, 50, 40),
]


@pytest.mark.parametrize(("name", "support", "length", "size"), PUBLIC)
def test_every_slide_of_public_data(name, support, length, size, always_kept):
    reader = incmine.read_transactions(data_file(name))
    rows = [row for batch in reader for row in batch.to_lists()][: length * (size + 60)]
    miner = incmine.ExactMiner(support, length, size)
    miner.learn_many(rows[: length * size // 2])
    for result in miner.slides(rows[miner.n_seen :]):
        assert_as_anew(result, rows)
    assert always_kept["moved"] > 20


def steady_rows(n, label=int):
    """Generated baskets, each with one more item that is never seen again."""
    batches = incmine.generate(n, n_items=200, n_patterns=100)
    rows = (row for batch in batches for row in batch.to_lists())
    return [[*row, label(10**12 + at)] for at, row in enumerate(rows)]


def test_the_search_is_kept_for_a_long_window_that_is_read_at_every_slide(moves):
    rows, miner = steady_rows(20_000), incmine.ExactMiner(0.01, 100, 100)
    miner.learn_many(rows[:10_000])
    miner.result()
    assert not moves and miner.nbytes < 2**21
    for result in miner.slides(rows[10_000:]):
        assert result.n_transactions == 10_000
    assert moves["moved"] >= 95


def test_one_or_two_reads_get_no_kept_search(moves):
    rows, miner = steady_rows(10_200), incmine.ExactMiner(0.01, 100, 100)
    miner.learn_many(rows[:10_000])
    assert len(list(miner.slides(rows[10_000:10_100]))) == 1
    miner.learn_many(rows[10_100:])
    miner.result()
    assert not moves


def test_a_stream_whose_closures_all_change_at_every_slide_is_mostly_mined_anew(moves):
    """Each segment lacks one item that the window's others all have, and so breaks its closure."""
    rng, miner = random.Random(0), incmine.ExactMiner(0.02, 500, 6)
    for segment in range(50):
        common = [item for item in range(100, 108) if item != 100 + segment % 8]
        miner.learn_many(common + [x for x in range(14) if rng.random() < 0.7] for _ in range(500))
        miner.slide_result()
    assert moves.total() < 12


def test_reads_go_on_after_one_that_passed_the_memory_limit():
    rows, miner = steady_rows(3000), incmine.ExactMiner(0.02, 100, 10, memory_limit="150K")
    miner.learn_many(rows[:1000])
    for _ in miner.steps(rows[1000:1500]):
        with pytest.raises(incmine.MemoryLimitError):
            miner.slide_result()
    miner.memory_limit = "1G"
    for result in miner.slides(rows[1500:]):
        assert_as_anew(result, rows)


@pytest.mark.parametrize("label", [int, "item {}".format])
def test_the_kept_state_stays_flat_with_ever_new_items(label, moves):
    miner = incmine.ExactMiner(0.01, 100, 50)
    sizes = [miner.nbytes for _ in miner.slides(steady_rows(150_000, label))]
    assert moves["moved"] > 1300
    assert max(sizes[150:]) < 1.2 * max(sizes[:150])


def test_the_kept_state_gives_way_to_the_memory_limit(moves):
    rows, miner = steady_rows(14_000), incmine.ExactMiner(0.01, 100, 100)
    miner.learn_many(rows[:10_000])
    needed = miner.nbytes
    list(miner.slides(rows[10_000:11_000]))
    assert miner.nbytes > 2 * needed
    for limit in 1.1 * miner.nbytes, 0.9 * miner.nbytes:
        miner.memory_limit = int(limit)
        for result in miner.slides(rows[miner.n_seen : miner.n_seen + 1500]):
            assert_as_anew(result, rows)
            assert miner.nbytes <= limit
    assert miner.nbytes < 1.1 * needed


def test_a_read_that_is_cancelled_at_any_point_changes_nothing(always_kept, monkeypatch):
    monkeypatch.setattr(kept, "BURST_EFFORT", 20_000)
    rows, miner, n_cancelled = steady_rows(5000), incmine.ExactMiner(0.02, 50, 20), 0
    miner.learn_many(rows[:1000])
    for n_polls in range(40):
        miner.result()
        miner.learn_many(rows[miner.n_seen : miner.n_seen + 50])
        polls = [None] * (n_polls // 2 if n_polls < 36 else 1000)
        try:
            with incmine.cancellable(polls.pop):
                miner.result()
        except IndexError:
            n_cancelled += 1
        assert_as_anew(miner.result(), rows)
    assert 10 < n_cancelled < 40
