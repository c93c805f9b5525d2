"""Inputs that another program is still writing: a file as it stands now, and a live pipe."""

import hashlib
import io
import os
import select
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from typing import Any

import numpy as np

from incmine.base.errors import InputError
from incmine.base.limits import poll_cancel
from incmine.sources.readers.streams import CHUNK_BYTES, MAX_LINE_BYTES, Input, OpenInput, Tap

_OPENING_BYTES = 4096
_TICK = 0.1  # seconds between calls while a pipe is quiet


class PinnedFile(Input):
    """A file that ends where it did when it was scanned, however it grows in the meantime.

    Sizes and digests are those of its content, after decompression.
    """

    def __init__(self, path: str, encoding: str) -> None:
        super().__init__(path)
        self._code_unit = len("\n\n".encode(encoding)) - len("\n".encode(encoding))
        self._inode: int | None = None
        self._end: int | None = None  # unknown in a damaged file, whose reader names the damage
        self.opening = ""  # a digest of the first two lines, if there are as many
        self.digests: dict[int, str] = {}  # of the content up to each of some lengths
        self.n_bytes = self.n_whole_bytes = self.n_lines = 0
        self.is_columnar = False

    def scan(self, lengths_for: Callable[[str], Iterable[int]]) -> None:
        """Find the digests at the end, and at the lengths that matter for its `opening`."""
        if self.digests and all(
            length in self.digests or length > self.n_bytes for length in lengths_for(self.opening)
        ):
            return
        digest = hashlib.sha256()
        self.n_bytes = self.n_whole_bytes = self.n_lines = 0
        with suppress(InputError), self.open() as stream:
            self.is_columnar, data = bool(stream.columnar), stream.content.read(CHUNK_BYTES)
            data += stream.content.read(CHUNK_BYTES)
            self.opening = _opening(data)
            lengths = sorted(set(lengths_for(self.opening)), reverse=True)
            while data:
                poll_cancel()
                self._count_lines(data)
                while lengths and lengths[-1] <= self.n_bytes + len(data):
                    length = lengths.pop()
                    digest.update(data[: length - self.n_bytes])
                    data, self.n_bytes = data[length - self.n_bytes :], length
                    self.digests[length] = digest.hexdigest()[:32]
                digest.update(data)
                self.n_bytes += len(data)
                data = stream.content.read(CHUNK_BYTES)
            self._end = self.n_bytes
        self.digests[self.n_bytes] = digest.hexdigest()[:32]

    def _count_lines(self, data: bytes) -> None:
        size = self._code_unit
        units = np.frombuffer(data, f"u{size}", len(data) // size)
        shifts = {0, 8 * size - 8}  # for either order of bytes
        for mark in b"\n\r":
            ends = np.flatnonzero(np.any([units == mark << shift for shift in shifts], axis=0))
            if len(ends):
                end = self.n_bytes + size * (int(ends[-1]) + 1)
                self.n_whole_bytes = max(self.n_whole_bytes, end)
        self.n_lines += data.count(b"\n") or data.count(b"\r")

    @property
    def is_intact(self) -> bool:
        return self._end is not None

    @property
    def has_open_line(self) -> bool:
        return self.is_intact and not self.is_columnar and self.n_whole_bytes < self.n_bytes

    def whole_lines(self) -> "PinnedFile":
        """The same file, without a last line that has no end."""
        file = copy(self)
        file._end = self.n_whole_bytes
        return file

    def _file(self, stack: ExitStack) -> Any:
        file = super()._file(stack)
        if self.files:  # parts are written once, and those that come later are not among them
            return file
        status = os.fstat(file.fileno())
        if self._inode not in (None, status.st_ino) or status.st_size < (self.size or 0):
            raise InputError(f"{self.name} was replaced while it was being read; run again")
        self._inode = status.st_ino
        return file

    @contextmanager
    def open(self) -> Iterator[OpenInput]:
        with super().open() as stream:
            if self._end is not None:
                head = _Head(stream.content, self._end, self.name)
                stream = stream._replace(content=Tap(head, is_live=False))
            yield stream


def _opening(data: bytes) -> str:
    *lines, _ = data[:_OPENING_BYTES].split(b"\n", 2)
    if len(lines) < 2 and len(data) < _OPENING_BYTES:
        return ""
    start = b"\n".join(lines) if len(lines) == 2 else data[:_OPENING_BYTES]
    return hashlib.sha256(start).hexdigest()[:16]


class _Head:
    """The first bytes of a stream."""

    def __init__(self, stream: Tap, n_bytes: int, name: str) -> None:
        self._stream, self._n_left, self._name = stream, n_bytes, name

    def read(self, size: int) -> bytes:
        if not self._n_left:
            return b""
        if not (data := self._stream.read(min(size, self._n_left))):
            raise InputError(f"{self._name} was cut short while it was being read; run again")
        self._n_left -= len(data)
        return data


class PipeSoFar(Input):
    """What a pipe has brought. It ends in an `InputError`, so half a row is not taken for one."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.path, self.size, self.files, self._tap = name, None, None, [], None
        self._data = io.BytesIO(data)
        self.fileno = self._data.fileno

    def _file(self, stack: ExitStack) -> Any:
        return self

    def read1(self, size: int) -> bytes:
        if not (data := self._data.read(size)):
            raise InputError(f"{self.name} has brought no more yet")
        return data


class LivePipe(Input):
    """A pipe that lets its reader's thread do other work while it waits, and can be ended early.

    `between_reads` is called before each read and while nothing comes, with the seconds of silence.
    """

    def __init__(self, path: str, between_reads: Callable[[float], None]) -> None:
        super().__init__(path)
        self._between_reads = between_reads
        self._pipe: Any = None
        self._is_within_line = self.is_stopped = False
        self.start: bytearray | None = bytearray()  # all that was read, while it is wanted

    @property
    def is_open(self) -> bool:
        return self._pipe is not None

    def stop(self) -> None:
        """End the input after the line that is being read, or fail if that has no end yet."""
        self.is_stopped = True

    def _file(self, stack: ExitStack) -> Any:
        self._pipe = super()._file(stack)
        return self

    def fileno(self) -> int:
        return self._pipe.fileno()

    def read1(self, size: int) -> bytes:
        silence = 0.0
        while not self.is_stopped:
            self._between_reads(silence)
            if self._is_ready(_TICK) and not self.is_stopped:
                data = self._pipe.read1(size)
                self._is_within_line = not data.endswith((b"\n", b"\r"))
                if self.start is not None:
                    self.start += data
                    self.start = self.start if len(self.start) <= MAX_LINE_BYTES else None
                return data
            silence += _TICK
        data = b""
        while self._is_within_line and len(data) < size and self._is_ready(0):
            if not (byte := self._pipe.read1(1)):
                break
            data, self._is_within_line = data + byte, byte not in b"\n\r"
        if self._is_within_line and not data:
            raise InputError(f"{self.name} was stopped within a line")
        return data

    def _is_ready(self, seconds: float) -> bool:
        try:
            return bool(select.select([self._pipe], [], [], seconds)[0])
        except (OSError, ValueError):  # Windows cannot wait on a pipe
            return True
