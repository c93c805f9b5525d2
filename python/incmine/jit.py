"""How kernels are compiled.

numba's cache notices a change only in the file of the cached function. After editing a function
that kernels in other files call, run `make clean-cache`.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event

Array = np.ndarray[Any, np.dtype[Any]]
_F = TypeVar("_F", bound=Callable[..., Any])


def _compile(function: _F, **options: Any) -> _F:
    return cast(_F, njit(error_model="numpy", **options)(function))


def kernel(function: _F) -> _F:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    return _compile(function, cache=True, nogil=True)


def lean_kernel(function: _F) -> _F:
    """A `kernel` that neither makes nor returns arrays, and so counts no references."""
    return _compile(function, cache=True, nogil=True, _nrt=False)


def inline(function: _F) -> _F:
    """Compile a step that only kernels call. Like a `lean_kernel`, it makes no arrays."""
    return _compile(
        function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )


class _CompileNotice(event.Listener):
    """Explains, once, why the first run is slow. numba sends no event for a cached kernel."""

    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and event.data["dispatcher"].py_func.__module__.startswith("incmine"):
            self.said = True
            logging.getLogger("incmine").warning(
                "incmine: compiling for this machine; later runs use the cache"
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
