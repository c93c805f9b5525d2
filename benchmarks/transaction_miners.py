"""The miners that update after every transaction, beside pyfim re-mining at every segment.

A rate is in transactions a second, once the window is full. Each transaction is one deletion and
one addition. The closed itemsets are read after every segment, and in the last column after every
transaction. A miner that cannot fill the window in time is left out of its row.

    python -m benchmarks.transaction_miners [--data FOLDER] [--rows "sparse 1" ...]
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import pyarrow as pa

import incmine
from benchmarks import grid
from benchmarks.grid import Row, Speed

EXACT = ("IMCFI", "NewMoment", "Moment", "CloStream")
SECONDS_TO_FILL = 15
ROUNDS = 3


def fill(miner: Any, stream: Any) -> None:
    """Learn the stream, or raise TimeoutError."""
    deadline = time.perf_counter() + SECONDS_TO_FILL

    def poll() -> None:
        if time.perf_counter() > deadline:
            raise TimeoutError

    with incmine.cancellable(poll):
        miner.learn_many(stream)


def slider(miner: Any, stream: Any, start: int, step: int) -> Callable[[], Speed]:
    """A job that goes on from `start` for a while, round the stream, reading after every `step`."""
    starts = cycle([*range(start, len(stream) - step + 1, step), *range(0, start, step)])

    def job() -> int:
        deadline, before = time.perf_counter() + grid.SECONDS_A_ROUND, miner.n_seen
        while miner.n_seen == before or time.perf_counter() < deadline:
            at = next(starts)
            miner.learn_many(stream[at : at + step])
            miner.result().closed()
        return miner.n_seen - before

    return partial(grid.timed, job)


def compile_kernels(*names: str) -> None:
    for name in names:
        for result in getattr(incmine, name)(0.5).slides(pa.array([[1, 2], [1]] * 1001)):
            result.closed()


def _measure(row: Row, folder: Path | None) -> None:
    baskets, length = grid.load(row.data, folder), row.window_length
    stream = pa.array(baskets, pa.list_(pa.int32()))
    miners, left_out = {}, {}
    for name in (*EXACT, "Claim"):
        miner = getattr(incmine, name)(row.support, length, report_every=row.segment_length)
        try:
            fill(miner, stream[:length])
            miners[name] = miner
        except TimeoutError:
            left_out[name] = f"window not full after {SECONDS_TO_FILL} s"
        except incmine.MemoryLimitError:
            left_out[name] = "past the memory limit"
    jobs = [slider(miner, stream, length, row.segment_length) for miner in miners.values()]
    base, *speeds = grid.medians([partial(grid.pyfim_speed, row, baskets), *jobs], ROUNDS)
    rates = {name: speed.rate for name, speed in zip(miners, speeds, strict=True)}
    fastest = max((rates[name] for name in EXACT if name in rates), default=float("nan"))
    for name, miner in miners.items():
        rate, mib = rates[name], miner.nbytes / 2**20
        each = slider(miner, baskets, miner.n_seen % len(baskets), 1)().rate
        ratios = f"{rate / base.rate:.3g}×", f"{fastest / rate:.3g}×"
        cells = f"{base.rate:,.0f}", f"{rate:,.0f}", *ratios, f"{mib:.0f}", f"{each:,.0f}"
        grid.print_row(row.name, name, *cells)
    for name, reason in left_out.items():
        grid.print_row(row.name, name, f"{base.rate:,.0f}", reason, *[""] * 4)


def main() -> None:
    options = grid.arguments(__doc__)
    compile_kernels(*EXACT, "Claim")
    ratios = "over pyfim", "fastest exact over this"
    grid.print_head("Row", "Miner", "pyfim", "rate", *ratios, "MiB", "rate, read every time")
    for row in options.rows:
        _measure(row, options.data)


if __name__ == "__main__":
    main()
