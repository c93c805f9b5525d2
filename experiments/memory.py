"""Memory against σ and w (thesis Table 5.1, Figures 5.5 and 5.6)."""

from statistics import mean

import incmine
from benchmarks.grid import peak_mib
from experiments.lab import Lab

DATA, SEGMENT_LENGTH, N_SLIDES = "T40-quest", 500, 20


def run(lab: Lab) -> None:
    stream = incmine.Batch.from_lists(lab.baskets(DATA))
    _measure(stream, 0.1, 1)  # compiles, which would count as memory
    sweeps = {
        ("support", "σ", "w = 10"): {n / 100: (n / 100, 10) for n in range(2, 11)},
        ("window", "w", "σ = 0.05"): {w: (0.05, w) for w in (10, 20, 40, 60, 80, 100)},
    }
    for (name, symbol, fixed), settings in sweeps.items():
        rows = [(x, *_measure(stream, *setting)) for x, setting in settings.items()]
        title = f"{fixed}, r = 0.5, {lab.source(DATA)}"
        headings = symbol, "semi-FCIs at the end", "MiB held between slides", "peak MiB"
        lab.table(f"memory-{name}", title, headings, rows)
        xs, _, *columns = zip(*rows, strict=True)
        with lab.plot(f"memory-{name}", title, 2) as panels:
            for axes, column, heading in zip(panels, columns, headings[2:], strict=True):
                axes.plot(xs, column, "o-")
                axes.set(xlabel=symbol, ylabel=heading, ylim=(0, None))


def _measure(stream: incmine.Batch, support: float, window_size: int) -> tuple[int, float, float]:
    """Over `N_SLIDES` slides of a full window."""
    miner, held = incmine.IncMine(support, 0.5, SEGMENT_LENGTH, window_size), []
    part = stream.slice(0, (window_size + N_SLIDES) * SEGMENT_LENGTH)
    peak = peak_mib(lambda: held.extend(miner.nbytes for _ in miner.steps(part)))
    return len(miner.semi_fcis()), mean(held[window_size:]) / 2**20, peak
