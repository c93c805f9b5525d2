"""`compare` beside mining the pooled data. The goal is at most 3 times its cost.

The groups are random halves ("alike"), a random twentieth against the rest ("unequal"), and the
transactions with and without the item that divides them most evenly ("apart"), which for mushroom
and chess is the class.

    python -m benchmarks.compare [--data FOLDER] [--rows calls dense commands]
"""

import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import incmine
from benchmarks.grid import (
    arguments,
    as_arrow,
    load,
    medians,
    print_head,
    print_row,
    timed,
)
from benchmarks.rules import Part, command, seconds

Baskets = list[list[int]]
SUPPORTS = {
    "retail": (0.01, 0.001),
    "bms2": (0.01, 0.002),
    "T10I4D100K": (0.01, 0.001),
    "T40I10D100K-first10k": (0.05, 0.01),
    "mushroom": (0.2, 0.05, 0.01),
    "chess": (0.8, 0.6),
    "connect-first10k": (0.9, 0.6),
}
DENSE = "mushroom", "chess", "connect-first10k"
DIVISIONS = "alike", "unequal", "apart"


def divisions(data: str, folder: Path | None) -> Iterator[tuple[Baskets, Baskets]]:
    baskets = load(data, folder)
    shuffled, n = random.Random(0).sample(baskets, len(baskets)), len(baskets)
    yield shuffled[: n // 2], shuffled[n // 2 :]
    yield shuffled[: n // 20], shuffled[n // 20 :]
    counts = Counter(item for basket in baskets for item in basket)
    item = 1 if folder and data in DENSE[:2] else min(counts, key=lambda x: abs(2 * counts[x] - n))
    yield [x for x in baskets if item in x], [x for x in baskets if item not in x]


def cpu_seconds(*jobs: Callable[[], Any]) -> list[float]:
    def once(job: Callable[[], Any]) -> int:
        job()
        return 1

    speeds = medians([partial(timed, partial(once, job)) for job in jobs], 3)
    return [speed.cores / speed.rate for speed in speeds]


def pooled(source: Any, support: float) -> object:
    return incmine.mine(source, support).closed()


def calls(folder: Path | None, _: Path) -> None:
    """In one process, from Arrow data, by CPU time."""
    print_head("Data", "σ", *(f"{name}: mine, compare, ratio, found" for name in DIVISIONS))
    for data, supports in SUPPORTS.items():
        groups = [list(map(as_arrow, (a, b, a + b))) for a, b in divisions(data, folder)]
        for support in supports:
            cells = []
            for a, b, both in groups:
                job = partial(incmine.compare, a, b, support)
                ours, theirs = cpu_seconds(job, partial(pooled, both, support))
                times = f"{1000 * theirs:.1f} ms, {1000 * ours:.1f} ms"
                cells.append(f"{times}, {ours / theirs:.1f}, {len(job()):,}")
            print_row(data, support, *cells)


def dense(folder: Path | None, _: Path) -> None:
    """At the default support, where mining the pooled data may pass the memory limit."""
    print_head("Data at 1%", *(f"{name}: seconds, found" for name in DIVISIONS))
    for data in DENSE:
        cells = []
        for a, b in divisions(data, folder):
            found: list[incmine.Differences] = []
            job = partial(incmine.compare, as_arrow(a), as_arrow(b))
            [time] = seconds(lambda job=job, found=found: found.append(job()), rounds=1)
            cells.append(f"{time:.2f}, {len(found[0]):,}")
        print_row(data, *cells)


def commands(folder: Path | None, scratch: Path) -> None:
    """By wall time, at each data set's lowest support, with groups that are apart."""
    print_head("Data", "σ", "incmine mine, s", "incmine compare, s", "Ratio")
    for data, (*_, support) in SUPPORTS.items():
        paths = scratch / "a.dat", scratch / "b.dat"
        for path, group in zip(paths, [*divisions(data, folder)][-1], strict=True):
            path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in group))
        jobs = (command(name, *paths, "-s", support) for name in ("mine", "compare"))
        theirs, ours = seconds(*jobs, rounds=1)
        print_row(data, support, f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.1f}")


def main() -> None:
    parts = Part("calls", calls), Part("dense", dense), Part("commands", commands)
    options = arguments(__doc__, parts)
    a, b = next(divisions("mushroom", options.data))
    incmine.compare(a, b, 0.3), pooled(a, 0.3)  # compile
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.rows:
            part.run(options.data, Path(scratch))


if __name__ == "__main__":
    main()
