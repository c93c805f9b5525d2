"""What a cell of text means, and what the options do to whole transactions."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows
from incmine.base.errors import InputError
from incmine.base.parameters import PLAIN_INTEGER
from incmine.data.batch import Batch, Item, as_transaction
from incmine.data.fields import normal, value_text
from incmine.sources.readers.options import Options
from incmine.sources.readers.watching import current_watch

TRUE = frozenset(("true", "t", "yes", "y", "1", "x"))
FALSE = frozenset(("false", "f", "no", "n", "0", "?", "-", "na", "n/a", "nan", "null", ""))
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_LIST = re.compile(
    r"""\[['"\d].*\]|\{['"].*\}|\[[^\[\]]*\]|\{[^{}]*\}|\((['"].*['"],?|\d+,[\d, ]*)\)"""
    r"|frozenset\(\{.*\}\)",
    re.DOTALL,
)


class RowError(InputError):
    """A fault in a row of a chunk. `until_fault` gives it a file and a line."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row

    def in_rows(self, offsets: Array) -> "RowError":
        """For an error that counts cells: the same in the row that holds the cell."""
        return RowError(int(offsets.searchsorted(self.row, "right")) - 1, str(self))


class Placed(Protocol):
    """Rows that know where they come from."""

    def __len__(self) -> int: ...

    def head(self, n: int) -> Self: ...

    def after(self, n: int) -> Self: ...

    def place(self, row: int) -> str: ...


P = TypeVar("P", bound=Placed)
T = TypeVar("T")


def until_fault(blocks: Iterable[P], read: Callable[[P], T]) -> Iterator[T]:
    """`read` of each block. Of one with a fault, the rows before it come first."""
    for block in blocks:
        parts = [block]
        while parts:
            part = parts.pop()
            try:
                result = read(part)
            except RowError as error:
                if error.row:
                    yield from until_fault([part.head(error.row)], read)
                current_watch().bad_row(part.place(error.row), str(error))
                rest = part.after(error.row + 1)  # in halves, as each fault has it read again
                parts += filter(len, (rest.after(len(rest) // 2), rest.head(len(rest) // 2)))
            else:
                yield result


def text_item(cell: str) -> Item | None:
    """A plain decimal is an integer, and an empty cell is padding."""
    text = cell.strip()
    if not text.isascii():
        return text_item(plain) if (plain := normal(text)) != text else text
    if text[-1:].isdigit() and PLAIN_INTEGER.fullmatch(text):
        return int(text)
    return text or None


def spelled_item(value: Any) -> Item | None:
    """A text as the item that it spells, and anything else as it is."""
    return text_item(value) if isinstance(value, str) else value


def amount(cell: Any) -> float | None:
    """A number, as far as its sign goes: commas may be decimal or stand between thousands."""
    try:
        return float(cell.replace(",", "") if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError):
        return None


@lru_cache(maxsize=1024)
def _truth_of_text(cell: str) -> bool | None:
    word = cell.strip().lower()
    return True if word in TRUE else False if word in FALSE else _truth_of_number(word)


def _truth_of_number(cell: Any) -> bool | None:
    return None if (number := amount(cell)) is None else number > 0


def truth(cell: Any) -> bool | None:
    """Whether a cell of a one-hot table says that its item is present; None if it says neither."""
    return _truth_of_text(cell) if isinstance(cell, str) else _truth_of_number(cell)


def is_list_text(cell: object) -> bool:
    """Whether a cell is a list as pandas, R or a database writes one to CSV."""
    return isinstance(cell, str) and bool(_LIST.fullmatch(cell))


def _members(cell: str, separator: str) -> list[Any]:
    """The items of such a list. numpy writes no commas, and others write no quotes."""
    cell = cell.removeprefix("frozenset(")[:-1] if cell[0] == "f" else cell
    inner = cell[1:-1]
    if re.fullmatch(r"[\d\s]+", inner):
        return list(map(text_item, inner.split()))
    if not re.match(rf"({_QUOTED})\s+['\"]", inner):  # Python would join these two texts
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return as_transaction(ast.literal_eval(cell))
    mark = re.escape(separator)
    words = re.findall(rf"\s*(?:({_QUOTED})|((?:(?!{mark}).)+))(?:{mark})?", inner, re.DOTALL)
    return [
        re.sub(r"""\\(['"\\])""", r"\1", quoted[1:-1])
        if quoted
        else text_item(value_text(bare) or "")
        for quoted, bare in words
    ]


def split_items(batch: Batch, separator: str) -> Batch:
    """Make each item that lists several into those."""

    def parts(cell: Item) -> list[Any]:
        if isinstance(cell, int):
            return [cell]
        if is_list_text(cell):
            return _members(cell, separator)
        return list(map(text_item, cell.split(separator)))

    codes, cells = batch.distinct()
    lists = Batch.from_lists(list(map(parts, cells)))
    rows = Rows(lists.offsets.astype(np.int64), lists.values.astype(np.int64))
    rows = rows.take(codes.astype(np.int64))
    offsets = rows.offsets[batch.offsets].astype(np.int32)
    return Batch(offsets, rows.items.astype(np.int32), lists.labels)


def composed(batch: Batch) -> Batch:
    """With the accents of its texts composed, as they are in any other text file."""
    if batch.labels is None or batch.labels.dtype != object:
        return batch
    items = [normal(x) if type(x) is str and not x.isascii() else x for x in batch.labels.tolist()]
    return replace(batch, labels=np.array(items, object))


def finished(batch: Batch, options: Options) -> Batch:
    """Whole transactions, after the options that change them."""
    if options.exclude:
        batch = without(batch, options.exclude)
    mark = options.split.item if options.split else None
    return capped(batch, options.max_items, mark) if options.max_items else batch


def without(batch: Batch, excluded: frozenset[Item]) -> Batch:
    """A text also excludes the item that it spells, as a command line can give nothing else."""
    unwanted = excluded | {text_item(item) for item in excluded if isinstance(item, str)}
    codes, items = batch.distinct()
    return batch.keep(np.array([item not in unwanted for item in items], bool)[codes])


def capped(batch: Batch, max_items: int, mark: Item | None) -> Batch:
    """Split each longer transaction into as few parts as will do, of even length (thesis 5.3).

    Every part keeps `mark`, which does not count.
    """
    if np.diff(batch.offsets).max(initial=0) <= max_items:
        return batch
    parts, sources = [], []
    for source, basket in enumerate(batch.to_lists()):
        items = list(dict.fromkeys(basket)) if len(basket) > max_items else basket
        marks, items = [x for x in items if x == mark], [x for x in items if x != mark]
        n_parts = max(1, -(-len(items) // max_items))
        cuts = (len(items) * part // n_parts for part in range(n_parts + 1))
        parts += [items[start:stop] + marks for start, stop in pairwise(cuts)]
        sources += [source] * n_parts
    split = Batch.from_lists(parts)
    times = None if batch.times is None else batch.times[sources]
    return Batch(split.offsets, split.values, split.labels, times)
