"""The Python process that a plain `java` starts. It serves the handler over its pipes.

It begins by writing the version of its Java sources (8 bytes), which the jar compares with its own.
A request is a big-endian call number (8 bytes), two lengths (4 each), the JSON and the data.
A reply is the call number, a length and the handler's bytes. Replies come in any order.
"""

import os
import signal
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import BinaryIO, NoReturn

from moa_tasks.jars import sources_version

_REQUEST, _REPLY = struct.Struct(">qii"), struct.Struct(">qi")
_MOST_CALLS = 1024  # threads start on demand, and a cancel must never wait for a free one


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of the pipes, so that nothing that reads or prints can disturb them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdin = None  # so that a stream refuses it, and does not take it for an empty file
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # only speed depends on a chunk fitting into the pipe
            fcntl.fcntl(requests, fcntl.F_SETPIPE_SZ, 2**20)
    return requests, replies


def main() -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the JVM, and that ends this
    requests, replies = _take_pipes()
    replies.write(sources_version())
    replies.flush()
    from moa_tasks.handler import Handler

    handler, pool, replying = Handler(), ThreadPoolExecutor(_MOST_CALLS), Lock()

    def serve(call: int, request: bytes, data: bytes) -> None:
        reply = handler.call(request, memoryview(data))
        with replying:
            replies.write(_REPLY.pack(call, len(reply)))
            replies.write(reply)
            replies.flush()

    while len(head := requests.read(_REQUEST.size)) == _REQUEST.size:
        call, n_request, n_data = _REQUEST.unpack(head)
        request, data = requests.read(n_request), requests.read(n_data)
        if len(request) + len(data) == n_request + n_data:
            pool.submit(serve, call, request, data)
    os._exit(0)  # without waiting for a search that nobody wants any more


if __name__ == "__main__":
    main()
