"""Weka's ARFF, dense and sparse. An attribute gives the same items as it does in MOA."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item
from incmine.sources.readers import columns as cols
from incmine.sources.readers.attributes import attribute_items, is_identifier
from incmine.sources.readers.blocks import InputTable, TextBlock, name_cells, text_blocks
from incmine.sources.readers.guessing.names import plain
from incmine.sources.readers.items import RowError, amount, until_fault
from incmine.sources.readers.options import Options, codec, flag
from incmine.sources.readers.streams import Input, Text
from incmine.sources.readers.tables import read_table
from incmine.sources.readers.tokens import arff_dialect, split_cells

_OMITTED = "\0"  # stands for a value that a sparse row leaves out; no text holds it
_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s*(\{.*|numeric|real|integer|string|date)""",
    re.IGNORECASE,
)


class Attribute(NamedTuple):
    name: str
    kind: str  # nominal, numeric, real, integer, string or date
    items: dict[str, Item | None]  # by nominal value, as they are declared

    def item(self, value: str) -> Item | None:
        if value == "?":
            return None
        if self.kind == "nominal":
            if value not in self.items:
                raise InputError(f"{value!r:.60} is not a value of the attribute {self.name}")
            return self.items[value]
        if self.kind in ("string", "date"):
            return f"{self.name}={value}"
        if (number := amount(value)) is None or not number.is_integer():
            raise InputError(
                f"the attribute {self.name} has {value!r:.60}, which is no count of an item. Make "
                f"it nominal, or give {flag('ignore', self.name)}"
            )
        return attribute_items(self.name, None)[0] if number else None

    @property
    def omitted(self) -> Item | None:
        """A sparse row leaves out the first value; but an only value, as in `{t}`, is written."""
        return next(iter(self.items.values())) if len(self.items) > 1 else None


def read_arff(text: Text, options: Options, say: Callable[[str], None]) -> Iterator[Batch]:
    attributes = _read_header(text)
    names = [attribute.name for attribute in attributes]

    def blocks() -> Iterator[TextBlock]:
        return text_blocks(text.name, text, arff_dialect())

    if options.key or options.item or options.wants_time:  # a table like any other
        return read_table(_as_table(text, names, blocks), options, say)
    ignored = {plain(word) for name in options.ignore for word in (name, *str(name).split(","))}
    if ignored and not ignored & {*map(plain, names), *map(str, range(1, len(names) + 1))}:
        raise InputError(f"{text.name}: there is no attribute {options.ignore[0]!r} to ignore")
    is_used = [
        not ignored & {plain(name), str(number)} and (kind == "nominal" or not is_identifier(name))
        for number, (name, kind, _) in enumerate(attributes, 1)
    ]
    unused = [name for name, used in zip(names, is_used, strict=True) if not used]
    say(f"ARFF, {sum(is_used):,} attributes" + f", without {' + '.join(unused)}" * bool(unused))
    return until_fault(blocks(), _RowParser(attributes, is_used).read)


def arff_fractions(path: str | os.PathLike[str], n_rows: int) -> dict[str, bool]:
    """For each attribute that could give an item, whether it has a fraction in the first rows."""
    source = Input(path)
    with source.open() as stream:
        text = Text(source, stream, codec("utf-8"))
        attributes = _read_header(text)
        is_used = [a.kind == "nominal" or not is_identifier(a.name) for a in attributes]
        rows = _Fractions(attributes, is_used)
        found: set[Item] = set()
        for batch in until_fault(text_blocks(text.name, text, arff_dialect()), rows.read):
            found.update(*batch.slice(0, n_rows).to_lists())
            if (n_rows := n_rows - len(batch)) <= 0:
                break
    return {a.name: at in found for at, a in enumerate(attributes) if is_used[at]}


def _as_table(
    text: Text, names: list[str], blocks: Callable[[], Iterator[TextBlock]]
) -> InputTable:
    def dense(block: TextBlock) -> TextBlock:
        cols.require(~_is_sparse(block), "a sparse row has no columns for keys, items or times")
        codes, values = cols.coded(block.cells)
        is_known = np.array([*(value != "?" for value in values), False])
        cells = block.cells.take(cols.to_arrow(np.arange(len(block.cells)), is_known[codes]))
        return TextBlock(block.name, block.chunk, block.starts, block.offsets, cells)

    sample = text.sample()
    first = TextBlock.of(text.name, sample, split_cells(sample.data, arff_dialect()))
    return InputTable(
        text.name, "ARFF", names, first, lambda: until_fault(blocks(), dense), text.is_pipe
    )


