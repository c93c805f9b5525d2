"""The memory limit counts everything that grows, and its advice fits the cause."""

import random
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest

import incmine
from incmine.miners import MINERS

MIB = 2**20
BASKET = [10**15 * n for n in range(200)]


@contextmanager
def within(nbytes):
    incmine.mine([["load", "the kernels"]]).closed()
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < nbytes
    finally:
        tracemalloc.stop()


def miner_of(name, length, size, limit):
    kind = getattr(incmine, name)
    list(kind(**kind.window_arguments(2, 1)).slides([["load", "its kernels"]] * 5))
    return kind(0.5, **kind.window_arguments(length, size), memory_limit=limit)


def long_texts(n):
    return ([f"{at:01000}" * 2, "tea"] for at in range(n))


@pytest.mark.parametrize("name", ["ExactMiner", "IncMine", "NewMoment"])
def test_long_labels_count_and_saving_needs_little_more(name, tmp_path):
    miner = miner_of(name, 50_000, 2, 40 * MIB)
    with within(48 * MIB):
        with pytest.raises(incmine.MemoryLimitError, match="texts fill it"):
            miner.learn_many(long_texts(100_000))
        miner.save(tmp_path / "miner")
    assert 30 * MIB < miner.nbytes <= 40 * MIB
    assert incmine.load(tmp_path / "miner").n_seen == miner.n_seen > 10_000


def test_labels_that_have_left_the_window_make_room():
    miner = miner_of("ExactMiner", 1000, 6, 20 * MIB)
    with within(24 * MIB):
        miner.learn_many(long_texts(40_000))
    assert miner.result().closed().to_dict() == {frozenset(["tea"]): 6000}


@pytest.mark.parametrize("name", ["ExactMiner", "IncMine", "NewMoment"])
def test_what_learn_one_puts_aside_counts(name):
    miner, refused = miner_of(name, 10**8, 1, 20 * MIB), 0
    with within(36 * MIB):
        for at in range(10**6):
            try:
                miner.learn_one([item + at for item in BASKET])
            except incmine.MemoryLimitError as error:
                assert "transactions alone fill it" in str(error)
                if (refused := refused + 1) == 20:
                    break
    assert refused == 20 and miner.nbytes > 10 * MIB and miner.n_seen < at


def test_a_long_window_is_saved_and_loaded_in_little_more_than_it_takes(tmp_path):
    miner = miner_of("ExactMiner", 300_000, 3, 100 * MIB)
    miner.learn_many(incmine.generate(1_000_000))
    with within(12 * MIB):
        miner.save(tmp_path / "miner")
    with within(2 * miner.nbytes):
        loaded = incmine.load(tmp_path / "miner")
    assert loaded.result().describe() == miner.result().describe()


def test_transactions_too_many_to_count_are_not_blamed_on_the_support():
    miner = incmine.ExactMiner(0.99, 10**6, 1, memory_limit="6M")
    miner.learn_many([[at] for at in range(200_000)])
    with pytest.raises(incmine.MemoryLimitError, match="transactions alone fill it"):
        miner.result()


def test_items_that_occur_once_are_charged_what_they_take():
    ids = np.arange(500_000)
    items = np.stack([ids, ids + 10**7, np.full(len(ids), -1)], 1).ravel()
    batch = incmine.Batch(3 * np.arange(len(ids) + 1), items)
    with within(64 * MIB):
        result = incmine.mine(batch, 0.5, memory_limit=64 * MIB)
    assert result.closed().to_dict() == {frozenset([-1]): len(ids)}
    with within(30 * MIB), pytest.raises(incmine.MemoryLimitError, match="alone fill it"):
        incmine.mine(batch, 0.5, memory_limit=30 * MIB)


@pytest.mark.parametrize("name", ["IMCFI", "NewMoment", "Claim", "Moment"])
def test_exploding_itemsets_are_refused_while_the_structure_is_small(name):
    rng = random.Random(0)
    miner = getattr(incmine, name)(0.01, 1000)
    with pytest.raises(incmine.MemoryLimitError, match=r"250,000 closed .* threshold of 10\b"):
        miner.learn_many([x for x in range(40) if rng.random() < 0.6] for _ in range(1000))
    assert miner.structure_nbytes < 20 * MIB


@pytest.mark.parametrize("name", MINERS)
def test_only_the_memory_limit_can_be_changed(name):
    miner = getattr(incmine, name)()
    before = repr(miner)
    for parameter in set(miner.parameters) - {"memory_limit"}:
        with pytest.raises(AttributeError, match=f"{parameter} cannot be changed"):
            setattr(miner, parameter, 1)
    assert repr(miner) == before
    miner.memory_limit = "1K"
    assert miner.parameters["memory_limit"] == 1024
