"""Itemsets and rules can be printed, indexed and sliced."""

import numpy as np
import pytest

import incmine
from helpers import baskets


@pytest.fixture(params=["frequent", "rules"])
def found(request):
    return getattr(
        incmine.mine(baskets("abcdef, abcdef, abc, ab, g"), min_count=2), request.param
    )()


def test_positions_and_slices_are_those_of_a_list(found):
    entries = list(found)
    for at in 0, 5, -1, -len(entries), np.int64(2):
        assert found[at] == entries[at]
    for at in np.s_[:3, 4:, -2:, 1:20:3, ::-1, 5:2, : 10**30]:
        assert type(found[at]) is type(found)
        assert list(found[at]) == entries[at]


def test_a_bad_position_is_explained(found):
    for at in len(found), -len(found) - 1:
        with pytest.raises(IndexError, match=f"{at} among {len(found)}"):
            found[at]
    with pytest.raises(TypeError, match="a position or a slice; got 'support'"):
        found["support"]


def test_print_shows_a_table():
    result = incmine.mine(baskets("ab, ab, a, c"), 0.5)
    assert str(result.closed()).splitlines() == [
        "2 itemsets over 4 transactions",
        "count  support  items",
        "    3   75.00%  a",
        "    2   50.00%  a, b",
    ]
    assert str(result.rules(0.9)).splitlines() == [
        "1 rule over 4 transactions",
        "count  support  confidence     lift  rule",
        "    2   50.00%      100.0%     1.33  b -> a",
    ]


def test_print_says_what_it_leaves_out(found):
    caption, _, *rows = str(found).splitlines()
    assert caption.startswith(f"{len(found)} ") and caption.endswith("; the first 30")
    assert len(rows) == 30
    assert len(str(found[:0]).splitlines()) == 2


def test_print_says_that_a_result_is_approximate():
    miner = incmine.IncMine(0.5)
    miner.learn_many(baskets("ab, ab"))
    assert str(miner.result().rules()).startswith("2 approximate rules")


def test_top_by_count_sorts_rules_that_are_in_another_order():
    rules = incmine.mine(baskets("ab, ab, ab, cd"), min_count=1).rules()
    by_lift = rules.top(4, by="lift")
    assert [rule.count for rule in by_lift.top(3)] == [1, 1, 3]
    assert [rule.count for rule in by_lift.top(3, by="count")] == [3, 3, 1]
