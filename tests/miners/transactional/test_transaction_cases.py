"""The papers' examples, and what the per-transaction miners promise at their limits."""

import random
from itertools import combinations

import pytest

import incmine
from helpers import baskets, data_file, itemsets, random_baskets
from incmine import IMCFI, Claim, CloStream, Moment, NewMoment
from incmine.miners import transactional
from incmine.miners.transactional import tree

EXACT = [IMCFI, NewMoment, Moment, CloStream]
every_exact = pytest.mark.parametrize("kind", EXACT)
every_miner = pytest.mark.parametrize("kind", [*EXACT, Claim])


def closed(miner):
    return miner.result().closed().to_dict()


def sets(text):
    return set(map(frozenset, text.split()))


def all_but_one(n):
    """Each basket lacks one item, so every itemset is closed."""
    return [[item for item in range(n) if item != gap] for gap in range(n)]


@every_exact
def test_imcfi_figures_1_and_3(kind):
    miner = kind(0.5, 4)
    miner.learn_many(baskets("abd, abc, bc, abc"))
    assert closed(miner) == itemsets("abc:2 ab:3 bc:3 b:4")
    miner.learn_one(["b", "c"])
    assert closed(miner) == itemsets("abc:2 bc:4")


@every_exact
def test_thesis_table_2_1(kind):
    miner = kind(0.5, 6)
    miner.learn_many(baskets("abde, bce, abde, abce, abcde, bcd"))
    assert set(closed(miner)) == sets("b bc bd be abe bce abde")
    assert set(miner.result().maximal().to_dict()) == sets("abde bce")
    assert len(miner.result().frequent()) == 19


def test_clostream_thesis_table_a_1():
    miner = CloStream(0.01, 5)
    miner.learn_many(baskets("cd, ab, abc, abc, acd"))
    assert closed(miner) == itemsets("cd:2 ab:3 abc:2 c:4 acd:1 a:4 ac:3")
    miner.learn_one(["b", "c"])
    assert closed(miner) == itemsets("ab:3 abc:2 c:4 acd:1 a:4 ac:3 b:4 bc:3")


@pytest.mark.parametrize("window_length", [6, 100])
def test_claim_thesis_table_a_5(window_length):
    miner = Claim(0.45, window_length, epsilon=0.2)
    miner.learn_many(baskets("abcde, cde, abce, acde, abcde, bcd"))
    assert closed(miner) == itemsets("cd:5 ce:5 bc:4 ace:4 cde:4 abce:3 acde:3 bcd:3")
    assert miner.bounds() == [
        (0.8, 1, sets("c d e"), sets("cd ce")),
        (0.6, 0.8, sets("a b de"), sets("bc ace cde")),
        (0.4, 0.6, sets("ab ad bd be"), sets("abce acde bcd")),
    ]
    assert miner.result().count(["c"]) == 5


def test_moment_keeps_four_kinds_of_node():
    miner = Moment(0.5, 4)
    miner.learn_many(baskets("ab, abc, ac, abd"))
    nodes, keys = miner._parts[0].nodes, miner._window.ranks["key"]

    def path(node):
        item = miner._vocabulary.labels.get(int(keys[node["item"]]))
        return path(nodes[node["parent"]]) + item if node["depth"] else ""

    # The order of the items is c, b, a: by rising count.
    assert {path(node): node["kind"] for node in nodes if node["depth"]} == {
        "c": tree.INTERMEDIATE,
        "cb": tree.INFREQUENT,
        "ca": tree.CLOSED,
        "b": tree.INTERMEDIATE,
        "ba": tree.CLOSED,
        "a": tree.CLOSED,
    }
    miner.learn_many(baskets("abc, abc, abc"))
    nodes = miner._parts[0].nodes
    assert {path(node) for node in nodes if node["kind"] == tree.UNPROMISING} == {"a", "ca"}


@every_miner
@pytest.mark.parametrize("max_length", [None, 2, 25])
def test_a_long_basket_is_cheap(kind, max_length):
    miner = kind(0.01, 10, max_length, report_every=1, memory_limit="1M")
    miner.learn_many([range(50)] * 30)
    assert miner.result().count([7, 9]) == 10
    if not max_length:
        assert closed(miner) == {frozenset(range(50)): 10}


