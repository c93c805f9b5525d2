"""The search's less usual ways: dense nodes, short memory, packed rows and large outputs."""

import os
import random
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import incmine
import naive
from helpers import random_baskets
from incmine.arrays import sorting, threads
from incmine.arrays.packed import Packed, unpacked
from incmine.arrays.rows import Rows, offsets_of
from incmine.search import run


@pytest.fixture(params=[1, 3])
def with_pauses(request, monkeypatch):
    monkeypatch.setattr(threads, "N_THREADS", request.param)
    monkeypatch.setattr(run, "SOLO_EFFORT", 0)
    monkeypatch.setattr(run, "BURST_EFFORT", 3000)


def closed_by_intersection(rows, min_count):
    """A closed itemset is an intersection of transactions. Here each is the bits of an integer."""
    masks, closed = [sum(1 << item for item in set(row)) for row in rows], set()
    for mask in set(masks):
        closed |= {mask, *(mask & other for other in closed)}
    masks = np.array(masks, object if max(masks) >> 63 else np.int64)
    counts = {mask: int(np.sum(masks & mask == mask)) for mask in closed if mask}
    return {
        frozenset(item for item in range(mask.bit_length()) if mask >> item & 1): count
        for mask, count in counts.items()
        if count >= min_count
    }


@pytest.mark.short
def test_dense_nodes_give_the_intersections_of_the_rows(with_pauses, monkeypatch, seeds):
    tasks, search_dense = [], run.search_dense
    monkeypatch.setattr(run, "search_dense", lambda *a: tasks.append(1) or search_dense(*a))
    monkeypatch.setattr(run, "_MANY_ITEMS", 5000)
    n_dense = 0
    for seed in seeds(30):
        rng = random.Random(seed)
        n_items, n_kinds = rng.choice([(9, 200), (13, 200), (30, 14), (63, 12), (70, 12)])
        items = list(range(n_items))
        kinds = [[x for x in items if rng.random() < 0.75] for _ in range(n_kinds)]
        rows = rng.choices(kinds, k=rng.choice([150, 400]))
        min_count = rng.choice([1, 10, len(rows) // 8])
        tasks.clear()
        closed = incmine.mine(rows, min_count=min_count).closed()
        expected = closed_by_intersection(rows, min_count)
        assert closed.to_dict() == expected
        assert [itemset.items for itemset in closed] == naive.output_order(expected)
        n_dense += bool(tasks)
    assert n_dense >= len(seeds(30)) * 2 / 3


@pytest.mark.parametrize("max_length", [None, 2])
def test_a_tight_arena_gives_the_same_itemsets(max_length, with_pauses, monkeypatch):
    rng, start = random.Random(0), run._Team.__init__
    items, weights = range(300), [1 / (rank + 5) for rank in range(300)]
    rows = [rng.choices(items, weights, k=12) for _ in range(3000)]
    rows += random_baskets(rng, 300, list(range(10)))
    expected = list(incmine.mine(rows, min_count=5, max_length=max_length).closed())

    def tight(team, *arguments):
        start(team, *arguments)
        team.is_tight, team.arena = True, len(team.problem.offsets) + 2000

    monkeypatch.setattr(run._Team, "__init__", tight)
    assert list(incmine.mine(rows, min_count=5, max_length=max_length).closed()) == expected


@pytest.mark.parametrize("label", [int, lambda n: 9_780_000_000_000 + 10**6 * n, "item {}".format])
def test_a_file_of_ten_bytes_of_limit_an_item_is_mined_whole(label):
    """The proportions of 20 million baskets of 10 items under 2 GiB, a tenth as large."""
    labels = np.array([label(n) for n in range(1000)], None if label(0) != "item 0" else object)
    stream = [
        incmine.Batch(batch.offsets, batch.values, labels[np.arange(1000)])
        for batch in incmine.generate(2_000_000, n_patterns=300)
    ]
    expected = list(incmine.mine(stream, 0.005, memory_limit="8G").closed())
    tracemalloc.start()
    closed = incmine.mine(stream, 0.005, memory_limit=2**31 // 10).closed()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(closed) == expected
    assert len(closed) > 1000 and peak < 2**31 // 10


@pytest.mark.parametrize(
    "items",
    [[], [3, 200, 7], [-(2**63), 2**63 - 1] * 9, [2**62, 2**62 + 70_000], [10**12, 5, 10**15]],
)
def test_packed_rows_come_back_as_they_were(items):
    rows = Rows(offsets_of([0, len(items), 0]), np.array(items, np.int64))
    assert [array.tolist() for array in unpacked(Packed.of(rows))] == [a.tolist() for a in rows]


@pytest.mark.parametrize(("n_items", "longest"), [(5, 5), (40, 30), (300, 150), (100_000, 6)])
@pytest.mark.parametrize("items_a_job", [20, 10**6])
def test_rows_are_sorted_as_python_sorts_them(n_items, longest, items_a_job, monkeypatch):
    monkeypatch.setattr(sorting, "ITEMS_A_JOB", items_a_job)
    rng = random.Random(n_items)
    stem = rng.sample(range(n_items // 2), longest // 3)
    rest = range(n_items // 2, n_items)
    rows = [rng.sample(rest, rng.choice([0, 1, longest // 2])) + stem for _ in range(600)]
    counts = [rng.choice([1, 2, 2, 70_000, 2**40]) for _ in rows]
    flat = np.array([item for row in rows for item in row], np.int64)
    found, order = sorting.sort_rows(Rows(offsets_of(list(map(len, rows))), flat), np.array(counts))
    expected = sorted(range(600), key=lambda at: (-counts[at], len(rows[at]), sorted(rows[at])))
    assert order.tolist() == expected
    assert found.items.tolist() == [item for at in expected for item in sorted(rows[at])]


OUTLIVING = """
import threading

import incmine

def mine():
    rows = [[item for item in range(14) if row >> item & 1] for row in range(2**14)]
    print(len(incmine.mine(rows, min_count=1).closed()))

{before}
threading.Thread(target=lambda: (threading.main_thread().join(), mine())).start()
"""


@pytest.mark.parametrize("before", ["", "mine()"])
def test_a_thread_can_mine_after_the_main_thread_has_ended(before):
    command = [sys.executable, "-c", OUTLIVING.format(before=before)]
    settings = os.environ | {"NUMBA_NUM_THREADS": "2"}
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(2**14 - 1)] * (1 + bool(before)), done.stderr
