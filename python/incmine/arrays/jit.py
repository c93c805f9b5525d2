"""How kernels are compiled, and cached on disk."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit
from numba.core import event

from incmine.arrays.interpreted import interpreted

Array = np.ndarray[Any, np.dtype[Any]]
_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    return _cached(function)


def lean_kernel(function: _F) -> _F:
    """A `kernel` that neither makes nor returns arrays, and so counts no references."""
    return _cached(function, _nrt=False)


def inline(function: _F) -> _F:
    """Compile a step that only kernels call. Like a `lean_kernel`, it makes no arrays."""
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    with suppress(ImportError, AttributeError):  # this numba has other private names
        from incmine.arrays.step_compiler import StepCompiler

        options["pipeline_class"] = StepCompiler
    return _compile(function, **options)


def _compile(function: _F, **options: Any) -> _F:
    """Kernels have no array expressions to rewrite, and C never calls them."""
    options |= {"no_rewrites": True, "no_cfunc_wrapper": True}
    return cast(_F, njit(error_model="numpy", **options)(function))


def _cached(function: _F, **options: Any) -> _F:
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(_F, interpreted(function))
    compiled = _compile(function, nogil=True, **options)
    with suppress(RuntimeError, OSError):  # no folder can be written, so each run compiles
        try:
            from incmine.arrays.kernel_cache import attach_cache

            attach_cache(compiled)
        except (ImportError, AttributeError):  # this numba has other private names
            return _compile(function, nogil=True, cache=True, **options)
    return compiled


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
