"""An interrupt at any moment leaves a miner whole."""

import gc
import os
import random
import signal
import subprocess
import sys
import threading
import time
import warnings

import pytest

import incmine
from incmine.miners import MINERS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
N_INTERRUPTS = int(os.environ.get("INCMINE_INTERRUPTS", 150))  # for each kind of miner
TIMED = {"segment_duration": "40s", "allowed_lateness": "20s", "drop_late": True, "window_size": 8}
KINDS = [(name, {}) for name in MINERS] + [
    ("ExactMiner", {"window_size": 30}),
    ("ExactMiner", {"adaptive": True}),
    ("IncMine", {"adaptive": True}),
    ("ExactMiner", TIMED),
    ("IncMine", TIMED),
]


def stream():
    """Baskets that drift and bring new texts, at times with disorder, gaps and one false leap."""
    rng, baskets, times = random.Random(0), [], []
    for n in range(1500):
        first = 0 if n < 800 else 5
        items = rng.sample(range(first, first + 7), rng.randint(0, 4))
        baskets.append([*items, f"text {n // 9}"])
        times.append(n + 200 * (n // 700) - rng.choice([0] * 9 + [15, 70]) + 10**6 * (n == 333))
    return baskets, times


def go_on(miner, baskets, times, rng):
    """Take the rest of the stream in all the ways there are."""
    while (start := miner.n_seen) < len(baskets):
        stop, way = start + rng.choice([1, 30, 200]), rng.random()
        part = baskets[start:stop], times and times[start:stop]
        if way < 0.3:
            for at, basket in enumerate(part[0], start):
                miner.learn_one(basket, times and times[at])
        elif way < 0.6:
            miner.learn_many(iter(part[0]), part[1])
        else:
            list(miner.slides(*part))
        if way > 0.9:
            miner.to_bytes()
    result = miner.result()
    return miner.n_seen, result.describe(), result.n_drifts, list(result.closed())


@pytest.fixture
def alarm(monkeypatch):
    """Sets a timer whose signal does what Ctrl-C does."""
    # One that lands in a finalizer, such as a generator's, is only reported by Python.
    monkeypatch.setattr(sys, "unraisablehook", id)
    old = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, old)
    gc.collect()


@pytest.mark.parametrize(("name", "settings"), KINDS)
def test_going_on_from_n_seen_gives_the_unbroken_result(name, settings, alarm):
    kind, rng, (baskets, times) = getattr(incmine, name), random.Random(1), stream()
    if settings is not TIMED:
        settings, times = kind.window_arguments(40, 5) | settings, None
    expected = go_on(kind(0.05, **settings), baskets, times, rng)
    start = time.perf_counter()
    assert go_on(kind(0.05, **settings), baskets, times, rng) == expected
    seconds, n_interrupts = time.perf_counter() - start, 0
    while n_interrupts < N_INTERRUPTS:
        miner, found = kind(0.05, **settings), None
        while found is None:
            try:
                alarm(rng.uniform(0.01, 1) * seconds / rng.choice([2, 10]))
                found = go_on(miner, baskets, times, rng)
                alarm(0)
            except KeyboardInterrupt:
                n_interrupts += 1
        assert found == expected


def test_an_interrupt_while_a_kernel_is_loaded_does_not_break_it():
    """LLVM hands over a cached kernel through a call into Python, so that is where it lands."""
    program = """
import signal, incmine
from numba.core.codegen import JITCodeLibrary as Library
hand_over = Library._object_getbuffer_hook
def interrupted(module):
    signal.raise_signal(signal.SIGINT)
    return hand_over(module)
Library._object_getbuffer_hook = staticmethod(interrupted)
n_interrupts = 0
while True:
    try:
        print(len(incmine.mine([[1, 2], [1]]).closed()), n_interrupts > 0)
        break
    except KeyboardInterrupt:
        n_interrupts += 1
"""
    incmine.mine([[1, 2], [1]])
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2 True\n", "")


def test_a_child_that_is_forked_while_another_thread_mines_can_mine():
    rows, is_done = [[1, 2, 3], [1, 2], [2, 3]] * 5, threading.Event()

    def mine():
        return len(incmine.mine(rows, max_length=2).closed())

    def keep_mining():
        while not is_done.is_set():
            mine()

    expected, thread = mine(), threading.Thread(target=keep_mining)
    thread.start()
    try:
        for _ in range(60):
            with warnings.catch_warnings(action="ignore"):  # that threads and fork do not mix
                child = os.fork()
            if not child:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(20)
                os._exit(mine())
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == expected
    finally:
        is_done.set()
        thread.join()
