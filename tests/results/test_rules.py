"""Association rules against their definition and against mlxtend."""

import random
from itertools import combinations

import pandas as pd
import pytest

import incmine
import naive
from helpers import baskets, random_baskets, random_items


def naive_rules(frequent, confidence):
    """{(antecedent, consequent): the counts of both, the antecedent and the consequent}."""
    return {
        (left, whole - left): (count, frequent[left], frequent[whole - left])
        for whole, count in frequent.items()
        for length in range(1, len(whole))
        for left in map(frozenset, combinations(whole, length))
        if count >= naive.exactly(confidence) * frequent[left]
    }


def non_redundant(rules):
    def says_more(other, rule):
        return other[0] <= rule[0] and other[0] | other[1] >= rule[0] | rule[1]

    alike = {}
    for rule, counts in rules.items():
        alike.setdefault(counts[:2], []).append(rule)
    return {
        rule: counts
        for rule, counts in rules.items()
        if not any(other != rule and says_more(other, rule) for other in alike[counts[:2]])
    }


def with_consequent(rules, consequent):
    return {rule: counts for rule, counts in rules.items() if rule[1] == consequent}


def with_least_antecedent(rules):
    return {
        rule: counts
        for rule, counts in rules.items()
        if not any(other[0] < rule[0] and rules[other] == counts for other in rules)
    }


def check(rules, expected):
    counts = zip(rules.counts, rules.antecedent_counts, rules.consequent_counts, strict=True)
    sides = [(frozenset(rule.antecedent), frozenset(rule.consequent)) for rule in rules]
    assert len(rules) == len(expected)
    assert dict(zip(sides, counts, strict=True)) == expected
    wholes = {left | right: counts[0] for (left, right), counts in expected.items()}
    place = {frozenset(items): i for i, items in enumerate(naive.output_order(wholes))}
    keys = [(place[left | right], expected[left, right][1]) for left, right in sides]
    assert keys == sorted(keys)


@pytest.mark.short
@pytest.mark.filterwarnings("ignore::incmine.AbsentItemWarning")
def test_rules_equal_their_definition(seeds):
    for seed in seeds(400):
        rng = random.Random(seed)
        items = random_items(rng, 6)
        data = random_baskets(rng, rng.randint(1, 12), items)
        min_count, max_length = rng.randint(1, 3), rng.choice([None, None, 2, 3])
        confidence = rng.choice([0, 0.3, 0.5, 2 / 3, 0.8, 1])
        fixed = frozenset(rng.sample(items, min(len(items), rng.choice([1, 1, 2]))))
        result = incmine.mine(data, min_count=min_count, max_length=max_length)
        expected = naive_rules(naive.frequent(data, min_count, max_length), confidence)
        check(result.rules(confidence), expected)
        check(result.rules(confidence, non_redundant=True), non_redundant(expected))
        expected = with_consequent(expected, fixed)
        check(result.rules(confidence, consequent=fixed), expected)
        least = result.rules(confidence, consequent=fixed, non_redundant=True)
        check(least, with_least_antecedent(expected))


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
def test_mlxtend_makes_the_same_frame_from_our_itemsets():
    from mlxtend.frequent_patterns import association_rules

    data = [[*basket, "z"] for basket in random_baskets(random.Random(5), 60, list("abcdef"))]
    result = incmine.mine(data, 0.1)
    theirs = association_rules(result.frequent().to_pandas(), 60, min_threshold=0.4321)

    def ordered(frame):
        key = frame.apply(lambda row: str([sorted(row.iloc[0]), sorted(row.iloc[1])]), axis=1)
        return frame.loc[key.sort_values().index].reset_index(drop=True)

    ours = result.rules(0.4321).to_pandas()
    assert len(ours) > 100
    pd.testing.assert_frame_equal(ordered(ours), ordered(theirs), atol=1e-9)


def test_confidence_is_inclusive():
    rules = incmine.mine(baskets("ab, ab, ab, ab, a, c"), min_count=1).rules(0.8)
    assert (("a",), ("b",)) in [rule[:2] for rule in rules]


def test_an_antecedent_need_not_be_closed():
    rules = incmine.mine(baskets("a, ab"), min_count=1).rules(0.5)
    assert [(r.antecedent, r.confidence) for r in rules] == [(("b",), 1.0), (("a",), 0.5)]


def test_a_long_basket_has_few_non_redundant_rules():
    result = incmine.mine([list(range(50))] * 30, 0.5)
    assert len(result.rules(non_redundant=True)) == 50
    with pytest.raises(incmine.MemoryLimitError):
        result.rules()


def test_top_by_a_measure():
    rules = incmine.mine(baskets("ab, ab, ab, a, a, cd, b"), min_count=1).rules(0)
    assert [rule.lift for rule in rules.top(2, by="lift")] == [7, 7]
    assert [rule.count for rule in rules.top(2)] == [3, 3]
    with pytest.raises(incmine.ParameterError, match="no measure 'fun'"):
        rules.top(1, by="fun")
