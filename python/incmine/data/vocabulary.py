"""The int64 keys that stand for items inside a miner."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from sys import getsizeof

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import NO_ROWS, Rows
from incmine.data.batch import Batch, Item, item_order

FIRST_NAMED = 2**62
_ENTRY_BYTES = 150  # of a key and its places in two dictionaries, as CPython 3.11 has them
_SMALL = 2**19  # bytes of labels that are not worth a sweep; an untuned guess


class Vocabulary:
    """An integer is its own key. Texts, and integers of 63 bits, get keys from `FIRST_NAMED` up.

    A key is never used for a second label.
    """

    def __init__(self, entries: Iterable[tuple[int, Item]] = ()) -> None:
        self._set(dict(entries))
        self._next_key = max(self.labels, default=FIRST_NAMED - 1) + 1

    def _set(self, labels: dict[int, Item]) -> None:
        """`_keys` changes first: after an interrupt, a label without a key does no harm."""
        self._keys = {label: key for key, label in labels.items()}
        self.labels = labels
        self.nbytes = self._swept_bytes = sum(map(getsizeof, self._keys)) + _ENTRY_BYTES * len(
            labels
        )

    @property
    def mean_bytes(self) -> int:
        """Of a label."""
        return self.nbytes // len(self.labels) - _ENTRY_BYTES if self.labels else 0

    def state(self) -> Iterator[Array]:
        """The labels as JSON, about a megabyte at a time."""
        entries, step = iter(self.labels.items()), 2**20 // (self.mean_bytes + 1) + 1
        while some := list(islice(entries, step)):
            yield np.frombuffer(json.dumps(some).encode(), np.uint8)

    @classmethod
    def from_state(cls, texts: list[Array]) -> "Vocabulary":
        """Empties `texts` as it goes."""
        return cls(entry for _ in range(len(texts)) for entry in json.loads(texts.pop(0).tobytes()))

    def encode(self, batch: Batch) -> Rows:
        """The batch in keys, in arrays of its own."""
        start, stop = int(batch.offsets[0]), int(batch.offsets[-1])
        offsets = np.subtract(batch.offsets, start, dtype=np.int64)
        values, labels = batch.values[start:stop].astype(np.int64), batch.labels
        if labels is None:
            return Rows(offsets, values)
        if labels.dtype == np.int64:
            items = labels.take(values)
            if items.max(initial=0) < FIRST_NAMED:
                return Rows(offsets, items)
        codes, used = number(values)
        return Rows(offsets, self.keys_of(labels.take(used)).take(codes))

    def keys_of(self, labels: Array) -> Array:
        if labels.dtype == np.int64 and labels.max(initial=0) < FIRST_NAMED:
            return labels
        known = self._keys.get
        return np.array([known(label) or self._key(label) for label in labels.tolist()], np.int64)

    def decode(self, rows: Rows) -> Batch:
        """Undo `encode`."""
        return decoded(rows, self.labels)

    def key_of(self, label: Item) -> int:
        """The item's key, which is made now if it has none."""
        return self._keys.get(label) or self._key(label)

    def _key(self, label: Item) -> int:
        if _is_own_key(label):
            return int(label)
        key, self._next_key = self._next_key, self._next_key + 1
        self.labels[key], self._keys[label] = label, key
        self.nbytes += _ENTRY_BYTES + getsizeof(label)
        return key

    def labels_of(self, keys: Array) -> Array:
        """The item of each key: an int64 array if all are their own keys, else one of objects."""
        return _labels_of(keys, self.labels)

    def sweep(self, in_use: Callable[[], Iterable[Array]], slack: int) -> None:
        """Forget the labels not `in_use()`, once their bytes have doubled or grown by `slack`."""
        if self.labels and self.nbytes - self._swept_bytes >= min(
            self._swept_bytes + _SMALL, slack
        ):
            used = number(np.concatenate([NO_ROWS.items, *(number(k)[1] for k in in_use())]))[1]
            self._set({key: self.labels[key] for key in used[used >= FIRST_NAMED].tolist()})


def decoded(rows: Rows, labels: dict[int, Item]) -> Batch:
    """Rows of keys as a batch, by the `labels` that a vocabulary had when it made them."""
    codes, keys = number(rows.items)
    return Batch(rows.offsets.astype(np.int32), codes.view(np.int32), _labels_of(keys, labels))


def _labels_of(keys: Array, labels: dict[int, Item]) -> Array:
    if keys.max(initial=0) < FIRST_NAMED:
        return keys
    return np.array([labels.get(key, key) for key in keys.tolist()], object)


def in_output_order(labels: Array) -> tuple[Array, Array]:
    """The place of each label in output order (integers, then texts), and the labels so ordered."""
    if labels.dtype == np.int64:
        order = labels.argsort()
    else:
        sort_keys = list(map(item_order, labels.tolist()))
        order = np.array(sorted(range(len(labels)), key=sort_keys.__getitem__), np.int64)
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return places, labels[order]


def plain_labels(labels: Array) -> Array:
    """Labels in output order, with the type that `labels_of` gives them."""
    if labels.dtype == object and all(map(_is_own_key, [*labels[:1], *labels[-1:]])):
        return labels.astype(np.int64)
    return labels


def _is_own_key(label: Item) -> bool:
    return isinstance(label, int) and -(2**63) <= label < FIRST_NAMED
