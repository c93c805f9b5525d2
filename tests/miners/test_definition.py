"""IncMine and ExactMiner against their definitions, on seeded random streams."""

import random

import pytest

import incmine
import naive
from helpers import random_baskets, random_items
from incmine.arrays import threads
from incmine.search import run


def drive(rng, miner, items):
    """Feed the miner in random chunks; after each, yield the segments that a result covers."""
    segments, tail = [], []
    for _ in range(rng.randint(3, 9)):
        if rng.random() < 0.2:
            miner.end_segment()
            segments, tail = [*segments, tail], []
        else:
            n = rng.choice([miner.segment_length - len(tail), rng.randint(0, 9)])
            chunk = random_baskets(rng, n, items)
            if rng.random() < 0.3:
                for basket in chunk:
                    miner.learn_one(basket)
            else:
                miner.learn_many(basket + basket[:1] for basket in chunk)
            for basket in chunk:
                tail = [*tail, basket]
                if len(tail) == miner.segment_length:
                    segments, tail = [*segments, tail], []
        yield naive.with_tail(segments, tail)


def check_result(result, frequent):
    for found, expected in [
        (result.closed(), naive.closed(frequent)),
        (result.frequent(), frequent),
        (result.maximal(), naive.maximal(frequent)),
    ]:
        assert found.to_dict() == expected
        assert [itemset.items for itemset in found] == naive.output_order(expected)


def random_settings(rng):
    return {
        "min_support": rng.choice([0.05, 0.2, 0.3, 0.4, 0.5, 0.7, 1]),
        "segment_length": rng.choice([1, 2, 3, 5, 8]),
        "window_size": rng.choice([1, 2, 3, 3, 4, 6]),
        "max_length": rng.choice([None, None, None, 1, 2, 3, 4]),
    }


def check_incmine(rng, items, settings):
    miner = incmine.IncMine(relaxation_rate=rng.choice([0, 0.3, 0.5, 0.8, 1]), **settings)
    support, w = miner.min_support, miner.window_size
    for segments in drive(rng, miner, items):
        vectors = naive.incmine_vectors(
            segments, support, miner.relaxation_rate, w, miner.max_length
        )
        assert miner.semi_fcis() == naive.closed(vectors)
    n = sum(map(len, segments[-w:]))
    least = naive.threshold(naive.exactly(support), n)
    assert (miner.result().n_transactions, miner.result().min_count) == (n, least)
    check_result(miner.result(), {x: sum(v) for x, v in vectors.items() if sum(v) >= least})


def check_exact(rng, items, settings):
    miner = incmine.ExactMiner(**settings)
    for segments in drive(rng, miner, items):
        window = [basket for segment in segments[-miner.window_size :] for basket in segment]
        least = naive.threshold(naive.exactly(miner.min_support), len(window))
        frequent = naive.frequent(window, least, miner.max_length)
        assert miner.result().closed().to_dict() == naive.closed(frequent)
    assert miner.result().n_transactions == len(window)
    check_result(miner.result(), frequent)


def check_summaries(rng, items, settings):
    miner = incmine.IncMine(relaxation_rate=rng.choice([0, 0.5, 1]), **settings)
    segments = [random_baskets(rng, rng.randint(0, 9), items) for _ in range(8)]
    for segment in segments:
        miner.learn_summary(miner.summarise(segment))
    shares = miner.min_support, miner.relaxation_rate
    vectors = naive.incmine_vectors(segments, *shares, miner.window_size, miner.max_length)
    assert miner.semi_fcis() == naive.closed(vectors)


@pytest.mark.short
@pytest.mark.parametrize(
    ("check", "n_streams"), [(check_incmine, 3000), (check_exact, 1000), (check_summaries, 500)]
)
def test_small_streams(check, n_streams, seeds):
    for seed in seeds(n_streams):
        rng = random.Random(seed)
        check(rng, random_items(rng), random_settings(rng))


@pytest.mark.short
@pytest.mark.parametrize("check", [check_incmine, check_exact])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_bitsets_of_many_words_with_pauses_and_threads(check, n_threads, monkeypatch, seeds):
    monkeypatch.setattr(threads, "N_THREADS", n_threads)
    monkeypatch.setattr(run, "SOLO_EFFORT", 0)
    monkeypatch.setattr(run, "BURST_EFFORT", 300)
    for seed in seeds(12):
        rng = random.Random(seed)
        settings = random_settings(rng) | {"segment_length": rng.choice([63, 64, 65, 150])}
        check(rng, list(range(9)), settings | {"min_support": rng.choice([0.02, 0.1, 0.3])})


@pytest.mark.parametrize("max_length", [None, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_sparse_streams_of_many_items(seed, max_length):
    rng = random.Random(seed)
    items, weights = range(600), [1 / (rank + 3) for rank in range(600)]
    segments = [
        [rng.choices(items, weights, k=rng.randint(0, 7)) for _ in range(700)] for _ in range(5)
    ]
    miner = incmine.IncMine(0.003, 0.5, 700, 3, max_length)
    for n, segment in enumerate(segments, 1):
        miner.learn_many(segment)
        vectors = naive.incmine_vectors(segments[:n], 0.003, 0.5, 3, max_length)
        assert miner.semi_fcis() == naive.closed(vectors)


@pytest.mark.short
def test_rows_too_sparse_for_bitsets():
    rng = random.Random(0)
    data = [rng.sample(range(400), 3) for _ in range(600)]
    check_result(incmine.mine(data, min_count=2), naive.frequent(data, 2))
