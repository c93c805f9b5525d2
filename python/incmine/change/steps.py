"""Finding a step in an itemset's counts, where the segment and not the transaction is the unit.

`totals[t, i]` is the count of itemset i in the first t segments, and itemset 0 is the empty one.
A boundary t lies before segment t. docs/findings.md states the rule.
"""

from collections.abc import Callable
from math import exp, log

import numpy as np

from incmine.arrays.jit import Array, lean_kernel
from incmine.change.extents import Extents
from incmine.change.findings import Finding, ItemTuple
from incmine.change.shapes import (
    best_ramp,
    dispersion_about,
    likeliest,
    likelihood,
    log_scale_square,
    ramp_likelihood,
    running,
    student_tail,
)
from incmine.search.fisher import log_tail

MIN_SEGMENTS = 8  # any eight hold a whole week of days, so no weekend looks like a step in them
WORTH_A_LOOK = log(1e-3)  # no step with a larger p is ever reported
_MIN_RAMP = 3  # segments; fewer are a step that fell inside a segment
_TREND = 8.0  # from this dispersion about a step on, that about a ramp is tried too
_RAMP_GAIN = 4.0  # the G by which a ramp must fit better than the step

STEP = np.dtype(
    [(name, np.int64) for name in ("itemset", "start", "at", "direction")]
    + [("log_p", np.float64), ("dispersion", np.float64)]
)


def suspects(
    totals: Array, marks: Array, dispersions: Array, min_ratio: float, least: float
) -> Array:
    """The itemsets that may have a step in their levels, by a look at a few boundaries.

    `least` is about half of the G that a step without dispersion needs.
    """
    work, found = np.empty((3, len(marks)), np.int32), np.empty(len(marks), np.int64)
    n_found = _screen(totals, marks, np.float32(least) * dispersions, min_ratio**0.75, work, found)
    return found[:n_found]


def best_steps(totals: Array, which: Array, marks: Array, min_ratio: float, spread: float) -> Array:
    """For each itemset the likeliest step in its level. One that is too small has p = 1.

    `marks` are those of these itemsets, and `spread` is the stream's `usual_spread`.
    """
    steps = np.zeros(len(which), STEP)
    steps["itemset"] = which
    _fit(totals, marks, spread, min_ratio, steps, np.empty((3, len(totals))))
    return steps


def findings_of(
    steps: Array,
    totals: Array,
    items_of: Callable[[int], ItemTuple],
    extents: Extents,
) -> list[Finding]:
    """The steps with their counts and places, and with a span where a ramp fits better."""
    figures = np.empty((len(steps), 6), np.int64)
    _describe(totals, steps, np.empty((2, len(totals))), figures)
    boundary = extents.boundary
    stop, findings = boundary(len(totals) - 1), []
    for step, (a, b, n_a, n_b, first, last) in zip(steps.tolist(), figures.tolist(), strict=True):
        itemset, start, at, _, log_p, _ = step
        span = (boundary(first), boundary(last)) if first < last else extents.gap(at)
        places = boundary(start), boundary(at), stop, span
        findings.append(Finding(items_of(itemset), a, b, n_a, n_b, exp(log_p), *places))
    return findings


