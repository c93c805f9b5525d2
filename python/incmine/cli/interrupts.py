"""Ctrl-C and SIGTERM end a command within a second, whatever it is doing."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from incmine.base.files import open_drafts

INTERRUPTED = 130
_PATIENCE = 0.5  # seconds


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt, or exit if native code, such as the compiler, holds that up."""
    noticed = threading.Event()

    def interrupt(*_: object) -> None:
        noticed.set()
        raise KeyboardInterrupt

    def watch(signals: socket.socket) -> None:
        with signals:
            while signals.recv(1):
                if not noticed.wait(_PATIENCE):
                    for draft in list(open_drafts):
                        draft.unlink(missing_ok=True)
                    os._exit(INTERRUPTED)

    with ExitStack() as stack:
        signals, wakeup = socket.socketpair()
        stack.enter_context(wakeup).setblocking(False)
        threading.Thread(target=watch, args=(signals,), daemon=True).start()
        stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wakeup.fileno()))
        for number in signal.SIGINT, signal.SIGTERM:
            stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


@contextmanager
def deferred_interrupts(on_signal: Callable[[], None]) -> Iterator[None]:
    """For work that must end in order: a first signal only calls `on_signal`."""

    def defer(*_: object) -> None:
        stack.close()
        on_signal()

    with ExitStack() as stack:
        stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(-1))
        for number in signal.SIGINT, signal.SIGTERM:
            stack.callback(signal.signal, number, signal.signal(number, defer))
        yield
