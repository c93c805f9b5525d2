"""Worked examples from the papers, and inputs on which other miners have gone wrong."""

from fractions import Fraction
from itertools import islice

import pytest

import incmine
from helpers import baskets, data_file, itemsets
from incmine.miners.incmine import progressive_minsup


def test_thesis_table_2_1():
    result = incmine.mine(baskets("abde, bce, abde, abce, abcde, bcd"), min_count=3)
    assert len(result.frequent()) == 19
    assert result.closed().to_dict() == itemsets("b:6 bc:4 bd:4 be:5 abe:4 bce:3 abde:3")
    assert result.maximal().to_dict() == itemsets("abde:3 bce:3")
    assert [result.count(items) for items in baskets("ae, cd, z, ")] == [4, None, None, None]


def test_thesis_table_4_1():
    miner, seen = incmine.ExactMiner(min_count=2, window_size=2), []
    for segment in "abcd, abcx, bcy", "abc, abcd", "abcd, az, abc":
        miner.learn_many(baskets(segment))
        miner.end_segment()
        seen.append(miner.result().closed().to_dict())
    assert seen[1:] == [itemsets("abcd:2 abc:4 bc:5"), itemsets("abcd:2 abc:4 a:5")]


def test_thesis_table_4_2():
    minsup = progressive_minsup(Fraction(1, 100), Fraction(1, 10), 10, (2000,) * 10)
    assert minsup.tolist() == [2, 8, 17, 30, 46, 66, 90, 117, 148, 182]


def test_thesis_table_4_3():
    miner = incmine.IncMine(0.01, 0.1, 2000, 10)
    for count in 3, 1, 2, 3, 2, 1, 4, 7, 11, 19, 21:
        miner.learn_many([["a", "b"]] * count + [[]] * (2000 - count))
    assert miner.semi_fcis() == {frozenset("ab"): (21, 19, 11, 7, 4, 0, 0, 0, 0, 0)}


def test_counts_come_from_the_superset_with_the_largest_sum_not_the_smallest():
    miner = incmine.IncMine(0.4, 0.5, 2, 3)
    miner.learn_many(baskets("bcd, abd, acd, abc, ab, abc, abcd, abc"))
    expected = itemsets("a:222 ab:221 ac:212 ad:101 cd:101 abc:211 abcd:100")
    assert miner.semi_fcis() == {x: tuple(map(int, str(v))) for x, v in expected.items()}
    assert miner.result().count(["c"]) == 5


@pytest.mark.parametrize(
    ("data", "settings", "closed"),
    [
        ([["a", "b"]] * 7 + [["c"]] * 18, {"min_support": 0.28}, "ab:7 c:18"),
        (baskets("coo, o"), {"min_count": 1}, "o:2 co:1"),
        ([["a", float("nan"), None], ["a", "b"]], {"min_count": 1}, "a:2 ab:1"),
        ([["a"]] * 11 + [[]] * 989, {"min_support": 1.1 / 100}, "a:11"),
        ([["a"]] * 21 + [[]] * 282, {"min_support": 21 / 303}, "a:21"),
        (baskets("abc") * 4, {"max_length": 2}, "ab:4 ac:4 bc:4"),
    ],
)
def test_closed_itemsets(data, settings, closed):
    assert incmine.mine(data, **settings).closed().to_dict() == itemsets(closed)


def test_maximal_itemsets():
    result = incmine.mine(baskets("ab, ac, c"), min_count=1)
    assert result.maximal().to_dict() == itemsets("ab:1 ac:1")


@pytest.mark.short
@pytest.mark.parametrize("data", [baskets("a, b"), []])
def test_empty_tables_keep_their_columns(data):
    result = incmine.mine(data, 0.9)
    for found in result.closed(), result.frequent(), result.maximal():
        assert list(found.to_pandas().columns) == ["support", "itemsets"]
        assert (len(found), found.to_arrow().column_names) == (0, ["items", "count", "support"])
    for rules in result.rules(), result.rules(non_redundant=True), result.rules(consequent=["a"]):
        assert (rules.to_pandas().shape, rules.to_arrow().shape) == ((0, 14), (0, 15))


