"""From the rows of a table, by its plan, to one transaction each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.base.errors import InputError
from incmine.base.limits import poll_cancel
from incmine.data.batch import Batch, Item
from incmine.data.fields import value_text
from incmine.sources.readers import columns as cols
from incmine.sources.readers.blocks import Block, InputTable, TextBlock
from incmine.sources.readers.categories import Categories
from incmine.sources.readers.guessing.plans import Plan
from incmine.sources.readers.items import (
    RowError,
    amount,
    split_items,
    text_item,
    truth,
)
from incmine.sources.readers.marking import Marker
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.returns import with_returns
from incmine.sources.readers.selection import selected
from incmine.sources.readers.times import TimeReader


class RowReader:
    """Makes a transaction of each row."""

    def __init__(
        self, table: InputTable, plan: Plan, options: Options, marker: Marker | None
    ) -> None:
        self.table, self.plan, self.options, self.marker = table, plan, options, marker
        self._categories = Categories(table, plan, options)
        all_blocks = None if table.is_pipe else table.blocks
        self.times = TimeReader(plan.time, table.names, options, all_blocks)

    def blocks(self, *, is_last_pass: bool = True) -> Iterator[Block]:
        """The rows to read. Bins come from the rows as they stand, whichever are then chosen."""
        blocks = self.table.blocks()
        if self.plan.layout == "categorical" and is_last_pass:
            blocks = self._categories.settled(blocks)
        yield from selected(
            blocks, self.table, self.plan.where, self.options, is_counted=is_last_pass
        )

    def read(self, block: Block) -> Batch:
        plan = self.plan
        self.check(block)
        if plan.layout == "onehot":
            late = plan.late_columns(self.table, self.options)
            batch = block.named([*plan.items, *late], self._flagged)
        elif plan.layout == "categorical":
            batch = self._categories.read(block)
        else:
            batch = block.items(plan.items, len(self.table.names) if plan.is_ragged else None)
            if isinstance(block, TextBlock) and self.table.has_header:
                batch = self._as_in_a_frame(batch)
            if plan.item_separator:
                batch = split_items(batch, plan.item_separator)
        if self.marker and self.marker.column is not None:
            batch = self.marker.rows(batch, block.column(self.marker.column))
        if plan.quantity is not None:
            is_bought = self._is_bought(block, plan.quantity)
            batch = batch.keep(is_bought.repeat(np.diff(batch.offsets)))
            if not self.options.findings.has_first_rules:
                batch = with_returns(batch, ~is_bought)
        return replace(batch, times=self.times.read(block)) if plan.time else batch

    def check(self, block: Block) -> None:
        poll_cancel()
        plan, names = self.plan, self.table.names
        if not plan.is_ragged:
            block.check_shape(len(names))
        if isinstance(block, TextBlock) and (plan.layout == "onehot" or 0 not in plan.items):
            last = block.cells[int(block.offsets[-2])].as_py() or ""
            is_margin = plan.layout == "onehot" and last == "All"  # as pandas calls it
            if is_margin or re.fullmatch(r"(grand |sub)?totals?:?|sum:?", last.lower()):
                raise RowError(len(block) - 1, "a row of totals is no transaction; remove it")

    def _as_in_a_frame(self, batch: Batch) -> Batch:
        """pandas writes the integers of a padded column as `22.0`, and R pads with `NA`."""
        findings = self.options.findings
        if batch.labels is None or batch.labels.dtype != object or findings.has_first_rules:
            return batch
        labels = batch.labels.tolist()
        odd = {x for x in labels if type(x) is str and (x.endswith(".0") or x == "NA")}
        if not odd:
            return batch
        if "NA" in odd:
            findings.note(f"{self.table.name}: NA is read as a missing value")
        meant = {x: text_item(value_text(x) or "") for x in odd}
        return Batch.from_codes(batch.offsets, batch.values, [meant.get(x, x) for x in labels])

    def _flagged(self, column: int, cell: Any) -> Item | None:
        name = self.table.names[column]
        if (is_present := truth(cell)) is None:
            raise InputError(
                f"a one-hot cell is a number, true or false, but {name} has {cell!r:.60}. To "
                f"leave the column out, give {flag('ignore', name)}"
            )
        return name if is_present else None

    def _is_bought(self, block: Block, column: int) -> Array:
        def is_positive(cell: Any) -> bool:
            number = amount(_signed(cell) if isinstance(cell, str) else cell)
            if number is None or number != number:
                raise InputError(f"the quantity {cell!r:.60} in column {name} is not a number")
            return number > 0

        name = self.table.names[column]
        codes, cells = cols.coded(block.column(column))
        cols.require(codes >= 0, f"the quantity in column {name} is missing")
        return np.array(cols.convert(codes, cells, is_positive), bool)[codes]


def _signed(text: str) -> str:
    """A quantity without its thousands marks, and with `(2)` or `2-` from a ledger as `-2`."""
    digits = re.sub(r"[\s']|(?<=\d)\.(?=\d{3})", "", text).replace("\N{MINUS SIGN}", "-")
    return re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", digits)
