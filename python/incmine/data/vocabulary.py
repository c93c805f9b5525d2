"""The int64 keys that stand for items inside a miner."""

from collections.abc import Callable, Iterable

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import NO_ROWS, Rows, number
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
        if isinstance(label, int) and -(2**63) <= label < FIRST_NAMED:
            return label
        key, self._next_key = self._next_key, self._next_key + 1
        self.labels[key], self._keys[label] = label, key
        return key

    def decode(self, itemsets: Rows) -> tuple[Rows, Array]:
        """The rows in codes, and the label of each code in output order: integers, then texts."""
        codes, keys = number(itemsets.items)
        if keys.max(initial=0) < FIRST_NAMED:
            labels, order = keys, keys.argsort()
        else:
            items = [self.labels.get(key, key) for key in keys.tolist()]
            sort_keys = list(map(item_order, items))
            labels = np.array(items, object)
            order = np.array(sorted(range(len(items)), key=sort_keys.__getitem__))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order))
        return Rows(itemsets.offsets, ranks.take(codes)), labels[order]

    def sweep(self, in_use: Callable[[], Iterable[Array]], *, now: bool = False) -> None:
        """Forget the labels whose keys are not `in_use()`, whenever their number has doubled."""
        if self.labels and (now or len(self.labels) >= self._sweep_at):
            used = number(np.concatenate([NO_ROWS.items, *(number(k)[1] for k in in_use())]))[1]
            self._set({key: self.labels[key] for key in used[used >= FIRST_NAMED].tolist()})
