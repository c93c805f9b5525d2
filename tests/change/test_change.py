"""Change tracking, the drift signal and the adaptive window."""

import random
from itertools import count

import numpy as np
import pytest

import incmine
import naive
from helpers import baskets, random_baskets, random_items

SPARSE = {"mean_length": 8, "n_items": 600, "n_patterns": 1500}
CLUSTERED = {"mean_length": 5, "n_items": 200, "n_patterns": 60, "pattern_length": 3}


def drifting(settings, position, n_after, seed=0, width=0):
    before = incmine.generate(None, **settings, seed=seed)
    after = incmine.generate(None, **settings, seed=seed + 1000)
    return incmine.drift_stream(before, after, position, width, n_transactions=position + n_after)


def lists(stream):
    return [basket for batch in stream for basket in batch.to_lists()]


def signals(miner, stream):
    return [n for n, change in enumerate(incmine.changes(miner.slides(stream))) if change.drift]


@pytest.mark.short
@pytest.mark.parametrize("kind", ["closed", "frequent", "maximal"])
def test_changes_are_the_differences_of_sets(kind, seeds):
    for seed in seeds(100):
        rng = random.Random(seed)
        items = random_items(rng)
        stream = [basket for _ in range(6) for basket in random_baskets(rng, 4, items)]
        miner = rng.choice([incmine.IncMine, incmine.ExactMiner])(
            0.4, segment_length=3, window_size=rng.randint(1, 3), max_length=rng.choice([None, 2])
        )
        old = {}
        for change in incmine.changes(miner.slides(stream), kind):
            new = getattr(change.result, kind)().to_dict()
            assert change.appeared.to_dict() == {x: new[x] for x in new.keys() - old.keys()}
            assert change.vanished.to_dict() == {x: old[x] for x in old.keys() - new.keys()}
            assert change.add_rate == len(change.appeared) / max(len(new), 1)
            assert change.remove_rate == len(change.vanished) / max(len(new), 1)
            old = new


def test_following_supports():
    results = incmine.ExactMiner(0.5, 2, 1).slides(baskets("ab, ab, a, ab, c, c"))
    assert incmine.follow(results, ["b", "a"], ["c"]) == {
        frozenset("ab"): [1, 0.5, None],
        frozenset("c"): [None, None, 1],
    }


def test_misuse_is_named():
    with pytest.raises(incmine.ParameterError, match="kind is one of"):
        incmine.changes([], "all")
    with pytest.raises(incmine.InputError, match=r"miner\.slides"):
        list(incmine.changes([["a"]]))
    with pytest.raises(incmine.InputError, match="collection of items"):
        incmine.follow([], "milk")


@pytest.mark.parametrize("kind", [incmine.IncMine, incmine.ExactMiner])
@pytest.mark.parametrize(("settings", "support"), [(SPARSE, 0.01), (CLUSTERED, 0.03)])
def test_a_sudden_drift_is_signalled_once_and_in_time(kind, settings, support):
    for seed in range(5):
        position = 12_000 + 250 * seed
        (slide,) = signals(kind(support), drifting(settings, position, 25_000, seed))
        assert 12 <= slide <= position // 1000 + 2


@pytest.mark.parametrize(("settings", "support"), [(SPARSE, 0.02), (CLUSTERED, 0.03)])
def test_a_stable_stream_is_quiet(settings, support):
    miner = incmine.IncMine(support, segment_length=500)
    assert len(signals(miner, incmine.generate(500_000, **settings))) <= 1


@pytest.mark.parametrize("rate", [0.5, 0.9, 1])
def test_flicker_at_the_threshold_is_no_drift(rate):
    rng = np.random.default_rng(0)
    chances = np.linspace(0.098, 0.125, 6)
    stream = [np.flatnonzero(row).tolist() for row in rng.random((150_000, 6)) < chances]
    changes = list(incmine.changes(incmine.IncMine(0.1, rate, 1000, 5).slides(stream)))
    assert sum(max(c.add_rate, c.remove_rate) > 0.1 for c in changes) > 10  # the thesis's rule
    assert not any(change.drift for change in changes)


def test_a_drift_that_leaves_each_items_support_alone():
    rng = random.Random(0)
    stream = rng.choices(baskets("ab, cd"), k=3000) + rng.choices(baskets("ac, bd"), k=3000)
    assert signals(incmine.ExactMiner(0.1, 200), stream) == [15]


def test_a_gradual_drift_is_signalled_while_it_lasts():
    slides = signals(incmine.IncMine(0.03), drifting(CLUSTERED, 150_000, 150_000, width=80_000))
    assert slides
    assert all(70 <= slide <= 240 for slide in slides)


