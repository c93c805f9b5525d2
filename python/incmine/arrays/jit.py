"""How kernels are compiled, and cached on disk."""

import logging
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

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
    return _compile(
        function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )


def _compile(function: _F, **options: Any) -> _F:
    return cast(_F, njit(error_model="numpy", **options)(function))


def _cached(function: _F, **options: Any) -> _F:
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(_F, interpreted(function))
    compiled: Any = _compile(function, nogil=True, **options)
    with suppress(RuntimeError):  # no folder can be written, so each run compiles
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    """numba's cache, with two changes. Both rest on its private names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba looks only at the kernel's own file, and would miss a change in what it calls.
        self._cache_file._source_stamp = _sources_digest(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Start numba's runtime alone. Its compiler would double the time of a small run."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


@cache
def _sources_digest(name: str) -> int:
    """A checksum of a module and of all of ours that it has imported from."""
    module = sys.modules[name]
    digest = zlib.crc32(Path(module.__file__ or "").read_bytes())
    origins = {getattr(value, "__module__", None) or name for value in vars(module).values()}
    for origin in sorted(origins - {name}):
        if origin.startswith("incmine."):
            digest = zlib.crc32(str(_sources_digest(origin)).encode(), digest)
    return digest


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
