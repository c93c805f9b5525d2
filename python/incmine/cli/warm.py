"""`incmine warm`: compile ahead of time what runs would otherwise compile as they need it."""

import tempfile
from pathlib import Path

import click

import incmine
from incmine.cli.console import say
from incmine.miners import MINERS


@click.command()
def warm() -> None:
    """Compile everything into the cache, so that no later run has to.

    Run it when you build an image, or on each executor. The cache is for this kind of processor.
    It lies beside the package, or in the folder that NUMBA_CACHE_DIR names.
    """
    stream = incmine.generate(1200, mean_length=5, n_items=40, n_patterns=20)
    baskets = [basket for batch in stream for basket in batch.to_lists()]
    _read(baskets)
    _mine(baskets)
    _slide(baskets)
    say("incmine: everything is compiled")


def _read(baskets: list[list[int | str]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, separator, form in ("a.dat", " ", "{}"), ("a.csv", ",", "item {}"):
            lines = (separator.join(map(form.format, basket)) for basket in baskets)
            Path(folder, name).write_text("\n".join(lines))
            incmine.mine(incmine.read_transactions(Path(folder, name)))


def _mine(baskets: list[list[int | str]]) -> None:
    incmine.mine([[x for x in range(18) if x != gap] for gap in range(18)], min_count=1)  # many
    dense = [[item for item in range(8) if row >> item & 1] for row in range(256)]
    for result in incmine.mine(dense, 0.1), incmine.mine(baskets, 0.05, max_length=2):
        result.maximal()
        result.rules(0.1)
        result.rules(0.1, non_redundant=True)
        result.closed().positions_in(result.frequent())
    incmine.mine(baskets, top_k=10)
    incmine.compare([[1, 2], [3]] * 20, [[1, 3], [2]] * 20)
    incmine.best_rules(baskets).recommend_many(baskets)


def _slide(baskets: list[list[int | str]]) -> None:
    for name in MINERS:
        kind = getattr(incmine, name)
        list(incmine.changes(kind(0.1, **kind.window_arguments(20, 5)).slides(baskets[:200])))
    shifting = ([[1, 2], [3]] * 250 + [[1, 3], [2]] * 250) * 3
    for split in None, 1:
        list(incmine.changes(incmine.ExactMiner(0.1, 50).slides(shifting), split=split))
    # A long window keeps its search, a new item joins it, and waiting rows are read and withdrawn.
    miner = incmine.ExactMiner(0.05, None, 50, segment_duration="20s", allowed_lateness="20s")
    miner.learn_many(baskets[:1000], range(1000))
    for time, basket in enumerate(baskets[1000:], 1000):
        miner.learn_one([*basket, -1], time)
        miner.result()
