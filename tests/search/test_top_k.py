"""The top k closed itemsets, against their definition."""

import pickle
import random

import numpy as np
import pytest

import incmine
import naive
from helpers import data_file, random_baskets, random_items


def check(result, data, k, min_length, max_length):
    closed = naive.closed(naive.counts(data, max_length))
    counts = sorted((n for x, n in closed.items() if len(x) >= min_length), reverse=True)
    min_count = counts[k - 1] if len(counts) >= k else 1
    expected = {x: n for x, n in closed.items() if n >= min_count}
    assert (result.min_count, result.closed().to_dict()) == (min_count, expected)
    assert set(result.labels.tolist()) == set().union(*expected)
    assert result.n_items == len(set().union(*data))


def question(rng):
    max_length = rng.choice([None, None, 2, 3])
    return rng.choice([1, 2, 5, 20, 200]), rng.randint(1, max_length or 4), max_length


@pytest.mark.short
def test_a_data_set(seeds):
    for seed in seeds(200):
        rng = random.Random(seed)
        data = random_baskets(rng, rng.choice([0, 3, 20, 60]), random_items(rng))
        k, min_length, max_length = question(rng)
        result = incmine.mine(data, top_k=k, min_length=min_length, max_length=max_length)
        check(result, data, k, min_length, max_length)


@pytest.mark.short
def test_a_window_that_drifts(seeds):
    for seed in seeds(15):
        rng = random.Random(seed)
        items, (k, min_length, max_length) = random_items(rng, 6), question(rng)
        data = [basket for _ in range(3) for basket in random_baskets(rng, 41, items)]
        window = rng.choice([(2, 20), (15, 2)])
        miner = incmine.ExactMiner(None, *window, max_length, top_k=k, min_length=min_length)
        for result in miner.slides(data):
            check(result, data[result.start : result.stop], k, min_length, max_length)
        check(miner.top_result(3), data[result.start :], 3, 1, max_length)
        for same in miner, pickle.loads(pickle.dumps(miner)):
            assert list(same.result().closed()) == list(result.closed())


@pytest.mark.parametrize(("k", "min_length"), [(1, 1), (30, 2), (3000, 1), (50, 5)])
def test_enough_rows_for_a_sample(k, min_length):
    data = list(incmine.generate(6000, n_items=200, n_patterns=50))
    result = incmine.mine(data, top_k=k, min_length=min_length)
    told = incmine.mine(data, min_count=result.min_count).closed()
    assert list(result.closed()) == list(told)
    assert told.filter(min_length=min_length)[k - 1].count == result.min_count


def test_itemsets_that_explode_just_below_the_threshold():
    data = ~np.eye(40, dtype=bool)  # every one of the 2^40 itemsets is closed
    assert len(incmine.mine(data, top_k=50).closed()) == 40 + 780
    with pytest.raises(incmine.MemoryLimitError, match="Ask for fewer"):
        incmine.mine(data, top_k=10**9, memory_limit="20M")
    with pytest.raises(incmine.MemoryLimitError, match="count threshold of 35"):
        incmine.mine(data, top_k=1, min_length=9, memory_limit="50M")


def test_a_long_basket_under_a_maximum_length_is_cheap():
    data = [list(range(200))] * 2 + [[500]] * 3 + [[501]]
    assert incmine.mine(data, top_k=5, max_length=8).min_count == 2


def test_the_top_three_of_groceries():
    data = incmine.read_transactions(data_file("groceries.csv"))
    found = incmine.mine(data, top_k=3, min_length=3).closed().filter(min_length=3)
    assert found.counts.tolist() == [228, 219, 176]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"top_k": 0}, "top_k is a whole number"),
        ({"top_k": 5, "min_support": 0.1}, "top_k sets the threshold"),
        ({"min_length": 2}, "min_length goes with top_k"),
        ({"top_k": 5, "min_length": 3, "max_length": 2}, "max_length only 2"),
    ],
)
def test_a_bad_question_is_explained(arguments, message):
    with pytest.raises(incmine.ParameterError, match=message):
        incmine.ExactMiner(**arguments)
