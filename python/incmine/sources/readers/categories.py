"""A categorical table: fix each column's rule from the first rows, and apply it to every row."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from incmine.arrays.jit import Array
from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item
from incmine.data.fields import MISSING, value_text
from incmine.sources.readers import columns as cols
from incmine.sources.readers.attributes import (
    MANY_ROWS,
    N_BINS,
    ColumnRule,
    Counts,
    column_rule,
    is_words,
    obstacle,
)
from incmine.sources.readers.blocks import Block, ColumnItems, InputTable, TextBlock, joined
from incmine.sources.readers.guessing.names import is_code
from incmine.sources.readers.guessing.plans import Plan, listed, question
from incmine.sources.readers.items import RowError, spelled_item
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.watching import current_watch

FILE_ROWS, PIPE_ROWS = 100_000, 1000  # from which the rules are fixed
_LIVE_ROWS = 100  # the most for which a slow pipe is held up
_MAX_CELLS = 2_000_000  # of those rows, in a wide table


def sampled(
    blocks: Iterator[Any],
    n_columns: int,
    is_pipe: bool,
    options: Options,
    take: Callable[[Any], bool],
) -> Iterator[Any]:
    """Show `take` the first rows, and give all the blocks. `take` says whether it has seen enough.

    Only a pipe is cut short by that. A fault among the rows is raised in its turn.
    """
    most = PIPE_ROWS if is_pipe else max(PIPE_ROWS, min(FILE_ROWS, _MAX_CELLS // max(n_columns, 1)))
    n_left, n_held, held = options.sample_rows or most, 0, []
    current_watch().is_sampling = True
    try:
        for block in blocks:
            held.append(block)
            is_enough = take(block.head(min(n_left, len(block))))
            n_left, n_held = n_left - len(block), n_held + len(block)
            is_enough |= n_held >= _LIVE_ROWS and not options.sample_rows
            if n_left <= 0 or (is_pipe and is_enough):
                break
    except InputError as error:
        blocks = _raising(error)
    current_watch().is_sampling = False
    return chain(_draining(held), blocks)


def _draining(held: list[Any]) -> Iterator[Any]:
    while held:
        yield held.pop(0)


def _raising(error: InputError) -> Iterator[Any]:
    yield from ()
    raise error


def fixed(rule: ColumnRule, asked: Any, options: Options) -> ColumnRule:
    """The rule that this column already has on the stream, or else `rule`, from now on."""
    asked = list(asked) if isinstance(asked, tuple) else asked
    new = rule._asdict() | {"asked": asked, "n_bins": options.n_bins}
    known = options.findings.columns.setdefault(rule.name, new)
    has_n_bins = options.wants_bins and (options.n_bins != N_BINS or not options.bins)
    follows_n_bins = has_n_bins and known["use"] == "bins" and known["asked"] is None
    has_other_n = follows_n_bins and known.get("n_bins", options.n_bins) != options.n_bins
    if has_other_n or asked not in (None, known["asked"]):
        raise InputError(
            f"the items of {rule.name} were fixed when the stream began. Give {flag('bins')} as "
            "it was then, or start a new checkpoint"
        )
    return ColumnRule(*(known[field] for field in ColumnRule._fields))


def check_effect(table: InputTable, options: Options) -> None:
    """`--bins` must cut something. On a pipe a measurement may yet come, so a note will do."""
    if options.wants_bins and options.findings.has_first_rules:
        raise InputError(
            f"{table.name}: this stream began with incmine 0.1.0, which had no bins, and keeps "
            f"its items. Leave out {flag('bins')}, or start a new checkpoint"
        )
    uses = [known["use"] for known in options.findings.columns.values()]
    if options.wants_bins and options.n_bins and not options.bins and "bins" not in uses:
        problem = (
            f"{flag('bins')} finds no measurement to cut in the first rows. Leave it out, or name "
            f"a column of numbers, as in {flag('bins', f'COLUMN={options.n_bins}')}"
        )
        if not table.is_pipe:
            raise question(table, problem)
        options.findings.note(f"{table.name}: {problem}")


def tell_of_obstacle(rule: ColumnRule, counts: Counts, name: str, options: Options) -> None:
    if rule.use == "text" and (value := obstacle(rule.name, counts)) is not None:
        options.findings.note(
            f"{name}: {rule.name} is not cut into bins, as it has values such as {value!r:.60}. "
            f"To cut its numbers, give {flag('bins', f'{rule.name}={N_BINS}')}"
        )


def check_bins(table: InputTable, index: int, counts: Counts, asked: Any) -> None:
    if asked and is_words(counts):
        raise InputError(
            f"{table.name}: {flag('bins')} cuts numbers, but {table.names[index]} has texts such "
            f"as {next(filter(value_text, counts))!r:.60}. If its numbers come later, give a "
            f"larger {flag('sample_rows')}"
        )


def tell(rules: Iterable[ColumnRule], name: str, options: Options) -> None:
    rules = list(rules)
    if cut := [rule for rule in rules if rule.use == "bins"]:
        edges = (f"{r.name} at {', '.join(f'{edge:.12g}' for edge in r.edges)}" for r in cut)
        options.findings.note(f"{name}: cut into bins: {listed(list(edges), '; ')}")
    if unused := [rule.name for rule in rules if rule.use == "none"]:
        options.findings.note(
            f"{name}: left out {listed(unused)}, whose values are times or nearly all different"
        )


class Categories:
    def __init__(self, table: InputTable, plan: Plan, options: Options) -> None:
        self.table, self.plan, self.options = table, plan, options
        self.rules: dict[int, ColumnRule] = {}
        self._mark = None if options.findings.has_first_rules else plan.item_separator

    def settled(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The same blocks, once the first rows have fixed the rules."""
        counts: dict[int, Counter[Any]] = defaultdict(Counter)

        texts: set[int] = set()  # PIPE_ROWS tell all about these; only bins gain from more
        n_seen = 0

        def count(block: Block) -> None:
            nonlocal n_seen
            n_seen += len(block)
            for index in set(self._open()) - texts:
                seen = counts[index]
                seen.update(_counts(self._cells(block, index)))
                if n_seen == PIPE_ROWS <= seen.total() and index not in self.plan.bins:
                    use = column_rule(str(self.table.names[index]), seen).use
                    texts.update([index] * (use in ("text", "none")))

        def take(block: Block) -> bool:
            cut = min(max(PIPE_ROWS - n_seen, 0), len(block))
            for part in filter(len, (block.head(cut), block.after(cut))):
                count(part)
            return self.table.is_pipe and not any(self._is_in_doubt(i, counts[i]) for i in counts)

        if self._open():
            blocks = sampled(blocks, len(self.table.names), self.table.is_pipe, self.options, take)
        self._fix(counts)
        check_effect(self.table, self.options)
        return blocks

    def read(self, block: Block) -> Batch:
        self._fix({index: _counts(self._cells(block, index)) for index in self._open()})
        used = [index for index, rule in self.rules.items() if rule.use != "none"]
        is_plain = not (self._mark or any(rule.use == "bins" for rule in self.rules.values()))
        if isinstance(block, TextBlock) and len(used) == len(self.table.names) and is_plain:
            # The columns have few values between them, so one pass over all cells is quickest.
            return block.named(used, lambda index, value: self._item(self.rules[index], value))
        return joined([self._items(self._cells(block, i), i) for i in used], len(block))

    def _cells(self, block: Block, index: int) -> cols.Column:
        """With `--item-separator` a text is a list, as are the answers to a multiple choice."""
        column, mark = block.column(index), self._mark
        if not mark:
            return column
        cells = column if isinstance(column, list) else column.to_pylist()
        if not any(isinstance(cell, str) and mark in cell for cell in cells):
            return column
        return [[*map(str.strip, c.split(mark))] if isinstance(c, str) else c for c in cells]

    def _columns(self) -> Sequence[int]:
        return [*self.plan.items, *self.plan.late_columns(self.table, self.options)]

    def _open(self) -> list[int]:
        """The columns that have no rule yet: new fields, and those that have been empty so far."""
        findings, names = self.options.findings, self.table.names
        return [
            index
            for index in self._columns()
            if index not in self.rules
            and not (findings.has_first_rules or str(names[index]) in findings.columns)
        ]

    def _is_in_doubt(self, index: int, counts: Counts) -> bool:
        """Whether more rows of a pipe may show a measurement or an identifier."""
        if self.plan.bins.get(index) and is_words(counts):
            return True
        if isinstance(self.plan.bins.get(index), tuple) or self.plan.bins.get(index) == 0:
            return False
        if sum(counts.values()) >= MANY_ROWS and len(counts) <= 5:
            return False
        name = str(self.table.names[index])
        if is_code(name) and all(len(str(value)) <= 3 for value in counts):  # such as a status
            return False
        return any(character.isdigit() for value in counts for character in str(value))

    def _fix(self, counts: dict[int, Any]) -> None:
        options, new = self.options, {}
        for index in self._columns():
            if index in self.rules:
                continue
            name, asked = str(self.table.names[index]), self.plan.bins.get(index)
            if options.findings.has_first_rules:
                new[index] = fixed(ColumnRule(name, "label"), asked, options)
            elif counts.get(index) or name in options.findings.columns:
                check_bins(self.table, index, counts.get(index, {}), asked)
                rule = column_rule(name, counts.get(index, {}), asked, options.n_bins)
                if rule.use == "none" and options.item:  # the user has asked for it
                    rule = rule._replace(use="text")
                new[index] = fixed(rule, asked, options)
                if asked is None and options.n_bins:
                    tell_of_obstacle(new[index], counts.get(index, {}), self.table.name, options)
        self.rules |= new
        tell(new.values(), self.table.name, options)

    def _items(self, column: cols.Column, index: int) -> ColumnItems:
        rule = self.rules[index]
        rows, cells = cols.spread(column)
        if isinstance(cells, pa.MapArray):
            advice = f"Make it a struct, or give {flag('ignore', rule.name)}"
            raise RowError(0, f"the column {rule.name} is a map, which gives no items. {advice}")
        if rule.use == "bins" and (numbers := _numbers(cells)) is not None:
            is_known = cols.is_filled(cells) & ~np.isnan(numbers)
            codes = np.searchsorted(rule.edges, numbers[is_known], "right")
            return ColumnItems(rows[is_known], codes, rule.bin_names())
        codes, values = cols.coded(cells)
        try:
            labels = cols.convert(codes, values, lambda value: self._item(rule, value))
        except RowError as error:
            raise RowError(int(rows[error.row]), str(error)) from None
        if None not in labels and codes.min(initial=0) >= 0:
            return ColumnItems(rows, codes, labels)
        is_item = np.array([*(label is not None for label in labels), False])[codes]
        return ColumnItems(rows[is_item], codes[is_item], labels)

    def _item(self, rule: ColumnRule, value: Any) -> Item | None:
        if rule.use == "label":  # as 0.1.0 spelled a value
            if isinstance(value, float) and value.is_integer():
                value = int(value)
            value = spelled_item(value)
            return None if cols.is_padding(value) or value == "?" else rule.item(value)
        if rule.use == "text" and type(value) is str and value.strip("?") and value in MISSING:
            note = f"{self.table.name}: {value} in {rule.name} is read as a missing value"
            self.options.findings.note(note)
        return rule.item(value)


def _counts(column: cols.Column) -> Counter[Any]:
    codes, values = cols.coded(cols.spread(column)[1])
    if not all(issubclass(kind, Hashable) for kind in set(map(type, values))):
        values = list(map(str, values))
    tallies = np.bincount(codes + 1, minlength=len(values) + 1)[1:].tolist()
    if len(counts := Counter(dict(zip(values, tallies, strict=True)))) < len(values):
        counts.clear()  # a list of mixed types gives a value once for each cell
        for value, n in zip(values, tallies, strict=True):
            counts[value] += n
    counts.pop(None, None)
    return counts


def _numbers(cells: cols.Column) -> Array | None:
    """All the cells as floats, if Arrow can read them so."""
    if not isinstance(cells, list) and cells.type != pa.bool_():
        with suppress(pa.ArrowException):
            return cols.to_numpy(cells.cast(pa.float64()))
    return None
