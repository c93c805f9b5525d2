"""The grids of short and long windows: each miner beside pyfim mining the window at every slide.

The job is to have the window's closed frequent itemsets ready after every slide. A rate is in
transactions a second of wall time, once the first window is full, with compilation left out.

    python -m benchmarks.grid [--data FOLDER] [--rows "sparse 1" ...]
"""

import argparse
import gc
import gzip
import math
import multiprocessing
import random
import statistics
import time
import tracemalloc
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import fim
import numpy as np
import pyarrow as pa

import incmine

_T = TypeVar("_T")
ROUNDS = 5
_PLACES = random.Random(0)
SECONDS_A_ROUND = 0.4  # at least: our miners always cover all their slides
MAX_SLIDES = 300
PEERS = fim.eclat, partial(fim.eclat, algo="o"), fim.fpgrowth


class Row(NamedTuple):
    name: str
    data: str
    support: float
    segment_length: int
    window_size: int

    @property
    def window_length(self) -> int:
        return self.segment_length * self.window_size

    def incmine(self) -> Any:
        return incmine.IncMine(self.support, 0.5, self.segment_length, self.window_size)

    def exact(self) -> Any:
        return incmine.ExactMiner(self.support, self.segment_length, self.window_size)


GRID = (
    Row("sparse 1", "T40-quest", 0.1, 500, 10),
    Row("sparse 2", "T40-quest", 0.05, 500, 10),
    Row("sparse 3", "T40-quest", 0.02, 500, 10),
    Row("sparse 4", "T10I4D100K", 0.005, 1000, 10),
    Row("sparse 5", "retail", 0.01, 1000, 10),
    Row("sparse 6", "retail", 0.005, 1000, 10),
    Row("sparse 7", "bms2", 0.01, 1000, 10),
    Row("dense 1", "mushroom", 0.3, 500, 4),
    Row("dense 2", "mushroom", 0.2, 500, 4),
    Row("dense 3", "chess", 0.9, 250, 4),
)
LONG_GRID = (
    Row("long 1", "retail", 0.01, 1000, 50),
    Row("long 2", "retail", 0.001, 1000, 50),
    Row("long 3", "retail", 0.002, 100, 500),
    Row("long 4", "retail", 0.01, 10, 1000),
    Row("long 5", "T10I4D100K", 0.001, 1000, 80),
    Row("long 6", "bms2", 0.002, 500, 100),
    Row("long 7", "T40-quest", 0.02, 500, 100),
    Row("long 8", "generated", 0.002, 10_000, 100),
    Row("long 9", "generated", 0.002, 1000, 1000),
    Row("long dense 1", "mushroom", 0.05, 100, 50),
    Row("long dense 2", "connect-first10k", 0.8, 100, 80),
)
# Two windows of one segment length, to see whether a slide's cost grows with the window.
GROWTH = Row("growth", "generated", 0.002, 1000, 100), Row("growth", "generated", 0.002, 1000, 1000)


class Speed(NamedTuple):
    rate: float  # transactions a second of wall time
    cores: float  # CPU time over wall time


@cache
def load(data: str, folder: Path | None) -> list[list[int]]:
    """A data set of the grid from `folder` or, without one, generated data of its kind."""
    if data == "generated":
        return _lists(incmine.generate(1_300_000, n_patterns=2000))
    if folder is None:
        return _generated(data)
    if data == "T40-quest":
        with gzip.open(folder / "T40-quest.ascii.gz", "rt") as lines:
            return [list(map(int, line.split()[3:])) for line in lines]
    lines = (folder / f"{data}.dat").read_text().splitlines()
    return [list(map(int, line.split())) for line in lines if line.strip()]


def _generated(data: str) -> list[list[int]]:
    rng = np.random.default_rng(1)
    tables = {"mushroom": (8000, 20, 0.1), "chess": (3000, 16, 0.15), "connect": (10_000, 18, 0.06)}
    if table := tables.get(data.partition("-")[0]):  # categorical, drawn from a few kinds of row
        n, width, noise = table
        kinds = rng.integers(0, 3, (4, width)) * (data == "mushroom")
        values = kinds[rng.integers(0, len(kinds), n)]
        values = np.where(
            rng.random(values.shape) < noise, rng.integers(0, 5, values.shape), values
        )
        return (values + 5 * np.arange(width)).tolist()
    if data in ("retail", "bms2"):  # a few items are far more common than the rest
        lengths = rng.geometric(0.1 if data == "retail" else 0.22, 80_000)
        items = (16_000 ** rng.random(lengths.sum())).astype(int)
        return [sorted(set(part.tolist())) for part in np.split(items, lengths.cumsum()[:-1])]
    length, pattern = (40, 10) if data.startswith("T40") else (10, 4)
    n = 10_000 if data.endswith("first10k") else 100_000
    return _lists(incmine.generate(n, mean_length=length, n_patterns=2000, pattern_length=pattern))


