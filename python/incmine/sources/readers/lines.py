"""One transaction a line: FIMI, SPMF, Zaki and baskets. Lines of integers never load pyarrow."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from incmine.arrays.jit import Array
from incmine.data.batch import Batch, Item
from incmine.sources.readers.guessing.sniffing import Shape, line_dialect
from incmine.sources.readers.items import RowError, text_item, until_fault
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.streams import Chunk, Text
from incmine.sources.readers.tokens import dialect, split_integers

if TYPE_CHECKING:
    from incmine.sources.readers.blocks import TextBlock

_NOT_ZAKI = f"If the file has no Zaki prefixes, give {flag('format', 'fimi')}"
_ITEM_NAME = re.compile(rb"^[ \t]*@ITEM=(\d{1,18})=(.*)$", re.MULTILINE)


def read_lines(text: Text, shape: Shape, options: Options) -> Iterator[Batch]:
    names: dict[Item, Item | None] = {}  # from SPMF's `@ITEM=1=milk`
    chunks = iter(text)
    for chunk in chunks:
        if shape.kind == "baskets" and b'"' in chunk.data:  # a cell may reach past the chunk
            yield from _from_cells(text.name, chain([chunk], chunks), shape, options)
            return
        if shape.kind == "fimi" and b"@" in chunk.data:
            names |= {int(n): text_item(s.decode()) for n, s in _ITEM_NAME.findall(chunk.data)}
        whole = _from_integers(chunk.data, shape)
        parts = _from_cells(text.name, iter([chunk]), shape, options) if whole is None else [whole]
        for batch in parts:
            yield _renamed(batch, names) if names else batch


def _from_integers(data: bytes, shape: Shape) -> Batch | None:
    """None where the slower way must read the lines, or say what is wrong with one."""
    if (split := split_integers(data, shape.separator)) is None:
        return None
    offsets, items = split
    if shape.kind != "zaki":
        return Batch.from_integers(offsets, items)
    lengths = np.diff(offsets) - 3
    if lengths.min(initial=0) < 0 or (items[offsets[:-1] + 2] != lengths).any():
        return None
    return _after_prefix(offsets, items)


def _after_prefix(offsets: Array, items: Array) -> Batch:
    is_item = np.ones(len(items), bool)
    for field in range(3):
        is_item[offsets[:-1] + field] = False
    return Batch.from_integers(offsets - 3 * np.arange(len(offsets)), items[is_item])


def _from_cells(
    name: str, chunks: Iterator[Chunk], shape: Shape, options: Options
) -> Iterator[Batch]:
    from incmine.sources.readers.blocks import text_blocks

    def read(block: "TextBlock") -> Batch:
        if shape.kind == "zaki":
            return _zaki(block)
        batch = block.items((), rest_from=0)
        if shape.kind == "fimi" and not (options.format or options.separator):
            _refuse_marks(batch)
        return batch

    cells = dialect(shape.separator) if shape.kind == "baskets" else line_dialect(shape.separator)
    return until_fault(text_blocks(name, chunks, cells), read)


def _zaki(block: "TextBlock") -> Batch:
    batch = block.items((), rest_from=3)
    fields = zip(*(block.column(index).to_pylist() for index in range(3)), strict=True)
    for row, (prefix, length) in enumerate(zip(fields, np.diff(batch.offsets), strict=True)):
        if not all(cell and cell.isascii() and cell.isdigit() for cell in prefix):
            raise RowError(row, f"a Zaki line begins with three numbers. {_NOT_ZAKI}")
        if prefix[2].lstrip("0") != str(length).lstrip("0"):
            raise RowError(
                row,
                f"the length field says {prefix[2]:.20} items, but {length} follow. {_NOT_ZAKI}",
            )
    return batch


def _refuse_marks(batch: Batch) -> None:
    """Spaces were taken for the separator because the first lines had no other."""
    codes, items = batch.distinct()
    for code, item in enumerate(items):
        if isinstance(item, str) and ("," in item or ";" in item):
            raise RowError(
                int((codes == code).argmax()),
                f"the first lines have spaces between items, but this one has {item!r:.60}. Give "
                f"{flag('separator')}, or {flag('format', 'fimi')} if that is one item",
            ).in_rows(batch.offsets)


def _renamed(batch: Batch, names: dict[Item, Item | None]) -> Batch:
    codes, items = batch.distinct()
    labels = [item if names.get(item) is None else names[item] for item in items]
    return Batch.from_codes(batch.offsets, codes, labels)
