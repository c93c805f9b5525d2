"""What tracking change, adapting and cutting by time cost, and how fast the generator is.

python -m benchmarks.change [--data FOLDER] [--rows "sparse 1" ...]
"""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from click.testing import CliRunner

import incmine
from benchmarks import grid
from benchmarks.grid import Row, Speed, medians, miner_speed, print_head, print_row, timed
from incmine.cli import main as command

N_GENERATED = 1_000_000


def _tracked_speed(row: Row, stream: Any) -> Speed:
    """The job of `miner_speed`, with what appeared and vanished, the rates and the signal."""
    miner, tracker = row.incmine(), incmine.ChangeTracker()
    for result in miner.slides(stream[: row.window_length]):
        tracker.update(result)
    rest = stream[row.window_length : len(stream) // row.segment_length * row.segment_length]

    def job() -> int:
        for change in map(tracker.update, miner.slides(rest)):
            _ = change.appeared, change.vanished, change.add_rate, change.remove_rate
        return len(rest)

    return timed(job)


def _adaptive_speed(row: Row, stream: Any) -> Speed:
    return miner_speed(
        incmine.IncMine(**row.incmine().parameters | {"adaptive": True}), row, stream
    )


def _timed_speed(row: Row, stream: Any) -> Speed:
    """The same segments, cut by time."""
    times = np.arange(len(stream)) * 10**6
    batch = incmine.Batch(stream.offsets.to_numpy(), stream.values.to_numpy(), times=times)
    duration = f"{row.segment_length}s"
    miner = incmine.IncMine(row.support, window_size=row.window_size, segment_duration=duration)
    miner.learn_many(batch.slice(0, row.window_length + 1))

    def job() -> int:
        for _ in miner.steps(batch.slice(row.window_length + 1)):
            miner.slide_result().closed()
        return miner.slide_result().stop - row.window_length

    return timed(job)


def _sliding(options: Any) -> None:
    print_head("Row", "IncMine", "tracked", "adaptive", "by time")
    ratios = []
    for row in (row for row in options.rows if row.name.startswith("sparse")):
        stream = pa.array(grid.load(row.data, options.data), pa.list_(pa.int32()))
        jobs = [
            lambda row=row, stream=stream: miner_speed(row.incmine(), row, stream),
            *(partial(f, row, stream) for f in (_tracked_speed, _adaptive_speed, _timed_speed)),
        ]
        medians(jobs, 1)  # compiles
        plain, *others = (speed.rate for speed in medians(jobs))
        print_row(row.name, f"{plain:,.0f}", *(f"{rate / plain:.2f}×" for rate in others))
        ratios.append(others[0] / plain)
    print()
    grid.print_mean("Tracked over plain", ratios)


def _generator() -> None:
    def in_python() -> int:
        return sum(map(len, incmine.generate(N_GENERATED)))

    def as_text() -> int:
        result = CliRunner().invoke(command, ["generate", "-n", str(N_GENERATED)])
        return result.stdout_bytes.count(b"\n")

    print_head("T10 transactions", "a second")
    for name, job in ("incmine.generate", in_python), ("incmine generate, FIMI", as_text):
        job()
        print_row(name, f"{medians([partial(timed, job)])[0].rate:,.0f}")


def main() -> None:
    _sliding(grid.arguments(__doc__))
    _generator()


if __name__ == "__main__":
    main()
