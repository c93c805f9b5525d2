"""Precision, recall and throughput against r and σ (thesis Figures 5.1 to 5.4)."""

from statistics import mean

import numpy as np
import pyarrow as pa

import incmine
from benchmarks.grid import Row, miner_speed
from experiments.lab import Lab

DATA, N_TRANSACTIONS, SEGMENT_LENGTH, WINDOW_SIZE = "T40-quest", 20_000, 500, 10


def run(lab: Lab) -> None:
    stream = pa.array(lab.baskets(DATA)[:N_TRANSACTIONS], pa.list_(pa.int32()))
    sweeps = {
        ("rate", "r", "σ = 0.1"): {n / 10: (0.1, n / 10) for n in range(1, 11)},
        ("support", "σ", "r = 0.5"): {n / 100: (n / 100, 0.5) for n in range(2, 11)},
    }
    for (name, symbol, fixed), settings in sweeps.items():
        rows = [(x, *_measure(stream, *setting)) for x, setting in settings.items()]
        title = f"{fixed}, the first {N_TRANSACTIONS:,} of {lab.source(DATA)}"
        headings = symbol, "frequent itemsets", "precision", "recall", "transactions a second"
        lab.table(f"accuracy-{name}", title, headings, rows)
        xs, _, precisions, recalls, rates = zip(*rows, strict=True)
        with lab.plot(f"accuracy-{name}", title, 2) as (left, right):
            left.plot(xs, precisions, "o-", label="precision")
            left.plot(xs, recalls, "s-", label="recall")
            left.set(xlabel=symbol, ylim=(0, 1.05))
            right.semilogy(xs, rates, "o-")
            right.set(xlabel=symbol, ylabel=headings[-1])


def _measure(stream: pa.Array, support: float, rate: float) -> tuple[float, ...]:
    """Means over the full windows, of all frequent itemsets, against the exact miner."""
    row = Row("", DATA, support, SEGMENT_LENGTH, WINDOW_SIZE)
    miner = incmine.IncMine(support, rate, SEGMENT_LENGTH, WINDOW_SIZE)
    scores = []
    for approximate, exact in zip(miner.slides(stream), row.exact().slides(stream), strict=True):
        if exact.n_transactions == row.window_length:
            found, real = approximate.frequent(), exact.frequent()
            n_right = int(np.count_nonzero(found.positions_in(real) >= 0))
            shares = (n_right / len(whole) if len(whole) else 1.0 for whole in (found, real))
            scores.append((float(len(real)), *shares))
    speed = miner_speed(incmine.IncMine(**miner.parameters), row, stream)
    return *map(mean, zip(*scores, strict=True)), speed.rate
