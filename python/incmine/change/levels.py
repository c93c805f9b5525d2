"""Where each watched itemset's present *level* began: the counts in which a step is looked for.

A level begins at the itemset's last reported step. Once an itemset has gone to and fro, its level
reaches back over that, so that the next such move has a precedent and is no news.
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
)
MARK = np.dtype(
    [(name, np.int32) for name in (*_BOUNDARIES, "direction", "n_steps")] + [("dispersion", "f4")]
)


def new_marks(n_itemsets: int, known: int, now: int) -> Array:
    return np.full(
        n_itemsets, np.array((known, now, known, known + MIN_SEGMENTS, 0, 0, 0, 1), MARK)
    )


def shift(marks: Array, n_segments: int) -> None:
    """For a series that has lost so many of its oldest segments."""
    for name in _BOUNDARIES:
        marks[name] = np.maximum(marks[name] - n_segments, 0)
    marks["n_steps"][marks["last"] == 0] = 0


def restart(marks: Array, which: Array, starts: Array) -> None:
    """Begin levels of which nothing is known."""
    marks["start"][which], marks["ready"][which] = starts, starts + MIN_SEGMENTS


def record(marks: Array, which: Array, steps: Array) -> None:
    """Begin levels at reported steps. They need not wait to learn their dispersion."""
    marks["start"][which] = marks["last"][which] = steps["at"]
    marks["ready"][which] = steps["at"] + 2
    marks["direction"][which], marks["dispersion"][which] = steps["direction"], steps["dispersion"]
    marks["n_steps"][which] += 1


def reach_back(marks: Array, steps: Array, totals: Array) -> None:
    """Where these steps return to an earlier support, let their levels begin with that."""
    starts = steps["at"].copy()
    _homes(totals, steps, marks["known"][steps["itemset"]], starts)
    marks["start"][steps["itemset"]] = starts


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


@lean_kernel
def _homes(totals: Array, steps: Array, known: Array, starts: Array) -> None:
    """The stretch before the old level that is furthest beyond the middle, by Kadane's method."""
    for index in range(len(steps)):
        step = steps[index]
        middle, first = _middle(totals, step), known[index]
        most = _beyond(totals, step, middle, step.at, len(totals) - 1) / 2
        for stop in range(known[index] + 1, step.start + 1):
            excess = _beyond(totals, step, middle, first, stop)
            if excess <= 0:
                first = stop
            elif excess > most:
                most, starts[index] = excess, first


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
