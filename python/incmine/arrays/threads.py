"""The threads that long jobs share. Kernels run on them without the GIL."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from functools import cache

import numba
from numba.core.compiler_lock import global_compiler_lock

from incmine.base.limits import poll_cancel, wait_for

N_THREADS = min(numba.config.NUMBA_NUM_THREADS, 8)  # type: ignore[attr-defined]


@cache
def _pool() -> Executor:
    from concurrent.futures import ThreadPoolExecutor  # this too fails after the main thread

    return ThreadPoolExecutor(N_THREADS, thread_name_prefix="incmine")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)
    # A child would wait for ever if another thread were loading or compiling a kernel.
    _release = global_compiler_lock.release
    os.register_at_fork(
        before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release
    )


def offer(job: Callable[[], None]) -> Future[None]:
    """Offer a job to the threads. If the future can be cancelled, none of them has taken it.

    Python closes every pool when the main thread ends, though other threads may go on mining.
    """
    try:
        return _pool().submit(job)
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise
        return Future()


def in_parallel(jobs: Sequence[Callable[[], None]]) -> None:
    """Run independent jobs. This thread takes the last ones, and watches for Ctrl-C between."""
    futures = [offer(job) for job in jobs]
    try:
        for job, future in zip(reversed(jobs), reversed(futures), strict=True):
            poll_cancel()
            if future.cancel():
                job()
            else:
                wait_for(future)
    finally:
        for future in futures:
            future.cancel()