def usual_spread(totals: Array) -> float:
    """The variance of a typical support from segment to segment beyond chance, over its square.

    Medians of the differences between neighbours are used, which a step does not disturb.
    """
    counts = np.diff(totals[:, :: totals.shape[1] // 100 + 1], axis=0)
    sizes, counts = counts[:, :1], counts[:, 1:]
    supports = counts.sum(axis=0) / max(sizes.sum(), 1)
    is_usable = (supports * sizes.mean() >= 2) & (supports < 0.9)
    counts, sizes = counts[sizes[:, 0] > 0][:, is_usable], sizes[sizes[:, 0] > 0]
    if counts.shape[1] < 3 or len(sizes) < 3:
        return 0.0
    supports = supports[is_usable]
    squares = np.diff(counts / sizes, axis=0) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
    dispersions = _median(squares) / (0.455 * supports * (1 - supports))  # the median of χ²
    return max(float(_median((dispersions - 1) / (sizes.mean() * supports * (1 - supports)))), 0)


def _median(values: Array) -> Array:
    middle = (len(values) - 1) // 2
    return np.partition(values, middle, axis=0)[middle]


@lean_kernel
def _screen(
    totals: Array, marks: Array, least: Array, min_ratio: float, work: Array, found: Array
) -> int:
    """The last 1, 2, 4, ... segments against the rest, in loops that vectorise.

    G needs logarithms. Pearson's χ² is about as large for a fall, and the distance between square
    roots for a rise, so both must reach `least`.
    """
    now, lag, n_itemsets = len(totals) - 1, 1, np.uint64(len(marks))
    for i in range(n_itemsets):
        start = marks[i].start
        work[0, i], work[1, i], work[2, i] = totals[start, i], totals[start, 0], 0
    ratio, zero = np.float32(min_ratio), np.float32(0)
    while lag < now:
        at = now - lag
        n_b, size = np.float32(totals[now, 0] - totals[at, 0]), totals[at, 0]
        for i in range(n_itemsets):
            a, n_a = np.float32(totals[at, i] - work[0, i]), np.float32(size - work[1, i])
            b = np.float32(totals[now, i] - totals[at, i])
            x, y, n = a * n_b, b * n_a, n_a + n_b
            is_far = (x - y) * (x - y) * n > least[i] * (a + b) * (n - a - b) * n_a * n_b
            is_far &= np.float32(6) * (x + y - np.float32(2) * np.sqrt(x * y)) > least[i] * n
            work[2, i] |= (n_a > zero) & is_far & ((x >= ratio * y) | (y >= ratio * x))
        lag *= 2
    n_found = 0
    for itemset in range(1, len(marks)):
        found[n_found] = itemset
        n_found += (work[2, itemset] != 0) & (now >= marks[itemset].ready)
    return n_found


@lean_kernel
def _fit(
    totals: Array, marks: Array, spread: float, min_ratio: float, steps: Array, work: Array
) -> None:
    for index in range(len(steps)):
        step, mark = steps[index], marks[index]
        counts, sizes = running(totals, step.itemset, mark.start, work)
        at, g = likeliest(counts, sizes, work[2])
        step.start, step.at = mark.start, mark.start + at
        # A short level varies at least as much as the one before it did.
        step.dispersion = mark.dispersion if len(counts) <= MIN_SEGMENTS else 1
        if g > 0:
            a, n_a, total, n = counts[at], sizes[at], counts[-1], sizes[-1]
            x, y = a * (n - n_a), (total - a) * n_a
            step.direction = 1 if y > x else -1
            own, n_free = dispersion_about(
                counts, sizes, at, at, a / n_a, (total - a) / (n - n_a) - a / n_a
            )
            if own > _TREND and g > _TREND * own:  # a trend is not noise
                first, last, base, rise = best_ramp(counts, sizes, at)
                around, n_left = dispersion_about(counts, sizes, first, last, base, rise)
                if last - first >= _MIN_RAMP and 2 * around < own:
                    own, n_free = around, n_left
            usual = 1 + spread * total / (len(counts) - 1) * (1 - total / n)
            step.dispersion = max(step.dispersion, own, usual)
            if max(x, y) >= min_ratio * min(x, y):
                high, n_high = (total - a, n - n_a) if y > x else (a, n_a)
                skewed = 1 + g / log_scale_square(counts, sizes, at, step.dispersion)
                step.log_p = student_tail(g, max(step.dispersion, skewed), n_free)
                if step.log_p <= WORTH_A_LOOK:  # G alone is too sure of small counts
                    exact = log_tail(int(high), int(n_high), int(total), int(n)) + log(2)
                    step.log_p = max(step.log_p, exact)


@lean_kernel
def _describe(totals: Array, steps: Array, work: Array, figures: Array) -> None:
    """For each step both counts, both sizes, and the first and last boundary of its move."""
    for index in range(len(steps)):
        step, line = steps[index], figures[index]
        counts, sizes = running(totals, step.itemset, step.start, work)
        at = step.at - step.start
        a, b, n_a, n_b = counts[at], counts[-1] - counts[at], sizes[at], sizes[-1] - sizes[at]
        first, last, base, rise = best_ramp(counts, sizes, at)
        gain = ramp_likelihood(counts, sizes, first, last, base, rise)
        gain -= likelihood(a, n_a) + likelihood(b, n_b)
        if last - first < _MIN_RAMP or 2 * gain <= _RAMP_GAIN * step.dispersion:
            first = last = at
        line[0], line[1], line[2], line[3] = a, b, n_a, n_b
        line[4], line[5] = step.start + first, step.start + last
