"""Significant rules and the best ones, against their definitions."""

import pickle
import random
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
import pytest

import incmine
import naive
from helpers import data_file, random_items


class Naive:
    """Every rule of at most `max_length` items that has one item on the right."""

    def __init__(self, data, max_length=4):
        self.n, self.counts = len(data), naive.counts(data, max_length)
        self.n_items = sum(len(x) == 1 for x in self.counts)
        self.rules = [(whole - {y}, y) for whole in self.counts for y in whole if len(whole) > 1]
        self.counts[frozenset()] = self.n

    def confidence(self, left, y):
        return Fraction(self.counts[left | {y}], self.counts[left])

    def lift(self, left, y):
        return self.confidence(left, y) / self.confidence(frozenset(), y)

    def leverage(self, left, y):
        both, x, y = (Fraction(self.counts[s], self.n) for s in (left | {y}, left, frozenset([y])))
        return both - x * y

    def is_productive(self, left, y):
        subsets = (frozenset(s) for n in range(len(left)) for s in combinations(left, n))
        return all(self.confidence(left, y) > self.confidence(s, y) for s in subsets)

    def p_value(self, left, y):
        own = self.counts[left | {y}], self.counts[left]
        return max(
            fisher(*own, self.counts[left - {x} | {y}], self.counts[left - {x}]) for x in left
        )

    def is_significant(self, left, y, alpha, n_consequents=None):
        n_tests = (n_consequents or self.n_items) * comb(self.n_items - 1, len(left))
        level = alpha / 2 ** len(left) / n_tests
        return self.p_value(left, y) <= level and self.is_productive(left, y)

    def best(self, k, consequent, alpha, containing=(), min_confidence=0, min_lift=0):
        def order(rule):
            items = sorted(map(incmine.item_order, rule[0])), incmine.item_order(rule[1])
            return -self.leverage(*rule), -self.confidence(*rule), len(rule[0]), items

        wanted = [
            (left, y)
            for left, y in self.rules
            if (
                (consequent is None or y in consequent)
                and left | {y} >= set(containing)
                and self.is_significant(left, y, alpha, consequent and len(consequent))
                and self.confidence(left, y) >= naive.exactly(min_confidence)
                and self.lift(left, y) >= naive.exactly(min_lift)
            )
        ]
        firsts = {}
        for left, y in sorted(wanted, key=order):
            firsts.setdefault(left | {y}, (left, y))
        return list(firsts.values())[:k]


@cache
def fisher(both, left, right, among):
    left, right = sorted((left, right))
    ways = sum(comb(right, n) * comb(among - right, left - n) for n in range(both, left + 1))
    return ways / comb(among, left)


def sides(rules):
    return [(frozenset(rule.antecedent), *rule.consequent) for rule in rules]


def tangled(rng, items, n):
    """Baskets in which some items follow from a few others, always or often."""
    chances = {item: rng.choice([0.05, 0.3, 0.5, 0.5, 0.8]) for item in items}
    links = [
        (rng.sample(items, min(len(items), rng.randint(1, 4))), rng.choice([0.7, 1, 1]))
        for _ in range(rng.randint(1, 4))
    ]
    data = [{item for item in items if rng.random() < chances[item]} for _ in range(n)]
    for (y, *left), chance in links:
        is_alone = rng.random() < 0.6
        for basket in data:
            if basket.issuperset(left) and rng.random() < chance:
                basket.add(y)
            elif is_alone and rng.random() < 0.9:
                basket.discard(y)
    return [[item for item in items if item in basket] for basket in data]


@pytest.mark.short
def test_the_best_rules_equal_their_definition(seeds):
    for seed in seeds(120):
        rng = random.Random(seed)
        data = tangled(rng, random_items(rng, 8) if seed else list("abcde"), rng.choice([30, 300]))
        items = list(dict.fromkeys(item for basket in data for item in basket))
        max_length, alpha = rng.choice([2, 3, 4, 4, 5]), rng.choice([0.05, 0.9, 1e-4])
        truth = Naive(data, max_length)
        some = rng.sample(items, min(len(items), rng.randint(1, 2))) or None
        filters = {"min_confidence": rng.choice([0, 0.8]), "min_lift": rng.choice([0, 1.5])}
        filters["containing"] = rng.sample(items, min(len(items), rng.randint(0, 2)))
        for k, consequent, more in (
            (100, None, {}),
            (2, None, {}),
            (3, some, {}),
            (3, None, filters),
        ):
            rules = incmine.best_rules(data, k, consequent, alpha, max_length=max_length, **more)
            expected = truth.best(k, consequent, alpha, **more)
            assert sides(rules) == expected, seed
            for rule, (left, y) in zip(rules, expected, strict=True):
                assert rule.antecedent == tuple(sorted(left, key=incmine.item_order))
                assert rule.count == truth.counts[left | {y}]
                numbers = truth.lift(left, y), truth.leverage(left, y), truth.p_value(left, y)
                assert (rule.lift, rule.leverage, rule.p_value) == pytest.approx(numbers, 1e-9, 0)