def _read_header(text: Text) -> list[Attribute]:
    attributes: list[Attribute] = []
    while (sample := text.sample()).data:
        for number, line in enumerate(sample.data.decode().split("\n")[:-1], sample.line):
            word = line.strip().lower()
            if word.startswith("@data") and attributes:
                text.start_at(number + 1)
                return attributes
            if found := _ATTRIBUTE.match(line.strip()):
                attributes.append(_attribute(*found.groups()))
            elif word and not word.startswith(("%", "@relation")):
                raise InputError(
                    f"{text.name}, line {number}: expected a nominal, numeric, string or date "
                    f"@attribute, and then @data; got {line!r:.60}"
                )
        text.start_at(sample.line_at(len(sample.data)))
    raise InputError(f"{text.name}: the ARFF header has no @data line")


def _attribute(name: str, kind: str) -> Attribute:
    def cells(part: str) -> list[str]:
        rows = split_cells(f"{part}\n".encode(), arff_dialect()).to_lists(1)
        return rows[0] if rows else []

    name = "".join(cells(name))
    if not kind.startswith("{"):
        return Attribute(name, kind.lower(), {})
    values = cells(kind)
    return Attribute(name, "nominal", dict(zip(values, attribute_items(name, values), strict=True)))


def _is_sparse(block: TextBlock) -> Array:
    return np.frombuffer(block.chunk.data, np.uint8)[block.starts] == ord("{")


class _RowParser:
    def __init__(self, attributes: list[Attribute], is_used: list[bool]) -> None:
        self.attributes, self.is_used = attributes, is_used
        self.implied = [i for i, a in enumerate(attributes) if is_used[i] and a.omitted is not None]

    def read(self, block: TextBlock) -> Batch:
        is_sparse, width = _is_sparse(block), len(self.attributes)
        cols.require(
            np.where(is_sparse, block.widths % 2 == 0, block.widths == width),
            f"expected {width} values, or pairs of an index and a value in braces",
        )
        codes, values = cols.coded(block.cells)
        if not is_sparse.any():
            return name_cells(block.offsets, block.positions, codes, values, self._item)

        in_sparse = is_sparse.repeat(block.widths)
        is_index = in_sparse & (block.positions % 2 == 0)
        indices = [int(v) if re.fullmatch("[0-9]{1,9}", v) else width for v in values]
        positions = np.where(
            in_sparse, np.roll(np.array([*indices, width])[codes], 1), block.positions
        )
        offsets = offsets_of(~is_index)[block.offsets]
        positions, codes = positions[~is_index], codes[~is_index]
        if (positions >= width).any():
            message = f"an index in braces is a number from 0 to {width - 1}"
            raise RowError(int((positions >= width).argmax()), message).in_rows(offsets)
        if self.implied:
            offsets, positions, codes = self._with_omitted(offsets, positions, codes, len(values))
        return name_cells(offsets, positions, codes, [*values, _OMITTED], self._item)

    def _with_omitted(
        self, offsets: Array, positions: Array, codes: Array, code: int
    ) -> tuple[Array, Array, Array]:
        rows = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        slots = np.full(len(self.attributes), len(self.implied))
        slots[self.implied] = np.arange(len(self.implied))
        is_omitted = np.ones((len(offsets) - 1, len(self.implied) + 1), bool)
        is_omitted[rows, slots[positions]] = False
        more_rows, more_slots = np.nonzero(is_omitted[:, :-1])
        at = offsets[more_rows + 1]
        return (
            offsets + offsets_of(is_omitted[:, :-1].sum(axis=1)),
            np.insert(positions, at, np.array(self.implied)[more_slots]),
            np.insert(codes, at, code),
        )

    def _item(self, index: int, value: str) -> Item | None:
        if not self.is_used[index]:
            return None
        attribute = self.attributes[index]
        return attribute.omitted if value == _OMITTED else attribute.item(value)


class _Fractions(_RowParser):
    """Reads a row as the positions of the attributes that have a fraction in it."""

    def _item(self, index: int, value: str) -> Item | None:
        is_numeric = self.attributes[index].kind in ("numeric", "real", "integer")
        return index if is_numeric and not (amount(value) or 0.0).is_integer() else None
