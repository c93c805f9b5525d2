"""The one form in which transactions travel from a source to a miner."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, pairwise
from numbers import Integral, Real
from types import NoneType
from typing import Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError
from incmine.data.fields import event_items

Item = int | str
_ITEM_TYPES = frozenset((int, str))
_BASKET_TYPES = frozenset((list, tuple, set, frozenset))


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

    def keep(self, is_kept: Array) -> "Batch":
        """The same transactions with only some entries of `values`."""
        if is_kept.all():
            return self
        offsets = offsets_of(is_kept)[self.offsets].astype(np.int32)
        return Batch(offsets, self.values[is_kept], self.labels, self.times)

    def with_item(self, item: Item, is_given: Array) -> "Batch":
        """The same transactions, some of them with one more item at their end."""
        codes, items = self.distinct()
        codes = np.insert(codes, self.offsets[1:][is_given], len(items))
        more = Batch.from_codes(self.offsets + offsets_of(is_given), codes, [*items, item])
        return Batch(more.offsets, more.values, more.labels, self.times)

    def distinct(self) -> tuple[Array, list[Item]]:
        """The items in use, and for each entry of `values` its place among them."""
        if self.labels is not None and self.labels.dtype == object:
            codes, used = number(self.values.astype(np.int64))
            return codes.view(np.int32), self.labels[used].tolist()
        items = self.values.astype(np.int64) if self.labels is None else self.labels[self.values]
        codes, used = number(items)
        return codes.view(np.int32), used.tolist()

    @classmethod
    def from_integers(cls, offsets: Array, items: Array) -> "Batch":
        """From an array of integer items of any width."""
        offsets = offsets.astype(np.int32, copy=False)
        if np.can_cast(items.dtype, np.int32):
            return cls(offsets, items.astype(np.int32, copy=False))
        least, most = int(items.min(initial=0)), int(items.max(initial=0))
        if least >= -(2**31) and most < 2**31:
            return cls(offsets, items.astype(np.int32))
        labels = items.astype(object if most >= 2**63 else np.int64, copy=False)
        return cls(offsets, np.arange(len(items), dtype=np.int32), labels)

    @classmethod
    def from_codes(cls, offsets: Array, codes: Array, labels: Sequence[Item | None]) -> "Batch":
        """From places in `labels`. The code -1 and the label None are padding."""
        kinds = set(map(type, labels))
        has_padding = NoneType in kinds
        array = np.array([0 if x is None else x for x in labels] if has_padding else labels, object)
        if str not in kinds:
            with suppress(OverflowError):  # a miner takes int64 labels without a look at each
                array = array.astype(np.int64)
        batch = cls(offsets.astype(np.int32, copy=False), codes.astype(np.int32, copy=False), array)
        if not has_padding:
            return batch.keep(codes >= 0)
        return batch.keep(np.array([*(label is not None for label in labels), False])[codes])

    @classmethod
    def from_lists(cls, transactions: Sequence[Collection[Any]]) -> "Batch":
        """From collections of items and padding. It checks the items, but not the collections."""
        offsets = offsets_of(np.fromiter(map(len, transactions), np.int64, len(transactions)))
        codes: dict[Any, int] = defaultdict(count().__next__)
        items = chain.from_iterable(transactions)
        values = np.fromiter(map(codes.__getitem__, items), np.int32, offsets[-1])
        labels = list(codes)
        if not _ITEM_TYPES.issuperset(map(type, labels)):
            labels = list(map(as_item, labels))
        return cls.from_codes(offsets, values, labels)


def item_order(item: Item) -> tuple[bool, Item]:
    """The sort key of every output: integers, then texts."""
    return isinstance(item, str), item


def as_transaction(basket: Iterable[Any]) -> list[Item]:
    """The items of one basket, checked, as plain integers and texts, without padding.

    A dict is an event, whose fields give items such as `status=500`.
    """
    if isinstance(basket, dict):
        return [*event_items(basket)]
    if type(basket) is not list and (
        isinstance(basket, str | bytes) or not isinstance(basket, Iterable)
    ):
        raise InputError(
            f"a transaction is a collection of items, such as ['bread', 'milk']; got {basket!r:.60}"
        )
    items = list(basket)
    if _ITEM_TYPES.issuperset(map(type, items)):
        return items
    return [item for item in map(as_item, items) if item is not None]


def checked_batch(baskets: Sequence[Any]) -> Batch | None:
    """The baskets as a batch, or None if `as_transaction` must look at each of them.

    It checks each distinct item once, which is what makes lists fast.
    """
    if not _BASKET_TYPES.issuperset(map(type, baskets)):
        return None
    try:
        batch = Batch.from_lists(baskets)
    except (InputError, TypeError):  # the latter from an item with no hash
        return None
    # True and False hide behind 1 and 0, which they equal.
    may_hide = batch.labels is not None and ((batch.labels == 0) | (batch.labels == 1)).any()
    if may_hide and not {bool, np.bool_}.isdisjoint(map(type, chain.from_iterable(baskets))):
        return None
    return batch


def as_item(value: object) -> Item | None:
    """`value` as a plain integer or text, or None for padding."""
    if isinstance(value, str):
        return str.__str__(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        if value != value:
            return None
        if float(value).is_integer():  # NaN padding turns a table of integers into floats
            return int(float(value))
    raise InputError(f"an item is an integer or a text; got {value!r:.60}")