def test_an_item_with_many_rare_partners():
    """Its pairs are extended from their rows, and not from bitsets."""
    rng = random.Random(1)
    data = [[item] for item in range(60)] * 200
    for item in range(0, 60, 2):
        data += [["hub", item, item + 1]] * rng.randint(3, 5) + [["hub", item, rng.randrange(60)]]
    truth = Naive(data)
    for consequent in None, [57, 59]:
        expected = truth.best(99, consequent, 0.9)
        assert max(len(left) for left, _ in expected) == 2
        assert sides(incmine.best_rules(data, 99, consequent, 0.9)) == expected


@pytest.mark.short
def test_productive_and_significant_rules_equal_their_definitions(seeds):
    for seed in seeds(100):
        rng = random.Random(seed)
        data = tangled(rng, random_items(rng, 6), rng.choice([20, 200]))
        max_length, alpha = rng.choice([None, 3]), rng.choice([0.05, 0.9])
        truth = Naive(data, max_length)
        result = incmine.mine(data, min_count=rng.choice([1, 8]), max_length=max_length)
        rules = result.rules(rng.choice([0, 0.6]), non_redundant=rng.random() < 0.3)
        simple = rules.filter(max_consequent_length=1)
        found = sides(simple)
        assert [r.p_value for r in simple] == pytest.approx(
            [truth.p_value(*r) for r in found], 1e-9, 0
        )
        assert sides(rules.productive()) == [r for r in found if truth.is_productive(*r)]
        assert sides(rules.significant(alpha)) == [
            r for r in found if truth.is_significant(*r, alpha)
        ]


@pytest.mark.parametrize("name", ["ExactMiner", "Moment", "NewMoment", "IMCFI", "CloStream"])
def test_a_window_gives_the_rules_of_its_transactions(name):
    rng, kind = random.Random(3), getattr(incmine, name)
    data = [
        [*basket, f"rare {n // 9}"] for n, basket in enumerate(tangled(rng, list("abcde"), 610))
    ]
    miner, n_rules = kind(0.05, **kind.window_arguments(20, 12)), 0
    for result in miner.slides(data):
        window = data[result.start : result.stop]
        assert result.n_items == len({item for basket in window for item in basket})
        if result.stop % 200 in (0, 10):
            rules = incmine.best_rules(miner)
            assert sides(rules) == Naive(window).best(20, None, 0.05)
            n_rules += len(rules)
    assert n_rules
    assert list(incmine.best_rules(pickle.loads(pickle.dumps(miner)))) == list(rules)


def independent(seed, n_rows, n_items):
    rng = np.random.default_rng(seed)
    return rng.random((n_rows, n_items)) < 0.3 / np.arange(1, n_items + 1) ** 0.5


def test_independent_items_give_no_rule():
    assert (
        sum(not len(incmine.best_rules(independent(seed, 2000, 150))) for seed in range(20)) >= 19
    )


def test_planted_rules_are_found_without_their_padded_versions():
    table, rng = independent(0, 20_000, 1000), np.random.default_rng(1)
    planted = [((20 + n,), 500 + n) for n in range(6)] + [
        ((2 * n, 2 * n + 1), 600 + n) for n in range(4)
    ]
    for left, y in planted:
        table[:, y] |= table[:, left].all(axis=1) & (rng.random(len(table)) < 0.8)
    found = [{*rule.antecedent, *rule.consequent} for rule in incmine.best_rules(table)]
    for left, y in planted:
        assert {*left, y} in found
        assert not any(itemset > {*left, y} for itemset in found)


def test_the_rules_of_groceries():
    data = incmine.read_transactions(data_file("groceries.csv"))
    assert [(*r.antecedent, *r.consequent, r.count) for r in incmine.best_rules(data, 4)] == [
        ("root vegetables", "other vegetables", 466),
        ("other vegetables", "whole milk", 736),
        ("root vegetables", "whole milk", 481),
        ("yogurt", "whole milk", 551),
    ]
    p = {
        r.antecedent: r.p_value for r in incmine.mine(data, 0.01).rules(0, consequent="whole milk")
    }
    found = p["yogurt",], p["tropical fruit", "yogurt"], p["soda",]
    assert found == pytest.approx((6.189e-38, 5.197e-6, 0.997), 5e-4, 0)


