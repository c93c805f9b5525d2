"""Filters, matches, recommendations and features, against their definitions."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest

import incmine
from helpers import baskets, random_baskets, random_items


def some_rules(rng):
    items = random_items(rng, 6)
    result = incmine.mine(random_baskets(rng, 15, items), min_count=rng.randint(1, 4))
    new = [[*basket, *basket[:1], "new"] for basket in random_baskets(rng, 8, items)]
    return result, result.rules(rng.choice([0, 0.7]), non_redundant=rng.random() < 0.5), [*new, []]


@pytest.mark.short
def test_matches_and_recommendations_equal_their_definitions(seeds):
    def merit(rule):
        lengths = len(rule.consequent), len(rule.antecedent)
        return -rule.confidence, lengths[0] > 1, -rule.lift, -rule.count, lengths

    for seed in seeds(60):
        rng = random.Random(seed)
        (result, rules, data), n = some_rules(rng), rng.choice([1, 2, 9])
        closed, ranked = result.closed(), sorted(rules, key=merit)
        assert closed.matches(data).tolist() == [[{*x.items} <= {*b} for x in closed] for b in data]
        wholes = [{*rule.antecedent, *rule.consequent} for rule in rules]
        assert rules.matches(data).tolist() == [[x <= {*b} for x in wholes] for b in data]
        many = rules.recommend_many(data, n)
        rows = iter(many.to_arrow().to_pylist())
        for number, (basket, found, items) in enumerate(
            zip(data, many, many.to_lists(), strict=True)
        ):
            best = {}
            for rule in ranked:
                for item in rule.consequent:
                    if item not in basket and {*rule.antecedent} <= {*basket}:
                        best.setdefault(item, rule)
            assert items == list(best)[:n]
            expected = list(dict.fromkeys(best[item] for item in items))
            assert list(found) == list(rules.recommend(basket, n)) == expected
            for item, row in zip(items, rows, strict=False):
                told = row["basket"], str(row["item"]), row["confidence"]
                assert told == (number, str(item), best[item].confidence)


def test_filters_equal_their_definitions():
    for seed in range(100):
        rng = random.Random(seed)
        _, rules, data = some_rules(rng)
        left, right, lift = data[0][:1], data[1][:1], rng.choice([1, 1.25])
        for wishes, is_kept in [
            ({"antecedent": left}, lambda r, left=left: {*left} <= {*r.antecedent}),
            ({"consequent": right}, lambda r, right=right: {*right} <= {*r.consequent}),
            ({"min_lift": lift}, lambda r, lift=lift: r.lift >= lift),
            ({"min_antecedent_length": 2}, lambda r: len(r.antecedent) >= 2),
            ({"max_antecedent_length": 1}, lambda r: len(r.antecedent) == 1),
            ({"min_consequent_length": 2}, lambda r: len(r.consequent) >= 2),
            ({"max_consequent_length": 1}, lambda r: len(r.consequent) == 1),
        ]:
            assert list(rules.filter(**wishes)) == list(filter(is_kept, rules))


def test_one_item_may_stand_alone():
    result = incmine.mine([["tea", 0], ["tea", 0], ["tea"], ["jam"]], 0.5)
    assert (result.count("tea"), result.support(0)) == (3, 0.5)
    assert len(result.closed().filter(containing=0)) == len(result.rules(consequent="tea")) == 1
    assert result.rules(0.5).recommend("tea")[0].consequent == (0,)


def test_a_rule_is_still_a_tuple_of_six():
    rule = incmine.mine(baskets("ab, ab, a, c")).rules()[0]
    assert tuple(rule) == (("b",), ("a",), 2, 0.5, 1.0, 4 / 3)
    assert pickle.loads(pickle.dumps(rule)).p_value == rule.p_value == pytest.approx(0.5)


def test_many_baskets_pass_through_several_bursts():
    table = np.random.default_rng(0).random((70_000, 5)) < 0.7
    found = incmine.mine(table).frequent()
    assert (found.matches(table).sum(axis=0) == found.counts).all()
    with pytest.raises(incmine.MemoryLimitError, match="fewer transactions"):
        found.matches(table, memory_limit="1M")


@pytest.mark.parametrize("form", ["lists", "series", "column", "one-hot", "sparse"])
def test_features_in_a_pipeline_are_fitted_on_the_training_rows_alone(form):
    pytest.importorskip("sklearn")
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_validate
    from sklearn.pipeline import make_pipeline

    table = pd.DataFrame(np.random.default_rng(0).random((300, 5)) < 0.5, columns=list("abcde"))
    y, lists = table.a ^ table.b, [list(table.columns[row]) for row in table.to_numpy()]
    forms = {"series": pd.Series(lists), "column": pd.DataFrame({"x": lists}), "one-hot": table}
    features = incmine.sklearn.ItemsetFeatures(0.2, sparse_output=form == "sparse")
    pipeline = make_pipeline(features, LogisticRegression(C=100))
    told = cross_validate(
        pipeline, forms.get(form, lists), y, cv=3, return_estimator=True, return_indices=True
    )
    assert told["test_score"].min() == 1  # no linear model of the single items can do that
    for fitted, rows in zip(told["estimator"], told["indices"]["train"], strict=True):
        expected = incmine.mine([lists[row] for row in rows], 0.2).closed()
        assert list(fitted[0].itemsets_) == list(expected)
        assert list(fitted[:1].get_feature_names_out()) == [", ".join(x.items) for x in expected]


def test_features_by_default_and_from_a_table_of_values():
    pytest.importorskip("sklearn")
    features = incmine.sklearn.ItemsetFeatures(min_length=2).set_output(transform="pandas")
    assert features.fit_transform(baskets("ab, abc, c")).to_dict("list") == {
        "a, b": [1, 1, 0],
        "a, b, c": [0, 1, 0],
    }
    with pytest.raises(incmine.InputError, match="'age' is not one-hot"):
        features.fit(pd.DataFrame({"tea": [True, False], "age": [31, 45]}))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_features_after_an_encoder_have_the_names_of_its_columns(is_sparse):
    pytest.importorskip("sklearn")
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    model = make_pipeline(OneHotEncoder(sparse_output=is_sparse), incmine.sklearn.ItemsetFeatures())
    found = model.fit_transform(pd.DataFrame({"sex": ["f", "f", "m"]}))
    assert found.tolist() == [[1, 0], [1, 0], [0, 1]]
    assert model.get_feature_names_out().tolist() == ["sex_f", "sex_m"]


def test_new_rows_are_read_as_the_training_rows_were():
    pytest.importorskip("sklearn")
    frame = pd.DataFrame({"a": [1, 1, 0], "b": [1, 0, 0], "c": [0, 0, 1]})
    expected, features = [[1, 0, 1], [1, 0, 0], [0, 1, 0]], incmine.sklearn.ItemsetFeatures()
    for training in frame, frame.to_numpy():
        for new in frame, frame.to_numpy():
            assert features.fit(training).transform(new).tolist() == expected
        with pytest.raises(incmine.InputError, match="has 2 columns, and had 3"):
            features.transform(np.ones((1, 2)))
    assert features.fit(frame).transform(frame[["c", "b", "a"]]).tolist() == expected
    assert features.fit(np.array([[0, 1, 1], [2, 3, 4]])).transform(
        np.array([[0, 1, 1]])
    ).tolist() == [[1, 0]]
