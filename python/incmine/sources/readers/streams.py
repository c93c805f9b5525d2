"""A file or a pipe as chunks of whole lines: decompressed, in UTF-8, with LF line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import select
import stat
import sys
import time
import zlib
from collections.abc import Container, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from incmine.base.errors import IncMineError, InputError
from incmine.base.limits import poll_cancel
from incmine.sources.readers.options import flag
from incmine.sources.readers.parts import Concatenation, files_of
from incmine.sources.readers.watching import current_watch

CHUNK_BYTES = 2**20  # read at a time; an untuned guess
SAMPLE_BYTES = 2**16  # from which the layout is told; an untuned guess
MAX_LINE_BYTES = 2**26
_PATIENCE = 0.3  # seconds that a pipe gets to show more of its layout
_FAILURES = (OSError, EOFError, zlib.error, lzma.LZMAError)
_COLUMNAR = {
    b"PAR1": "Parquet",
    b"ARROW1": "Arrow",
    b"\xff\xff\xff\xff": "Arrow stream",
    b"PK\x03\x04": "Excel",
}
_ARROW_CODECS = {b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4"}


class Chunk(NamedTuple):
    """Whole lines, each ending in LF, and the number of the first."""

    data: bytes
    line: int

    def line_at(self, position: int) -> int:
        return self.line + self.data.count(b"\n", 0, position)

    def after(self, position: int) -> "Chunk":
        return Chunk(self.data[position:], self.line_at(position))


class Tap(io.RawIOBase):
    """Counts what it reads, and can look ahead. Of a live stream, it gives what is at hand."""

    def __init__(self, stream: Any, is_live: bool) -> None:
        self._read = stream.read1 if is_live else stream.read
        self._ahead = b""
        self.n_bytes = 0

    def readable(self) -> bool:
        return True

    def first_bytes(self) -> bytes:
        """Enough to know a binary format by. A line end tells that there is no need to wait."""
        while len(self._ahead) < 8 and b"\n" not in self._ahead and (more := self._read(4096)):
            self._ahead += more
        return self._ahead

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        data, self._ahead = self._ahead[:size] or self._read(size), self._ahead[size:]
        self.n_bytes += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class OpenInput(NamedTuple):
    """An open input, after decompression."""

    content: Tap
    columnar: str | None  # which of the binary formats it is, if any
    is_compressed: bool
    pipe: Any  # the file to wait on, if it is live


class Input:
    """A path, or `-` for standard input. All but a pipe can be opened again."""

    bad_cells: Mapping[int, str] = {}  # of a sheet: what is wrong in a column, by its place

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = None if path == "-" else Path(path).expanduser()
        self.name = "standard input" if self.path is None else os.fspath(path)
        self.size: int | None = None
        self.files: list[Path] = []  # the Parquet files of a folder
        self._tap: Tap | None = None
        if self.path is None and sys.stdin is None:
            raise InputError("standard input is closed")
        if self.path is not None:
            with self.explaining():
                status = self.path.stat()
                if stat.S_ISDIR(status.st_mode):
                    self.files = getattr(path, "files", None) or files_of(self.path)
                    self.size = sum(file.stat().st_size for file in self.files)
                    if not self.files:
                        raise InputError(
                            f"{self.name} is a folder with no Parquet files; name the files in it"
                        )
                if stat.S_ISREG(status.st_mode):
                    self.path.open("rb").close()
                    self.size = status.st_size

    @property
    def is_pipe(self) -> bool:
        return self.size is None

    @property
    def bytes_read(self) -> int:
        return self._tap.n_bytes if self._tap else 0

    def advance(self, n_bytes: int) -> None:
        """Report progress for a library that reads the file by itself."""
        if self._tap:
            self._tap.n_bytes = n_bytes

    @contextmanager
    def explaining(self, *others: type[Exception]) -> Iterator[None]:
        """Turn a failure to read into an `InputError` that names the input."""
        failures: tuple[type[Exception], ...] = (*_FAILURES, *others)
        try:
            yield
        except IncMineError:
            raise
        except failures as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise InputError(f"cannot read {self.name}: {cause}") from None

    def _file(self, stack: ExitStack) -> Any:
        if self.files:
            return Concatenation(self.files)
        return stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer

    @contextmanager
    def open(self) -> Iterator[OpenInput]:
        if self.is_pipe and self._tap:
            raise InputError(f"{self.name} is a pipe, and can be read only once")
        with ExitStack() as stack, self.explaining():
            file = self._file(stack)
            self._tap = raw = Tap(file, self.is_pipe)
            unpacked = _decompressed(raw)
            content = raw if unpacked is None else Tap(unpacked, self.is_pipe)
            start = content.first_bytes()
            if start.startswith(b"\xd0\xcf\x11\xe0"):
                raise InputError(
                    f"{self.name} is an .xls file, or has a password; save it as .xlsx or CSV"
                )
            columnar = next((_COLUMNAR[m] for m in _COLUMNAR if start.startswith(m)), None)
            yield OpenInput(content, columnar, content is not raw, file if self.is_pipe else None)


def _decompressed(raw: Any) -> Any:
    start = raw.first_bytes()
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(raw)
    if start.startswith(b"BZh") and start[4:8] in (b"1AY&", b"\x17rE8"):
        return bz2.open(raw)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(raw)
    if start[:4] in _ARROW_CODECS:
        import pyarrow as pa

        return io.BufferedReader(pa.CompressedInputStream(raw, _ARROW_CODECS[start[:4]]))
    return None


def refuse_bad_cells(bad_cells: Mapping[int, str], unused: Container[int] = ()) -> None:
    for column, fault in bad_cells.items():
        if column not in unused:
            raise InputError(fault)


class Text:
    """The chunks of a text stream, of which the first can be looked at beforehand."""

    def __init__(self, source: Input, stream: OpenInput, encoding: str) -> None:
        self.name, self.is_pipe, self.bad_cells = source.name, source.is_pipe, source.bad_cells
        self._source, self._stream, self._encoding = source, stream, encoding
        self._chunks = _chunks(stream.content, source.name, encoding)
        self._ahead = Chunk(b"", 1)
        self._error: InputError | None = None  # met while looking ahead; raised in its turn

    def sample(self) -> Chunk:
        """The first lines. Of a live pipe: one at least, and those that follow it promptly."""
        while not self._ahead.data.strip():
            self._ahead = self._ahead.after(len(self._ahead.data))
            if not self.extend():
                break
        deadline = time.monotonic() + _PATIENCE
        while not _sample_end(self._ahead.data) and self._is_ready(deadline) and self.extend():
            pass
        data = self._ahead.data
        if self._error and data.count(b"\n") < 2:  # the fault says more than a guess at a layout
            raise self._error
        return Chunk(data[: _sample_end(data) or None], self._ahead.line)

    def extend(self) -> bool:
        """Wait for more lines to look at. False at the end."""
        try:
            chunk = next(self._chunks, None)
        except InputError as error:
            chunk, self._error = None, error
        if chunk is not None:
            self._ahead = Chunk(self._ahead.data + chunk.data, self._ahead.line)
        return chunk is not None

    def start_at(self, line: int) -> None:
        """Pass over the lines before this one, in every pass."""
        while self._ahead.line < line and (self._ahead.data or self.extend()):
            lines = self._ahead.data.split(b"\n", line - self._ahead.line)
            self._ahead = Chunk(lines[-1], self._ahead.line + len(lines) - 1)

    def __iter__(self) -> Iterator[Chunk]:
        """One pass over the text. A file allows any number, even at the same time."""
        if self.is_pipe:
            yield from self._rest()
            return
        with self._source.open() as stream:
            again = Text(self._source, stream, self._encoding)
            again.start_at(self._ahead.line)
            yield from again._rest()

    def _rest(self) -> Iterator[Chunk]:
        if self._ahead.data:
            yield self._ahead
        if self._error:
            raise self._error
        yield from (chunk for chunk in self._chunks if chunk.data)

    def _is_ready(self, deadline: float) -> bool:
        if self._stream.pipe is None:
            return True
        try:
            wait = max(0, deadline - time.monotonic())
            return bool(select.select([self._stream.pipe], [], [], wait)[0])
        except (OSError, ValueError):  # Windows cannot wait on a pipe
            return False


def _sample_end(data: bytes) -> int:
    """Where a sample has enough bytes and, however long they are, a few lines; 0 if nowhere."""
    end = data.find(b"\n", SAMPLE_BYTES) + 1
    while end and end < 16 * CHUNK_BYTES and data.count(b"\n", 0, end) < 8:
        end = data.find(b"\n", end) + 1
    return end


def _only_text(chunk: Chunk, name: str) -> Chunk:
    """Report each line that is not text as a bad row, and blank it."""
    if chunk.data.isascii() and b"\0" not in chunk.data:
        return chunk
    lines = chunk.data.decode(errors="surrogateescape").split("\n")
    for at, line in enumerate(lines):
        if re.search("[\0\udc80-\udcff]", line):
            fault = f"this is not text. If the encoding is wrong, give {flag('encoding')}"
            current_watch().bad_row(f"{name}, line {chunk.line + at}", fault)
            lines[at] = ""
    return Chunk("\n".join(lines).encode(), chunk.line)


def _chunks(content: Tap, name: str, encoding: str) -> Iterator[Chunk]:
    """A chunk for each read, if only an empty one, so that half a line holds nobody up."""
    skip = current_watch().skip
    errors = "surrogateescape" if skip else "strict"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest, line, at_end = bytearray(), 1, False
    while not at_end:
        poll_cancel()
        raw, fault = content.read(CHUNK_BYTES), None
        at_end = not raw
        try:
            data = newlines.decode(decoder.decode(raw, at_end), at_end).encode(errors=errors)
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            data = newlines.decode(good.decode(encoding, "ignore"), True).encode()
            fault = f"this is not {encoding.removesuffix('-sig').upper()} text"
        if not skip and (nul := data.find(b"\0")) >= 0:
            data, fault = data[:nul], "a NUL character has no place in text"
        if at_end and rest and not fault:
            data += b"\n"
        end = data.rfind(b"\n") + 1
        chunk = Chunk(b"".join((rest, memoryview(data)[:end])) if end else b"", line)
        yield _only_text(chunk, name) if skip else chunk
        if end:
            rest.clear()
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # for speed
        rest += data[end:]
        if fault:
            raise InputError(
                f"{name}, line {line}: {fault}. Save the file as UTF-8, or name its encoding, "
                f"such as cp1252 or utf-16, with {flag('encoding')}"
            )
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{name}, line {line}: longer than {MAX_LINE_BYTES >> 20} MiB")
