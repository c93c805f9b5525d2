"""Weka's ARFF, dense and sparse. An attribute gives the same items as it does in MOA."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item
from incmine.sources.readers import columns as cols
from incmine.sources.readers.arff_syntax import (
    QUOTED_MARK,
    WEIGHT_MARK,
    Attribute,
    cell_text,
    read_header,
    simplified,
)
from incmine.sources.readers.attributes import MANY_FLAGS, ColumnRule, attribute_rules, column_rule
from incmine.sources.readers.blocks import InputTable, TextBlock, name_cells, text_blocks
from incmine.sources.readers.categories import check_bins, check_effect, fixed, sampled, tell
from incmine.sources.readers.findings import TableUse
from incmine.sources.readers.guessing.names import is_identifier
from incmine.sources.readers.guessing.planner import Planner
from incmine.sources.readers.guessing.plans import listed, question, resolve
from incmine.sources.readers.items import RowError, until_fault
from incmine.sources.readers.marking import Marker
from incmine.sources.readers.options import DATE_ORDERS, Options, flag
from incmine.sources.readers.selection import selected
from incmine.sources.readers.streams import Text
from incmine.sources.readers.tables import read_table
from incmine.sources.readers.times import TimeReader
from incmine.sources.readers.tokens import arff_dialect, split_cells

_OMITTED = "\0"  # stands for a value that a sparse row leaves out; no text holds it
_LAYOUTS = {"onehot": True, "categorical": False}


def read_arff(text: Text, options: Options, say: Callable[[str], None]) -> Iterator[Batch]:
    attributes = read_header(text)
    rows = _Rows(attributes)

    def blocks() -> Iterator[TextBlock]:
        return text_blocks(text.name, map(simplified, text), arff_dialect())

    def dense_blocks() -> Iterator[TextBlock]:
        return until_fault(blocks(), rows.dense)

    sample = simplified(text.sample())
    first = TextBlock.of(text.name, sample, split_cells(sample.data, arff_dialect()))
    names = [attribute.name for attribute in attributes]
    table = InputTable(text.name, "ARFF", names, first, dense_blocks, text.is_pipe)
    is_long = options.key or options.quantity or options.group_by_time or options.format == "long"
    is_long = is_long or (options.wants_time and options.findings.has_first_rules)
    marker = None
    if options.split:
        marker = Marker(options, text.name, replace(table, sample=first.head(0)))
        marker.leave_out_flag(table)
        options = marker.options
    times: Any = ()
    if options.wants_time:
        times = Planner(table, options).time
        options = _with_date_order([attributes[index] for index in times], text.name, options)
    if is_long or (options.item and options.format not in _LAYOUTS):  # a table like any other
        yield from read_table(table, options, say)
        return

    where = resolve(table, "where", tuple(condition.column for condition in options.where))
    stream = rows.settled(blocks(), table, times, options)
    unused = [
        rule.name for at, rule in enumerate(rows.rules) if rule.use == "none" and at not in times
    ]
    n_flags = sum(rule.use in ("flag", "mark") for rule in rows.rules)
    n_used = len(names) - len(unused) - len(times)
    kind = "one-hot" if 2 * n_flags > n_used or options.format == "onehot" else "categorical"
    used = [rule.name for rule in rows.rules if rule.use != "none"]
    options.findings.tables.append(TableUse(text.name, (kind.replace("-", ""), None), names, used))
    without = f", without {listed(unused, ' + ')}" * bool(unused)
    say(f"ARFF, a {kind} table of {n_used:,} attributes{without}")
    clock = TimeReader(times, names, options, None if text.is_pipe else dense_blocks)

    def read(block: Any) -> Batch:
        batch = name_cells(*rows.cells(block), rows.item)
        if marker and marker.column is not None:
            batch = marker.rows(batch, rows.column(block, marker.column))
        return replace(batch, times=clock.read(rows.dense(block))) if times else batch

    chosen = selected(stream, table, where, options, is_counted=True, cells_of=rows.dense)
    batches = until_fault(chosen, read)
    yield from marker.marked(batches) if marker else batches


def _with_date_order(attributes: list[Attribute], name: str, options: Options) -> Options:
    """A date attribute declares the order of its day, month and year."""
    for attribute in (a for a in attributes if a.kind == "date"):
        letters = re.sub("'[^']*'", " ", attribute.date_format)
        order = "".join(dict.fromkeys(re.findall("[yMd]", letters))).lower()
        is_joined = re.search("yM|Md|dM|My|dy", letters) and "yyyyMMdd" not in letters
        if (order and order not in DATE_ORDERS) or is_joined or re.search("[DFkKuwWY]", letters):
            raise InputError(
                f"{name}: cannot read times in the date format {attribute.date_format!r} of "
                f"{attribute.name}. A date needs a day, a month and a year"
            )
        options = replace(options, date_order=options.date_order or order or None)
    return options


def _is_sparse(block: TextBlock) -> Array:
    return np.frombuffer(block.chunk.data, np.uint8)[block.starts] == ord("{")


class _Rows:
    def __init__(self, attributes: list[Attribute]) -> None:
        self.attributes = attributes
        self.rules: list[ColumnRule] = []
        self._labels = [frozenset(attribute.labels or ()) for attribute in attributes]
        self._implied: list[int] = []  # the attributes that give an item where they are omitted

    def settled(
        self, blocks: Iterator[TextBlock], table: InputTable, times: Any, options: Options
    ) -> Iterator[TextBlock]:
        """The same blocks, once the first rows have fixed the rules."""
        attributes = self.attributes
        counts: list[Counter[Any]] = [Counter() for _ in attributes]

        def take(block: TextBlock) -> bool:
            with suppress(RowError):  # it is raised again when the rows are read
                try:
                    self._count(block, counts)
                except RowError as error:
                    self._count(block.head(error.row), counts)
            return False

        declared = [(attribute.name, attribute.labels) for attribute in attributes]
        # Of nominal attributes, the rows can only tell whether they are sparse enough for flags.
        is_declared = not options.bins and all(labels is not None for _, labels in declared)
        if is_declared:
            as_sparse = attribute_rules(declared, [{"?": 1}] * len(declared))
            is_declared = attribute_rules(declared, counts) == as_sparse
        is_known = all(a.name in options.findings.columns for a in attributes)
        if not (is_declared or is_known or options.findings.has_first_rules):
            blocks = sampled(blocks, len(attributes), table.is_pipe, options, take)
        bins = dict(
            zip(resolve(table, "bins", (*options.bins,)), options.bins.values(), strict=True)
        )
        wanted = set(resolve(table, "item", options.item) or range(len(attributes)))
        wanted -= {*resolve(table, "ignore", options.ignore), *times}
        for at in bins.keys() - wanted:
            raise question(table, f"{flag('bins')} is for items, and {table.names[at]} gives none")
        for at, rule in enumerate(self._proposed(counts, options)):
            if at in bins:
                check_bins(table, at, counts[at], bins[at])
                rule = column_rule(rule.name, counts[at], bins[at])
            elif options.item and rule.use == "none":
                rule = rule._replace(use="text")
            rule = fixed(rule, bins.get(at), options) if at in wanted else rule._replace(use="none")
            self.rules.append(rule)
        check_effect(table, options)
        tell((rule for rule in self.rules if rule.use == "bins"), table.name, options)
        self._implied = [at for at in range(len(attributes)) if self.item(at, _OMITTED) is not None]
        return blocks

    def _proposed(self, counts: list[Counter[Any]], options: Options) -> list[ColumnRule]:
        if options.findings.has_first_rules:
            return list(map(_first_rule, self.attributes))
        plain = [at for at, a in enumerate(self.attributes) if a.kind in ("nominal", "numeric")]
        rules = [
            column_rule(a.name, counts[at]) if a.kind == "string" else ColumnRule(a.name, "none")
            for at, a in enumerate(self.attributes)
        ]
        has_texts = any(rule.use != "none" for rule in rules)
        is_onehot = _LAYOUTS.get(
            str(options.format), False if has_texts and len(plain) < MANY_FLAGS else None
        )
        declared = [(self.attributes[at].name, self.attributes[at].labels) for at in plain]
        found = attribute_rules(declared, [counts[at] for at in plain], is_onehot, options.n_bins)
        for at, rule in zip(plain, found, strict=True):
            rules[at] = rule
        return rules

    def _count(self, block: TextBlock, counts: list[Counter[Any]]) -> None:
        offsets, positions, codes, values = self.cells(block)
        places, pairs = number((positions.astype(np.int64) << 32)[codes >= 0] + codes[codes >= 0])
        for pair, n in zip(pairs.tolist(), np.bincount(places).tolist(), strict=True):
            with suppress(InputError, IndexError):
                if (value := self._value(pair >> 32, values[pair & 0xFFFFFFFF])) is not None:
                    counts[pair >> 32][value] += n
        n_omitted = len(offsets) - 1 - np.bincount(positions, minlength=len(counts))
        for at in np.flatnonzero(n_omitted > 0).tolist():
            if (value := self._value(at, _OMITTED)) is not None:
                counts[at][value] += int(n_omitted[at])

    def dense(self, block: TextBlock) -> TextBlock:
        """With plain values in its cells, and nulls where they are missing."""
        cols.require(~_is_sparse(block), "a sparse row has no columns to choose, group or time by")
        _, _, codes, values = self.cells(block)
        texts = list(map(cell_text, values[:-1]))
        is_known = np.array([*map(bool, texts), False])[codes]
        if QUOTED_MARK.encode() in block.chunk.data:
            return replace(block, cells=pa.array(texts).take(cols.to_arrow(codes, is_known)))
        return replace(
            block, cells=block.cells.take(cols.to_arrow(np.arange(len(codes)), is_known))
        )

    def column(self, block: TextBlock, index: int) -> list[Any]:
        """The values of one attribute, also where a sparse row omits them."""
        offsets, positions, codes, values = self.cells(block)
        at = np.flatnonzero(positions == index)
        chosen = np.full(len(block), len(values) - 1)
        chosen[offsets.searchsorted(at, "right") - 1] = codes[at]
        used, places = np.unique(chosen, return_inverse=True)
        cells = [values[code] if code >= 0 else None for code in used.tolist()]
        meant = cols.convert(places, cells, lambda cell: self._value(index, cell))
        return [meant[place] for place in places.tolist()]

    def cells(self, block: TextBlock) -> tuple[Array, Array, Array, list[str]]:
        """The offsets of the rows, each value's attribute and code, and the values by code."""
        is_sparse, width = _is_sparse(block), len(self.attributes)
        codes, values = cols.coded(block.cells)
        if QUOTED_MARK.encode() in block.chunk.data and any(v[:2] == WEIGHT_MARK for v in values):
            is_weight = np.array([*(v.startswith(WEIGHT_MARK) for v in values), False])[codes]
            message = "this row has an instance weight, but every transaction counts once"
            raise RowError(int(is_weight.argmax()), message).in_rows(block.offsets)
        cols.require(
            np.where(is_sparse, block.widths % 2 == 0, block.widths == width),
            f"expected {width} values, or pairs of an index and a value in braces",
        )
        offsets, positions = block.offsets, block.positions
        if is_sparse.any():
            in_sparse = is_sparse.repeat(block.widths)
            is_index = in_sparse & (positions % 2 == 0)
            indices = [int(v) if re.fullmatch("[0-9]{1,9}", v) else width for v in values]
            positions = np.where(
                in_sparse, np.roll(np.array([*indices, width])[codes], 1), positions
            )
            offsets = offsets_of(~is_index)[offsets]
            positions, codes = positions[~is_index], codes[~is_index]
            if (positions >= width).any():
                message = f"an index in braces is a number from 0 to {width - 1}"
                raise RowError(int((positions >= width).argmax()), message).in_rows(offsets)
            if self._implied:
                offsets, positions, codes = self._with_omitted(
                    offsets, positions, codes, len(values)
                )
        return offsets, positions, codes, [*values, _OMITTED]

    def _with_omitted(
        self, offsets: Array, positions: Array, codes: Array, code: int
    ) -> tuple[Array, Array, Array]:
        rows = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        slots = np.full(len(self.attributes), len(self._implied))
        slots[self._implied] = np.arange(len(self._implied))
        is_omitted = np.ones((len(offsets) - 1, len(self._implied) + 1), bool)
        is_omitted[rows, slots[positions]] = False
        more_rows, more_slots = np.nonzero(is_omitted[:, :-1])
        at = offsets[more_rows + 1]
        return (
            offsets + offsets_of(is_omitted[:, :-1].sum(axis=1)),
            np.insert(positions, at, np.array(self._implied)[more_slots]),
            np.insert(codes, at, code),
        )

    def item(self, index: int, cell: str) -> Item | None:
        rule = self.rules[index]
        if rule.use == "none" or (value := self._value(index, cell)) is None:
            return None
        return rule.item(value)

    def _value(self, index: int, cell: str) -> str | float | None:
        """A sparse row omits a 0 or a first label; but an only label, as in `{t}`, is written."""
        name, kind, labels, _ = self.attributes[index]
        if cell == _OMITTED:
            is_first = labels and len(set(labels) - {"?"}) > 1 and labels[0] != "?"
            return 0.0 if kind == "numeric" else labels[0] if labels and is_first else None
        if (text := cell_text(cell)) is None:
            return None
        if kind == "nominal" and text not in self._labels[index]:
            raise InputError(f"{text!r:.60} is not a value of the attribute {name}")
        if kind != "numeric":
            return text
        try:
            return value if (value := float(text)) == value else None
        except ValueError:
            advice = f"Mend it, or give {flag('ignore', name)}"
            raise InputError(f"the numeric attribute {name} has {text!r:.60}. {advice}") from None


def _first_rule(attribute: Attribute) -> ColumnRule:
    """As 0.1.0 read it: each attribute by itself, and every number as a count."""
    name, kind, labels, _ = attribute
    if labels is not None:
        return attribute_rules([(name, labels)], [{}])[0]
    return ColumnRule(
        name, "none" if is_identifier(name) else "flag" if kind == "numeric" else "label"
    )
