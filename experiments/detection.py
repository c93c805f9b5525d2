"""The drift signal and the adaptive window, on concepts that had no part in choosing constants."""

from collections.abc import Iterable
from statistics import mean, median

import incmine
from experiments.concepts import SEGMENT_LENGTH, THESIS, Pair, n_frequent, reaction_time
from experiments.lab import Lab

PAIRS = (
    THESIS._replace(name=f"{THESIS.name} (used in tuning)"),
    Pair(
        "T20I2kP5 to T25I2kP5C05",
        0.015,
        {"mean_length": 20, "n_items": 2000, "n_patterns": 4000, "pattern_length": 5},
        {"mean_length": 25, "correlation": 0.5},
    ),
    Pair(
        "T8I0.5kP3 to T10I0.5kP3C05",
        0.02,
        {"mean_length": 8, "n_items": 500, "n_patterns": 700, "pattern_length": 3},
        {"mean_length": 10, "correlation": 0.5},
    ),
)
N_SEEDS, N_BEFORE = 20, 20
N_STABLE_SEEDS, N_STABLE_SLIDES = 3, 1000
N_ADAPTIVE_SEEDS, LARGEST = 5, 50


def run(lab: Lab) -> None:
    headings = "concepts", "σ", "signalled within 3 segments", "signals on stable streams"
    rows = [(pair.name, pair.support, *_signal(pair)) for pair in PAIRS]
    lab.table("detection-signal", "The drift signal, with IncMine and w = 10", headings, rows)
    headings = "concepts", "fixed", "adaptive", "largest ratio", "mean segments when stable"
    title = f"Median reaction time in segments over {N_ADAPTIVE_SEEDS} seeds, w = {LARGEST}"
    lab.table("detection-adaptive", title, headings, [(p.name, *_adaptive(p)) for p in PAIRS])


def _signals(pair: Pair, stream: Iterable[incmine.Batch]) -> list[int]:
    changes = incmine.changes(pair.miner().slides(stream), watch=False)
    return [change.result.stop for change in changes if change.drift]


def _signal(pair: Pair) -> tuple[str, str]:
    n_found = 0
    for seed in range(N_SEEDS):
        position = N_BEFORE * SEGMENT_LENGTH + seed * SEGMENT_LENGTH // N_SEEDS  # inside a segment
        stream = pair.drifting(position, (N_BEFORE + 3) * SEGMENT_LENGTH, seed=seed)
        n_found += any(stop > position for stop in _signals(pair, stream))
    stable = (pair.first(N_STABLE_SLIDES * SEGMENT_LENGTH, seed) for seed in range(N_STABLE_SEEDS))
    n_false = sum(len(_signals(pair, stream)) for stream in stable)
    return f"{n_found} of {N_SEEDS}", f"{n_false} in {N_STABLE_SEEDS * N_STABLE_SLIDES:,} slides"


def _adaptive(pair: Pair) -> tuple[float, float, float, float]:
    fixed, adaptive = [], []
    for seed in range(N_ADAPTIVE_SEEDS):
        position = (LARGEST + 5) * SEGMENT_LENGTH
        stream, n_real = (
            pair.drifting(position, 2 * position, seed=seed),
            pair.n_real(LARGEST, seed),
        )
        for times in fixed, adaptive:
            counts = n_frequent(pair.miner(LARGEST, times is adaptive).slides(stream))
            times.append(reaction_time(counts[LARGEST + 5 :], n_real))
    results = pair.miner(LARGEST, True).slides(pair.first(N_STABLE_SLIDES * SEGMENT_LENGTH))
    sizes = [result.n_transactions / SEGMENT_LENGTH for result in results]
    ratio = max(a / f for a, f in zip(adaptive, fixed, strict=True))
    return median(fixed), median(adaptive), ratio, mean(sizes)