@pytest.mark.parametrize("kind", [IMCFI, NewMoment, Moment, Claim])
@pytest.mark.parametrize("max_length", [2, 3])
def test_max_length_prunes(kind, max_length):
    miner = kind(0.01, 30, max_length, report_every=7, memory_limit="8M")
    miner.learn_many(all_but_one(30) * 2)
    longest = {x: n for x, n in closed(miner).items() if len(x) == max_length}
    assert longest == dict.fromkeys(
        map(frozenset, combinations(range(30), max_length)), 30 - max_length
    )


@every_exact
def test_a_long_basket_amid_short_ones_under_max_length(kind):
    stream = random_baskets(random.Random(1), 60, list(range(7)))
    stream[25] = list(range(40))
    miner = kind(0.05, 12, 3)
    for n, basket in enumerate(stream, 1):
        miner.learn_one(basket)
        expected = incmine.mine(stream[max(n - 12, 0) : n], 0.05, max_length=3)
        assert closed(miner) == expected.closed().to_dict()


@every_miner
def test_memory_is_given_back_after_a_dense_spell(kind):
    miner = kind(0.01, 20, report_every=5)
    miner.learn_many([[1]] * 20 + all_but_one(13))
    dense = miner.structure_nbytes
    miner.learn_many([[1]] * 40)
    assert closed(miner) == {frozenset([1]): 20}
    assert miner.structure_nbytes < dense / 20


@every_miner
def test_a_live_miner_goes_on_after_every_failure(kind, monkeypatch):
    """The limit rises in small steps, and so stops the miner wherever it asks for memory."""
    monkeypatch.setattr(transactional, "BURST_EFFORT", 2000)
    stream = [[1], [2]] * 8 + all_but_one(9) + [[n, n + 1] for n in range(40)] + all_but_one(10)
    miner, calm, rng = kind(0.05, 16, report_every=5), kind(0.05, 16), random.Random(0)
    miner.memory_limit, failures = 1000, []

    def sometimes():
        if rng.random() < 0.1:
            raise TimeoutError

    while miner.n_seen < len(stream):
        try:
            with incmine.cancellable(sometimes):
                miner.learn_many(stream[miner.n_seen :])
        except (incmine.MemoryLimitError, TimeoutError) as error:
            miner.memory_limit += 500
            failures.append(type(error))
    assert {incmine.MemoryLimitError, TimeoutError} == set(failures)
    miner.memory_limit = "1G"
    calm.learn_many(stream)
    assert closed(miner) == closed(calm)


@every_miner
def test_one_transaction_can_be_cancelled_midway(kind):
    polls = []

    def cancel():
        polls.append(miner.n_seen)
        if polls.count(miner.n_seen) > 3 and miner.structure_nbytes > 2**20:
            raise TimeoutError

    miner = kind(0.01, 40, report_every=1)
    with pytest.raises(TimeoutError), incmine.cancellable(cancel):
        miner.learn_many(all_but_one(40))
    assert incmine.from_bytes(miner.to_bytes()).n_seen == miner.n_seen < 40


@every_miner
def test_a_window_too_large_for_the_limit_is_named_as_the_cause(kind):
    miner = kind(0.5, 2**31 - 1, memory_limit="1M")
    with pytest.raises(incmine.MemoryLimitError, match="smaller window"):
        miner.learn_many([[1, 2, 3]] * 100_000)
    assert miner.result().count([1, 2]) == miner.n_seen > 1000


@every_miner
def test_end_segment_only_moves_the_pauses(kind):
    miner = kind(0.5, 5, report_every=3)
    miner.learn_many([[1], [1]])
    miner.end_segment()
    assert [(r.start, r.stop) for r in miner.slides([[1]] * 7)] == [(0, 5), (3, 8), (4, 9)]


@pytest.mark.parametrize(
    ("name", "value"),
    [("window_length", 0), ("window_length", 2.5), ("report_every", 0), ("epsilon", 0)],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(incmine.ParameterError, match=name):
        Claim(**{name: value})


@pytest.mark.parametrize("kind", [IMCFI, NewMoment, Moment])
@pytest.mark.parametrize(
    ("name", "n", "support", "window_length", "expected"),
    [
        ("retail.dat", 88_000, 0.01, 10_000, (306, 88_541)),
        ("T10I4D100K.dat", 30_000, 0.005, 10_000, (1172, 130_684)),
        ("mushroom.dat", 8000, 0.5, 2000, (41, 61_685)),
    ],
)
def test_public_data(kind, name, n, support, window_length, expected):
    lines = data_file(name).read_text().splitlines()[:n]
    miner = kind(support, window_length)
    miner.learn_many(list(map(int, line.split())) for line in lines)
    counts = miner.result().closed().counts
    assert (len(counts), counts.sum()) == expected
