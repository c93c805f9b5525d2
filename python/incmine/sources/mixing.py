"""Sudden and sigmoid drift from one stream to another (thesis 5.2)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows, offsets_of
from incmine.base.errors import InputError
from incmine.base.parameters import whole
from incmine.data.batch import Batch
from incmine.sources.inputs import batches

CHUNK = 8192  # transactions that are mixed at a time; an untuned guess


@dataclass(frozen=True)
class DriftStream:
    """What `drift_stream` gives. It can be read again if both of its streams can."""

    before: Any
    after: Any
    position: int
    width: int
    n_transactions: int | None
    seed: int

    def __iter__(self) -> Iterator[Batch]:
        rng = np.random.default_rng(self.seed)
        old, new = _Cursor(self.before), _Cursor(self.after)
        start, end = 0, np.inf if self.n_transactions is None else self.n_transactions
        while start < end:
            numbers = np.arange(start, min(start + CHUNK, end), dtype=np.int64)
            is_new = rng.random(len(numbers)) < self._chance_of_new(numbers)
            turns = np.flatnonzero(~is_new)
            old_parts = old.take(len(turns))
            unmet = turns[sum(map(len, old_parts)) :]
            if len(unmet) and start + unmet[0] < self.position - self.width:
                raise InputError(
                    f"the first stream ends after {old.n_taken:,} transactions, before the drift "
                    f"at {self.position:,}"
                )
            is_new[unmet] = True
            turns = np.flatnonzero(is_new)
            new_parts = new.take(len(turns))
            unmet = turns[sum(map(len, new_parts)) :]
            if len(unmet):
                end = start + int(unmet[0])
                is_new = is_new[: unmet[0]]
            if len(is_new):
                yield _interleave(old_parts, new_parts, is_new)
            start += CHUNK

    def _chance_of_new(self, numbers: Array) -> Array:
        if not self.width:
            return numbers >= self.position
        # Equation 5.1 with s = 4 / L, in a form that cannot overflow.
        return (1 + np.tanh((numbers - self.position) / self.width * 2)) / 2


def drift_stream(
    before: Any,
    after: Any,
    position: int,
    width: int = 0,
    *,
    n_transactions: int | None = None,
    seed: int = 0,
) -> DriftStream:
    """A stream that passes from `before` to `after`: any two sources that a miner can learn.

    Transaction t, counted from 0, is the next one of `after` with the chance
    1 / (1 + exp(-4 (t - position) / width)), and else the next one of `before`. With no width, the
    drift is sudden. The stream ends when `after` does, or at `n_transactions`. It has no times.

    >>> [b.to_lists() for b in drift_stream([["a"]] * 9, [["b"]] * 2, position=1)]
    [[['a'], ['b'], ['b']]]
    """
    return DriftStream(
        before,
        after,
        whole("position", position, 0, 2**62),
        whole("width", width, 0, 2**62),
        None if n_transactions is None else whole("n_transactions", n_transactions, 0, 2**62),
        whole("seed", seed, 0, 2**63),
    )


class _Cursor:
    """Hands out a source's transactions in parts of any size."""

    def __init__(self, source: Any) -> None:
        self._batches = batches(source, lambda: CHUNK)
        self._rest: Batch | None = None
        self.n_taken = 0

    def take(self, n: int) -> list[Batch]:
        """The next n transactions, or all that are left. Their `values` are the items."""
        parts = []
        while n and (self._rest or self._advance()):
            assert self._rest is not None
            part, self._rest = self._rest.slice(0, n), self._rest.slice(n)
            values = part.values[part.offsets[0] : part.offsets[-1]]
            items = values.copy() if part.labels is None else part.labels[values]
            parts.append(Batch(part.offsets - part.offsets[0], items))
            n -= len(part)
            self.n_taken += len(part)
        return parts

    def _advance(self) -> Batch | None:
        self._rest = next(filter(len, self._batches), None)
        return self._rest


def _interleave(old: list[Batch], new: list[Batch], is_new: Array) -> Batch:
    offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in old + new]))
    items = np.concatenate([part.values for part in old + new])
    order = np.where(is_new, sum(map(len, old)) + is_new.cumsum(), (~is_new).cumsum()) - 1
    offsets, places = Rows(offsets, np.arange(len(items))).take(order)
    if items.dtype == np.int32:
        return Batch(offsets.astype(np.int32), items[places])
    return Batch(offsets.astype(np.int32), places.astype(np.int32), items)
