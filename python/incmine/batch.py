"""The one form in which transactions travel from a source to a miner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from incmine.errors import InputError
from incmine.jit import Array
from incmine.rows import offsets_of

Item = int | str
_ITEM_TYPES = frozenset((int, str))


@dataclass(frozen=True, slots=True)
class Batch:
    """Transactions in Arrow's `list<int32>` layout, with their labels beside it.

    Transaction t is `values[offsets[t]:offsets[t + 1]]`, and may repeat an item. Without `labels`,
    the values are the items. With them, value v is the item `labels[v]`, from an int64 array or an
    object array of integers and texts, in which a label may stand twice. A miner copies what it
    keeps, so the arrays may be views of buffers that are used again.
    """

    offsets: Array
    values: Array
    labels: Array | None = None
    times: Array | None = None  # by transaction: int64 microseconds since 1970, in UTC

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def slice(self, start: int, stop: int | None = None) -> "Batch":
        """Transactions `start` to `stop`, without a copy."""
        end = None if stop is None else stop + 1
        times = None if self.times is None else self.times[start:stop]
        return Batch(self.offsets[min(start, len(self)) : end], self.values, self.labels, times)

    def to_lists(self) -> list[list[Item]]:
        values = self.values[self.offsets[0] : self.offsets[-1]]
        items = (values if self.labels is None else self.labels[values]).tolist()
        return [items[a:b] for a, b in pairwise((self.offsets - self.offsets[0]).tolist())]

    @classmethod
    def from_integers(cls, offsets: Array, items: Array) -> "Batch":
        """From an array of integer items of any width."""
        if items.dtype == np.int32:
            return cls(offsets, items)
        labels = items.astype(object if items.dtype == np.uint64 else np.int64, copy=False)
        return cls(offsets, np.arange(len(items), dtype=np.int32), labels)

    @classmethod
    def from_lists(cls, transactions: Sequence[Sequence[Item]]) -> "Batch":
        """From lists that hold nothing but integers and texts, such as `as_transaction` gives."""
        offsets = offsets_of(np.fromiter(map(len, transactions), np.int64, len(transactions)))
        items = list(chain.from_iterable(transactions))
        codes = {item: code for code, item in enumerate(set(items))}
        values = np.fromiter(map(codes.__getitem__, items), np.int32, len(items))
        return cls(offsets.astype(np.int32), values, np.array(list(codes), object))


def item_order(item: Item) -> tuple[bool, Item]:
    """The sort key of every output: integers, then texts."""
    return isinstance(item, str), item


def as_transaction(basket: Iterable[Any]) -> list[Item]:
    """The items of one basket, checked, as plain integers and texts, without padding."""
    if type(basket) is not list and (
        isinstance(basket, str | bytes | dict) or not isinstance(basket, Iterable)
    ):
        raise InputError(
            f"a transaction is a collection of items, such as ['bread', 'milk']; got {basket!r:.60}"
        )
    items = list(basket)
    if _ITEM_TYPES.issuperset(map(type, items)):
        return items
    return [item for item in map(as_item, items) if item is not None]


def as_item(value: object) -> Item | None:
    """`value` as a plain integer or text, or None for padding."""
    if isinstance(value, str):
        return str.__str__(value)
    if value is None or type(value).__name__ == "NAType":
        return None
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        if value != value:
            return None
        if float(value).is_integer():  # NaN padding turns a table of integers into floats
            return int(float(value))
    raise InputError(f"an item is an integer or a text; got {value!r:.60}")
