"""Read two sources so that equal data gives equal items, wherever a reader has to guess."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from incmine.base.errors import InputError
from incmine.data.batch import Batch, Item
from incmine.sources.inputs import batches, is_table, table_batches
from incmine.sources.readers.options import flag

if TYPE_CHECKING:
    from incmine.sources.readers.findings import TableUse
    from incmine.sources.readers.reader import Reader


def read_alike(first: Any, second: Any) -> tuple[Iterator[Batch], Iterator[Batch]]:
    """The batches of any two sources, to be taken in turn."""
    if not all(is_table(x) or hasattr(x, "with_rules_of") for x in (first, second)):
        return batches(first), batches(second)
    from incmine.sources.readers.reader import read_transactions

    a, b = (read_transactions(x) if is_table(x) else x for x in (first, second))
    b = b.with_rules_of(a)
    of_a, of_b = (table_batches(r) if is_table(x) else r for x, r in ((first, a), (second, b)))
    return Pair(a, b, warnings.warn).sides(of_a, of_b)


class Pair:
    """Two readers that share the rules of their columns. `tell` hears what is left out of both."""

    def __init__(self, a: "Reader", b: "Reader", tell: Callable[[str], object]) -> None:
        self._a, self._b, self._tell = a, b, tell
        self._items: set[Item] = set()  # of a

    def sides(
        self, of_a: Iterable[Batch], of_b: Iterable[Batch]
    ) -> tuple[Iterator[Batch], Iterator[Batch]]:
        """From the batches of each reader. Both are begun now, a first, so a fixes the bins."""
        of_a, of_b = _begun(of_a), _begun(of_b)
        lone: list[str] = []
        if self._a.tables and self._b.tables:
            one, other = self._a.tables[0], self._b.tables[0]
            if {*one.columns} == {*other.columns} and one.layout != other.layout:
                raise self._unlike("have the same columns")
            lone = self._lone_columns(one, other) + self._lone_columns(other, one)
        of_a, of_b = without_columns(of_a, lone), without_columns(of_b, lone)
        return self._first(of_a), self._second(of_b)

    def _lone_columns(self, one: "TableUse", other: "TableUse") -> list[str]:
        """Those that give items only in `one`. A product or a field may truly be on one side."""
        if one.layout != other.layout or one.layout[0] not in ("onehot", "categorical"):
            return []
        rules, known, used = self._a.decisions["columns"], {*other.columns}, {*other.used}
        is_whole = other.layout[0] == "categorical" and not other.may_grow
        lone = [
            name
            for name in one.used
            if name not in used
            and (is_whole or name in known)
            and rules.get(name, {}).get("use") != "none"
        ]
        if lone:
            names = ", ".join(lone)
            self._tell(f"left out of both, since {other.name} has no items from there: {names}")
        return lone

    def _first(self, source: Iterable[Batch]) -> Iterator[Batch]:
        for batch in source:
            self._items.update(batch.distinct()[1])
            yield batch

    def _second(self, source: Iterable[Batch]) -> Iterator[Batch]:
        """In a's spelling: a text file has the integer 39 where JSON may have the text."""
        from incmine.sources.readers.items import spelled_item

        spellings = {spelled_item(item): item for item in sorted(self._items, key=repr)}
        has_items = has_common = False
        for batch in source:
            codes, items = batch.distinct()
            same = [x if x in self._items else spellings.get(spelled_item(x), x) for x in items]
            has_items |= bool(items)
            has_common = has_common or not self._items.isdisjoint(same)
            if same == items:
                yield batch
            else:
                yield replace(Batch.from_codes(batch.offsets, codes, same), times=batch.times)
        how_a, how_b = (_first_line(reader).rpartition(": ")[2] for reader in (self._a, self._b))
        if self._items and has_items and not has_common and how_a != how_b:
            raise self._unlike("have no item in common")

    def _unlike(self, fact: str) -> InputError:
        return InputError(
            f"the two inputs {fact}, and were read in different ways.\n{_first_line(self._a)}\n"
            f"{_first_line(self._b)}\nTo read them alike, give {flag('format')}, "
            f"{flag('separator')} or {flag('item_separator')}"
        )


def without_columns(source: Iterable[Batch], names: Collection[str]) -> Iterator[Batch]:
    """Without the items that these columns of a one-hot or a categorical table give."""
    prefixes = tuple(f"{name}=" for name in names)

    def without(batch: Batch) -> Batch:
        codes, items = batch.distinct()
        is_kept = [not f"{item}=".startswith(prefixes) for item in items]
        return batch.keep(np.array(is_kept, bool)[codes])

    return map(without, source) if names else iter(source)


def _begun(source: Iterable[Batch]) -> Iterator[Batch]:
    rest = iter(source)
    return chain(list(islice(rest, 1)), rest)


def _first_line(reader: "Reader") -> str:
    return reader.description.partition("\n")[0]
