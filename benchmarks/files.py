"""The grid of hard files: `incmine.mine(...).closed()` beside pyfim, on a whole data set.

Ours gives the itemsets labelled and sorted, while pyfim only counts what it finds.

    python -m benchmarks.files [--data FOLDER] [--rows "hard 1" ...]
"""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import incmine
from benchmarks.grid import (
    PEERS,
    Speed,
    apart,
    arguments,
    inputs,
    medians,
    peak_mib,
    print_head,
    print_mean,
    print_row,
    timed,
)


class File(NamedTuple):
    name: str
    data: str
    support: float


HARD_GRID = (
    File("hard 1", "chess", 0.5),
    File("hard 2", "chess", 0.35),
    File("hard 3", "connect-first10k", 0.5),
    File("hard 4", "connect-first10k", 0.2),
    File("hard 5", "mushroom", 0.005),
    File("hard 6", "retail", 0.0001),
    File("hard 7", "T10I4D100K", 0.0001),
    File("hard 8", "bms2", 0.0001),
    File("hard 9", "T40I10D100K-first10k", 0.004),
)


def _once(job: Callable[[], Any]) -> Speed:
    """Its rate is in runs a second."""
    return timed(lambda: len([job()]))


def _measure(row: File, folder: Path | None) -> float:
    baskets, stream = inputs(row.data, folder)
    least = math.ceil(round(row.support * len(baskets), 6))

    def ours() -> int:
        return len(incmine.mine(stream, row.support).closed())

    n_closed, peak = ours(), peak_mib(ours)
    jobs = [partial(peer, baskets, target="c", supp=-least, report="#") for peer in PEERS]
    # pyfim leaves out an itemset that is in every transaction.
    assert n_closed - sum(jobs[0]().values()) in (0, 1)
    *peers, speed = medians([partial(_once, job) for job in (*jobs, ours)])
    base = max(peers)
    print_row(
        row.name,
        f"{row.data}, {row.support}",
        f"{n_closed:,}",
        *(f"{1000 / each.rate:,.0f}" for each in (base, speed)),
        f"{speed.rate / base.rate:.1f}×",
        f"{speed.cores:.1f}",
        f"{peak:.0f}",
    )
    return speed.rate / base.rate


def main() -> None:
    options = arguments(__doc__, HARD_GRID)
    head = "Row", "Data, σ", "Closed itemsets", "pyfim, ms", "incmine.mine, ms", "ratio"
    print_head(*head, "CPU/wall", "peak MiB")
    ratios = [apart(_measure, row, options.data) for row in options.rows]
    print()
    print_mean("incmine.mine", ratios)


if __name__ == "__main__":
    main()
