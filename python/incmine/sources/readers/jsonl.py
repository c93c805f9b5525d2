"""JSON Lines: on each line a list of items, or an object whose fields are columns.

Python's parser reads them, since pyarrow's takes no bare lists, refuses integers among texts and
turns an item that looks like a date into one.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from incmine.base.errors import InputError
from incmine.data.batch import Batch
from incmine.sources.readers.blocks import InputTable, TypedBlock
from incmine.sources.readers.columns import baskets_of
from incmine.sources.readers.guessing.sniffing import SAMPLE_ROWS
from incmine.sources.readers.items import RowError, until_fault
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.streams import Chunk, Text
from incmine.sources.readers.tables import read_table
from incmine.sources.readers.watching import Watch, current_watch, watching


@dataclass(frozen=True)
class _Objects(TypedBlock):
    """An object may lack a field, or have one that the first lines had not."""

    names: Sequence[str]
    objects: list[dict[str, Any]]

    def head(self, n: int) -> "_Objects":
        part = super().head(n)
        return replace(self, numbers=part.numbers, columns=part.columns, objects=self.objects[:n])

    def after(self, n: int) -> "_Objects":
        part = super().after(n)
        return replace(self, numbers=part.numbers, columns=part.columns, objects=self.objects[n:])

    def check_shape(self, width: int, used: Sequence[int], is_closed: bool) -> None:
        known, needed = set(self.names), self.names[used[0]]
        for row, fields in enumerate(self.objects):
            if is_closed and not known.issuperset(fields):
                raise RowError(row, f"the first lines have no field {min(fields.keys() - known)!r}")
            if not is_closed and len(used) == 1 and needed not in fields:
                raise RowError(row, f"the field {needed!r} is missing")


def read_json(text: Text, options: Options, say: Callable[[str], None]) -> Iterator[Batch]:
    sample = text.sample()
    if sample.data.lstrip().startswith(b"{"):
        with watching(Watch(current_watch().skip and (lambda *_: None))):  # they come again
            first = next(_parsed(text.name, [sample], dict), None)
        if first is None:
            raise InputError(f"{text.name}: none of its first lines is a JSON object")
        first = first.head(SAMPLE_ROWS)
        names = list({name: None for fields in first.columns[0] for name in fields})

        def spread(block: TypedBlock) -> _Objects:
            objects = block.columns[0]
            columns = [[fields.get(name) for fields in objects] for name in names]
            return _Objects(block.name, block.unit, block.numbers, columns, names, objects)

        def blocks() -> Iterator[_Objects]:
            return map(spread, _parsed(text.name, text, dict))

        table = InputTable(text.name, "JSON Lines", names, spread(first), blocks, text.is_pipe)
        return read_table(table, options, say)
    options.refuse_columns(text.name, "lists in JSON Lines")
    say("JSON Lines, one basket a line")
    return until_fault(_parsed(text.name, text, list), lambda block: baskets_of(block.columns[0]))


def _parsed(name: str, chunks: Iterable[Chunk], kind: type) -> Iterator[TypedBlock]:
    """Blocks of one column, with the value of each line that is not blank."""
    decode = json.JSONDecoder().raw_decode
    for chunk in chunks:
        values: list[Any] = []
        numbers: list[int] = []
        for number, line in enumerate(chunk.data.decode().split("\n"), chunk.line):
            if line := line.strip():
                try:
                    value, end = decode(line)
                except (ValueError, RecursionError) as error:
                    fault = f"this is not a whole JSON value ({getattr(error, 'msg', error)})"
                else:
                    if type(value) is kind and end == len(line):
                        values.append(value)
                        numbers.append(number)
                        continue
                    fault = f"expected one JSON {'object' if kind is dict else 'list'} a line"
                if values and not current_watch().skip:
                    yield TypedBlock(name, "line", np.array(numbers), [values])
                advice = f"If the file is not JSON Lines, give {flag('format')}"
                current_watch().bad_row(f"{name}, line {number}", f"{fault}. {advice}")
        if values:
            yield TypedBlock(name, "line", np.array(numbers), [values])