TEA = [["tea", "milk"]] * 30 + [["milk"]] * 10 + [["beer", "survived=yes"]] * 40


@pytest.mark.parametrize("kind", [incmine.IncMine, incmine.Claim])
def test_approximate_counts_are_not_tested(kind):
    miner = kind(0.1)
    miner.learn_many(TEA)
    rules = miner.result().rules()
    for ask in rules.significant, rules.productive, lambda: rules[0].p_value:
        with pytest.raises(incmine.ParameterError, match="needs true counts"):
            ask()
    for source in miner, miner.result():
        with pytest.raises(incmine.ParameterError, match="needs true counts"):
            incmine.best_rules(source)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"k": k}, "k is a whole number") for k in (0, 2.5, True)),
        *(({"alpha": a}, "above 0 and below 1") for a in (0, 1, 5, "5%", float("nan"))),
        ({"max_length": 1}, "max_length is a whole number from 2"),
        ({"min_lift": -1}, "min_lift is a number"),
        ({"consequent": []}, "at least one item"),
        ({"consequent": ["survived"]}, "'survived' never occurred; did you mean 'survived=yes'"),
        ({"containing": "Tea"}, "'Tea' never occurred; did you mean 'tea'"),
    ],
)
def test_a_bad_question_is_explained(arguments, message):
    with pytest.raises(incmine.ParameterError, match=message):
        incmine.best_rules(TEA, **arguments)


def test_the_confidence_is_read_as_a_fraction():
    data = [["tea", "milk"]] * 28 + [["tea"]] * 12 + [["beer"]] * 60
    assert incmine.best_rules(data, consequent="milk", min_confidence=0.1 * 7)[0].confidence == 0.7


def test_the_measures_that_an_empty_answer_names_give_an_answer():
    data = [["tea", "milk"]] * 40 + [["tea"]] * 20 + [["beer"]] * 40
    why = incmine.best_rules(data, consequent="milk", min_lift=2).why_empty
    assert why.endswith("a confidence of 66.6% and a lift of 1.66")
    assert len(incmine.best_rules(data, consequent="milk", min_confidence=0.666, min_lift=1.66))
    assert incmine.mine(data).rules().filter(min_lift=2).why_empty == "the highest lift is 1.66"


def test_a_search_stops_at_the_memory_limit():
    table = np.random.default_rng(0).random((300, 300)) < 0.5
    with pytest.raises(incmine.MemoryLimitError, match="Ask for fewer or shorter rules"):
        incmine.best_rules(table, memory_limit="10M")


def test_an_empty_answer_says_what_would_have_given_one():
    result = incmine.mine([*TEA, ["tea"], ["beer"], ["survived=yes"]], 0.3)
    with pytest.warns(incmine.AbsentItemWarning, match="did you mean 'survived=yes'"):
        assert "survived=yes" in str(result.rules(consequent="survived"))
    miner = incmine.ExactMiner()
    miner.learn_many(TEA)
    for found, why in [
        (result.rules(1), "the highest confidence is 97.5%"),
        (result.rules(1, consequent="milk", non_redundant=True), "the highest confidence is 96.7%"),
        (result.rules().filter(min_lift=9), "the highest lift is 2"),
        (result.closed().filter(min_length=3), "the longest itemset has 2 items"),
        (result.closed().filter(containing="Milk"), "did you mean 'milk'"),
        (incmine.mine(TEA, 0.9).closed(), "no item is frequent"),
        (incmine.mine([[1], [2]]).rules(), "no pair of items is frequent"),
        (
            incmine.mine(TEA[::20]).rules().significant(),
            "has p = 0.17, and among 4 items it needs 0.0021",
        ),
        (
            incmine.best_rules(TEA[::20]),
            "the strongest pair, beer -> survived=yes in 2 transactions",
        ),
        (incmine.best_rules(TEA, min_lift=3), "a confidence of 100% and a lift of 2"),
        (incmine.best_rules(miner, consequent=["te", "jam"]), "'te' does not occur"),
        (incmine.best_rules(TEA, containing=["tea", "milk", "beer"]), "holds all these"),
        (incmine.best_rules([]), "among 0 transactions"),
        (incmine.best_rules(miner, consequent="te"), "'te' does not occur; did you mean 'tea'"),
    ]:
        assert not len(found)
        assert why in str(found)
