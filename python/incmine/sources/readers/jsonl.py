"""JSON: a list of items or an event on each line, or one array of them all.

pyarrow parses the chunks of events that it can read exactly. Python parses the others, since
pyarrow takes no bare lists, refuses a field whose type changes, and does not name a bad line.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from incmine.arrays.jit import Array
from incmine.base.errors import InputError
from incmine.data.batch import Batch
from incmine.data.fields import leaves, normal
from incmine.sources.readers import columns as cols
from incmine.sources.readers.blocks import InputTable, TypedBlock
from incmine.sources.readers.guessing.plans import resolve
from incmine.sources.readers.guessing.sniffing import SAMPLE_ROWS
from incmine.sources.readers.items import RowError, until_fault
from incmine.sources.readers.marking import Marker
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.streams import MAX_LINE_BYTES, Chunk, Text
from incmine.sources.readers.tables import read_table
from incmine.sources.readers.watching import current_watch, previewing

MAX_FIELDS = 10_000
_ARROW_FIELDS = 500  # pyarrow fills a column for each field in every row of a chunk
_ARROW_DEPTH = 1000  # and has no limit of its own on nesting
_BLOCK_ROWS = 1000  # of Python's objects, for the same reason
_ARRAY = re.compile(rb"\s*\[\s*[\[{]")
_NOT_JSON = f". If the file is not JSON Lines, give {flag('format', 'baskets')}"
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(text: Text, options: Options, say: Callable[[str], None]) -> Iterator[Batch]:
    sample = text.sample()
    if _ARRAY.match(sample.data):
        values = _whole(text)
        if isinstance(values[0], dict):
            return read_table(events_table(values, "JSON", options, text.name), options, say)
        blocks: Iterable[TypedBlock] = [_numbered(text.name, values)]
        how = "JSON, an array of baskets"
    elif sample.data.lstrip().startswith(b"{"):
        return read_table(_lines_table(text, sample, options), options, say)
    else:
        blocks, how = _parsed(text.name, text, list), "JSON Lines, one basket a line"
    options.refuse_columns(text.name, "lists in JSON")
    say(how)
    batches = until_fault(blocks, lambda block: cols.baskets_of(block.columns[0]))
    return Marker(options, text.name).marked(batches) if options.split else batches


def events_table(
    events: list[Any], kind: str, options: Options, name: str = "the table"
) -> InputTable:
    """Dicts as the rows of a table."""
    fields, whole = _Fields(name), _numbered(name, events)
    return fields.table(kind, whole, lambda: fields.from_python([whole]), options, is_pipe=False)


def _numbered(name: str, values: list[Any]) -> TypedBlock:
    return TypedBlock(name, "element", np.arange(1, len(values) + 1), [values])


def _lines_table(text: Text, sample: Chunk, options: Options) -> InputTable:
    with previewing():
        first = next(_parsed(text.name, [sample], dict), None)
    if first is None:
        raise InputError(f"{text.name}: none of its first lines is a JSON object")
    [event, *others], fields = first.columns[0], _Fields(text.name)
    if not (others or options.item) and _holds_a_table(event, text.is_pipe):
        raise InputError(
            f"{text.name} is one object that holds a whole table. Save an array with an object or "
            "a list for each row, as pandas does with orient='records'. If it is one "
            f"transaction, give {flag('item')}"
        )

    def blocks() -> Iterator[TypedBlock]:
        for chunk in text:
            block = fields.from_arrow(chunk)
            yield from [block] if block else fields.from_python(_parsed(text.name, [chunk], dict))

    return fields.table("JSON Lines", first, blocks, options, is_pipe=text.is_pipe)


def _holds_a_table(event: dict[str, Any], may_be_followed: bool) -> bool:
    """Numbered rows or cells, rows under a name such as `data`, or a basket under each id."""
    values = list(event.values())
    if values and all(isinstance(v, dict) and ("0" in v or "0" in event) for v in values):
        return True
    lists = [value for value in values if isinstance(value, list)]
    has_rows = any(len(rows) > 1 and isinstance(rows[0], dict | list) for rows in lists)
    return not may_be_followed and (has_rows or len(lists) == len(values) > 2)


class _Fields:
    """Events as columns. `names` grows as fields come, and a field keeps its place."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.names: list[str] = []
        self._places: dict[str, int] = {}
        self._texts = pa.schema([])  # the fields that pyarrow would take for timestamps

    def table(
        self,
        kind: str,
        first: TypedBlock,
        blocks: Callable[[], Iterator[Any]],
        options: Options,
        *,
        is_pipe: bool,
    ) -> InputTable:
        with previewing():
            sample = next(self.from_python([first.head(SAMPLE_ROWS)]), first.head(0))
            table = InputTable(self.name, kind, self.names, sample, blocks, is_pipe)
            for wanted in options.sought:  # a field that the user names may come later
                ahead = iter(()) if is_pipe else blocks()
                while not _has(table, wanted) and next(ahead, None) is not None:
                    pass
                if is_pipe and not _has(table, wanted):
                    options.findings.note(f"{self.name}: no field is called {wanted} so far")
                    self._place(str(wanted))
        return table

    def from_python(self, blocks: Iterable[TypedBlock]) -> Iterator[TypedBlock]:
        """From blocks of one column of dicts."""
        for block in blocks:
            events, starts = block.columns[0], range(0, len(block), _BLOCK_ROWS)
            spans = (slice(start, start + _BLOCK_ROWS) for start in starts)
            parts = (
                TypedBlock(block.name, block.unit, block.numbers[s], [events[s]]) for s in spans
            )
            yield from until_fault(parts, self._spread)

    def _spread(self, block: TypedBlock) -> TypedBlock:
        columns: dict[str, list[Any]] = {}
        for row, event in enumerate(block.columns[0]):
            if not isinstance(event, dict):
                raise RowError(row, f"expected an object, like the first; got {event!r:.60}")
            cells: dict[str, Any] = {}
            try:
                _flatten("", event, cells)
                for name, cell in cells.items():
                    if name not in columns:
                        self._place(name)
                        columns[name] = [None] * len(block)
                    columns[name][row] = cell
            except (InputError, RecursionError) as error:
                raise RowError(row, str(error)) from None
        return self._block(block.unit, block.numbers, columns)

    def from_arrow(self, chunk: Chunk) -> TypedBlock | None:
        """None where Python must read the chunk."""
        data = np.frombuffer(chunk.data, np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        starts = np.concatenate(([0], ends[:-1] + 1))
        rows = np.flatnonzero(ends > starts)
        starts, ends = starts[rows], ends[rows]
        is_plain = (data[starts] == ord("{")).all() and (data[ends - 1] == ord("}")).all()
        if not len(rows) or not is_plain or len(self.names) > _ARROW_FIELDS:
            return None
        for row in np.flatnonzero(ends - starts > _ARROW_DEPTH):
            if sum(chunk.data.count(b, starts[row], ends[row]) for b in b"[{") > _ARROW_DEPTH:
                return None
        with suppress(pa.ArrowException, InputError, RecursionError, UnicodeError):
            table = self._arrow(chunk.data)
            table.validate(full=True)
            columns = {
                str(name): inner
                for field, column in zip(table.schema, table.columns, strict=True)
                for name, inner in cols.flattened(field.name, column.chunk(0))
            }
            if len(table) == len(rows) and all(map(_is_exact, columns.values())):
                return self._block("line", chunk.line + rows, columns)
        return None

    def _arrow(self, data: bytes) -> pa.Table:
        from pyarrow import json as arrow_json

        whole = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        parsing = arrow_json.ParseOptions(explicit_schema=self._texts)
        table = arrow_json.read_json(pa.BufferReader(data), whole, parsing)
        if not (texts := _as_texts(pa.struct(table.schema))):
            return table
        self._texts = pa.unify_schemas([self._texts, pa.schema(texts)])
        return self._arrow(data)

    def _block(self, unit: str, numbers: Array, columns: dict[str, Any]) -> TypedBlock:
        placed = {self._place(name): column for name, column in columns.items()}
        nulls = pa.nulls(len(numbers))
        cells = [placed.get(place, nulls) for place in range(len(self.names))]
        return TypedBlock(self.name, unit, numbers, cells)

    def _place(self, name: str) -> int:
        if name not in self._places:
            if len(self.names) >= MAX_FIELDS:
                raise InputError(f"events have at most {MAX_FIELDS:,} different fields in all")
            self.names.append(normal(name))
            self._places[name] = len(self.names) - 1
        return self._places[name]


def _has(table: InputTable, name: str | int) -> bool:
    try:
        return bool(resolve(table, "item", (name,)))
    except InputError:
        return False


def _flatten(prefix: str, event: dict[Any, Any], cells: dict[str, Any]) -> None:
    for key, value in event.items():
        if isinstance(value, dict):
            _flatten(f"{prefix}{key}.", value, cells)
        elif isinstance(value, list) and dict in map(type, value):
            for name, leaf in leaves(f"{prefix}{key}", value):
                cells.setdefault(name, []).append(leaf)
        else:
            cells[f"{prefix}{key}"] = value


def _as_texts(kind: pa.DataType) -> Any:
    """The part of a type that has timestamps, with strings in their place; None if it has none."""
    if pa.types.is_struct(kind):
        fields = [
            (field.name, inner) for field in kind if (inner := _as_texts(field.type)) is not None
        ]
        return pa.struct(fields) if fields else None
    if pa.types.is_list(kind):
        return None if (inner := _as_texts(kind.value_type)) is None else pa.list_(inner)
    return pa.string() if pa.types.is_timestamp(kind) else None


def _is_exact(column: pa.Array) -> bool:
    """pyarrow rounds an integer that is very long, or that stands among fractions."""
    while cols.holds_lists(column):
        column = column.values
    if pa.types.is_floating(column.type):
        return not (np.abs(cols.to_numpy(column)[cols.is_filled(column)]) >= 2**53).any()
    return not pa.types.is_struct(column.type)


def _whole(text: Text) -> list[Any]:
    """The elements of the one array that the text holds."""
    data, first_line = bytearray(), text.sample().line
    for chunk in text:
        data += chunk.data
        if len(data) > MAX_LINE_BYTES:
            raise InputError(
                f"{text.name}: one JSON array has at most {MAX_LINE_BYTES >> 20} MiB. Write each "
                "of its elements on a line of its own, with no array around them"
            )
    try:
        values = json.loads(data)
        if _SURROGATE.search(data.decode()):
            json.dumps(values, ensure_ascii=False).encode()
        return values
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", error)
        raise InputError(
            f"{text.name}, line {line}: this is not one JSON array ({cause})"
        ) from None


def _parsed(name: str, chunks: Iterable[Chunk], kind: type) -> Iterator[TypedBlock]:
    """Blocks of one column, with the value of each line that is not blank."""
    decode = json.JSONDecoder().raw_decode
    for chunk in chunks:
        values: list[Any] = []
        numbers: list[int] = []
        text = chunk.data.decode()
        has_surrogates = "\\" in text and _SURROGATE.search(text)
        for number, line in enumerate(text.split("\n"), chunk.line):
            if line := line.strip():
                try:
                    value, end = decode(line)
                    if has_surrogates:
                        json.dumps(value, ensure_ascii=False).encode()
                except UnicodeError:
                    fault = "a text holds half of a character (a lone surrogate)"
                except (ValueError, RecursionError) as error:
                    fault = f"this is not a whole JSON value ({getattr(error, 'msg', error)})"
                    fault += _NOT_JSON if kind is list else ". Each event has one line"
                else:
                    if type(value) is kind and end == len(line):
                        values.append(value)
                        numbers.append(number)
                        continue
                    fault = f"expected one JSON {'object' if kind is dict else 'list'} a line"
                if values and not current_watch().skip:
                    yield TypedBlock(name, "line", np.array(numbers), [values])
                current_watch().bad_row(f"{name}, line {number}", fault)
        if values:
            yield TypedBlock(name, "line", np.array(numbers), [values])
