"""Stock MOA in this process, through JPype."""

import atexit
import os
import signal
import threading
from functools import cache
from pathlib import Path
from typing import Any

import jpype
from tqdm import tqdm

from moa_tasks.handler import Handler
from moa_tasks.jars import MoaError, jars, java_tool

HANDLER = Handler()
_POLL_MILLIS = 50
_starting = threading.Lock()


class _Carrier:
    def call(self, request: Any, data: Any, size: int) -> bytes:
        # A memoryview of a direct buffer ignores its limit.
        return HANDLER.call(str(request), memoryview(data)[:size] if size else memoryview(b""))


@jpype.JImplementationFor("moa.learners.AbstractLearner")
class _Learner:
    def __str__(self: Any) -> str:
        # JPype's own `str` keeps the GIL, which the thread that makes the model text needs.
        return str(self.toString())


def start_jvm() -> None:
    """Start a JVM with MOA and our classes, whose miners then run in this process.

    To use those classes from capymoa, call this before importing it.
    """
    with _starting:
        _host_class()


@cache
def _host_class() -> Any:
    paths, loader = jars(), None
    if jpype.isJVMStarted():
        # Too late for its class path, where MOA looks up names: load a MOA of our own beside it.
        urls = [jpype.JClass("java.io.File")(str(path)).toURI().toURL() for path in paths]
        platform = jpype.JClass("java.lang.ClassLoader").getPlatformClassLoader()
        loader = jpype.JClass("java.net.URLClassLoader")(urls, platform)
    else:
        _start(paths)
    host = jpype.JClass("moa.itemsets.Host", loader=loader)
    host.serveWith(
        jpype.JProxy(jpype.JClass("moa.itemsets.Carrier", loader=loader), inst=_Carrier())
    )
    atexit.register(host.stopServing)
    return host


def _start(paths: list[Path]) -> None:
    java = Path(java_tool("java")).resolve()
    if (java.parents[1] / "release").is_file():  # else JPype may pick another Java than the PATH's
        os.environ.setdefault("JAVA_HOME", str(java.parents[1]))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for path in paths:
        jpype.addClassPath(path)
    try:
        jpype.startJVM("--enable-native-access=ALL-UNNAMED", ignoreUnrecognized=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise MoaError(f"the JVM of {java} does not start: {error}") from None
    for number, handler in handlers.items():  # the JVM has taken them for itself
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(number, handler)


def run_in_moa(task: str) -> str:
    """Run any MOA task string, and give the text of its result. A failure is a `MoaError`."""
    start_jvm()
    host = _host_class()(task)
    monitor = host.monitor()
    form = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    try:
        with tqdm(total=1, bar_format=form, delay=1, leave=False, disable=None) as bar:
            while not host.endsWithin(_POLL_MILLIS):
                bar.set_description_str(str(monitor.getCurrentActivityDescription()), refresh=False)
                bar.update(min(max(monitor.getCurrentActivityFractionComplete(), 0), 1) - bar.n)
    except BaseException:
        monitor.requestCancel()
        raise
    if host.failure() is not None:
        raise MoaError(str(host.failure()))
    return str(host.text())


def show_gui() -> None:
    """Open MOA's window. Closing it ends this process."""
    start_jvm()
    if jpype.JClass("java.awt.GraphicsEnvironment").isHeadless():
        raise MoaError("there is no display for MOA's window, or this Java is a headless build")
    try:
        _host_class().showGui()
    except jpype.JClass("java.lang.Error") as error:
        raise MoaError(f"MOA's window cannot open: {error.getMessage()}") from None
    threading.Event().wait()
