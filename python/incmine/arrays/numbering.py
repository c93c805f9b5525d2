"""Small consecutive numbers for items of any size, so that arrays can be indexed by item."""

from collections.abc import Callable

import numpy as np

from incmine.arrays.bits import lowest_bit
from incmine.arrays.jit import Array, lean_kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Numbering:
    """Gives the distinct items the codes 0, 1, ... as they first appear, over many calls."""

    def __init__(self, n_items: int) -> None:
        """`n_items` is how many are expected, with their repeats."""
        self.n_codes = 0
        self._allocate(min(max(2 << n_items.bit_length(), 1024), 2**16))

    def _allocate(self, n_slots: int) -> None:
        self._slots, self._keys = np.zeros(n_slots, np.uint32), np.empty(n_slots // 3, np.int64)

    @property
    def keys(self) -> Array:
        """The item of each code."""
        return self._keys[: self.n_codes]

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes + self._keys.nbytes

    def codes(self, items: Array, reserve: Callable[[int], None] | None = None) -> Array:
        """The uint32 code of each of these int64 items.

        `reserve` is told the bytes of a larger table before that is made, and may refuse.
        """
        codes = np.empty(len(items), np.uint32)
        while (n_codes := _number(self._slots, self._keys, self.n_codes, items, codes)) < 0:
            known, factor = self._keys, 4 if len(self._slots) < 2**22 else 2
            if reserve:
                reserve(factor * self.nbytes)
            self._allocate(factor * len(self._slots))
            self.n_codes = _number(self._slots, self._keys, 0, known, np.empty(len(known), "u4"))
        self.n_codes = n_codes
        return codes


def number(items: Array) -> tuple[Array, Array]:
    """The codes of a new numbering, and its keys: `items == keys[codes]`."""
    numbering = Numbering(len(items))
    return numbering.codes(items), numbering.keys


@lean_kernel
def _number(slots: Array, keys: Array, n_codes: int, items: Array, codes: Array) -> int:
    """Hash with linear probing; a slot holds a code plus 1. Gives -1 once `keys` is full."""
    shift, mask = np.uint64(64 - lowest_bit(len(slots))), np.uint64(len(slots) - 1)
    for at, item in enumerate(items):
        slot = (np.uint64(item) * GOLDEN) >> shift
        while slots[slot] and keys[slots[slot] - np.uint32(1)] != item:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            if n_codes == len(keys):
                return -1
            keys[n_codes] = item
            n_codes += 1
            slots[slot] = n_codes
        codes[np.uint64(at)] = slots[slot] - 1
    return n_codes
