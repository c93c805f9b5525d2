"""`compare` against its definition, and on the cases with known answers."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import comb, exp, inf

import numpy as np
import pandas as pd
import pytest

import incmine
import naive
from helpers import data_file, random_items
from incmine.change import comparison
from incmine.search.fisher import log_p_values


def chances(left, right, among):
    ways = [comb(right, n) * comb(among - right, left - n) for n in range(left + 1)]
    return [Fraction(n, comb(among, left)) for n in ways]


def one_sided(both, *margins):
    return sum(chances(*margins)[both:])


def two_sided(both, *margins):
    every = chances(*margins)
    return sum(chance for chance in every if chance <= every[both])


def naive_differences(a, b, support, ratio, alpha, max_length):
    def counts(group):
        sets = (sorted(set(basket), key=incmine.item_order) for basket in group)
        lengths = range(max_length + 1)
        return Counter(frozenset(x) for s in sets for n in lengths for x in combinations(s, n))

    in_a, in_b, n = counts(a), counts(b), len(a) + len(b)
    thresholds = [naive.threshold(naive.exactly(support), len(group)) for group in (a, b)]
    n_items = sum(len(x) == 1 and count >= min(thresholds) for x, count in (in_a + in_b).items())
    candidates = set()
    for own, group, threshold in zip((in_a, in_b), (a, b), thresholds, strict=True):
        level = naive.exactly(alpha) / (2 * n_items or 1)
        candidates |= {
            x
            for x, count in own.items()
            if x and count >= threshold and comb(len(group), count) <= level * comb(n, count)
        }
    found = {}
    for x in candidates:
        high, low = (in_a, in_b) if in_a[x] * len(b) > in_b[x] * len(a) else (in_b, in_a)

        def is_large(y, x=x, high=high, low=low):
            return low[y] and high[x] * low[y] >= Fraction(ratio) * low[x] * high[y]

        rests = [x - {item} for item in x]
        if not all(map(is_large, [frozenset(), *rests])):
            continue
        p = two_sided(in_a[x], in_a[x] + in_b[x], len(a), n)
        parts = (one_sided(high[x], high[y], high[x] + low[x], high[y] + low[y]) for y in rests)
        is_sure = p <= alpha / comb(n_items, len(x)) / 2 ** len(x)
        if is_sure and max(parts) <= alpha / (2 * len(candidates)):
            found[x] = in_a[x], in_b[x], pytest.approx(float(p), rel=1e-8)
    return found


def group(rng, items, n):
    """Baskets in which some sets of items are planted."""
    planted = [rng.sample(items, rng.randint(1, len(items))) for _ in range(rng.randint(0, 2))]
    base, chance = rng.choice([0.3, 0.5]), rng.choice([0.3, 0.6])
    return [
        [item for item in items if rng.random() < base]
        + [item for x in planted if rng.random() < chance for item in x]
        for _ in range(n)
    ]


@pytest.mark.short
def test_fishers_test_is_its_definition(seeds):
    for seed in seeds(1500):
        rng = random.Random(seed)
        among = rng.choice([1, 4, 20, 150])
        left, right = rng.randint(0, among), rng.choice([among // 2, rng.randint(0, among)])
        every = range(max(left + right - among, 0), min(left, right) + 1)
        both = rng.sample(every, min(len(every), 3))
        for is_two_sided, exact in enumerate((one_sided, two_sided)):
            logs = log_p_values(both, left, right, among, is_two_sided=bool(is_two_sided))
            expected = [float(exact(n, left, right, among)) for n in both]
            assert list(map(exp, logs)) == pytest.approx(expected, rel=1e-9)


def test_fishers_test_on_large_tables():
    stats = pytest.importorskip("scipy.stats")
    for a, b, n_a, n_b in (5100, 9800, 10**6, 2 * 10**6), (3, 40, 10**4, 10**8), (90, 5, 99, 500):
        expected = stats.fisher_exact([[a, n_a - a], [b, n_b - b]]).pvalue
        [log_p] = log_p_values([a], a + b, n_a, n_a + n_b, is_two_sided=True)
        assert exp(log_p) == pytest.approx(expected, rel=1e-5)


@pytest.mark.short
def test_differences_are_the_definition(seeds):
    lengths = Counter()
    for seed in seeds(200):
        rng = random.Random(seed)
        items = random_items(rng, 6)
        a, b = (group(rng, items, rng.choice([1, 40, 130, 200])) for _ in "ab")
        settings = rng.choice([0.01, 0.2]), rng.choice([1, 1.25, 2]), rng.choice([0.05, 0.6])
        max_length = rng.choice([1, 2, 4, 6])
        found = incmine.compare(a, b, *settings, max_length=max_length)
        got = {frozenset(x.items): (x.count_a, x.count_b, x.p_value) for x in found}
        assert got == naive_differences(a, b, *settings, max_length)
        assert all(np.diff(np.log(found.p_values)) > -1e-8)
        assert bool(found.why_empty) == (not got)
        lengths.update(map(len, got))
    assert len(seeds(200)) < 200 or min(lengths[n] for n in (1, 2, 3)) > 3


def test_a_superset_that_repeats_a_difference_is_left_out():
    rng = np.random.default_rng(0)
    a, b = (rng.random((20_000, 8)) < [chance, *[0.6] * 7] for chance in (0.1, 0.4))
    [row] = incmine.compare(a, b)
    assert row[:3] == ((0,), a[:, 0].sum(), b[:, 0].sum())
    assert row.ratio == pytest.approx(row.support_b / row.support_a)


def test_dense_rows_within_the_length_give_all_their_itemsets():
    """Here {0} is never closed, yet it is the difference, and {0, 1} only repeats it."""
    rows = [[0, 1, *more] for more in combinations(range(2, 6), 2)]
    a, b = rows * 40, rows * 5 + [row[1:] for row in rows] * 35
    assert [row[:3] for row in incmine.compare(a, b)] == [((0,), 240, 30)]


def test_small_groups_differ_if_the_test_says_so():
    common = list(range(100))
    [row] = incmine.compare([["tea", *common]] * 10, [common] * 10, max_length=1)
    assert row == (("tea",), 10, 0, 1, 0, inf, pytest.approx(2 / comb(20, 10)))


def test_many_itemsets_are_judged_in_parts(monkeypatch):
    rng = random.Random(3)
    a, b = (group(rng, list(range(9)), 200) for _ in "ab")
    whole = list(incmine.compare(a, b))
    monkeypatch.setattr(comparison, "_CHUNK", 1)
    assert list(incmine.compare(a, b)) == whole != []


def test_a_table_is_split_by_a_condition():
    frame = pd.DataFrame({"Status": [200, 500, 503, 200] * 20, "os": [*"abba"] * 20, "zone": "x"})
    for split in "status=500,503", "status!=200":
        found = incmine.compare(frame, split=split)
        assert [row[:3] for row in found] == [(("os=a",), 0, 40), (("os=b",), 40, 0)]


def test_items_that_differ_only_together():
    a, b = [["x", "y"], ["z", "w"]] * 50, [["x", "z"], ["y", "w"]] * 50
    found = {row.items: row[1:3] + row[5:6] for row in incmine.compare(a, b)}
    assert found == {
        **dict.fromkeys([("x", "y"), ("w", "z")], (50, 0, inf)),
        **dict.fromkeys([("x", "z"), ("w", "y")], (0, 50, inf)),
    }


def test_a_split_finds_the_combination_that_fails():
    rng = random.Random(0)
    events = []
    for _ in range(20_000):
        event = {
            name: f"v{rng.randrange(n)}" for name, n in zip("abcde", (5, 4, 5, 2, 9), strict=True)
        }
        chance = 0.7 if event["a"] == event["b"] == event["c"] == "v0" else 0.01
        events.append(event | {"status": 500 if rng.random() < chance else rng.choice([200, 404])})
    found = incmine.compare(events, split="status=500")
    assert found[0].items == ("a=v0", "b=v0", "c=v0")
    assert found.n_a == sum(event["status"] == 500 for event in events) == 20_000 - found.n_b
    assert found.names == ("status=500", "the rest")
    commoner = [row.items for row in found if row.support_a > row.support_b]
    assert set().union(*commoner) == {"a=v0", "b=v0", "c=v0"}


def test_two_tables_get_the_same_bins():
    rng = np.random.default_rng(0)
    a, b, older = (
        incmine.read_transactions(
            pd.DataFrame({"age": rng.normal(mean, 9, 2000)}), format="categorical"
        )
        for mean in (40, 40, 49)
    )
    assert not len(incmine.compare(a, b))
    assert all(row.count_a in range(450, 550) for row in incmine.compare(a, older))
    assert len(incmine.compare(a, older)) >= 2


def test_the_windows_of_two_miners():
    miners = [incmine.ExactMiner(0.9, 50, 2), incmine.Moment(0.9, 100)]
    for miner, item in zip(miners, ("tea", 7), strict=True):
        miner.learn_many([["old"]] * 100 + [[item], []] * 50)
    assert [row[:3] for row in incmine.compare(*miners)] == [((7,), 0, 50), (("tea",), 50, 0)]


def test_tables_keep_their_columns():
    for found in incmine.compare([[1]] * 20, [[2]] * 20), incmine.compare([[1]], [[1]]):
        assert tuple(found.to_pandas()) == tuple(found.to_arrow().column_names)
        assert tuple(found.to_pandas()) == incmine.Difference._fields


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "two data sets"),
        ({"b": [], "names": ("May", "June")}, "'June' has no transactions"),
        ({"b": [[1]], "min_ratio": 0.5}, "at least 1"),
        ({"b": [[1]], "alpha": 5}, "below 1"),
        ({"b": incmine.IncMine()}, "true counts"),
        ({"b": incmine.ExactMiner().result()}, "does not keep its transactions"),
        ({"split": "Tea"}, "'Tea' never occurred; did you mean 'tea'"),
        ({"split": "tea"}, "'the rest' has no transactions"),
        ({"split": ["tea", "jam"]}, "one item"),
    ],
)
def test_misuse_is_named(arguments, message):
    with pytest.raises(incmine.IncMineError, match=message):
        incmine.compare([["tea"]], **arguments)


def test_the_bakerys_weekends():
    frame = pd.read_csv(data_file("BreadBasket_DMS.csv"))
    is_weekend = pd.to_datetime(frame["Date"], dayfirst=True).dt.dayofweek >= 5
    a, b = (
        frame[rows].groupby("Transaction")["Item"].agg(list) for rows in (is_weekend, ~is_weekend)
    )
    found = incmine.compare(a, b)
    assert (found.n_a, found.n_b, found[0][:3]) == (3332, 6199, (("Scone",), 203, 124))
    assert (("Soup",), 70, 256) in [row[:3] for row in found]
    assert all(len(row.items) == 1 for row in found)


@pytest.mark.parametrize("name", ["groceries.csv", "mushroom.dat", "retail.dat"])
def test_shuffled_halves_do_not_differ(name):
    data = [x for batch in incmine.read_transactions(data_file(name)) for x in batch.to_lists()]
    data, n_wrong = data[:10_000], 0
    for seed in range(20):
        random.Random(seed).shuffle(data)
        n_wrong += bool(len(incmine.compare(data[::2], data[1::2], 0.02)))
    assert n_wrong <= 1
