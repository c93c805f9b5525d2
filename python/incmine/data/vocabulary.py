"""The int64 keys that stand for items inside a miner."""

from collections.abc import Callable, Iterable

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import number
from incmine.arrays.rows import NO_ROWS, Rows
from incmine.data.batch import Batch, Item, item_order

FIRST_NAMED = 2**62
_SMALL = 4096


class Vocabulary:
    """An integer is its own key. Texts, and integers of 63 bits, get keys from `FIRST_NAMED` up.

    A key is never used for a second label.
    """

    def __init__(self, entries: Iterable[tuple[int, Item]] = ()) -> None:
        self._set(dict(entries))
        self._next_key = max(self.labels, default=FIRST_NAMED - 1) + 1

    def _set(self, labels: dict[int, Item]) -> None:
        self.labels = labels
        self._keys = {label: key for key, label in labels.items()}
        self._sweep_at = 2 * len(labels) + _SMALL

    @property
    def nbytes(self) -> int:
        return 200 * len(self.labels)  # two dictionary entries, a key and a short text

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
        known = self._keys.get
        keys = [known(label) or self._key(label) for label in labels.take(used).tolist()]
        return Rows(offsets, np.array(keys, np.int64).take(codes))

    def _key(self, label: Item) -> int:
        if _is_own_key(label):
            return int(label)
        key, self._next_key = self._next_key, self._next_key + 1
        self.labels[key], self._keys[label] = label, key
        return key

    def labels_of(self, keys: Array) -> Array:
        """The item of each key: an int64 array if all are their own keys, else one of objects."""
        if keys.max(initial=0) < FIRST_NAMED:
            return keys
        return np.array([self.labels.get(key, key) for key in keys.tolist()], object)

    def sweep(self, in_use: Callable[[], Iterable[Array]], *, now: bool = False) -> None:
        """Forget the labels whose keys are not `in_use()`, whenever their number has doubled."""
        if self.labels and (now or len(self.labels) >= self._sweep_at):
            used = number(np.concatenate([NO_ROWS.items, *(number(k)[1] for k in in_use())]))[1]
            self._set({key: self.labels[key] for key in used[used >= FIRST_NAMED].tolist()})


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
