"""What every registered miner must do."""

import io
import json
import pickle
import random
import signal
import subprocess
import sys
import time
import tracemalloc
import zipfile

import numpy as np
import pyarrow as pa
import pytest

import incmine
from helpers import random_baskets
from incmine.miners import MINERS
from incmine.miners.base import miner_class

AWKWARD = [1, "1", -5, 9_780_000_000_002, 2**70, "crème brûlée", 'a "b", c', "=1+1"]
every_miner = pytest.mark.parametrize("name", MINERS)


def make(name, support=0.2, length=10, size=3, **more):
    kind = miner_class(name)
    return kind(support, **kind.window_arguments(length, size), **more)


def answer(miner):
    result = miner.result()
    return result.start, result.stop, list(result.closed())


def answer_for(name, data, **settings):
    miner = make(name, **settings)
    miner.learn_many(data)
    return answer(miner)


def stream(n=95, items=AWKWARD):
    rng = random.Random(3)
    return [basket for _ in range(n // 5) for basket in random_baskets(rng, 5, items)]


@every_miner
def test_every_way_in_gives_the_same_result(name):
    data = stream(items=list(range(8)))
    one_by_one = make(name)
    for basket in data:
        one_by_one.learn_one(basket)
        one_by_one.result()
    expected = answer(one_by_one)
    assert expected[2]
    arrow = pa.array(data, pa.list_(pa.int32()))
    for source in data, map(set, data), arrow, pa.chunked_array([arrow[:17], arrow[17:]]):
        assert answer_for(name, source) == expected


@every_miner
def test_slides_end_with_the_tail_and_do_not_read_ahead(name):
    drawn = []
    source = (drawn.append(basket) or basket for basket in stream(25))
    assert [(r.stop, len(drawn)) for r in make(name).slides(source)] == [
        (n, n) for n in (10, 20, 25)
    ]


@every_miner
def test_input_is_copied_and_a_result_stays_as_it_was(name):
    miner, basket, values = make(name), [1, 2], np.array([1, 2, 1, 2], np.int32)
    miner.learn_many(incmine.Batch(np.array([0, 2, 4], np.int32), values))
    miner.learn_one(basket)
    values[:], basket[:] = 7, [8]
    result = miner.result()
    miner.learn_many(stream())
    assert result.closed().to_dict() == {frozenset([1, 2]): 3}


@every_miner
@pytest.mark.parametrize("n", [0, 7, 30, 47])
def test_a_stored_miner_goes_on_exactly(name, n, tmp_path):
    data, miner = stream(), make(name, max_length=4)
    miner.learn_many(data[: n // 2])
    for basket in data[n // 2 : n]:
        miner.learn_one(basket)
    miner.save(tmp_path / "miner")
    for copy in incmine.load(tmp_path / "miner"), pickle.loads(pickle.dumps(miner)):
        assert (repr(copy), copy.n_seen, answer(copy)) == (repr(miner), n, answer(miner))
        copy.learn_many(data[n:])
        assert answer(copy) == answer_for(name, data, max_length=4)


@every_miner
def test_a_bad_basket_is_refused_and_those_before_it_are_kept(name):
    miner = make(name)
    with pytest.raises(incmine.InputError, match="collection of items"):
        miner.learn_one("milk")
    with pytest.raises(incmine.InputError, match=r"transaction 3.*1\.5"):
        miner.learn_many([[1], [1], [1.5], [1]])
    assert (miner.n_seen, miner.result().count([1])) == (2, 2)


@every_miner
@pytest.mark.parametrize("support", [0, 10, -0.1, float("nan"), "0.1", True])
def test_support_is_a_share(name, support):
    with pytest.raises(incmine.ParameterError, match=r"min_support is a share in \(0, 1\]"):
        make(name, support)


@every_miner
@pytest.mark.parametrize("label", [int, "item {}".format])
def test_memory_does_not_grow_with_the_stream(name, label):
    miner = make(name, length=100)

    def learn(start, stop):
        miner.learn_many([label(10**12 + 3 * i + j) for j in range(3)] for i in range(start, stop))
        return len(miner.to_bytes())

    early = learn(0, 1000)
    tracemalloc.start()
    late = learn(1000, 21_000)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert late < 1.2 * early
    assert held < 2**20 and peak < 4 * 2**20


def nearly_full_baskets(n):
    """Each basket lacks one item, so every itemset is closed."""
    return [[item for item in range(n) if item != gap] for gap in range(n)]


@every_miner
def test_the_memory_limit_loses_nothing_and_can_be_raised(name):
    data, settings = nearly_full_baskets(15), {"support": 0.05, "length": 15, "size": 1}
    miner = make(name, memory_limit="512K", **settings)
    with pytest.raises(incmine.MemoryLimitError, match=r"count threshold of 1\b.*memory_limit"):
        miner.learn_many(data)
        miner.result()
    miner = pickle.loads(pickle.dumps(miner))
    miner.memory_limit = "1G"
    miner.learn_many(data[miner.n_seen :])
    assert answer(miner) == answer_for(name, data, **settings)


@every_miner
def test_a_cancelled_miner_goes_on(name):
    def cancel():
        raise TimeoutError

    data, miner = stream(), make(name)
    with pytest.raises(TimeoutError), incmine.cancellable(cancel):
        miner.learn_many(data)
    miner.learn_many(data[miner.n_seen :])
    assert answer(miner) == answer_for(name, data)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_a_long_search():
    program = """
import incmine, numpy
incmine.mine([[1, 2]]).closed()
rows = numpy.random.default_rng(0).random((20_000, 400)) < 0.3
data = [row.nonzero()[0].tolist() for row in rows]
miner = incmine.ExactMiner(min_count=100, segment_length=20_000)
miner.learn_many(data)
print(flush=True)
miner.result()
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        try:
            assert b"KeyboardInterrupt" in child.communicate(timeout=5)[1]
        finally:
            child.kill()


def test_a_damaged_snapshot_is_refused_or_unharmed():
    miner = make("IncMine")
    miner.learn_many(stream())
    data, rng = miner.to_bytes(), random.Random(0)
    for at in rng.sample(range(len(data)), 300):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :]:
            try:
                assert incmine.from_bytes(damaged).to_bytes() == data
            except incmine.CheckpointError as error:
                assert "damaged" in str(error)


def test_a_later_format_is_refused_by_its_version():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("header.json", json.dumps({"format": "incmine-miner", "version": 99}))
    with pytest.raises(incmine.CheckpointError, match="version 99"):
        incmine.from_bytes(file.getvalue())


def test_exact_miner_mines_only_when_read(monkeypatch):
    searches = []
    search = incmine.search.search
    monkeypatch.setattr(
        "incmine.search.search", lambda *a, **k: searches.append(1) or search(*a, **k)
    )
    miner = make("ExactMiner")
    miner.learn_many(stream())
    assert not searches
    miner.result()
    assert len(searches) == 1
