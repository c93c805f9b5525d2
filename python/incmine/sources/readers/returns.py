"""A receipt with nothing but returns is no transaction.

A returned row holds a mark in place of its items, which goes with it wherever rows are joined.
"""

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import offsets_of
from incmine.data.batch import Batch

_MARK = "\0returned"  # no text holds a NUL


def with_returns(rows: Batch, is_returned: Array) -> Batch:
    """Put the mark into these rows, which have no items."""
    if not is_returned.any():
        return rows
    codes, items = rows.distinct()
    codes = np.insert(codes, rows.offsets[:-1][is_returned], len(items))
    return Batch.from_codes(rows.offsets + offsets_of(is_returned), codes, [*items, _MARK])


def without_returns(batch: Batch) -> Batch:
    """Without the marks, and without the transactions that hold nothing else."""
    if batch.labels is None or batch.labels.dtype != object:
        return batch
    if _MARK not in (labels := batch.labels.tolist()):
        return batch
    sales = batch.keep(np.array([label != _MARK for label in labels])[batch.values])
    is_kept = (np.diff(sales.offsets) > 0) | (np.diff(batch.offsets) == 0)
    offsets = sales.offsets[np.concatenate(([True], is_kept))]
    times = None if batch.times is None else batch.times[is_kept]
    codes, items = sales.distinct()
    clean = Batch.from_codes(offsets, codes, items)
    return Batch(clean.offsets, clean.values, clean.labels, times)
