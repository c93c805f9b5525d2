"""The per-transaction miners against their definitions, after every transaction."""

import random
from math import ceil

import pytest

import incmine
import naive
from helpers import random_baskets, random_items
from incmine import IMCFI, Claim, CloStream, Moment, NewMoment
from incmine.miners import transactional

EXACT = [IMCFI, NewMoment, Moment, CloStream]


def intervals(frequent, n_transactions, epsilon):
    return {x: ceil(n / (naive.exactly(epsilon) * n_transactions)) for x, n in frequent.items()}


def relaxed_closed(frequent, n_transactions, epsilon):
    return {x: frequent[x] for x in naive.closed(intervals(frequent, n_transactions, epsilon))}


def five_miners(rng, support, length, max_length):
    epsilon = rng.choice([0.01, 0.1, 0.2, 0.3, 0.5, 1])
    claim = Claim(support, length, max_length, epsilon=epsilon)
    return [*(kind(support, length, max_length) for kind in EXACT), claim]


def frequent_in(stream, miner):
    window = stream[-miner.window_length :]
    least = naive.threshold(naive.exactly(miner.min_support), len(window))
    return naive.frequent(window, least, miner.max_length), len(window)


def check_stream(miners, chunks):
    """Feed all miners each chunk, and compare their closed itemsets with the definitions."""
    stream = []
    for chunk in chunks:
        stream += chunk
        frequent, size = frequent_in(stream, miners[0])
        closed = naive.closed(frequent)
        for miner in miners:
            for basket in chunk:
                miner.learn_one(basket + basket[:1])
            result = miner.result()
            expected = closed if miner.is_exact else relaxed_closed(frequent, size, miner.epsilon)
            assert result.closed().to_dict() == expected, (miner, stream)
            assert (result.n_transactions, result.stop) == (size, len(stream))
    return stream


def small_stream(seed, max_lengths):
    rng = random.Random(seed)
    items, length = random_items(rng), rng.choice([1, 2, 3, 4, 5, 6, 8])
    support = rng.choice([0.05, 0.2, 0.3, 0.4, 0.5, 0.7, 1])
    miners = five_miners(rng, support, length, rng.choice(max_lengths))
    return miners, [[basket] for basket in random_baskets(rng, length + rng.randint(2, 8), items)]


@pytest.mark.short
def test_small_streams(seeds):
    for seed in seeds(2000):
        check_stream(*small_stream(seed, [None, None, None, 1, 2, 3, 4]))


def test_max_length_without_a_cut(monkeypatch):
    monkeypatch.setattr(transactional.TransactionMiner, "_cut", lambda self: 0)
    for seed in range(150):
        check_stream(*small_stream(seed, [1, 2, 3, 4]))


def test_a_kernel_can_pause_after_every_step(monkeypatch):
    monkeypatch.setattr(transactional, "BURST_EFFORT", 1)
    for seed in range(30):
        check_stream(*small_stream(seed, [None, 3]))
    rng = random.Random(0)  # enough itemsets for the arrays to grow
    chunks = [random_baskets(rng, 3, list(range(9))) for _ in range(12)]
    check_stream(five_miners(rng, 0.05, 25, None), chunks)


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.short), *range(1, 24)])
def test_long_streams_whose_items_come_and_go(seed):
    rng = random.Random(seed)
    support, length = rng.choice([0.02, 0.1, 0.3]), rng.choice([20, 63, 64, 65, 150])
    miners = five_miners(rng, support, length, rng.choice([None, None, 2, 4]))
    phases = [rng.sample(range(80 if seed % 2 else 10), 7) for _ in range(8)]
    chunks = [
        random_baskets(rng, rng.choice([1, 1, 7, 40]), items) for items in phases for _ in range(5)
    ]
    check_stream(miners, chunks)


@pytest.mark.short
def test_claim_gives_its_bounds_and_the_count_of_a_stored_superset(seeds):
    for seed in seeds(300):
        miners, chunks = small_stream(seed, [None, None, 2, 3])
        claim = miners[-1]
        stream = check_stream([claim], chunks[: 1 + seed % len(chunks)])
        frequent, size = frequent_in(stream, claim)
        upper, level = relaxed_closed(frequent, size, claim.epsilon), {}
        assert not claim.result().is_exact
        assert claim.result().frequent().to_dict() == {
            x: max(n for y, n in upper.items() if x <= y) for x in frequent
        }
        for x, number in intervals(frequent, size, claim.epsilon).items():
            level.setdefault(number, set()).add(x)
        assert [(bound.lower, bound.upper) for bound in claim.bounds()] == [
            ({x for x in members if not any(y < x for y in members)}, members & set(upper))
            for _, members in sorted(level.items(), reverse=True)
        ]


def test_clostream_answers_for_any_support():
    rng = random.Random(0)
    stream, miner = random_baskets(rng, 60, list("abcdefg")), CloStream(0.9, 40)
    miner.learn_many(stream)
    for support, least in (0.001, 1), (0.1, 4), (0.25, 10), (1, 40):
        result = miner.result(support)
        assert result.min_count == least
        assert result.closed().to_dict() == naive.closed(naive.frequent(stream[20:], least))
    with pytest.raises(incmine.ParameterError, match="min_support is a share"):
        miner.result(4)
