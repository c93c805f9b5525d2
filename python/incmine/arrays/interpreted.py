"""Kernels as plain Python, under `NUMBA_DISABLE_JIT=1`, for a debugger or for coverage.

Compiled code differs from numpy in three ways that kernels rely on: it computes in 64 bits however
narrow an array is, it wraps around silently, and it reads a record's fields as attributes. So a
kernel gets views of its arguments that behave in those ways. An array that a kernel makes itself is
an ordinary one.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def interpreted(kernel: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(kernel)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return _for_python(kernel(*map(_for_kernel, arguments)))

    return run


class _KernelArray(np.ndarray):
    def __getitem__(self, at: Any) -> Any:
        return _for_kernel(super().__getitem__(at))

    def __setitem__(self, at: Any, value: Any) -> None:
        super().__setitem__(at, _to_store(value))


class _KernelRecord:
    def __init__(self, record: np.void) -> None:
        vars(self)["_record"] = record

    def __getattr__(self, field: str) -> Any:
        return _for_kernel(self._record[field])

    def __setattr__(self, field: str, value: Any) -> None:
        self._record[field] = _to_store(value)

    def __repr__(self) -> str:
        return repr(dict(zip(self._record.dtype.names, self._record.item(), strict=True)))


def _for_kernel(value: Any) -> Any:
    if isinstance(value, np.integer):
        return np.int64(value) if value.itemsize < 8 else value
    if isinstance(value, np.void):
        return _KernelRecord(value)
    if isinstance(value, np.ndarray):
        return value.view(_KernelArray)
    return _each(_for_kernel, value) if isinstance(value, tuple) else value


def _to_store(value: Any) -> Any:
    """A number becomes an array, which numpy narrows without a check."""
    return value._record if isinstance(value, _KernelRecord) else np.asarray(value)


def _for_python(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    return _each(_for_python, value) if isinstance(value, tuple) else value


def _each(convert: Callable[[Any], Any], values: tuple[Any, ...]) -> tuple[Any, ...]:
    """A tuple of the same class, named or not."""
    return tuple.__new__(type(values), map(convert, values))
