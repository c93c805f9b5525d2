"""IMCFI beside NewMoment (the IMCFI paper's Table 1), and IncMine beside Moment (thesis Figures
5.3 and 5.4)."""

from typing import Any

import pyarrow as pa

import incmine
from benchmarks.grid import medians
from benchmarks.transaction_miners import compile_kernels, slider
from experiments.lab import Lab

ROUNDS = 3
WINDOW_LENGTHS = range(10_000, 100_000, 10_000)
# The paper's support of 0.2 leaves next to nothing frequent, so 0.2% is measured too.
TABLE_SUPPORTS = (0.2, 0.002)
DATA, SEGMENT_LENGTH, WINDOW_SIZE = "T40-quest", 500, 10
RATES = [n / 10 for n in range(1, 11)]
SUPPORTS = [n / 100 for n in range(2, 11)]


def run(lab: Lab) -> None:
    compile_kernels("IMCFI", "NewMoment", "Moment", "IncMine")
    generated = incmine.generate(200_000, mean_length=10, n_items=200)
    stream = _arrow([basket for batch in generated for basket in batch.to_lists()])
    for support in TABLE_SUPPORTS:
        _window_lengths(lab, stream, support)
    _incmine_and_moment(lab)


def _arrow(baskets: list[list[Any]]) -> pa.Array:
    return pa.array(baskets, pa.list_(pa.int32()))


def _rate(miner: Any, stream: pa.Array, window_length: int, rounds: int = 1) -> float:
    """Transactions a second over a full window, with the result read after every segment."""
    miner.learn_many(stream[:window_length])
    return medians([slider(miner, stream, window_length, SEGMENT_LENGTH)], rounds)[0].rate


def _window_lengths(lab: Lab, stream: pa.Array, support: float) -> None:
    names, rows = ("IMCFI", "NewMoment"), []
    for length in WINDOW_LENGTHS:
        miners = [getattr(incmine, name)(support, length, report_every=length) for name in names]
        times = [1e6 / _rate(miner, stream, length) for miner in miners]
        sizes = [miner.structure_nbytes / 2**10 for miner in miners]
        shared = (miners[0].nbytes - miners[0].structure_nbytes) / 2**10
        rows.append((length, *times, *sizes, shared, len(miners[0].result().closed())))
    quantities = "µs a slide of one transaction", "KiB of structure"
    headings = [f"{name}, {quantity}" for quantity in quantities for name in names]
    name = f"imcfi-newmoment-{support}"
    title = f"σ = {support}, generated data: 200 items, 10 a transaction"
    lab.table(name, title, ["window", *headings, "KiB of window", "closed itemsets"], rows)
    lengths, *columns = zip(*rows, strict=True)
    with lab.plot(name, title, 2) as panels:
        for axes, quantity, pair in zip(panels, quantities, (columns, columns[2:]), strict=True):
            for label, column in zip(names, pair, strict=False):
                axes.plot(lengths, column, "o-", label=label)
            axes.set(xlabel="transactions in the window", ylabel=quantity, ylim=(0, None))


def _incmine_and_moment(lab: Lab) -> None:
    stream, length = _arrow(lab.baskets(DATA)), SEGMENT_LENGTH * WINDOW_SIZE

    def of_incmine(support: float, rate: float) -> float:
        return _rate(incmine.IncMine(support, rate, SEGMENT_LENGTH, WINDOW_SIZE), stream, length)

    def of_moment(support: float, rounds: int = 1) -> float:
        return _rate(incmine.Moment(support, length, report_every=length), stream, length, rounds)

    moment = of_moment(0.1, ROUNDS)  # it has no r, so one figure serves the whole sweep
    sweeps = {
        ("rate", "r", "σ = 0.1"): [(r, of_incmine(0.1, r), moment) for r in RATES],
        ("support", "σ", "r = 0.5"): [(s, of_incmine(s, 0.5), of_moment(s)) for s in SUPPORTS],
    }
    for (name, symbol, fixed), rows in sweeps.items():
        name, title = (
            f"incmine-moment-{name}",
            f"Transactions a second, {fixed}, {lab.source(DATA)}",
        )
        headings = symbol, "IncMine", "Moment", "IncMine over Moment"
        lab.table(name, title, headings, [(*row, row[1] / row[2]) for row in rows])
        xs, *columns = zip(*rows, strict=True)
        with lab.plot(name, title) as axes:
            for label, column in zip(headings[1:3], columns, strict=True):
                axes.semilogy(xs, column, "o-", label=label)
            axes.set(xlabel=symbol, ylabel="transactions a second")
