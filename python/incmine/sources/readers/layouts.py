"""Choose the reader for an input. Each is imported only when it is chosen."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from incmine.base.errors import InputError
from incmine.data.batch import Batch
from incmine.sources.readers.guessing.headers import AmbiguityError
from incmine.sources.readers.guessing.names import is_plural
from incmine.sources.readers.guessing.sniffing import (
    LINE_FORMATS,
    SAMPLE_ROWS,
    SEPARATORS,
    Shape,
    sniff,
)
from incmine.sources.readers.items import composed, finished, split_items, text_item
from incmine.sources.readers.lines import read_lines
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.streams import Chunk, Input, Text, refuse_bad_cells
from incmine.sources.readers.tokens import dialect, split_cells

Say = Callable[[str], None]
_JSON = re.compile(
    rb"(\s*(#|//|```).*\n)*+\s*"
    rb"""[\[{]\s*(["\[{\]}]|'[^']*'\s*:|-?\d+\s*(,|\]\s*$)|null|$)""",
    re.MULTILINE,
)
_ARFF = re.compile(rb"(\s*%.*\n)*+\s*@(relation|attribute)\s", re.IGNORECASE)
_ARFF_NAME = re.compile(r"\.arff(\.(gz|bz2|xz|zst|lz4))?$", re.IGNORECASE)
_MAX_WAIT_LINES = 8  # of a live pipe whose layout is not yet evident


def read(
    source: Any, options: Options, describe: Say, see: Callable[[Batch], object]
) -> Iterator[Batch]:
    """The transactions of one input. `describe` is called before the first of them.

    `see` gets each batch before the options change it.
    """
    name = source.name if isinstance(source, Input) else "the table"

    def say(how: str) -> None:
        describe(f"{name}: {how}".replace("\n", " "))

    for batch in _read(source, options, say):
        see(batch)
        yield finished(batch, options)
    options.findings.close(name)


def _read(source: Any, options: Options, say: Say) -> Iterator[Batch]:
    if not isinstance(source, Input):
        from incmine.sources.readers.typed import memory_table

        yield from _read_table(memory_table(source, options), options, say)
        return
    with source.open() as stream:
        if stream.columnar == "Excel":
            from incmine.sources.readers.spreadsheets import Sheet

            sheet = Sheet(stream.content.read(), source.name, options.sheet)
            if cell := sheet.first_missing:
                options.findings.note(f"{source.name}: #N/A, as in cell {cell}, is read as empty")
            separator = options.separator if sheet.has_lines else ","
            as_csv = replace(options, separator=separator, encoding="utf-8-sig", sheet=None)
            yield from _read(
                sheet, as_csv, lambda how: say(how.replace("comma-separated", "Excel"))
            )
        elif options.sheet is not None:
            raise InputError(f"{source.name} is no workbook, and has no {flag('sheet')}")
        elif source.files:
            from incmine.sources.readers.typed import parts_table

            yield from _read_table(parts_table(source), options, say)
        elif stream.columnar:
            from incmine.sources.readers.typed import columnar_table

            with columnar_table(source, stream) as table:
                yield from _read_table(table, options, say)
        else:
            yield from _read_text(Text(source, stream, options.encoding), options, say)


def _read_table(table: Any, options: Options, say: Say) -> Iterator[Batch]:
    from incmine.sources.readers.tables import read_table

    return read_table(table, options, say)


def _read_text(text: Text, options: Options, say: Say) -> Iterator[Batch]:
    text.start_at(1 + (options.skip_lines or 0))
    start = text.sample().data
    if not start:
        refuse_bad_cells(text.bad_cells)
        say("empty")
        return iter(())
    is_open = options.format not in (*LINE_FORMATS, "baskets") and not options.separator
    is_open |= options.format == "baskets" and start.startswith((b'{"', b"[{"))
    if options.format == "jsonl" or (is_open and _JSON.match(start)):
        from incmine.sources.readers.jsonl import read_json

        batches = read_json(text, options, say)
        return batches if options.findings.has_first_rules else map(composed, batches)
    if options.format == "arff" or (
        is_open and (_ARFF.match(start) or _ARFF_NAME.search(text.name))
    ):
        from incmine.sources.readers.arff import read_arff

        return read_arff(text, options, say)

    sample, shape = _shape(text, options)
    text.start_at(shape.first_line)
    mark = SEPARATORS.get(shape.separator, repr(shape.separator))
    kind = {"fimi": "FIMI", "zaki": "Zaki"}.get(shape.kind, f"{mark}-separated")
    if shape.kind == "baskets" and shape.item_separator:
        kind = "lists"
    if (shape.header_line or shape.first_line) > sample.line:
        kind += f" from line {shape.header_line or shape.first_line}"
    if shape.label_lines:
        kind += f", without the labels on line {' and '.join(map(str, shape.label_lines))}"
    options = replace(options, item_separator=options.item_separator or shape.item_separator)
    if shape.kind == "numbered":
        options = replace(options, ignore=(1,), format="baskets")
    if shape.kind in ("table", "numbered"):
        return _read_table(_text_table(text, sample, shape, kind), options, say)
    refuse_bad_cells(text.bad_cells)
    options.refuse_columns(text.name, f"{kind} lines")
    say(f"{kind}, one {'basket' if shape.kind == 'baskets' else 'transaction'} a line")
    batches = read_lines(text, shape, options)
    if separator := options.item_separator:
        batches = (split_items(batch, separator) for batch in batches)
    if options.split:
        from incmine.sources.readers.marking import Marker

        return Marker(options, text.name).marked(batches)
    return batches


def _shape(text: Text, options: Options) -> tuple[Chunk, Shape]:
    may_grow = text.is_pipe
    while True:
        sample = text.sample()
        may_grow = may_grow and sample.data.count(b"\n") < _MAX_WAIT_LINES
        try:
            return sample, sniff(sample, text.name, options, may_grow)
        except AmbiguityError as error:
            if not may_grow:
                raise InputError(f"{text.name}: {error}") from None
            may_grow = text.extend()


def _text_table(text: Text, sample: Chunk, shape: Shape, kind: str) -> Any:
    from incmine.sources.readers.blocks import InputTable, TextBlock, text_blocks

    cells = dialect(shape.separator)
    lines = sample.data.split(b"\n", shape.first_line - sample.line)
    header = b"\n".join(lines[shape.header_line - sample.line : -1]) if shape.header else b""

    def without_header(chunk: Chunk) -> Chunk:
        """Files joined by `cat` repeat it. Its lines are blanked, and so still count."""
        if not header or header not in chunk.data:
            return chunk
        again = re.compile(b"^(?:\xef\xbb\xbf)?" + re.escape(header) + b"$", re.MULTILINE)
        return Chunk(again.sub(b"\n" * header.count(b"\n"), chunk.data), chunk.line)

    body = without_header(Chunk(lines[-1], shape.first_line))
    first = TextBlock.of(text.name, body, split_cells(body.data, cells))
    first = first.head(min(len(first), SAMPLE_ROWS))
    if shape.header:
        names = ["" if (name := text_item(cell)) is None else name for cell in shape.header]
    else:
        names = list(range(1, int(first.widths.max(initial=0)) + 1))
    while names and (names[-1] == "" or not shape.header):  # a separator ends each line
        is_ragged = len(names) > 1 and is_plural(names[-2])
        if first.column(len(names) - 1).null_count < len(first) and not is_ragged:
            break
        names.pop()
    return InputTable(
        text.name,
        kind,
        names,
        first,
        lambda: text_blocks(text.name, map(without_header, text), cells),
        text.is_pipe,
        bool(shape.header),
        bad_cells=text.bad_cells,
    )