def _lists(stream: Iterable[incmine.Batch]) -> list[list[int]]:
    return [basket for batch in stream for basket in batch.to_lists()]


def timed(job: Callable[[], int]) -> Speed:
    """The speed of a job that gives the number of transactions it got through."""
    wall, cpu = time.perf_counter(), time.process_time()
    n_transactions = job()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return Speed(n_transactions / wall, cpu / wall)


def pyfim_speed(row: Row, baskets: Sequence[Sequence[Any]]) -> Speed:
    """The baseline: the fastest of `PEERS`, over a run of consecutive slides.

    Each call begins somewhere else in the stream.
    """
    starts = deque(range(0, len(baskets) - row.window_length + 1, row.segment_length))
    starts.rotate(_PLACES.randrange(len(starts)))
    least = math.ceil(round(row.support * row.window_length, 6))

    def remine(algorithm: Any) -> int:
        deadline, n_slides = time.perf_counter() + SECONDS_A_ROUND, 0
        for start in cycle(starts):
            algorithm(baskets[start : start + row.window_length], target="c", supp=-least)
            n_slides += 1
            if time.perf_counter() > deadline:
                break
        return n_slides * row.segment_length

    return max(timed(partial(remine, algorithm)) for algorithm in PEERS)


def miner_speed(miner: Any, row: Row, stream: Any, *, is_cold: bool = False) -> Speed:
    """`stream` is an Arrow array or a list of baskets.

    The first window is read before the clock starts, as it is by one who reads every slide. With
    `is_cold` it is not, and the time includes `ExactMiner`'s first search.
    """
    miner.learn_many(stream[: row.window_length])
    n_slides = min(len(stream) // row.segment_length - row.window_size, MAX_SLIDES)
    rest = stream[row.window_length : row.window_length + n_slides * row.segment_length]
    if not is_cold:
        miner.slide_result()

    def job() -> int:
        for result in miner.slides(rest):
            result.closed()
        return len(rest)

    return timed(job)


def repeated(job: Callable[[], Speed]) -> Speed:
    """The median of as many runs as fit a round: some streams last only milliseconds."""
    deadline, speeds = time.perf_counter() + SECONDS_A_ROUND, [job()]
    while time.perf_counter() < deadline:
        speeds.append(job())
    return sorted(speeds)[(len(speeds) - 1) // 2]


def medians(jobs: Sequence[Callable[[], Speed]], rounds: int = ROUNDS) -> list[Speed]:
    """Run the jobs in turn, round after round, so that a busy moment hits them all alike."""
    speeds = [[job() for job in jobs] for _ in range(rounds)]
    return [sorted(column)[rounds // 2] for column in zip(*speeds, strict=True)]


def peak_mib(job: Callable[[], Any]) -> float:
    """The most memory that Python, numpy and numba held for the job."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def arguments(description: str | None, rows: Sequence[Any] = GRID) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--rows", nargs="+", choices=[row.name for row in rows])
    options = parser.parse_args()
    options.rows = [row for row in rows if not options.rows or row.name in options.rows]
    print("Data:", "the public data sets" if options.data else "generated, in the sets' likeness")
    return options


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_mean(what: str, ratios: Iterable[float]) -> None:
    if ratios := list(ratios):
        mean = statistics.geometric_mean(ratios)
        print(f"{what}: geometric mean {mean:.3g}×, lowest {min(ratios):.3g}×")


def apart(job: Callable[..., _T], *arguments: Any) -> _T:
    """Run a job in a new process. After other rows, a used heap would halve pyfim's speed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(job, *arguments).result()


def as_arrow(baskets: list[list[int]]) -> pa.Array:
    return pa.array(baskets, pa.list_(pa.int32()))


def inputs(data: str, folder: Path | None) -> tuple[list[list[int]], pa.Array]:
    """A data set as lists and in Arrow. The cycle collector will not spend time on the lists."""
    baskets = load(data, folder)
    gc.freeze()
    return baskets, as_arrow(baskets)


def _short_row(row: Row, folder: Path | None) -> list[float]:
    baskets, stream = inputs(row.data, folder)
    jobs = [lambda make=make: miner_speed(make(), row, stream) for make in (row.incmine, row.exact)]
    peaks = [peak_mib(job) for job in [*jobs, *jobs]][2:]  # the first run compiles
    ours = [partial(repeated, job) for job in jobs]
    base, *speeds = medians([partial(pyfim_speed, row, baskets), *ours])
    cells = [
        (
            f"{speed.rate:,.0f}",
            f"{speed.rate / base.rate:.3g}×",
            f"{speed.cores:.1f}",
            f"{peak:.0f}",
        )
        for speed, peak in zip(speeds, peaks, strict=True)
    ]
    print_row(row.name, f"{row.data}, {row.support}", f"{base.rate:,.0f}", *cells[0], *cells[1])
    return [speed.rate / base.rate for speed in speeds]


def _short_windows(rows: list[Row], folder: Path | None) -> None:
    each = ("ratio", "CPU/wall", "peak MiB")
    print_head("Row", "Data, σ", "pyfim", "IncMine", *each, "ExactMiner", *each)
    ratios = {row.name: apart(_short_row, row, folder) for row in rows}
    print()
    for at, miner in enumerate(("IncMine", "ExactMiner")):
        print_mean(f"{miner}, sparse rows", (ratios[n][at] for n in ratios if "sparse" in n))


def _long_row(row: Row, folder: Path | None) -> list[float]:
    baskets, stream = inputs(row.data, folder)
    job = partial(_exact_speed, row, stream)
    peak = [peak_mib(job), peak_mib(job)][1]
    ours = partial(repeated, job), partial(repeated, partial(job, is_cold=True))
    base, speed, cold = medians([partial(pyfim_speed, row, baskets), *ours])
    ratios = [speed.rate / base.rate, cold.rate / base.rate]
    print_row(
        row.name,
        f"{row.data}, {row.support}",
        f"{row.window_size:,} × {row.segment_length:,}",
        *(_milliseconds(row, each) for each in (base, speed)),
        *(f"{ratio:,.{ratio < 10:d}f}×" for ratio in ratios),
        f"{speed.cores:.1f}",
        f"{peak:.0f}",
    )
    return ratios


def _long_windows(rows: list[Row], folder: Path | None) -> None:
    head = "Row", "Data, σ", "Segments × length", "pyfim, ms", "ExactMiner, ms", "ratio"
    print_head(*head, "with the first search", "CPU/wall", "peak MiB")
    ratios = {row.name: apart(_long_row, row, folder) for row in rows}
    print()
    for at, what in enumerate(("ExactMiner, long sparse rows", "The same, with the first search")):
        print_mean(what, (ratios[name][at] for name in ratios if "dense" not in name))


def _growth() -> None:
    print_head("Segments × length", "Closed itemsets", "A slide, ms")
    stream = as_arrow(load("generated", None))
    speeds = medians([partial(_exact_speed, row, stream) for row in GROWTH])
    for row, speed in zip(GROWTH, speeds, strict=True):
        n_closed = len(incmine.mine(stream[: row.window_length], row.support).closed())
        shape = f"{row.window_size:,} × {row.segment_length:,}"
        print_row(shape, f"{n_closed:,}", _milliseconds(row, speed))


def _exact_speed(row: Row, stream: Any, *, is_cold: bool = False) -> Speed:
    return miner_speed(row.exact(), row, stream, is_cold=is_cold)


def _milliseconds(row: Row, speed: Speed) -> str:
    milliseconds = 1000 * row.segment_length / speed.rate
    return f"{milliseconds:,.0f}" if milliseconds >= 100 else f"{milliseconds:.3g}"


def main() -> None:
    options = arguments(__doc__, (*GRID, *LONG_GRID))
    if rows := [row for row in options.rows if row in GRID]:
        _short_windows(rows, options.data)
    if rows := [row for row in options.rows if row in LONG_GRID]:
        _long_windows(rows, options.data)
    if len(rows) == len(LONG_GRID):
        _growth()


if __name__ == "__main__":
    main()
