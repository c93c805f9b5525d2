"""The small looks at a result agree with the whole of it."""

import random

import pytest

import incmine
from helpers import random_baskets, random_items


@pytest.mark.parametrize("seed", range(60))
def test_they_agree_with_the_full_lists(seed):
    rng = random.Random(seed)
    baskets = random_baskets(rng, rng.randint(0, 30), random_items(rng, 9))
    support, max_length = rng.choice([0.05, 0.28, 0.5]), rng.choice([None, 1, 2, 4])
    miner = rng.choice([incmine.IncMine, incmine.ExactMiner])(
        support, segment_length=7, max_length=max_length
    )
    miner.learn_many(baskets)
    result = miner.result()
    frequent = list(result.frequent())
    for k in (1, 2, 3, 7, 10):
        assert list(incmine.top_frequent(result, k)) == frequent[:k]
    assert list(incmine.closed_sets(result)) == [(x.items, (x.count,)) for x in result.closed()]
    closed = [(x.items, x.count) for x in result.closed()]
    rng.shuffle(closed)
    assert list(incmine.frequent_subsets(closed, support, result.n_transactions)) == frequent


def test_the_top_of_a_basket_with_too_many_subsets_to_list():
    result = incmine.mine([range(60), [58, 59]], min_count=1)
    top = incmine.top_frequent(result, 4)
    assert [(x.items, x.count) for x in top] == [((58,), 2), ((59,), 2), ((58, 59), 2), ((0,), 1)]


@pytest.mark.parametrize("memory_limit", ["2G", "2M"])
def test_many_long_sets_are_abridged_though_none_is_very_long(memory_limit):
    baskets = [range(20 * n, 20 * n + 20) for n in range(10)]  # 15,504 subsets each
    result = incmine.mine(baskets, min_count=1, max_length=5, memory_limit=memory_limit)
    found = incmine.closed_sets(result)
    assert found.is_abridged and list(found) == [(tuple(basket), (1,)) for basket in baskets]
