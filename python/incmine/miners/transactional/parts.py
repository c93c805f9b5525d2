"""Named tuples of arrays that kernels work in and that Python grows.

A part has a `state` record. Before a step, a kernel writes the length that the step may need of
array `x` into the field `need_x` (and `need_x_width`, if it has two axes), and returns if the array
is smaller. Every id is at least 1, so that zeroed memory means "none".
"""

from math import prod
from typing import Any, TypeVar

import numpy as np

from incmine.arrays.jit import Array
from incmine.base.limits import Budget, poll_cancel

FIRST_LENGTH = 32  # of an array that doubles when it is full; an untuned guess
_COPY_BYTES = 2**24  # between looks at Ctrl-C; an untuned guess

Part = TypeVar("Part", bound=Any)


def new_state(fields: str) -> Array:
    return records(fields)[:1].copy()


def records(wide: str, narrow: str = "") -> Array:
    """Zeroed records with these int64 fields and these int32 fields."""
    fields = [(name, "i8") for name in wide.split()] + [(name, "i4") for name in narrow.split()]
    return np.zeros(FIRST_LENGTH, np.dtype(fields, align=True))


def size_of(*parts: Any) -> int:
    return sum(array.nbytes for part in parts for array in part)


def grown(part: Part, budget: Budget) -> Part:
    """The part with every array as large as its state asks for. New entries are zero."""
    state = dict(zip(part.state.dtype.names, part.state.item(), strict=True))
    larger, added = {}, 0
    for name, array in part._asdict().items():
        wanted = state.get(f"need_{name}", 0), state.get(f"need_{name}_width", 0)
        needs = zip(array.shape, wanted, strict=False)
        shape = tuple(has if has >= need else max(need, 2 * has) for has, need in needs)
        if shape != array.shape:
            added += array.itemsize * prod(shape)
            budget.check(added)
            larger[name] = np.zeros(shape, array.dtype)
            _copy(array, larger[name])
    return part._replace(**larger)


def _copy(old: Array, new: Array) -> None:
    """Into the corner of `new`: as bytes, which is faster for records, and with pauses."""
    old, new = old.view(np.uint8), new.view(np.uint8)
    corner = new[tuple(map(slice, old.shape))]
    step = 1 + _COPY_BYTES * len(old) // max(old.size, 1)
    for start in range(0, len(old), step):
        if start:
            poll_cancel()
        corner[start : start + step] = old[start : start + step]
