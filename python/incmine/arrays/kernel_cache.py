"""numba's cache on disk, changed in three ways. It rests on numba's private names.

It notices an edit in what a kernel calls, it loads a kernel without starting the compiler, and it
takes a file that cannot be read or written for one that is not there.
"""

import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from operator import attrgetter
from typing import Any

from numba import config
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Setting a name that numba has dropped would do nothing, and calling one would fail too late.
_require_names = attrgetter("_cache_file._source_stamp", "_load_overload", "flush")


def attach_cache(kernel: Any) -> None:
    """Give a kernel this cache. Raises `AttributeError` if numba lacks a name that it needs."""
    disk_cache = _KernelCache(kernel.py_func)
    _ = _require_names(disk_cache), kernel._cache, rtsys.initialize
    # numba's own stamp covers only the kernel's file, and not whether bounds are checked.
    sources = _sources_digest(kernel.py_func.__module__)
    disk_cache._cache_file._source_stamp = sources, config.BOUNDSCHECK  # type: ignore[attr-defined]
    kernel._cache = disk_cache


class _KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Start numba's runtime alone. Its compiler would double the time of a small run."""
        rtsys.initialize(target_context)
        with self._dropped_on_failure():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with self._dropped_on_failure():
            super().save_overload(sig, data)

    @contextmanager
    def _dropped_on_failure(self) -> Iterator[None]:
        """Empty the kernel's index, which may be damaged or may point to code of older sources."""
        try:
            yield
        except Exception:  # pickle fails in many ways on damaged bytes
            with suppress(OSError):
                self.flush()


@cache
def _sources_digest(name: str) -> int:
    """A checksum of a module, and of those of its package that it imports names from at its top."""
    module: Any = sys.modules[name]
    source = module.__loader__.get_data(module.__file__)  # also from a zip
    digest = zlib.crc32(source)
    package = name.partition(".")[0].encode()
    for imported in re.findall(rb"\nfrom (%b\.[\w.]+) import" % package, source):
        digest = zlib.crc32(b"%d" % _sources_digest(imported.decode()), digest)
    return digest
