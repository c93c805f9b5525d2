"""Two tokenizers on bytes: one for lines of integers, one for any delimited text.

pyarrow's CSV reader wants rows of one width and forgets their lines. Baskets are ragged, and an
error must name its line.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel

_PLAIN, _SEPARATOR, _NEWLINE, _BRACE, _BLANK, _QUOTE, _COMMENT = range(7)
_ONE = np.uint64(1)
_LF, _TAB, _SPACE, _ZERO, _BACKSLASH, _STAND_IN = b"\n\t 0\\\x1f"


class Dialect(NamedTuple):
    """What each byte means."""

    kinds: Array
    is_spaced: bool  # any run of separators is one, so that no cell is empty
    is_arff: bool  # a backslash escapes within quotes, and a comment may end a row
    long_separator: bytes = b""  # one of several bytes, such as `::`


def dialect(separator: str, *, quotes: str = '"', comments: str = "") -> Dialect:
    kinds = np.zeros(256, np.uint8)
    kinds[[_SPACE, _TAB]] = _SEPARATOR if separator == " " else _BLANK
    kinds[list(quotes.encode())] = _QUOTE
    kinds[list(comments.encode())] = _COMMENT
    mark = separator.encode()
    kinds[[mark[0] if len(mark) == 1 else _STAND_IN, _LF]] = _SEPARATOR, _NEWLINE
    return Dialect(kinds, separator == " ", False, mark if len(mark) > 1 else b"")


def arff_dialect() -> Dialect:
    kinds = dialect(" ", quotes="\"'", comments="%").kinds
    kinds[list(b",{}")] = _SEPARATOR, _BRACE, _BRACE
    return Dialect(kinds, True, True)


class Tokens(NamedTuple):
    """Rows of trimmed cells, in Arrow's `list<string>` layout. Blank rows are left out."""

    offsets: Array  # by row, into the cells
    starts: Array  # by row: where in the input its first cell or brace begins
    ends: Array  # 0, then by cell: where it ends in `text`
    text: Array
    n_used: int  # the bytes of input that these rows cover; a row with a bad quote follows
    is_open: bool  # that quote may yet be closed by more input

    def to_lists(self, n_rows: int) -> list[list[str]]:
        text, offsets = self.text.tobytes(), self.offsets[: n_rows + 1].tolist()
        ends = self.ends[: offsets[-1] + 1].tolist()
        cells = [text[a:b].decode().strip() for a, b in pairwise(ends)]
        return [cells[a:b] for a, b in pairwise(offsets)]


def split_cells(data: bytes, dialect: Dialect) -> Tokens:
    """Split whole lines into cells."""
    if mark := dialect.long_separator:  # padded, so that positions hold
        data = data.replace(mark, bytes([_STAND_IN]).ljust(len(mark)))
    offsets, starts = np.empty((2, len(data) // 2 + 2), np.int32)
    ends, text = np.empty(len(data) + 2, np.int32), np.empty(len(data), np.uint8)
    n_rows, n_used, is_open = _split_cells(
        np.frombuffer(data, np.uint8),
        dialect.kinds,
        dialect.is_spaced,
        dialect.is_arff,
        offsets,
        starts,
        ends,
        text,
    )
    ends = ends[: offsets[n_rows] + 1]
    return Tokens(offsets[: n_rows + 1], starts[:n_rows], ends, text[: ends[-1]], n_used, is_open)


@lean_kernel
def _split_cells(
    data: Array,
    kinds: Array,
    is_spaced: bool,
    is_arff: bool,
    offsets: Array,
    starts: Array,
    ends: Array,
    text: Array,
) -> tuple[int, Any, bool]:
    """`data` ends in LF, which stops every loop outside quotes. Unsigned indices never wrap."""
    size = np.uint64(len(data))
    at = filled = row_start = np.uint64(0)
    n_rows = n_cells = offsets[0] = ends[0] = 0
    is_blank = True
    while at < size:
        while kinds[data[at]] == _BLANK:
            at += _ONE
        kind, cell_start = kinds[data[at]], filled
        if is_blank:
            starts[n_rows] = at
        if kind == _COMMENT and (is_blank or is_arff):
            while data[at] != _LF:
                at += _ONE
        elif kind == _QUOTE:
            quote = data[at]
            while True:
                at += _ONE
                if at == size:
                    return n_rows, np.int64(row_start), True
                if data[at] == quote:
                    at += _ONE
                    if data[at] != quote:
                        break
                elif is_arff and data[at] == _BACKSLASH:
                    at += _ONE
                if filled > cell_start or data[at] > _SPACE:
                    text[filled] = data[at]
                    filled += _ONE
            while kinds[data[at]] == _BLANK:
                at += _ONE
            if not _SEPARATOR <= kinds[data[at]] <= _BRACE:
                return n_rows, np.int64(row_start), False
        else:
            while not _SEPARATOR <= kinds[data[at]] <= _BRACE:
                text[filled] = data[at]
                filled += _ONE
                at += _ONE
        while filled > cell_start and text[filled - _ONE] <= _SPACE:
            filled -= _ONE
        if filled > cell_start or not is_spaced or kind == _QUOTE:
            n_cells += 1
            ends[n_cells] = filled
        is_blank = is_blank and filled == cell_start and kinds[data[at]] != _BRACE
        if data[at] == _LF:
            if is_blank:
                n_cells = offsets[n_rows]
            else:
                n_rows += 1
                offsets[n_rows] = n_cells
            is_blank, row_start = True, at + _ONE
        at += _ONE
    return n_rows, np.int64(row_start), False


def split_integers(data: bytes, separator: str = " ") -> tuple[Array, Array] | None:
    """The offsets and int64 items of whole lines, or None unless all are plain and unsigned."""
    if len(separator.encode()) > 1:
        return None
    offsets, items = np.empty(len(data) // 2 + 2, np.int32), np.empty(len(data) // 2 + 1, np.int64)
    n_rows = _split_integers(np.frombuffer(data, np.uint8), ord(separator), offsets, items)
    return None if n_rows < 0 else (offsets[: n_rows + 1].copy(), items[: offsets[n_rows]])


@lean_kernel
def _split_integers(data: Array, separator: int, offsets: Array, items: Array) -> Any:
    size, ten = np.uint64(len(data)), np.uint64(10)
    at = n_items = n_rows = np.uint64(0)
    offsets[0] = 0
    while at < size:
        value = _digit(data[at])
        if value < ten:
            start = at
            at += _ONE
            while _digit(data[at]) < ten:
                value = value * ten + _digit(data[at])
                at += _ONE
            if at - start > np.uint64(18) or (data[start] == _ZERO and at - start > _ONE):
                return -1
            items[n_items] = value
            n_items += _ONE
        if data[at] != separator:
            if data[at] == _LF:
                if n_items > np.uint64(offsets[n_rows]):
                    n_rows += _ONE
                    offsets[n_rows] = n_items
            elif data[at] != _TAB or separator != _SPACE:
                return -1
        at += _ONE
    return np.int64(n_rows)


@inline
def _digit(byte: int) -> np.uint64:
    """Ten or more for a byte that is no digit."""
    return np.uint64(byte) - np.uint64(_ZERO)
