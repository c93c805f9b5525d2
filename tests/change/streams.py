"""Streams whose changes are known."""

import numpy as np

import incmine

MONDAY = 1_704_067_200  # 1 January 2024, in UTC
CAUSE = ("a=0", "b=0", "c=0")


def segments(rng, chances, sizes, seconds=None):
    """A batch in which item i is in a basket of segment t with the chance `chances[t][i]`."""
    sizes = np.broadcast_to(sizes, len(chances))
    matrix = rng.random((sizes.sum(), len(chances[0]))) < np.repeat(chances, sizes, axis=0)
    offsets = np.r_[0, matrix.sum(axis=1).cumsum()].astype(np.int32)
    times = seconds and np.repeat(MONDAY + seconds * np.arange(len(sizes)), sizes) * 10**6
    return incmine.Batch(offsets, matrix.nonzero()[1].astype(np.int32), times=times)


def events(seed, n=40_000, failing=(25_000, 40_000), chance=None):
    """1% of the events fail. `CAUSE` is in 1%, and fails 70% of the time while `failing`."""
    rng, sizes = np.random.default_rng(seed), (5, 4, 5, 2, 9, 3)
    values = np.column_stack([rng.integers(0, size, n) for size in sizes])
    is_during = (failing[0] <= np.arange(n)) & (np.arange(n) < failing[1])
    risks = np.where(is_during & (values[:, :3] == 0).all(axis=1), 0.7, 0.01)
    fails = rng.random(n) < (risks if chance is None else chance(values, is_during))
    rows = zip(values.tolist(), np.where(fails, 500, 200).tolist(), strict=True)
    return [dict(zip("abcdef", row, strict=True)) | {"status": status} for row, status in rows]


def found(miner, stream, **watching):
    return [
        x for change in incmine.changes(miner.slides(stream), **watching) for x in change.changed
    ]
