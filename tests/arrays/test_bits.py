"""Each machine operation, compiled, does what its plain Python twin does."""

import copy
import inspect

import numba
import numpy as np
import pytest

from incmine.arrays import bits

OPERATIONS = [
    function
    for name, function in inspect.getmembers(bits, inspect.isfunction)
    if function.__module__ == bits.__name__ and not name.startswith("_")
]
EDGES = np.array([0, 0, 0, 1, 2, -1, 2**32, 2**63 - 1, -(2**63)])


def words(rng, n):
    anything = rng.integers(-(2**63), 2**63, n) >> rng.integers(0, 64, n)
    return np.where(rng.random(n) < 0.5, rng.choice(EDGES, n), anything)


def argument(rng, operation, parameter):
    """A random value that suits the parameter's type and name."""
    if operation is bits.lanes_below and parameter.name != "at":
        values = rng.integers(0, 2**31, 2 * bits.NARROW_LANES, np.uint32)
        return int(values[0]) if parameter.annotation is int else values
    if parameter.annotation is not int:
        is_narrow = operation is bits.copy_tagged and parameter.name == "source"
        return words(rng, 3 * bits.LANES).astype(np.uint32 if is_narrow else np.int64)
    if parameter.name in ("word", "mask", "least", "tag"):
        return words(rng, 1)[0]
    return rng.integers(2 * bits.LANES + 1)


@pytest.mark.short
@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.__name__)
def test_the_twins_agree(operation):
    compiled = numba.njit(lambda arguments: operation(*arguments))
    rng = np.random.default_rng(0)
    parameters = inspect.signature(operation).parameters.values()
    for _ in range(300):
        plain = tuple(argument(rng, operation, parameter) for parameter in parameters)
        same = copy.deepcopy(plain)
        assert compiled(same) == operation(*plain)
        np.testing.assert_equal(same, plain)


@pytest.mark.parametrize("values", [np.ones(16, np.int32), np.ones(32, np.int64)[::2]])
def test_an_array_whose_lanes_would_be_misread_is_refused(values):
    with pytest.raises(numba.TypingError):
        numba.njit(lambda values: bits.clear_lanes(values, 0))(values)
