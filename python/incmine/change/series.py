"""The watched itemsets, with their counts in each of the last segments."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import (
    Parts,
    cut,
    loaded_parts,
    n_rows_of,
    size_of,
    stored_parts,
    unpacked,
)
from incmine.base.snapshot import State
from incmine.change import levels
from incmine.change.contrast import DEFAULT_MAX_LENGTH
from incmine.search.short import PAD, LineCounter, indexed, places

KEPT_SEGMENTS, KEPT_ROWS = 24, 16_000  # to count new itemsets in: whichever is more
MOST_WATCHED = 40_000

Sides = tuple[Parts, ...]  # the transactions of a segment: all, or those of a group and the rest


class Series:
    """`totals[side, t, i]` counts itemset i up to boundary t. The last boundary is `now`.

    Itemset 0 is the empty one, and every subset of an itemset is watched too.
    """

    def __init__(self, n_sides: int) -> None:
        self.now = 0
        self.recent: list[Sides] = []
        lines, totals = np.full((1, DEFAULT_MAX_LENGTH), PAD), np.zeros((n_sides, 1, 1), np.int32)
        self._set(lines, totals, levels.new_marks(1, 0, 0), np.ones(1, np.float32))

    def _set(self, lines: Array, totals: Array, marks: Array, dispersions: Array) -> None:
        self.lines, self.totals, self.marks, self.dispersions = lines, totals, marks, dispersions
        self.table, self._counter = indexed(lines), LineCounter(lines)
        self.n_items = int(np.count_nonzero(lines[:, 1] == PAD)) - 1

    def keys(self) -> Iterator[Array]:
        yield self.lines[self.lines != PAD]
        yield from (unpacked(part).items for part in chain(*chain(*self.recent)))

    def append(self, sides: Sides) -> None:
        counts = [self._counter.counts(parts) for parts in sides]
        if self.now + 1 == self.totals.shape[1]:
            self.totals = np.concatenate((self.totals, self._spare_rows(len(self.lines))), axis=1)
        np.add(self.totals[:, self.now], counts, out=self.totals[:, self.now + 1], casting="unsafe")
        self.now += 1
        self.recent.append(sides)

    def _spare_rows(self, n_itemsets: int) -> Array:
        return np.zeros((len(self.totals), KEPT_SEGMENTS + 1, n_itemsets), np.int32)

    def last(self, n_segments: int, side: int) -> Parts:
        return self.between(self.now - n_segments, self.now, side)

    def between(self, start: int, stop: int, side: int) -> Parts:
        """The transactions between two boundaries, as far as they are kept."""
        first = self.now - len(self.recent)
        kept = self.recent[max(start - first, 0) : max(stop - first, 0)]
        return tuple(chain(*(sides[side] for sides in kept)))

    def item_places(self, which: Array | slice) -> Array:
        """For each place in these itemsets, its item alone; the empty itemset for padding."""
        items = self.lines[which]
        singles = np.full((items.size, items.shape[1]), PAD)
        singles[:, 0] = items.ravel()
        return places(singles, self.table).reshape(items.shape)

    def rest_places(self, which: Array) -> Array:
        """For each place in these itemsets, the itemset without that item."""
        lines = self.lines[which]
        rests = np.sort(np.where(np.eye(lines.shape[1], dtype=bool), PAD, lines[:, None]))
        return places(rests.reshape(-1, lines.shape[1]), self.table).reshape(lines.shape)

    def last_steps(self, which: Array | slice, before: Array | int) -> Array:
        """For each itemset, the last reported step of one of its items before a boundary."""
        items = self.item_places(which)
        lasts = self.marks["last"][items] * (items > 0)
        return (lasts * (lasts < before)).max(axis=1)

    def follow_items(self, before: int) -> None:
        """Let a longer itemset begin a new level where one of its items has made a step."""
        latest, marks = self.last_steps(slice(None), before), self.marks
        which = np.flatnonzero(latest > np.maximum(marks["start"], marks["last"]))
        levels.restart(marks, which, latest[which])

    def watch(self, lines: Array) -> None:
        if len(lines):
            self.admit(self.name(lines))

    def name(self, lines: Array) -> Array:
        """Note that these itemsets are candidates, and give those that are not watched."""
        at = places(lines, self.table)
        self.marks["named"][at[at >= 0]] = self.now
        return lines[at < 0]

    def admit(self, lines: Array) -> None:
        """Watch new itemsets, from as far back as there are transactions."""
        if not len(lines):
            return
        known, n_old = self.now - len(self.recent), len(self.lines)
        totals = np.zeros((*self.totals.shape[:2], n_old + len(lines)), np.int32)
        totals[:, : self.now + 1, :n_old] = self.totals[:, : self.now + 1]
        counter = LineCounter(lines)
        counts = [[counter.counts(parts) for parts in sides] for sides in self.recent]
        totals[:, known + 1 : self.now + 1, n_old:] = np.cumsum(counts, axis=0).swapaxes(0, 1)
        self._set(
            np.concatenate((self.lines, lines)),
            totals,
            np.concatenate((self.marks, levels.new_marks(len(lines), known, self.now))),
            np.concatenate((self.dispersions, np.ones(len(lines), np.float32))),
        )

    def forget(self, n_segments: int, unnamed_since: int, most_bytes: int) -> None:
        """Drop so many of the oldest segments, and the itemsets not named since a boundary.

        A subset is named whenever its superset is, so it is not dropped before that.
        """
        sizes = self.totals[:, : self.now + 1, 0].sum(axis=0)
        n_kept = max(KEPT_SEGMENTS, self.now - int(sizes.searchsorted(sizes[-1] - KEPT_ROWS)))
        del self.recent[: -min(n_kept, self.now - n_segments)]
        nbytes = np.cumsum([sum(map(size_of, sides)) for sides in reversed(self.recent)])
        del self.recent[: -max(int(nbytes.searchsorted(most_bytes)), 1)]

        named = self.marks["named"]
        named[0] = self.now
        # One that came back while its last step is in the kept rows would show that step again.
        unnamed_since = min(unnamed_since, self.now - len(self.recent) - KEPT_SEGMENTS)
        if len(named) > MOST_WATCHED:
            unnamed_since = max(unnamed_since, np.sort(named)[-MOST_WATCHED] + 1)
        kept = np.flatnonzero(named >= min(unnamed_since, self.now))
        totals = self.totals[:, n_segments : self.now + 1].take(kept, axis=2)
        totals = np.concatenate((totals - totals[:, :1], self._spare_rows(len(kept))), axis=1)
        marks = self.marks[kept]
        levels.shift(marks, n_segments)
        self.now -= n_segments
        self._set(self.lines[kept], totals, marks, np.maximum(self.dispersions[kept] / 2, 1))

    def state(self) -> State:
        runs = list(chain(*self.recent))
        return {
            "lines": self.lines,
            "totals": self.totals[:, : self.now + 1],
            "marks": self.marks,
            "dispersions": self.dispersions,
            "rows": stored_parts(chain(*runs)),
            "sizes": list(map(n_rows_of, runs)),
        }

    @classmethod
    def from_state(cls, state: State) -> "Series":
        series = cls(n_sides := len(state["totals"]))
        series._set(*(state[name] for name in ("lines", "totals", "marks", "dispersions")))
        runs = list(cut(loaded_parts(state["rows"]), state["sizes"]))
        series.recent = [tuple(runs[at : at + n_sides]) for at in range(0, len(runs), n_sides)]
        series.now = series.totals.shape[1] - 1
        return series
