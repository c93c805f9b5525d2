"""Named tuples of arrays that kernels work in and that Python grows.

A part has a `state` record. Before a step, a kernel writes the length that the step may need of
array `x` into the field `need_x` (and `need_x_width`, if it has two axes), and returns if the array
is smaller. Every id is at least 1, so that zeroed memory means "none".
"""

from math import prod
from typing import Any, TypeVar

import numpy as np

from incmine.jit import Array
from incmine.limits import Budget

Part = TypeVar("Part", bound=Any)


def records(wide: str, narrow: str = "", length: int = 1) -> Array:
    """Zeroed records with these int64 fields and these int32 fields."""
    fields = [(name, "i8") for name in wide.split()] + [(name, "i4") for name in narrow.split()]
    return np.zeros(length, np.dtype(fields, align=True))


def size_of(*parts: Any) -> int:
    return sum(array.nbytes for part in parts for array in part)


def grown(part: Part, budget: Budget) -> Part:
    """The part with every array as large as its state asks for. New entries are zero."""
    state, larger, added = part.state[0], {}, 0
    for name, array in part._asdict().items():
        fields = [f"need_{name}", f"need_{name}_width"][: array.ndim]
        if fields[0] not in state.dtype.names:
            continue
        needs = zip(array.shape, (int(state[field]) for field in fields), strict=True)
        shape = tuple(has if has >= need else max(need, 2 * has) for has, need in needs)
        if shape != array.shape:
            added += array.itemsize * prod(shape)
            budget.check(added)
            larger[name] = np.zeros(shape, array.dtype)
            old = array.view(np.uint8)  # numpy copies records field by field
            larger[name].view(np.uint8)[tuple(map(slice, old.shape))] = old
    return part._replace(**larger)
