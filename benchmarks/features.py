"""Every feature at a small size, a usual size and ten times that, on generated data.

The last column is the time at the largest size over ten times that at the usual one: near 1, the
feature grows as its job does.

    python -m benchmarks.features [WORD ...]    # only the features whose name has a word
"""

import io
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from typing import Any

import numpy as np

import incmine
from benchmarks.grid import print_head, print_row
from incmine.miners.known import transaction_hashes
from incmine.output.writers import WRITERS
from moa_tasks import LearnEvaluateModel

Job = Callable[[], Any]
SCALES = (1, 20, 200)


@cache
def quest(n: int, length: int = 12, n_items: int = 3000, n_patterns: int = 1500) -> list[Any]:
    shape = {"mean_length": length, "n_items": n_items, "n_patterns": n_patterns}
    return list(incmine.generate(n, pattern_length=5, seed=77, **shape))


def table(rows: np.ndarray) -> incmine.Batch:
    offsets = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    return incmine.Batch(offsets, rows.ravel().astype(np.int32))


def dense(n: int, width: int = 40) -> incmine.Batch:
    return table((np.random.default_rng(7).random((n, width)) < 0.2) + 2 * np.arange(width))


@cache
def groups(n: int) -> incmine.Result:
    """A result with 63 closed itemsets and 602 rules for each of `n` groups of six items."""
    basket = np.arange(6)
    baskets = [np.delete(basket, gap) for gap in range(6)] + [basket]
    return incmine.mine([(b + 6 * g).tolist() for g in range(n) for b in baskets], min_count=1)


def fresh(n: int) -> incmine.Result:
    """The same result, without the closed itemsets that it has already sorted."""
    return incmine.Result(**{name: getattr(groups(n), name) for name in groups(n).__match_args__})


def drain(results: Any) -> None:
    deque((result.closed() for result in results), 0)


def sliding(make: Callable[[], Any], source: Any) -> Job:
    return lambda: drain(make().slides(source))


def features(k: int) -> Iterator[tuple[str, str, Callable[[], Job]]]:
    """A name, the size of the job, and what prepares the job."""
    n = 5000 * k
    size = f"{n:,} transactions"
    for kind in incmine.IncMine, incmine.ExactMiner:
        name = kind.__name__
        yield name, size, lambda m=kind: sliding(lambda: m(0.01), quest(n))
        yield (
            f"{name}, segments of 50",
            f"{n // 10:,} transactions",
            lambda m=kind: sliding(lambda: m(0.08, segment_length=50), quest(n // 10)),
        )
        yield (
            f"{name}, one segment",
            size,
            lambda m=kind: sliding(lambda: m(0.005, segment_length=n), quest(n)),
        )
        yield (
            f"{name}, 300 items a transaction",
            f"{n // 10:,} transactions",
            lambda m=kind: sliding(lambda: m(0.08), quest(n // 10, 300, 20_000, 20_000)),
        )
        yield (
            f"{name}, a million items",
            size,
            lambda m=kind: sliding(
                lambda: m(0.005), table(1e6 ** np.random.default_rng(7).random((n, 10)))
            ),
        )
        yield (
            f"{name}, dense, max_length=3",
            f"{n // 10:,} transactions",
            lambda m=kind: sliding(lambda: m(0.3, max_length=3), dense(n // 10)),
        )
        yield (
            f"{name}, adaptive",
            size,
            lambda m=kind: sliding(lambda: m(0.01, adaptive=True), quest(n)),
        )
        yield f"{name}, save and load", f"a window of {n:,}", lambda m=kind: storing(m, n)
    for name in "IMCFI", "NewMoment", "Moment", "CloStream", "Claim":
        make = partial(getattr(incmine, name), 0.02, 200 if name == "CloStream" else 2000)
        yield name, f"{n // 10:,} transactions", lambda m=make: sliding(m, quest(n // 10))
    yield (
        "Evaluator",
        size,
        lambda: lambda: LearnEvaluateModel(incmine.IncMine(0.01), quest(n)).run(),
    )
    yield "Change tracking", size, lambda: lambda: deque(incmine.changes(slides(n)), 0)
    yield "Report", size, lambda: lambda: incmine.report(slides(n)).to_bytes()
    yield "Checkpoint digest", size, lambda: lambda: list(map(transaction_hashes, quest(n)))

    n_groups = 50 * k
    size = f"{63 * n_groups:,} itemsets"
    for name in "frequent", "maximal":
        yield f"result.{name}()", size, lambda name=name: lambda: getattr(fresh(n_groups), name)()
    for name in "to_dict", "to_arrow", "to_pandas":
        yield name, size, lambda name=name: getattr(groups(n_groups).closed(), name)
    for name, writer in WRITERS.items():
        yield f"Writing {name}", size, lambda writer=writer: writing(writer, groups(n_groups))
    size = f"{602 * 5 * k:,} rules"
    yield "Rules", size, lambda: lambda: groups(5 * k).rules(0)
    yield "Non-redundant rules", size, lambda: lambda: groups(5 * k).rules(0, non_redundant=True)


def slides(n: int) -> Iterator[incmine.Result]:
    return incmine.ExactMiner(0.01).slides(quest(n))


def storing(kind: Any, n: int) -> Job:
    miner = kind(0.01, segment_length=n // 10)
    miner.learn_many(quest(n))
    return lambda: incmine.from_bytes(miner.to_bytes())


def writing(writer: Any, result: incmine.Result) -> Job:
    found = result.closed()

    def job() -> None:
        with closing(writer(io.BytesIO(), False)) as out:
            out.write(result, found)

    return job


def seconds(job: Job) -> float:
    job()
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def main() -> None:
    print_head("Feature", "Usual size", "Small, ms", "Usual, ms", "Ten times, ms", "Growth")
    for sizes in zip(*map(features, SCALES), strict=True):
        name, size, _ = sizes[1]
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            times = [seconds(prepare()) for *_, prepare in sizes]
            print_row(
                name, size, *(f"{1000 * t:,.1f}" for t in times), f"{times[2] / times[1] / 10:.1f}"
            )


if __name__ == "__main__":
    main()
