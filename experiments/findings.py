"""How often a finding is false on a stable stream, and how soon an incident is found."""

from typing import Any

import numpy as np

import incmine
from experiments.lab import Lab

N_SLIDES, N_STREAMS, N_INCIDENTS = 200, 14, 100
MONDAY = 1_704_067_200  # 1 January 2024, in UTC
CAUSE = ("a=0", "b=0", "c=0")


def run(lab: Lab) -> None:
    rows = [("Quest, σ = 0.01, segments of 1,000", _false_in_quest())]
    for size, weekend, noise in (60, 3, 0), (60, 0, 0.15), (500, 1.5, 0.15), (500, 3, 0.4):
        name = f"{size} baskets a day, weekend × {weekend}, noise {noise:.0%}"
        rows.append((name, _false_in_shop(size, weekend, noise)))
    rows.append(
        ("500 baskets a day, weekend × 3, segments of 6 hours", _false_in_shop(500, 3, 0, 6))
    )
    title = f"False findings in {N_STREAMS} stable streams of {N_SLIDES} slides"
    lab.table("findings-false", title, ("stream", "false findings"), rows)
    headings = "segments before it", "first within 1 segment", "within 2", "within 3"
    rows = [(n, *_incidents(1000 * n)) for n in (10, 30)]
    lab.table("findings-incident", f"The cause of {N_INCIDENTS} incidents", headings, rows)


def incident(seed: int, n: int, start: int) -> list[dict[str, Any]]:
    """1% of the events fail. `CAUSE` is in 1%, and fails 70% of the time from `start` on."""
    rng = np.random.default_rng(seed)
    values = np.column_stack([rng.integers(0, size, n) for size in (5, 4, 5, 2, 9, 3)])
    risks = np.where((np.arange(n) >= start) & (values[:, :3] == 0).all(axis=1), 0.7, 0.01)
    rows = zip(values.tolist(), np.where(rng.random(n) < risks, 500, 200).tolist(), strict=True)
    return [dict(zip("abcdef", row, strict=True)) | {"status": status} for row, status in rows]


def _found(results: Any, split: str | None = None) -> list[incmine.Finding]:
    return [x for change in incmine.changes(results, split=split) for x in change.changed]


def _false_in_quest() -> int:
    streams = (incmine.generate(1000 * N_SLIDES, seed=seed) for seed in range(N_STREAMS))
    return sum(len(_found(incmine.ExactMiner(0.01).slides(stream))) for stream in streams)


def _false_in_shop(size: int, weekend: float, noise: float, hours: int = 24) -> int:
    """Weekends have twice the baskets, and change the supports of 8 of the 40 items."""
    n_false = 0
    for seed in range(N_STREAMS):
        rng = np.random.default_rng(seed)
        is_weekend = (np.arange(N_SLIDES) * hours // 24 + seed) % 7 >= 5
        chances = rng.uniform(0.01, 0.25, 40) * rng.lognormal(0, noise, (N_SLIDES, 40))
        chances[is_weekend, :8] *= weekend
        periods = np.repeat(np.arange(N_SLIDES), size * hours // 24 * (1 + is_weekend))
        baskets = rng.random((len(periods), 40)) < chances[periods]
        miner = incmine.ExactMiner(0.02, None, 7, 3, segment_duration=f"{hours}h", timezone="UTC")
        n_false += len(_found(miner.slides(baskets, MONDAY + 3600 * hours * periods)))
    return n_false


def _incidents(start: int) -> list[int]:
    """In how many the very first finding is the cause, by each segment."""
    stops = []
    for seed in range(N_INCIDENTS):
        found = _found(
            incmine.ExactMiner().slides(incident(seed, start + 3000, start)), "status=500"
        )
        stops += [x.stop.transaction for x in found[:1] if x.items == CAUSE]
    return [sum(stop <= start + 1000 * n for stop in stops) for n in (1, 2, 3)]
