"""`--where`: keep only the rows that have certain values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.data.fields import value_text
from incmine.data.nearest import Lookout, absence
from incmine.sources.readers import columns as cols
from incmine.sources.readers.blocks import Block, InputTable, TextBlock
from incmine.sources.readers.items import until_fault
from incmine.sources.readers.options import Condition, Options, flag


def selected(
    blocks: Iterable[Block],
    table: InputTable,
    columns: Sequence[int],
    options: Options,
    *,
    is_counted: bool = False,
    cells_of: Callable[[Any], Block] | None = None,
) -> Iterator[Block]:
    """`columns` has the column of each condition. Those on one column are alternatives."""
    wanted: dict[tuple[int, bool], list[Condition]] = {}
    for index, condition in zip(columns, options.where, strict=True):
        wanted.setdefault((index, condition.is_negated), []).append(condition)
    tests = {key: Alternatives(conditions) for key, conditions in wanted.items()}

    def select(block: Block) -> Block:
        cells, is_kept = cells_of(block) if cells_of else block, np.ones(len(block), bool)
        for (index, is_negated), test in tests.items():
            is_kept &= test.holds(cells.column(index)) != is_negated
        if isinstance(cells, TextBlock):  # a row that is cut short gets its own message
            is_kept |= cells.widths <= max(columns)
        if is_counted:
            options.findings.tally("rows by --where", len(block) - int(is_kept.sum()))
        return block.keep(is_kept)

    yield from filter(len, until_fault(blocks, select)) if tests else blocks
    for (index, _), test in tests.items() if is_counted else ():
        for absent in test.absences(f"never occurred in {table.names[index]}"):
            options.findings.note(f"{table.name}: {flag('where')}: {absent}")


class Alternatives:
    """The values that are looked for in one column. `respell` makes further spellings one."""

    def __init__(
        self, conditions: list[Condition], respell: Callable[[str], str] | None = None
    ) -> None:
        self._conditions, self._respell = conditions, respell
        self.wanted = {self._text(value) for test in conditions for value in test.values}
        self.wanted |= {self._text(test.whole) for test in conditions if test.whole is not None}
        self._lookout = Lookout(filter(None, self.wanted))

    def holds(self, column: cols.Column) -> Array:
        """Whether each cell is one of the values or, if it is a list, has one."""
        rows, cells = cols.spread(column)
        codes, values = cols.coded(cells)
        texts = cols.convert(codes, values, self._spelled)
        if self._lookout.unseen:
            self._lookout.see_items(list(filter(None, texts)))
        is_wanted = np.array([*(text in self.wanted for text in texts), False])
        holds, is_filled = np.zeros((2, len(column)), bool)
        holds[rows[is_wanted[codes]]] = True
        is_filled[rows[codes >= 0]] = True
        return holds | ~is_filled if None in self.wanted else holds

    def absences(self, problem: str) -> Iterator[str]:
        unseen = self._lookout.unseen
        for test in self._conditions:
            if self._text(test.whole) in {None, *unseen}:
                for text in filter(None, map(self._text, test.values)):
                    if text in unseen:
                        yield absence(text, self._lookout.others, problem)

    def _text(self, value: Any) -> str | None:
        text = value_text(value)
        return self._respell(text) if text and self._respell else text

    def _spelled(self, value: Any) -> str | None:
        """Midnight is spelled as its day, unless it is wanted in full."""
        text = self._text(value)
        is_day = isinstance(value, datetime) and str(value).endswith(" 00:00:00")
        return str(value.date()) if is_day and text not in self.wanted else text
