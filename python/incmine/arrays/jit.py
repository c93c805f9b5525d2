"""How kernels are compiled, and cached on disk."""

import gc
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit, types
from numba.core import event
from numba.extending import models, register_model, typeof_impl

from incmine.arrays.interpreted import interpreted
from incmine.base.limits import plain_interrupts, uninterrupted

Array = np.ndarray[Any, np.dtype[Any]]
_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk.

    Returning an array runs Python code, where numba would turn Ctrl-C into a `SystemError`.
    """
    return plain_interrupts()(_cached(function))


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


def bundle(kind: type[_T]) -> type[_T]:
    """Mark a named tuple of arrays that kernels hand to their steps.

    numba would pass each field of each array by itself, and all that code is slow to compile.
    """

    @typeof_impl.register(kind)
    def _(value: Any, context: Any) -> Any:
        return _Bundle([typeof_impl(field, context) for field in value], kind)

    return kind


class _Bundle(types.NamedTuple):
    pass


@register_model(_Bundle)
class _BundleModel(models.TupleModel):
    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


def _compile(function: _F, **options: Any) -> _F:
    """Kernels have no array expressions to rewrite, and C never calls them."""
    options |= {"no_rewrites": True, "no_cfunc_wrapper": True}
    return cast(_F, njit(error_model="numpy", **options)(function))


def _cached(function: _F, **options: Any) -> _F:
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(_F, interpreted(function))
    compiled = _compile(function, nogil=True, **options)
    # LLVM calls back into Python, and crashes later if an interrupt has ended such a call.
    compiled.compile = uninterrupted()(compiled.compile)  # type: ignore[attr-defined]
    with suppress(RuntimeError, OSError):  # no folder can be written, so each run compiles
        try:
            from incmine.arrays.kernel_cache import attach_cache

            attach_cache(compiled)
        except (ImportError, AttributeError):  # this numba has other private names
            return _compile(function, nogil=True, cache=True, **options)
    return compiled


class _CompileWatch(event.Listener):
    """Explains, once, why the first run is slow. numba sends no event for a cached kernel.

    It also pauses the cycle collector, which would take a tenth of the compiler's time.
    """

    has_said = False
    paused_for = None

    def on_start(self, event: Any) -> None:
        kernel = event.data["dispatcher"]
        if not kernel.py_func.__module__.startswith("incmine"):
            return
        if gc.isenabled():
            self.paused_for = kernel
            gc.disable()
        if not self.has_said:
            self.has_said = True
            logging.getLogger("incmine").warning(
                "incmine: compiling for this machine; later runs use the cache"
            )

    def on_end(self, event: Any) -> None:
        if event.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _CompileWatch())
