"""An item whose transactions form a group, such as `status=500`."""

from itertools import islice

import numpy as np

from incmine.arrays.packed import Packed, Part, unpacked
from incmine.arrays.rows import offsets_of
from incmine.base.errors import ParameterError
from incmine.data.batch import Item, as_transaction
from incmine.data.vocabulary import Vocabulary


class Split:
    def __init__(self, item: Item) -> None:
        if not isinstance(item, str | int | np.integer):
            raise ParameterError(f"split is one item, such as 'status=500'; got {item!r:.60}")
        [self.item] = as_transaction([item])
        self._labels: dict[int, Item] = {}  # the vocabulary's, which only grows
        self._n_seen = 0
        self._siblings: list[int] = []

    def sides(self, part: Part, vocabulary: Vocabulary) -> tuple[Part, Part]:
        """The rows that hold the item and those that do not.

        Both lose it, and all other values of its column, such as `status=200`. Those would only
        say which group a row is in.
        """
        rows, key = unpacked(part), vocabulary.key_of(self.item)
        is_item = rows.items == key
        holds = np.diff(offsets_of(is_item)[rows.offsets]) > 0
        rows = rows.keep(~(is_item | np.isin(rows.items, self._keys_in_column(vocabulary))))
        group, rest = rows.take(np.flatnonzero(holds)), rows.take(np.flatnonzero(~holds))
        return (Packed.of(group), Packed.of(rest)) if isinstance(part, Packed) else (group, rest)

    def _keys_in_column(self, vocabulary: Vocabulary) -> list[int]:
        column, equals, _ = str(self.item).partition("=")
        if vocabulary.labels is not self._labels:
            self._labels, self._n_seen, self._siblings = vocabulary.labels, 0, []
        new = islice(reversed(self._labels.items()), len(self._labels) - self._n_seen)
        self._siblings += [key for key, x in new if equals and str(x).startswith(column + equals)]
        self._n_seen = len(self._labels)
        return self._siblings
