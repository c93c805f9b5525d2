"""Films that are rated within the same five minutes (thesis 5.3). Needs --movielens FOLDER."""

import csv
from pathlib import Path

import numpy as np

import incmine
from experiments.lab import Lab

N_MOMENTS, N_TOP = 6, 3


def run(lab: Lab) -> None:
    if lab.movielens is None:
        print("Skipped: give --movielens a folder of GroupLens's MovieLens data.\n")
        return
    batches, titles = _read(lab.movielens)
    days = np.concatenate([batch.times for batch in batches]).astype("M8[us]").astype("M8[D]")
    n_items = sum(int(batch.offsets[-1] - batch.offsets[0]) for batch in batches)
    miner = incmine.IncMine(0.02, 0.5, segment_length=100, window_size=10, max_length=5)
    slides, leaders = [], {1: [], 2: []}
    for change in incmine.changes(miner.slides(batches), "frequent", watch=False):
        result = change.result
        if result.start:  # a window that is not full has too low a threshold
            day, rates = days[result.stop - 1], (change.add_rate, change.remove_rate)
            slides.append((day, len(change.itemsets), *rates, change.drift))
            for length, moments in leaders.items():
                if top := result.closed().filter(min_length=length).top(N_TOP):
                    moments.append((result.stop, day, list(top)))
    if not slides:
        raise incmine.InputError(f"{lab.movielens} has too few ratings to fill a window")
    when, counts, added, removed, drifts = map(np.array, zip(*slides, strict=True))

    title = "MovieLens in groups of 5 minutes, σ = 0.02, r = 0.5, 10 segments of 100"
    with lab.plot("movielens", title, 2) as (left, right):
        left.plot(when, counts, "-v", markevery=drifts.tolist(), markerfacecolor="red")
        left.set(ylabel="frequent itemsets (▼ drift signal)", yscale="symlog")
        right.plot(when, added, label="add rate")
        right.plot(when, removed, label="remove rate")
        right.axhline(0.1, color="black", linestyle=":", label="the thesis's threshold")
        right.set(yscale="symlog")
    headings = "transactions", "mean length", "slides", "with a rate above 0.1", "drift signals"
    n_above = int(np.count_nonzero(np.maximum(added, removed) > 0.1))
    row = len(days), n_items / len(days), len(slides), n_above, int(drifts.sum())
    lab.table("movielens", title, headings, [row])
    for length, moments in leaders.items():
        rows = [
            (stop, day, itemset.count, "; ".join(titles.get(x, str(x)) for x in itemset.items))
            for stop, day, top in moments[:: max(len(moments) // N_MOMENTS, 1)]
            for itemset in top
        ]
        title = f"The top itemsets of length {length} or more, which {len(moments):,} windows have"
        lab.table(f"movielens-top-{length}", title, ("transaction", "date", "count", "films"), rows)


def _read(folder: Path) -> tuple[list[incmine.Batch], dict[int, str]]:
    """The CSV files of the recent releases, or the `::` files of the 1M and 10M ones."""
    if (folder / "ratings.dat").exists():
        ratings, layout = "ratings.dat", {"separator": ":", "header": False, "item": 3, "time": 7}
        lines = (folder / "movies.dat").read_text("utf-8", errors="replace").splitlines()
        films = [line.split("::") for line in lines]
    else:
        ratings, layout = "ratings.csv", {"item": "movieId", "time": "timestamp"}
        films = list(csv.reader((folder / "movies.csv").read_text("utf-8").splitlines()))[1:]
    grouping = {"group_by_time": "5m", "max_items": 50, "timezone": "UTC"}
    batches = list(incmine.read_transactions(folder / ratings, **layout, **grouping))
    return batches, {int(film[0]): film[1] for film in films if len(film) > 1}
