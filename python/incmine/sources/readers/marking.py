"""`--split`: give one item to the transactions that meet a condition.

A transaction has a value if any of its rows has it, and `!=` holds where none has. The column
gives no other item, since that would only say again which group a transaction is in.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item
from incmine.data.clock import DAY, Clock
from incmine.data.fields import leaves, value_text
from incmine.sources.readers import columns as cols
from incmine.sources.readers.blocks import InputTable
from incmine.sources.readers.guessing.planner import Planner
from incmine.sources.readers.guessing.plans import Plan, resolve
from incmine.sources.readers.items import text_item
from incmine.sources.readers.options import Options, flag, weekday
from incmine.sources.readers.selection import Alternatives

_HAS_VALUE = "\0value"  # goes with a row wherever rows are joined; no text holds a NUL


class Marker:
    """Looks for the values in a column, in items such as `status=500`, or in the times."""

    def __init__(self, options: Options, name: str, table: InputTable | None = None) -> None:
        assert options.split is not None
        self._split, self._name = options.split, name
        self._condition = condition = options.split.condition
        self._values = Alternatives([condition], weekday if self._split.days else None)
        self._prefixes = [f"{condition.column}="] if condition.column else []
        self._own: set[Item | None] = set()  # what else the column's items are called
        self._has_items = False  # whether the column is the one that holds the items
        self.column: int | None = None
        self.is_by_time = False
        if table is not None and condition.column:
            self._find(table)
        self.options = replace(options, wants_time=True) if self.is_by_time else options

    def _find(self, table: InputTable) -> None:
        try:
            [self.column] = resolve(table, "split", (self._condition.column,))
        except InputError:
            cells = (table.values(index) for index in range(len(table.names)))
            if not any(self._value_in(x) for _, x in leaves("", [table.names, *cells])):
                if str(self._condition.column).lower() != "weekday":
                    raise
                if not self._split.days:
                    raise InputError(
                        f"{flag('split')} takes names of days, as in weekday=sat,sun; got "
                        f"{self._split.item!r}"
                    ) from None
                self.is_by_time = True
        else:
            self._prefixes.insert(0, f"{table.names[self.column]}=")

    def plan(self, table: InputTable) -> Plan:
        """As without the split, unless its column is all that is in the way, as a label may be."""
        try:
            plan = Planner(table, self.options).plan()
        except InputError:
            if self.column is not None:
                ignore = (*self.options.ignore, table.names[self.column])
                with suppress(InputError):
                    return Planner(table, replace(self.options, ignore=ignore)).plan()
            raise
        if plan.layout == "onehot":
            self.leave_out_flag(table)
        others = [index for index in plan.items if index != self.column]
        self._has_items = not others and plan.layout in ("long", "baskets")
        return plan if plan.layout == "categorical" or not others else replace(plan, items=others)

    def leave_out_flag(self, table: InputTable) -> None:
        """In a one-hot table, a column gives its name."""
        if self.column is not None:
            self._own = {name := table.names[self.column], text_item(str(name))}

    def rows(self, rows: Batch, cells: cols.Column) -> Batch:
        """Note which rows have a value in the column, whose `cells` these are."""
        return rows.with_item(_HAS_VALUE, self._values.holds(cells))

    def mark(self, batch: Batch) -> Batch:
        """Whole transactions, with the item of the split in place of those of its column."""
        codes, items = batch.distinct()
        values = [self._value_in(item) for item in items]
        is_named = np.array([value is not None for value in values], bool)
        is_wanted = np.array([item == _HAS_VALUE for item in items], bool)
        is_wanted[is_named] = self._values.holds([value for value in values if value is not None])
        is_own = is_wanted | is_named | np.array([self._is_own(item) for item in items], bool)
        holds = np.diff(offsets_of(is_wanted[codes])[batch.offsets]) > 0
        if self.is_by_time and batch.times is not None:
            holds = self._is_on_the_days(batch.times)
        is_marked = holds != self._condition.is_negated
        return batch.keep(~is_own[codes]).with_item(self._split.item, is_marked)

    def marked(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        yield from map(self.mark, batches)
        if self._prefixes and not self.is_by_time:
            for absent in self._values.absences(f"never occurred in {self._prefixes[0][:-1]}"):
                self.options.findings.note(f"{self._name}: {flag('split')}: {absent}")

    def _value_in(self, item: object) -> str | None:
        if not self._prefixes:
            return str(item) if str(item) in self._values.wanted else None
        for prefix in self._prefixes if isinstance(item, str) else ():
            if str(item).startswith(prefix):
                return str(item).removeprefix(prefix)
        return None

    def _is_own(self, item: Item) -> bool:
        return item in self._own or (self._has_items and value_text(item) in self._values.wanted)

    def _is_on_the_days(self, times: Array) -> Array:
        return np.isin(Clock(DAY, self.options.timezone).periods(times) % 7, self._split.days)