@pytest.mark.parametrize("window_size", [1, 10])
def test_a_streams_usual_bursts_are_no_drift(window_size):
    """Every segment differs from the next by far more than chance, and by about as much."""
    rng = np.random.default_rng(0)
    segments = [rng.random((1000, 60)) < rng.uniform(0.05, 0.25, 60) for _ in range(100)]
    stream = [np.flatnonzero(row).tolist() for row in np.concatenate(segments)]
    assert signals(incmine.ExactMiner(0.05, 1000, window_size, max_length=1), stream) == []


def test_empty_and_uneven_segments_are_no_drift():
    rng = np.random.default_rng(0)
    sizes = rng.choice([0, 0, 0, 30, 200, 2000], 200)
    miner = incmine.ExactMiner(0.05, window_size=3, segment_duration="1s", max_length=3)
    stream = incmine.generate(int(sizes.sum()), **CLUSTERED)
    results = miner.slides(stream, np.repeat(np.arange(200), sizes))
    assert not any(change.drift for change in incmine.changes(results))


@pytest.mark.parametrize("kind", [incmine.IncMine, incmine.ExactMiner])
def test_the_adaptive_window_is_the_definition_on_its_segments(kind):
    """After a cut, IncMine's minsup(k) still has the largest w."""
    rng = random.Random(1)
    concepts = [random_baskets(rng, 4, list(items)) for items in ("abcde", "cdefg", "afghi")]
    stream = [basket for concept in concepts for basket in rng.choices(concept, k=1030)]
    miner, first, n_cuts = kind(0.2, segment_length=100, window_size=6, adaptive=True), 0, 0
    for result in miner.slides(stream):
        if result.n_segments == 1 and result.start > first:
            first, n_cuts = result.start, n_cuts + 1
        segments = [stream[at : at + 100] for at in range(first, result.stop - 99, 100)]
        segments = naive.with_tail(segments, stream[result.stop // 100 * 100 : result.stop])
        window = [basket for segment in segments[-6:] for basket in segment]
        least = naive.threshold(naive.exactly(0.2), len(window))
        counts = naive.counts(window)
        if not miner.is_exact:
            vectors = naive.incmine_vectors(segments, 0.2, 0.5, 6)
            assert miner.semi_fcis() == naive.closed(vectors)
            counts = {x: sum(vector) for x, vector in vectors.items()}
        assert result.n_transactions == len(window)
        assert result.frequent().to_dict() == {x: n for x, n in counts.items() if n >= least}
    assert n_cuts >= miner.n_drifts == 2


def test_the_adaptive_window_is_full_when_stable_and_reacts_sooner():
    stream = drifting(SPARSE, 150_000, 60_000)
    real = len(incmine.mine(incmine.generate(200_000, **SPARSE, seed=1000), 0.01).frequent())

    def run(adaptive):
        results = list(incmine.IncMine(0.01, window_size=50, adaptive=adaptive).slides(stream))
        assert np.mean([result.n_segments for result in results[50:150]]) >= 45
        is_reached = [abs(len(r.frequent()) / real - 1) <= 0.05 for r in results[150:]]
        return next(n for n in count(1) if all(is_reached[n - 1 :]))

    assert run(True) <= run(False) / 4


@pytest.mark.parametrize("timed", [False, True])
def test_the_adaptive_window_survives_saving_and_failures(timed):
    stream = [[f"item {x}" for x in basket] for basket in lists(drifting(CLUSTERED, 3100, 2000))]
    times = list(range(len(stream))) if timed else None
    cut = {"segment_duration": "200s"} if timed else {"segment_length": 200}
    whole = incmine.IncMine(0.05, **cut, adaptive=True)
    assert sum(change.drift for change in incmine.changes(whole.slides(stream, times))) == 1

    rng, miner = random.Random(0), incmine.IncMine(0.05, **cut, adaptive=True)

    def sometimes_cancel():
        if rng.random() < 0.2:
            raise TimeoutError

    while (start := miner.n_seen) < len(stream):
        try:
            with incmine.cancellable(sometimes_cancel):
                miner.learn_many(stream[start : start + 150], times and times[start : start + 150])
        except TimeoutError:
            miner = incmine.from_bytes(miner.to_bytes())
    assert miner.n_drifts == whole.n_drifts == 1
    assert miner.result().start == whole.result().start >= 3000
    assert miner.semi_fcis() == whole.semi_fcis()


def test_the_adaptive_window_does_not_list_the_subsets_of_a_long_basket():
    miner = incmine.ExactMiner(0.5, 200, 3, max_length=10, adaptive=True, memory_limit="50M")
    miner.learn_many([list(range(60))] * 1000 + [[0]] * 400)
    assert miner.n_drifts == 1