def test_one_long_closed_set_is_cheap_and_its_subsets_are_refused():
    result = incmine.mine([range(50)] * 30, 0.5)
    assert result.closed().to_dict() == {frozenset(range(50)): 30}
    with pytest.raises(incmine.MemoryLimitError, match="count threshold of 15"):
        result.frequent()


@pytest.mark.parametrize("max_length", [10, 49])
def test_long_baskets_stay_cheap_under_max_length(max_length):
    miner = incmine.IncMine(0.2, 0, 4, 3, max_length, memory_limit="4M")
    miner.learn_many([range(shift, shift + 50) for shift in (0, 0, 10, 25, 0)] * 8)
    assert miner.result().count(range(25, 35)) == 12


def test_a_tail_evicts_nothing():
    miner = incmine.IncMine(segment_length=1000, window_size=1)
    results = list(miner.slides([[1]] * 1001))
    assert [(r.start, r.stop, r.count([1])) for r in results] == [(0, 1000, 1000), (0, 1001, 1001)]


def test_top_and_filter():
    frequent = incmine.mine(baskets("abc, ab, a, d"), min_count=1).frequent()
    assert frequent.top(3).to_dict() == itemsets("a:3 b:2 ab:2")
    assert frequent.filter(containing=["c"], max_length=2).to_dict() == itemsets("c:1 ac:1 bc:1")
    assert frequent.filter(containing=["b", "a"], min_length=3).to_dict() == itemsets("abc:1")
    assert len(frequent.filter(containing=["z"])) == 0


@pytest.mark.short
def test_positions_in_another_result():
    ours = incmine.mine([[1, 2], ["a"], ["a", "b"]], min_count=1).frequent()
    theirs = incmine.mine([["a", "b", "c"], [2]], min_count=1).frequent()
    places = {itemset.items: place for place, itemset in enumerate(theirs)}
    assert ours.positions_in(theirs).tolist() == [places.get(x.items, -1) for x in ours]


def test_a_notebook_shows_items_as_text():
    miner = incmine.IncMine()
    miner.learn_many([["<b>", "x"]])
    for shown in miner.result(), miner.result().closed(), miner.result().rules():
        html = shown._repr_html_()
        assert "&lt;b&gt;" in html and "<b>" not in html and "approximate" in html


# Data, transactions, (σ, segment, w), semi-FCIs; then for IncMine and for exact mining: the closed
# frequent itemsets, the sum of their counts, and all frequent itemsets.
PUBLIC_DATA = [
    ("retail", 88_000, (0.01, 1000, 10), 1554, (290, 86583, 295), (306, 88541, 311)),
    ("retail", None, (0.01, 1000, 10), None, (289, 87832, 294), (302, 89531, 307)),
    ("T10I4D100K", 30_000, (0.005, 1000, 10), 4463, (1076, 125272, 1109), (1172, 130684, 1202)),
    ("bms2", 77_000, (0.01, 1000, 10), 1096, (111, 17111, 111), (118, 17945, 118)),
    ("T40I10D100K-first10k", None, (0.05, 500, 10), 1868, (303, 133164, 303), (304, 133419, 304)),
    ("mushroom", 8000, (0.5, 500, 4), 223, (41, 61685, 16537), (41, 61685, 16537)),
]


@pytest.mark.parametrize(
    ("name", "n", "settings", "n_semi_fcis", "approximate", "exact"), PUBLIC_DATA
)
def test_public_data(name, n, settings, n_semi_fcis, approximate, exact):
    reader = incmine.read_transactions(data_file(f"{name}.dat"))
    data = list(islice((basket for batch in reader for basket in batch.to_lists()), n))
    support, *window = settings
    miners = incmine.IncMine(support, 0.5, *window), incmine.ExactMiner(support, *window)
    for miner, expected in zip(miners, (approximate, exact), strict=True):
        miner.learn_many(data)
        closed = miner.result().closed()
        assert (len(closed), closed.counts.sum(), len(miner.result().frequent())) == expected
    assert n_semi_fcis in (None, len(miners[0].semi_fcis()))
