"""Join the rows that share a receipt key, or a period of time, into baskets."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from incmine.arrays.jit import Array
from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item
from incmine.data.clock import Clock, span_text
from incmine.data.fields import MISSING
from incmine.sources.readers import columns as cols
from incmine.sources.readers.blocks import Block
from incmine.sources.readers.columns import to_arrow, to_numpy
from incmine.sources.readers.events import Events
from incmine.sources.readers.guessing.names import Role, role
from incmine.sources.readers.items import finished, until_fault
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.returns import without_returns
from incmine.sources.readers.row_reader import RowReader
from incmine.sources.readers.watching import current_watch

_MISSING = cols.texts_array(sorted(MISSING))


class Grouper:
    def __init__(self, reader: RowReader, options: Options) -> None:
        self.reader, self.table, self.plan = reader, reader.table, reader.plan
        self.options, length = options, options.group_by_time
        self.clock = Clock(length, options.timezone) if length else None
        self.keys = [f"key{n}" for n in range(len(self.plan.key) + bool(length))]
        self.shared = [*self.plan.days, *self.plan.places]

    def baskets(self, say: Callable[[str], None]) -> Iterator[Batch]:
        note = f", a transaction every {span_text(self.clock.length)}" if self.clock else ""
        events = until_fault(self.reader.blocks(), self._events)
        if self.table.is_pipe and not self.table.has_end:
            note += "; a basket ends when the key changes" * bool(self.plan.key)
        elif self.table.is_pipe or not self._is_in_order():
            from incmine.sources.readers.sorting import in_order

            note += (
                "; sorted by time" if self.clock else "; its rows are joined wherever they stand"
            )
            events = in_order(events, self.keys, by_time=bool(self.clock), name=self.table.name)
        say(note)
        return self._joined(events)

    def _events(self, block: Block) -> Events:
        rows = self.reader.read(block)
        keys = self._keys(block)
        if self.clock and rows.times is not None:
            keys.insert(0, to_arrow(self.clock.periods(rows.times)))
        marks = {"line": to_arrow(block.numbers), **dict(zip(self.keys, keys, strict=True))}
        marks |= {f"same{n}": cols.as_texts(block.column(i)) for n, i in enumerate(self.shared)}
        return Events(rows, pa.Table.from_arrays(list(marks.values()), list(marks)))

    def _keys(self, block: Block) -> list[pa.Array]:
        keys = [cols.as_texts(block.column(index)) for index in self.plan.key]
        for index, key in zip(self.plan.key, keys, strict=True):
            name = self.table.names[index]
            is_missing = to_numpy(pc.is_in(key, _MISSING)) | ~cols.is_filled(key)
            advice = f"To leave such rows out, give {flag('where', f'{name}!=')}"
            if role(name) is not Role.OWNER:
                advice += ". If they belong to the row above, as merged cells do, fill the key down"
            cols.require(~is_missing, f"the key in column {name} is missing. {advice}")
        return keys

    def _is_in_order(self) -> bool:
        """One pass, with no memory: keys that only rise, or only fall, cannot come back."""
        if self.clock and self.plan.key:
            return False

        def read(block: Block) -> list[pa.Array]:
            self.reader.check(block)
            return [to_arrow(self.reader.times.read(block))] if self.clock else self._keys(block)

        directions: set[int] = set()
        last: list[pa.Array] = []
        for keys in until_fault(self.reader.blocks(is_last_pass=False), read):
            keys = [pa.concat_arrays([*last[n : n + 1], key]) for n, key in enumerate(keys)]
            steps = np.zeros(len(keys[0]) - 1, np.int8)
            for key in keys:
                # By length first, which is the order of numbers.
                for part in [key] if self.clock else [pc.binary_length(key), key]:
                    after, before = part[1:], part[:-1]
                    rises, falls = (to_numpy(f(after, before)) for f in (pc.greater, pc.less))
                    steps = np.where(steps, steps, rises.view(np.int8) - falls.view(np.int8))
            directions |= {int(steps.min(initial=0)), int(steps.max(initial=0))}
            if -1 in directions and (self.clock or 1 in directions):
                return False
            last = [key[-1:] for key in keys]
        return True

    def _joined(self, events: Iterable[Events]) -> Iterator[Batch]:
        """The last basket of a block stays open until a row with another key is seen."""
        open_items: dict[Item, None] = {}
        open_time: Array | None = None
        last: pa.Table | None = None
        watch = current_watch()
        for rows, marks in events:
            if is_first := last is None:
                watch.first_key = [str(marks[key][0]) for key in self.keys]
            marks = pa.concat_tables([marks[:1] if is_first else last, marks]).combine_chunks()
            is_new = np.any([_changes(marks[key].chunk(0)) for key in self.keys], axis=0)
            is_new[0] |= is_first
            n_good, fault = self._check(marks, is_new)
            starts = np.flatnonzero(is_new[:n_good])
            open_items |= _items(rows, 0, starts[0] if len(starts) else len(rows))
            if len(starts):
                watch.open_basket = None
                if not is_first:
                    yield replace(Batch.from_lists([open_items]), times=open_time)
                times = None if rows.times is None else rows.times[starts]
                whole = Batch(rows.offsets[starts], rows.values, rows.labels, times)
                yield _trimmed(whole.slice(0, len(starts) - 1))
                open_items = _items(rows, starts[-1], len(rows))
                open_time = None if times is None else times[-1:]
            basket = replace(Batch.from_lists([open_items]), times=open_time)
            sales, marker = without_returns(basket), self.reader.marker
            watch.open_basket = finished(marker.mark(sales) if marker else sales, self.options)
            watch.open_key = [str(marks[key][int(n_good)]) for key in self.keys]
            if fault:
                raise InputError(f"{self.table.name}, {fault}")
            last = marks[-1:]
        if last is not None:
            yield basket

    def _check(self, marks: pa.Table, is_new: Array) -> tuple[int, str | None]:
        """How many rows are good, and what is wrong with the next. `marks` starts a row early."""
        unit = getattr(self.table.sample, "unit", "line")
        if self.clock:
            for row in np.flatnonzero(np.diff(to_numpy(marks["key0"].chunk(0))) < 0)[:1]:
                return row, (
                    f"{unit} {marks['line'][row + 1]}: its time is in a period that has ended. "
                    "A pipe must be in order of time; a file need not be"
                )
        faults = []
        for n, index in enumerate(self.shared):
            cells = marks[f"same{n}"].chunk(0)
            rows = np.flatnonzero(_changes(cells) & ~is_new)
            if index in self.plan.days and len(rows):
                rows = rows[_is_another_day(*(cells.take(to_arrow(rows + k)) for k in (0, 1)))]
            faults += [(int(row), n) for row in rows[:1]]
        if not faults:
            return len(is_new), None
        row, n = min(faults)
        return row, self._restart(marks[row : row + 2].to_pylist(), n, unit)

    def _restart(self, pair: list[dict[str, Any]], n: int, unit: str) -> str:
        (first, second), (one, other) = pair, (marks[f"same{n}"] for marks in pair)
        name, *key = (str(self.table.names[index]) for index in (self.shared[n], *self.plan.key))
        receipt = f"{' + '.join(key)} {' + '.join(second[k] for k in self.keys):.80}"
        mend = flag("key", [name, *key])
        if self.shared[n] in self.plan.days and re.search(r":|\d{9}", one):  # more than a date
            mend = f"{flag('key', key)} and {flag('group_by_time', '1d')}"
        return (
            f"{unit} {second['line']}: {receipt} has {name} {other:.40}, but {one:.40} on {unit} "
            f"{first['line']}. If the numbers restart, give {mend}. If these rows are one basket, "
            f"give {flag('merge_keys', True)}"
        )


def _changes(column: pa.Array) -> Array:
    """Where a cell differs from the one before. A null is like anything."""
    differs = pc.not_equal(column[1:], column[:-1])
    return to_numpy(differs) & cols.is_filled(differs)


def _items(rows: Batch, start: Any, stop: Any) -> dict[Item, None]:
    ends = rows.offsets[[start, stop]]
    return dict.fromkeys(Batch(ends, rows.values, rows.labels).to_lists()[0])


def _trimmed(batch: Batch) -> Batch:
    start, stop = batch.offsets[[0, -1]]
    return replace(batch, offsets=batch.offsets - start, values=batch.values[start:stop])


def _is_another_day(before: pa.Array, after: pa.Array) -> Array:
    """Items of one receipt may be scanned at different times, and on both sides of midnight.

    The dates are compared as texts, so that their order of day and month need not be known.
    """
    try:
        seconds = [to_numpy(cells.cast(pa.float64())) for cells in (before, after)]
    except pa.ArrowInvalid:
        pass
    else:
        size = np.abs(seconds[0])
        unit = np.select([size < 1e11, size < 1e14, size < 1e17], [1, 1e3, 1e6], 1e9)
        return (size < 1e8) | (np.abs(seconds[1] - seconds[0]) > 6 * 3600 * unit)
    days = [pc.replace_substring_regex(cells, r"\d\d?:\d\d.*", "") for cells in (before, after)]
    is_late, is_early = (
        [
            to_numpy(pc.match_substring_regex(cells, hour, ignore_case=True))
            for cells in (before, after)
        ]
        for hour in (r"[ T](23:|11:.*pm)", r"[ T](0?0:|12:.*am)")
    )
    spans_midnight = (is_late[0] & is_early[1]) | (is_early[0] & is_late[1])
    return to_numpy(pc.not_equal(*days)) & ~spans_midnight
