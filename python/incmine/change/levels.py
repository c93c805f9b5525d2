"""Where each watched itemset's present *level* began: the counts in which a step is looked for.

A level begins at the itemset's last reported step, or where it last came back from a usual move.
"""

from typing import Any

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.change.steps import MIN_SEGMENTS

_BOUNDARIES = (
    "known",  # since when there are counts
    "named",  # when the itemset last was a candidate
    "start",  # of its level
    "ready",  # from when on the level is long enough for a step
    "last",  # its last reported step, which had `direction` and `dispersion`
    "turn",  # the last of those that went the other way than the one before
    "former_turn",
)
# `period` has the segments between its last two turns in the same direction.
MARK = np.dtype(
    [(name, np.int32) for name in (*_BOUNDARIES, "direction", "n_turns", "period")]
    + [("dispersion", np.float32)]
)


def new_marks(n_itemsets: int, known: int, now: int) -> Array:
    mark = np.zeros(1, MARK)
    mark["known"], mark["named"], mark["dispersion"] = known, now, 1
    restart(mark, np.array([0]), np.array([known]))
    return mark.repeat(n_itemsets)


def shift(marks: Array, n_segments: int) -> None:
    """For a series that has lost so many of its oldest segments."""
    for name in _BOUNDARIES:
        marks[name] = np.maximum(marks[name] - n_segments, 0)
    is_forgotten = marks["last"] == 0
    marks["n_turns"][is_forgotten] = marks["direction"][is_forgotten] = 0


def restart(marks: Array, which: Array, starts: Array) -> None:
    """Begin levels of which nothing is known."""
    marks["start"][which], marks["ready"][which] = starts, starts + MIN_SEGMENTS


def record(marks: Array, which: Array, steps: Array, n_waited: int) -> None:
    """Begin levels at reported steps, in which a step is looked for after so many segments."""
    is_turn = marks["direction"][which] != steps["direction"]
    turned, at = marks[which[is_turn]], steps["at"][is_turn]
    turned["period"] = np.where(turned["former_turn"], at - turned["former_turn"], turned["period"])
    turned["former_turn"], turned["turn"] = turned["turn"], at
    turned["n_turns"] += 1
    marks[which[is_turn]] = turned
    marks["start"][which] = marks["last"][which] = steps["at"]
    marks["ready"][which] = steps["at"] + n_waited
    marks["direction"][which], marks["dispersion"][which] = steps["direction"], steps["dispersion"]


def has_come_back(totals: Array, step: np.void) -> bool:
    """Whether the newest segment is nearer to the support before a step than to that after it."""
    sums = totals[[step["start"], step["at"], -1, -2, -1]][:, [0, step["itemset"]]]
    sizes, counts = np.diff(sums, axis=0)[[0, 1, 3]].T
    before, after, newest = counts / np.maximum(sizes, 1)
    return abs(newest - before) < abs(newest - after)


def have_precedents(totals: Array, steps: Array) -> Array:
    """Whether each step's longer side has gone halfway to the other for as long, and come back."""
    found = np.zeros(len(steps), bool)
    _precedents(totals, steps, found)
    return found


@lean_kernel
def _precedents(totals: Array, steps: Array, found: Array) -> None:
    for index in range(len(steps)):
        step = steps[index]
        n_a, n_b, middle = step.at - step.start, len(totals) - 1 - step.at, _middle(totals, step)
        for first in range(step.start, step.at - n_b):
            found[index] |= _beyond(totals, step, middle, first, first + n_b) >= 0
        for first in range(step.at + 1, len(totals) - n_a):
            found[index] |= _beyond(totals, step, middle, first, first + n_a) <= 0


@inline
def _middle(totals: Array, step: Any) -> float:
    """The support halfway between the two sides of a step."""
    i, start, at, now = step.itemset, step.start, step.at, len(totals) - 1
    before = (totals[at, i] - totals[start, i]) / (totals[at, 0] - totals[start, 0])
    return (before + (totals[now, i] - totals[at, i]) / (totals[now, 0] - totals[at, 0])) / 2


@inline
def _beyond(totals: Array, step: Any, support: float, start: int, stop: int) -> float:
    """By how many transactions a stretch passes a support in the step's direction."""
    count = totals[stop, step.itemset] - totals[start, step.itemset]
    return step.direction * (count - support * (totals[stop, 0] - totals[start, 0]))
