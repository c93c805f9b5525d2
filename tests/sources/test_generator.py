"""The generator, and drift from one stream to another."""

import math
from itertools import islice

import numpy as np
import pytest

import incmine
from incmine.sources import mixing


def lists(stream):
    return [basket for batch in stream for basket in batch.to_lists()]


@pytest.mark.parametrize(
    "settings",
    [
        {"mean_length": 10, "n_items": 1000},
        {"mean_length": 40, "n_items": 5000, "pattern_length": 6, "correlation": 0.5},
        {"mean_length": 2.5, "n_items": 300, "pattern_length": 12},
        {"mean_length": 1, "n_items": 1, "pattern_length": 1},
        {"mean_length": 19, "n_items": 20, "n_patterns": 3, "confidence": 0.05},
        {"mean_length": 8, "n_items": 500, "n_patterns": 1, "correlation": 0, "confidence": 1},
    ],
)
def test_mean_length_and_items_are_those_asked_for(settings):
    baskets = lists(incmine.generate(40_000, **settings))
    assert len(baskets) == 40_000
    assert np.mean(list(map(len, baskets))) == pytest.approx(settings["mean_length"], rel=0.01)
    assert set().union(*baskets) == set(range(settings["n_items"]))
    assert all(basket and basket == sorted(set(basket)) for basket in baskets)


def test_the_seed_decides_the_stream_and_its_length_does_not():
    stream = incmine.generate(15_000, seed=4)
    assert lists(stream) == lists(stream) != lists(incmine.generate(15_000, seed=5))
    assert lists(stream) == lists(islice(incmine.generate(None, seed=4), 2))[:15_000]
    assert lists(incmine.generate(0)) == []


def test_patterns_follow_their_parameters():
    def longest(**settings):
        stream = incmine.generate(5000, mean_length=12, n_patterns=200, **settings)
        return incmine.mine(stream, 0.004).maximal().rows.lengths().mean()

    def top_support(**settings):
        stream = incmine.generate(5000, n_patterns=100, n_items=5000, **settings)
        return incmine.mine(stream, 0.01, max_length=1).closed().supports[:10].mean()

    assert longest(pattern_length=9) > 1.3 * longest(pattern_length=2)
    assert longest(pattern_length=9, confidence=1) > longest(pattern_length=9, confidence=0.1)
    assert top_support(correlation=1) > 1.3 * top_support(correlation=0)


@pytest.mark.parametrize(
    "settings",
    [
        {"mean_length": 0.5},
        {"mean_length": 11, "n_items": 10},
        {"pattern_length": "4"},
        {"correlation": 2},
        {"confidence": 0},
        {"seed": -1},
        {"n_items": 10**9},
        {"n_patterns": 10**6, "pattern_length": 100},
    ],
)
def test_bad_parameters_are_named(settings):
    with pytest.raises(incmine.ParameterError, match=next(iter(settings))):
        incmine.generate(10, **settings)


@pytest.mark.short
@pytest.mark.parametrize("chunk", [3, 8192])
def test_sudden_drift_between_any_two_streams(chunk, monkeypatch):
    monkeypatch.setattr(mixing, "CHUNK", chunk)
    before, after = incmine.generate(None), [["a", 2**70], [], ["b"]] * 5
    expected = lists(incmine.generate(10)) + after
    stream = incmine.drift_stream(before, after, 10)
    assert lists(stream) == lists(stream) == expected
    assert lists(incmine.drift_stream(before, after, 10, n_transactions=12)) == expected[:12]
    assert lists(incmine.drift_stream(after, [], 15)) == after
    with pytest.raises(incmine.InputError, match="ends after 15 transactions, before the drift"):
        lists(incmine.drift_stream(after, before, 16))


def test_sigmoid_drift_follows_equation_5_1_and_skips_nothing():
    before, after = [[-n] for n in range(1, 30_001)], [[n] for n in range(30_000)]
    items = np.ravel(lists(incmine.drift_stream(before, after, 20_000, 10_000, seed=3)))
    for start in range(0, 40_000, 2000):
        expected = 1 / (1 + math.exp(-4 * (start + 1000 - 20_000) / 10_000))
        assert np.mean(items[start : start + 2000] >= 0) == pytest.approx(expected, abs=0.04)
    assert items[items >= 0].tolist() == list(range(30_000))
    assert (np.diff(items[items < 0]) == -1).all()
