"""What ends a long computation early: the memory limit and cancellation."""

import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from threading import current_thread, main_thread
from typing import Any, NamedTuple

from incmine.base.errors import MemoryLimitError

_INTERRUPTS = [x for x in signal.Signals if x.name in ("SIGINT", "SIGTERM", "SIGALRM")]
_poll: ContextVar[Callable[[], None] | None] = ContextVar("poll", default=None)

ROWS_ADVICE = "The transactions alone fill it: use a smaller window"
LABELS_ADVICE = (
    "The items' texts fill it: leave out columns of ids or free text, use a smaller window"
)


class Budget(NamedTuple):
    """The memory that one step may use, and what to say when it needs more."""

    limit: int
    min_count: int  # 0 for a step that has no threshold
    held: int = 0  # bytes that are in use before the step begins
    advice: str = "Raise the support or set a maximum length"

    def check(self, nbytes: int) -> None:
        """Fail unless `nbytes` more fit. A caller's bytes for each row or item are estimates."""
        if self.held + nbytes > self.limit:
            mib = self.limit / 2**20
            size = f"{mib:,.0f} MiB" if mib >= 1 else f"{self.limit:,} bytes"
            at = f" at a count threshold of {self.min_count:,}" if self.min_count else ""
            raise MemoryLimitError(
                f"the memory limit of {size} is too small{at}. {self.advice}, or raise the "
                "memory limit (memory_limit, --memory-limit)."
            )


@contextmanager
def cancellable(poll: Callable[[], None]) -> Iterator[None]:
    """Have this thread's mining call `poll` many times a second; it cancels by raising.

    A cancelled miner has lost nothing, just as after a `MemoryLimitError`.
    """
    token = _poll.set(poll)
    try:
        yield
    finally:
        _poll.reset(token)


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Raise an interrupt as itself, where a library would raise an error that follows from it."""
    handled = sys.exception()
    try:
        yield
    except Exception as error:
        cause = error.__context__
        while cause is not handled and isinstance(cause, Exception):
            cause = cause.__context__
        if cause is None or cause is handled:
            raise
        raise cause from None


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Let Python's handlers of Ctrl-C and the like wait, over code that could not survive them."""
    with ExitStack() as caught, ExitStack() as stack:
        for number in _INTERRUPTS if current_thread() is main_thread() else ():
            if callable(handler := signal.getsignal(number)):
                stack.callback(signal.signal, number, handler)
                signal.signal(
                    number, lambda number, _: caught.callback(signal.raise_signal, number)
                )
        yield


def poll_cancel() -> None:
    """Called between the bursts of a kernel, where Ctrl-C is also noticed."""
    if poll := _poll.get():
        poll()


def wait_for(future: Future[Any]) -> None:
    """Wait for another thread, and raise what it raised. Notice Ctrl-C and cancelling meanwhile."""
    while not wait([future], timeout=0.02).done:
        poll_cancel()
    future.result()
