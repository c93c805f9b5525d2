"""The threads that long jobs share. Kernels run on them without the GIL."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numba

from incmine.base.limits import wait_for

N_THREADS = min(numba.config.NUMBA_NUM_THREADS, 8)  # type: ignore[attr-defined]


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(N_THREADS, thread_name_prefix="incmine")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=pool.cache_clear)


def in_parallel(jobs: Sequence[Callable[[], None]]) -> None:
    """Run independent jobs, while this thread watches for Ctrl-C and cancellation."""
    futures = [pool().submit(job) for job in jobs]
    try:
        for future in futures:
            wait_for(future)
            future.result()
    finally:
        for future in futures:
            future.cancel()
