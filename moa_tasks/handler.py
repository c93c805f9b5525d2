"""The Python end of the bridge, which both carriers call.

A request is a JSON array: an operation, the number that Java gave the object, and arguments. Bytes
may go with it. `open_model` and `open_stream` make an object and `free` ends it; the other
operations are its methods in `moa_tasks.served`. `cancel` stops the object's running call. A reply
is a status byte, then UTF-8 text, a little-endian double or bytes.

Both ends come from one version of this package. `moa_tasks.child` shows the jar which that is.
"""

import json
import struct
import traceback
from collections.abc import Callable
from threading import Event
from typing import Any

import incmine
from moa_tasks.messages import MENDABLE, explain
from moa_tasks.served import ServedModel, ServedStream, attribute_rules, frequent

OK, FAILED = b"\0", b"\1"
_OPENERS: dict[str, Callable[..., object]] = {
    "open_model": ServedModel,
    "open_stream": ServedStream,
}
_FUNCTIONS: dict[str, Callable[..., str]] = {"frequent": frequent, "attributes": attribute_rules}
_TAKE_DATA = frozenset(("open_model", "learn"))


class _CancelledError(incmine.IncMineError):
    pass


class Handler:
    """Java makes one call at a time on each object, but calls different objects at once."""

    def __init__(self) -> None:
        self.objects: dict[int, object] = {}
        self._running: dict[int, Event] = {}

    def call(self, request: str | bytes, data: memoryview) -> bytes:
        try:
            operation, number, *arguments = json.loads(request)
            if operation in _TAKE_DATA:
                arguments.insert(0, data)
            answer = self._dispatch(operation, number, arguments)
            if isinstance(answer, int | float):
                answer = struct.pack("<d", answer)
            return OK + (answer.encode() if isinstance(answer, str) else answer or b"")
        except Exception as error:
            if not isinstance(error, MENDABLE):
                traceback.print_exc()
            return FAILED + explain(error).encode(errors="replace")

    def _dispatch(self, operation: str, number: int, arguments: list[Any]) -> Any:
        if operation in _OPENERS:
            self.objects[number] = _OPENERS[operation](*arguments)
        elif operation == "free":
            self.objects.pop(number, None)
        elif operation == "cancel":
            self._running.get(number, Event()).set()
        elif operation in _FUNCTIONS:
            return self._run(number, _FUNCTIONS[operation], arguments)
        else:
            return self._run(number, getattr(self.objects[number], operation), arguments)
        return None

    def _run(self, number: int, method: Callable[..., Any], arguments: list[Any]) -> Any:
        cancelled = self._running[number] = Event()

        def poll() -> None:
            if cancelled.is_set():
                raise _CancelledError("the task was cancelled")

        try:
            with incmine.cancellable(poll):
                return method(*arguments)
        finally:
            del self._running[number]
