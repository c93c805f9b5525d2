"""What tracking and watching change, adapting and cutting by time cost, and the generator's speed.

python -m benchmarks.change [--data FOLDER] [--rows "sparse 1" ...]
"""

import json
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from click.testing import CliRunner

import incmine
from benchmarks import grid
from benchmarks.grid import Row, Speed, medians, miner_speed, print_head, print_row, timed
from experiments.findings import incident
from incmine.cli import main as command

N_GENERATED, N_EVENTS = 1_000_000, 300_000


def _tracked_speed(row: Row, stream: Any) -> Speed:
    """The job of `miner_speed`, with what appeared and vanished, the rates and the signal."""
    miner, tracker = row.incmine(), incmine.ChangeTracker(watch=False)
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


def _exact_speed(row: Row, stream: Any, **tracking: Any) -> Speed:
    """`ExactMiner`'s slides, read with a tracker of these settings, or with none."""
    tracker = incmine.ChangeTracker(**tracking)
    read = tracker.update if tracking else incmine.Result.closed
    results = row.exact().slides(stream)
    for result in results:
        read(result)
        if result.stop >= min(row.window_length, len(stream) // 2):
            break
    rest = islice(results, grid.MAX_SLIDES)
    return timed(lambda: row.segment_length * sum(1 for _ in map(read, rest)))


def _watching(options: Any) -> None:
    print_head("Row", "ExactMiner", "tracked", "watched", "watched over tracked")
    ratios = []
    for row in (row for row in options.rows if row.data != "generated"):
        stream = pa.array(grid.load(row.data, options.data), pa.list_(pa.int32()))
        job = partial(_exact_speed, row, stream)
        jobs = [job, partial(job, watch=False), partial(job, watch=True)]
        medians(jobs, 1)  # compiles
        plain, tracked, watched = (speed.rate for speed in medians(jobs))
        ratios.append((watched / plain, watched / tracked))
        shares = (f"{ratio:.2f}×" for ratio in (tracked / plain, *ratios[-1]))
        print_row(row.name, f"{plain:,.0f}", *shares)
    print()
    grid.print_mean("Watched over plain", [plain for plain, _ in ratios])
    grid.print_mean("Watched over tracked", [tracked for _, tracked in ratios])


def _commands() -> None:
    """A monitor of JSON events and one of baskets, beside writing the itemsets of every slide."""
    print_head("Input", "mine --every-slide", "report", "report --split")
    with tempfile.TemporaryDirectory() as folder:
        events, baskets = Path(folder, "events.jsonl"), Path(folder, "baskets.dat")
        events.write_text("".join(json.dumps(x) + "\n" for x in incident(0, N_EVENTS, 200_000)))
        CliRunner().invoke(command, ["generate", "-n", str(N_EVENTS), "-o", str(baskets)])
        for path, flags, split in (events, [], "status=500"), (baskets, ["-s", "1%"], "7"):

            def run(*words: str, path: Path = path, flags: list[str] = flags) -> Speed:
                line = [*words, str(path), "--to", "jsonl", *flags]
                return timed(lambda: N_EVENTS * (not CliRunner().invoke(command, line).exit_code))

            lines = ("mine", "--every-slide"), ("report",), ("report", "--split", split)
            jobs = [partial(run, *words) for words in lines]
            medians(jobs, 1)
            plain, *others = (speed.rate for speed in medians(jobs))
            print_row(path.name, f"{plain:,.0f}", *(f"{rate / plain:.2f}×" for rate in others))
    print()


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
    options = grid.arguments(__doc__, grid.GRID + grid.LONG_GRID)
    _sliding(options)
    _watching(options)
    _commands()
    _generator()


if __name__ == "__main__":
    main()
