"""What changed along a stream, and when."""

import gc
import pickle
import random
import tracemalloc
from datetime import date

import numpy as np
import pytest

import incmine
from helpers import data_file, random_baskets, random_items
from incmine.change import series
from incmine.miners import MINERS
from streams import CAUSE, events, found, segments


def daily(window_size=7, duration="1d", support=0.02):
    return incmine.ExactMiner(
        support, None, window_size, 2, segment_duration=duration, timezone="UTC"
    )


@pytest.mark.short
def test_a_finding_has_the_true_counts_of_its_spans(seeds):
    n_found = 0
    for seed in seeds(60):
        rng = random.Random(seed)
        items, length = random_items(rng), rng.choice([20, 60])
        concepts = [random_baskets(rng, 5, items) for _ in range(3)]
        stream = [x for c in concepts for x in rng.choices(c, k=length * rng.randint(9, 14) + 7)]
        split = rng.choice([None, None, items[0]])
        kind = rng.choice([incmine.ExactMiner, incmine.IncMine])
        miner = kind(0.2, segment_length=length, window_size=rng.choice([1, 5, 200]))
        for x in found(miner, stream, split=split):
            is_of_group = split is not None and x.items != (split,)
            sides = stream[x.start[0] : x.at[0]], stream[x.at[0] : x.stop[0]]
            a, b = ([set(y) for y in side if not is_of_group or split in y] for side in sides)
            counts = [sum(y.issuperset(x.items) for y in side) for side in (a, b)]
            assert x[1:5] == (*counts, len(a), len(b))
            assert x.ratio >= 1.5 - 1e-9
            assert list(x.items) == sorted(x.items, key=incmine.item_order)
            n_found += 1
    assert n_found >= len(seeds(60))


@pytest.mark.parametrize("name", MINERS)
def test_every_miner_shows_a_step_at_once_and_once(name):
    chances = [[0.3, 0.5, 0.2]] * 12 + [[0.0, 0.5, 0.2]] * 20
    kind = getattr(incmine, name)
    miner = kind(0.1, **kind.window_arguments(200, 4))
    [x] = found(miner, segments(np.random.default_rng(0), chances, 200))
    assert (x.items, x.count_b, x.at, x.stop, x.span) == ((0,), 0, (2400, None), (2600, None), None)


def test_a_new_pair_of_old_items_is_found_once_it_is_frequent():
    rng = random.Random(0)
    old, new = ([["a", "b"], ["c", "d"]], [["a", "c"], ["b", "d"]])
    stream = rng.choices(old, k=2200) + rng.choices(new, k=2000)
    pairs = {
        ("".join(x.items), x.at[0], x.stop[0]) for x in found(incmine.ExactMiner(0.1, 200), stream)
    }
    assert pairs == {("ab", 2200, 2400), ("cd", 2200, 2400), ("ac", 2200, 2800), ("bd", 2200, 2800)}


