"""`--where`: keep only the rows that have certain values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.data.fields import value_text
from incmine.sources.readers import columns as cols
from incmine.sources.readers.blocks import Block, TextBlock
from incmine.sources.readers.items import until_fault
from incmine.sources.readers.options import Condition, Options


def selected(
    blocks: Iterable[Block],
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

    def select(block: Block) -> Block:
        cells, is_kept = cells_of(block) if cells_of else block, np.ones(len(block), bool)
        for (index, is_negated), conditions in wanted.items():
            values = {value_text(value) for condition in conditions for value in condition.values}
            is_kept &= _holds(cells.column(index), values) != is_negated
        if isinstance(cells, TextBlock):  # a row that is cut short gets its own message
            is_kept |= cells.widths <= max(columns)
        if is_counted:
            options.findings.tally("rows by --where", len(block) - int(is_kept.sum()))
        return block.keep(is_kept)

    return filter(len, until_fault(blocks, select)) if wanted else iter(blocks)


def _holds(column: cols.Column, wanted: set[str | None]) -> Array:
    """Whether each cell is one of these values or, if it is a list, has one."""
    rows, cells = cols.spread(column)
    codes, values = cols.coded(cells)

    def is_wanted(value: Any) -> bool:
        is_day = isinstance(value, datetime) and str(value).endswith(" 00:00:00")
        return value_text(value) in wanted or (is_day and str(value.date()) in wanted)

    holds, is_filled = np.zeros((2, len(column)), bool)
    holds[rows[np.array([*cols.convert(codes, values, is_wanted), False])[codes]]] = True
    is_filled[rows[codes >= 0]] = True
    return holds | ~is_filled if None in wanted else holds
