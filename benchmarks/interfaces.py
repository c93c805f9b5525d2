"""IncMine through each way in, the command's start-up, and rules beside mlxtend's.

python -m benchmarks.interfaces [--data FOLDER]
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

import incmine
from benchmarks import grid
from benchmarks.grid import Row, Speed, medians, print_head, print_row, timed

COMMAND = [sys.executable, "-m", "incmine"]


def seconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def one_by_one(row: Row, baskets: list[list[str]]) -> Speed:
    miner = row.incmine()
    miner.learn_many(baskets[: row.window_length])

    def job() -> int:
        for n, basket in enumerate(baskets[row.window_length :], 1):
            miner.learn_one(basket)
            if n % row.segment_length == 0:
                miner.result().closed()
        return n

    return timed(job)


def command_line(row: Row, short: Path, long: Path, n_more: int) -> Speed:
    """Start-up is left out by taking the time of a file of one window from that of a long one."""
    flags = f"-a incmine -s {row.support} -l {row.segment_length} -w {row.window_size}".split()
    times = [seconds([*COMMAND, "mine", str(path), *flags]) for path in (short, long)]
    return Speed(n_more / (times[1] - times[0]), 0)


def in_memory(row: Row, stream: pa.Array, repeats: int) -> Speed:
    """The command's job: the whole stream, and one result at the end."""

    def job() -> int:
        miner = row.incmine()
        for _ in range(repeats):
            miner.learn_many(stream)
        return miner.result().stop

    return timed(job)


def ways_in(row: Row, data: Path | None, folder: Path) -> None:
    baskets = grid.load(row.data, data)
    texts = [[f"item {item}" for item in basket] for basket in baskets[:30_000]]
    lines = [" ".join(map(str, basket)) + "\n" for basket in baskets]
    stream, short, long = (
        pa.array(baskets, pa.list_(pa.int32())),
        folder / "a.dat",
        folder / "b.dat",
    )
    in_memory(row, stream[:5000], 1)
    repeats = max(1, round(2 * in_memory(row, stream, 1).rate / len(stream)))  # two seconds' worth
    short.write_text("".join(lines[: row.window_length]))
    long.write_text("".join(lines) * repeats)
    base, lists, ones, memory, command = medians(
        [
            partial(grid.pyfim_speed, row, baskets),
            lambda: grid.miner_speed(row.incmine(), row, texts),
            partial(one_by_one, row, texts),
            partial(in_memory, row, stream, repeats),
            partial(command_line, row, short, long, repeats * len(lines) - row.window_length),
        ],
        rounds=3,
    )
    ratios = (f"{speed.rate / base.rate:.3g}×" for speed in (lists, ones))
    rates = (f"{speed.rate:,.0f}" for speed in (memory, command))
    print_row(row.name, *ratios, *rates, f"{command.rate / memory.rate:.0%}")


def start_up(folder: Path) -> None:
    (folder / "small.dat").write_text("1 2 3\n1 2\n2 3\n")
    (folder / "small.csv").write_text("tea,jam,egg\ntea,jam\njam,egg\n")
    commands = {
        'python -c "import numba, pyarrow"': [sys.executable, "-c", "import numba, pyarrow"],
        "incmine mine small.dat": [*COMMAND, "mine", str(folder / "small.dat")],
        "incmine mine small.csv": [*COMMAND, "mine", str(folder / "small.csv")],
        "incmine --help": [*COMMAND, "--help"],
    }
    print_head("Command", "Seconds", "Ratio")
    rounds = [[seconds(command) for command in commands.values()] for _ in range(11)]
    times = [sorted(column)[5] for column in zip(*rounds, strict=True)]
    for name, took in zip(commands, times, strict=True):
        print_row(f"`{name}`", f"{took:.2f}", f"{took / times[0]:.2f}")


def rules(data: Path | None) -> None:
    baskets = grid.load("retail", data)

    def ours() -> Any:
        return incmine.mine(baskets, 0.001).rules(0.5).to_pandas()

    def mlxtend() -> Any:
        encoded = TransactionEncoder().fit_transform(baskets, sparse=True)
        frequent = fpgrowth(pd.DataFrame.sparse.from_spmatrix(encoded), 0.001)
        return association_rules(frequent, len(baskets), min_threshold=0.5)

    print_head("Rules from retail's baskets, σ = 0.001, confidence 0.5", "Rules", "Seconds")
    ours()
    for name, job in ("incmine", ours), ("mlxtend", mlxtend):
        began = time.perf_counter()
        print_row(name, f"{len(job()):,}", f"{time.perf_counter() - began:.2f}")


def main() -> None:
    options = grid.arguments(__doc__)
    with tempfile.TemporaryDirectory() as name:
        headings = "Lists of texts", "learn_one", "In memory", "Command line", "Share"
        print_head("Row", *headings)
        for row in options.rows:
            if row.name.startswith("sparse"):
                ways_in(row, options.data, Path(name))
        start_up(Path(name))
    rules(options.data)


if __name__ == "__main__":
    main()