@pytest.mark.parametrize(
    "levels",
    [
        {0: 0.1, 15: 0.2, 17: 0.9},
        {0: 0.5, 15: 0.25, 17: 0},
        {0: 0.1, 15: 0.5, 19: 0, 21: 0.5},
        {0: 0.1, 15: 0.3, 30: 0.1, 45: 0.3},
        {0: 0.25, 10: 0, 22: 0.25, 30: 0, 32: 0.25, 46: 0, 52: 0.25},
        {0: 0.02, 10: 0.05, 18: 0.1, 26: 0.25, 34: 0.1, 55: 0.02},
    ],
)
def test_each_of_several_steps_is_found(levels):
    chances = np.repeat(list(levels.values()), np.diff([*levels, 60]))[:, None]
    findings = found(incmine.ExactMiner(0.05), segments(np.random.default_rng(0), chances, 1000))
    assert [x.at.transaction // 1000 for x in findings] == list(levels)[1:]


def test_a_rhythm_of_many_segments_is_learnt_from_two_rounds():
    chances = np.where(np.arange(280) // 4 % 7 >= 5, 0.3, 0.1)[:, None]
    findings = found(
        incmine.ExactMiner(0.05, 500), segments(np.random.default_rng(0), chances, 500)
    )
    assert [x.at.transaction // 500 for x in findings] == [20, 28, 48, 56]


def test_a_weekend_that_does_not_end_is_a_change():
    hours = np.arange(24 * 7 * 4)
    chances = np.where((hours // 24 % 7 >= 5) | (hours >= 24 * 19), 0.3, 0.1)[:, None]
    findings = found(daily(24, "1h"), segments(np.random.default_rng(0), chances, 200, 3600))
    assert [x.at.time.day for x in findings] == [6, 8, 20]


def test_a_change_among_segments_that_were_not_seen_is_a_span():
    stream = segments(np.random.default_rng(0), [[0.4]] * 12 + [[0.1]] * 18, 500)
    results = list(incmine.ExactMiner(0.05, 500).slides(stream))
    [x] = (x for change in incmine.changes(results[:10] + results[25:]) for x in change.changed)
    assert [boundary.transaction for boundary in x.span] == [5000, 12_500]


def test_items_that_rise_by_themselves_are_no_pair_and_a_planted_pair_is_one():
    rng = np.random.default_rng(0)
    matrix = rng.random((30_000, 4)) < np.repeat([[0.2] * 4, [0.5, 0.5, 0.2, 0.2]], 15_000, axis=0)
    matrix[15_000::4, 2:] = True
    assert {x.items for x in found(incmine.ExactMiner(0.02), matrix)} == {
        (0,),
        (1,),
        (2,),
        (3,),
        (2, 3),
    }


def test_a_burst_begins_and_ends():
    chances = [[0.002, 0.3]] * 20 + [[x, 0.3] for x in (0.1, 0.2, 0.06)] + [[0.002, 0.3]] * 20
    rise, fall = found(incmine.ExactMiner(0.01), segments(np.random.default_rng(0), chances, 1000))
    assert (rise.items, rise.at[0], fall.items, fall.at[0]) == ((0,), 20_000, (0,), 23_000)


def test_an_item_that_returns_after_a_long_time_does_not_fall_again():
    stream = [["tea"]] * 500 + [["jam"]] * 5000 + [["tea"]] * 500
    findings = found(incmine.ExactMiner(0.5, 50, 1), stream)
    assert [x.at[0] for x in findings if x.items == ("tea",)] == [500, 5500]


def test_a_pair_of_common_items_is_found_though_it_takes_long():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        matrix = rng.random((60_000, 30)) < 0.24
        matrix[30_000:][rng.random(30_000) < 0.05, :2] = True
        assert [x.items for x in found(incmine.ExactMiner(0.05), matrix)] == [(0, 1)]


def test_an_early_spike_does_not_hide_a_later_step():
    chances = np.repeat([0.05, 0.5, 0.05, 0.12], [3, 1, 26, 30])[:, None]
    [x] = found(incmine.ExactMiner(0.05), segments(np.random.default_rng(0), chances, 1000))
    assert x.at.transaction == 30_000


def test_a_group_that_grows_every_night_is_told_for_the_first_only():
    chances = np.where(np.arange(200) % 24 < 6, 0.1, 0.02)[:, None]
    stream = segments(np.random.default_rng(0), chances, 1000, 3600)
    assert max(x.at.time.day for x in found(daily(10, "1h"), stream, split=0)) <= 2


def test_a_label_that_the_miner_forgot_is_the_same_when_it_returns():
    def fill(n, items):
        return [[*items, f"{random.random():0500}"] for _ in range(100 * n)]

    stream = fill(10, ["tea"]) + fill(30, []) + fill(5, ["tea"])
    findings = found(incmine.ExactMiner(0.5, 100, 1), stream)
    assert [(x.items, x.start[0], x.at[0]) for x in findings] == [
        (("tea",), 0, 1000),
        (("tea",), 1000, 4000),
    ]


def test_a_slow_change_is_a_span_and_a_sudden_one_is_not():
    for seed in range(5):
        ramp = np.r_[[0.2] * 30, np.linspace(0.2, 0.1, 30), [0.1] * 30]
        chances = np.column_stack((ramp, np.repeat([0.05, 0.15], 45)))
        stream = segments(np.random.default_rng(seed), chances, 1000)
        slow, sudden = sorted(found(incmine.ExactMiner(0.02), stream))
        assert 22_000 <= slow.span[0].transaction < 42_000 < slow.span[1].transaction <= 66_000
        assert (sudden.at.transaction, sudden.span) == (45_000, None)


def test_crossing_the_threshold_or_ceasing_to_be_closed_is_no_change():
    stream = segments(np.random.default_rng(0), [[0.1, 0.3, 0.999]] * 200, 300)
    changes = list(incmine.changes(incmine.ExactMiner(0.1, 300, 2).slides(stream)))
    assert sum(change.n_vanished for change in changes) > 20
    assert not any(change.changed for change in changes)


@pytest.mark.parametrize("settings", [{}, {"n_items": 200, "n_patterns": 60, "pattern_length": 3}])
def test_a_stable_stream_has_no_finding(settings):
    stream = incmine.generate(200_000, mean_length=6, **settings)
    assert len(found(incmine.ExactMiner(0.01, max_length=3), stream)) <= 1


@pytest.mark.parametrize(
    ("size", "weekend", "noise"), [(60, 3, 0), (400, 1.5, 0.15), (400, 0, 0), (400, 3, 0.4)]
)
def test_weekends_and_noisy_days_are_no_change(size, weekend, noise):
    n_false = 0
    for first_day in range(7):
        rng = np.random.default_rng(first_day)
        is_weekend = (np.arange(200) + first_day) % 7 >= 5
        chances = rng.uniform(0.01, 0.25, 20) * rng.lognormal(0, noise, (200, 20))
        chances[is_weekend, :5] *= weekend
        n_false += len(found(daily(), segments(rng, chances, size * (1 + is_weekend), 86_400)))
    assert n_false <= 3


def test_hours_learn_the_weekend_from_the_first_one():
    is_weekend = np.arange(24 * 7 * 5) // 24 % 7 >= 5
    chances = np.column_stack((np.where(is_weekend, 0.4, 0.1), np.repeat([0.3, 0.1], 420)))
    stream = segments(np.random.default_rng(0), chances, 200, 3600)
    findings = found(daily(24, "1h"), stream)
    days = [(*x.items, x.at.time.day) for x in findings]
    assert days == [(0, 6), (0, 8), (1, 18)]


def test_the_cause_of_an_incident_comes_first_within_two_segments():
    n_in_time = 0
    for seed in range(10):
        stream = events(seed, 27_000)
        findings = found(incmine.ExactMiner(), stream, split="status=500")
        assert all(x.stop.transaction > 25_000 for x in findings)
        n_in_time += bool(findings) and findings[0].items == CAUSE
    assert n_in_time >= 9


def test_an_incident_is_one_finding_and_so_is_its_end():
    begins, ends = found(
        incmine.ExactMiner(), events(0, failing=(25_000, 30_000)), split="status=500"
    )
    assert (begins.items, begins.at[0], ends.items, ends.at[0]) == (CAUSE, 25_000, CAUSE, 30_000)
    assert begins.support_a < 0.03 < 0.3 < begins.support_b


@pytest.mark.parametrize("length", [100, 1000])
def test_a_symptom_of_every_error_is_no_cause(length):
    stream = events(1, 32_000)
    for n, event in enumerate(stream):
        event["slow"] = "yes" if event["status"] == 500 or n % 4 == 0 else "no"
    findings = found(incmine.ExactMiner(0.1, length), stream, split="status=500")
    assert CAUSE in [x.items for x in findings]
    assert {item for x in findings for item in x.items} <= {*CAUSE, "status=500"}


def test_an_incident_that_comes_again_is_found_again():
    def chance(values, _):
        is_during = np.arange(len(values)) // 4000 % 3 == 2
        return np.where(is_during & (values[:, :3] == 0).all(axis=1), 0.9, 0.01)

    findings = found(incmine.ExactMiner(), events(0, 48_000, chance=chance), split="status=500")
    assert [x.at[0] for x in findings if x.is_rise and x.items == CAUSE] == [
        8000,
        20_000,
        32_000,
        44_000,
    ]


def test_a_split_that_never_occurs_is_named():
    with pytest.warns(UserWarning, match="'status=5000' is in none .* did you mean 'status=500'"):
        found(incmine.ExactMiner(), events(0, 3000), split="status=5000")


def test_what_has_always_failed_is_no_news_when_everything_else_fails():
    def chance(values, is_during):
        return np.where(values[:, 4] == 0, 0.2, np.where(is_during, 0.1, 0.005))

    [x] = found(incmine.ExactMiner(), events(0, chance=chance), split="status=500")
    assert (x.items, x.at.transaction, x.n_a) == (("status=500",), 25_000, 25_000)


def test_a_value_that_is_new_can_be_the_cause():
    stream = events(0, failing=(0, 0))
    for event in stream[20_000::50]:
        event.update(a="new", status=500)
    assert found(incmine.ExactMiner(), stream, split="status=500")[0].items == ("a=new",)


def test_too_many_itemsets_leave_the_short_ones_watched():
    stream = [list(range(300))] * 200 + [list(range(1, 300))] * 100
    assert [x.items for x in found(incmine.ExactMiner(0.5, 20, 2), stream)] == [(0,)]


def test_the_watcher_forgets(monkeypatch):
    monkeypatch.setattr(series, "KEPT_ROWS", 0)
    stream = ([f"{n // 200} {k}" for k in range(3)] + [f"id {n}"] for n in range(10**6))
    changes, sizes = incmine.changes(incmine.ExactMiner(0.1, 50, 2).slides(stream)), []
    for _ in range(150):
        next(changes)
    tracemalloc.start()
    for _ in range(2):
        for _ in range(200):
            next(changes)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < sizes[0] + 2**20


def test_a_list_of_results_holds_a_bounded_part_of_the_stream():
    stream = segments(np.random.default_rng(0), [[0.5] * 20] * 30 + [[0.9] * 20] * 30, 1000)
    assert any(x.changed for x in incmine.changes(list(incmine.ExactMiner(0.6).slides(stream))))
    results = list(incmine.ExactMiner(0.8, window_size=1, memory_limit="8M").slides(stream))
    assert 1 < sum(result.segment.parts is not None for result in results) < 10
    for lost in results[:1], [pickle.loads(pickle.dumps(results[-1]))]:
        with pytest.warns(UserWarning, match="no longer holds its newest segment"):
            list(incmine.changes(lost))


@pytest.mark.parametrize("support", [0.01, 0.02, 0.03])
def test_the_bakery(support):
    reader = incmine.read_transactions(data_file("BreadBasket_DMS.csv"), time=True, timezone="UTC")
    changes = list(incmine.changes(daily(support=support).slides(reader)))
    findings = [x for change in changes for x in change.changed]
    [puff] = (x for x in findings if x.items == ("Puff",) and x.support_b < x.support_a)
    assert abs(puff.at.time.date() - date(2017, 1, 16)).days <= 3
    assert (puff.support_a, puff.support_b) == pytest.approx((0.14, 0.05), abs=0.02)
    assert not any(change.drift for change in changes)
    assert date(2017, 2, 19) not in [x.at.time.date() for x in findings]


def test_retails_best_seller():
    reader = incmine.read_transactions(data_file("retail.dat"))
    falls, returns = (x for x in found(incmine.ExactMiner(0.01), reader) if 41 in x.items)
    assert (falls.items, falls.at[0], falls.stop[0]) == ((41,), 38_000, 39_000)
    assert falls.support_b < 0.01 < 0.25 < falls.support_a
    assert (returns.items, returns.at[0]) == ((41,), 72_000)
