"""A receipt with nothing but returns is no transaction.

A returned row holds a mark in place of its items, which goes with it wherever rows are joined.
"""

from dataclasses import replace

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import offsets_of
from incmine.data.batch import Batch

_RETURN, _SALE = "\0return", "\0sale"  # no text holds a NUL


def with_returns(rows: Batch, is_returned: Array) -> Batch:
    """Mark the rows with no items: those that are returns, and those that are sales."""
    is_empty = np.diff(rows.offsets) == 0
    if not is_empty.any():
        return rows
    codes, items = rows.distinct()
    codes = np.insert(codes, rows.offsets[:-1][is_empty], len(items) + is_returned[is_empty])
    return Batch.from_codes(rows.offsets + offsets_of(is_empty), codes, [*items, _SALE, _RETURN])


def without_returns(batch: Batch) -> Batch:
    """Without the marks, and without the transactions that have only returns."""
    if batch.labels is None or batch.labels.dtype != object:
        return batch
    if {_RETURN, _SALE}.isdisjoint(labels := batch.labels.tolist()):
        return batch
    sales = batch.keep(np.array([label != _RETURN for label in labels])[batch.values])
    is_kept = np.diff(sales.offsets) > 0
    codes, items = sales.distinct()
    offsets = sales.offsets[np.concatenate(([True], is_kept))]
    clean = Batch.from_codes(offsets, codes, [None if item == _SALE else item for item in items])
    return replace(clean, times=None if batch.times is None else batch.times[is_kept])
