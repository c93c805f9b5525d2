"""Finding a step in an itemset's counts, where the segment and not the transaction is the unit.

`totals[t, i]` is the count of itemset i in the first t segments, and itemset 0 is the empty one.
A boundary t lies before segment t. docs/change.md gives the formulas.
"""

from collections.abc import Callable
from math import erfc, exp, log, pi, sqrt

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.change.findings import Boundary, Finding
from incmine.data.batch import Item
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
    totals: Array, starts: Array, dispersions: Array, min_ratio: float, least: float
) -> Array:
    """The itemsets that may have a step since their starts, by a look at a few boundaries.

    `least` is about half of the G that a step without dispersion needs.
    """
    work, found = np.empty((3, len(starts)), np.int32), np.empty(len(starts), np.int64)
    return found[
        : _screen(totals, starts, np.float32(least) * dispersions, min_ratio**0.75, work, found)
    ]


def best_steps(
    totals: Array, which: Array, starts: Array, spread: float, min_ratio: float
) -> Array:
    """For each itemset the likeliest step from its start on. One that is too small has p = 1.

    `spread` is the stream's `usual_spread`.
    """
    steps = np.zeros(len(which), STEP)
    steps["itemset"], steps["start"] = which, starts
    _fit(totals, spread, min_ratio, steps, np.empty((3, len(totals))))
    return steps


def findings_of(
    steps: Array,
    totals: Array,
    items_of: Callable[[int], tuple[Item, ...]],
    boundary: Callable[[int], Boundary],
) -> list[Finding]:
    """The steps with their counts and places, and with a span where a ramp fits better."""
    figures = np.empty((len(steps), 6), np.int64)
    _describe(totals, steps, np.empty((2, len(totals))), figures)
    stop, findings = boundary(len(totals) - 1), []
    for step, (a, b, n_a, n_b, first, last) in zip(steps.tolist(), figures.tolist(), strict=True):
        itemset, start, at, _, log_p, _ = step
        span = (boundary(first), boundary(last)) if first < last else None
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
    totals: Array, starts: Array, least: Array, min_ratio: float, work: Array, found: Array
) -> int:
    """The last 1, 2, 4, ... segments against the rest, in loops that vectorise.

    G needs logarithms. Pearson's χ² is about as large for a fall, and the distance between square
    roots for a rise, so both must reach `least`.
    """
    now, lag, n_itemsets = len(totals) - 1, 1, np.uint64(len(starts))
    for i in range(n_itemsets):
        work[0, i], work[1, i], work[2, i] = totals[starts[i], i], totals[starts[i], 0], 0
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
    for itemset in range(1, len(starts)):
        found[n_found] = itemset
        n_found += (work[2, itemset] != 0) & (now - starts[itemset] >= MIN_SEGMENTS)
    return n_found


@lean_kernel
def _fit(totals: Array, spread: float, min_ratio: float, steps: Array, work: Array) -> None:
    for index in range(len(steps)):
        step = steps[index]
        counts, sizes = _running(totals, step.itemset, step.start, work)
        at, g = _likeliest(counts, sizes, work[2])
        step.at, step.dispersion = step.start + at, 1
        if g > 0:
            a, n_a, total, n = counts[at], sizes[at], counts[-1], sizes[-1]
            x, y = a * (n - n_a), (total - a) * n_a
            step.direction = 1 if y > x else -1
            own, n_free = _dispersion(
                counts, sizes, at, at, a / n_a, (total - a) / (n - n_a) - a / n_a
            )
            if own > _TREND and g > _TREND * own:  # a trend is not noise
                first, last, base, rise = _ramp(counts, sizes, at)
                around, n_left = _dispersion(counts, sizes, first, last, base, rise)
                if last - first >= _MIN_RAMP and 2 * around < own:
                    own, n_free = around, n_left
            step.dispersion = max(own, 1 + spread * total / (len(counts) - 1) * (1 - total / n))
            if max(x, y) >= min_ratio * min(x, y):
                high, n_high = (total - a, n - n_a) if y > x else (a, n_a)
                skewed = 1 + g / _log_scale_square(counts, sizes, at, step.dispersion)
                step.log_p = _log_p(g, max(step.dispersion, skewed), n_free)
                if step.log_p <= WORTH_A_LOOK:  # G alone is too sure of small counts
                    exact = log_tail(int(high), int(n_high), int(total), int(n)) + log(2)
                    step.log_p = max(step.log_p, exact)


@lean_kernel
def _describe(totals: Array, steps: Array, work: Array, figures: Array) -> None:
    """For each step both counts, both sizes, and the first and last boundary of its move."""
    for index in range(len(steps)):
        step, line = steps[index], figures[index]
        counts, sizes = _running(totals, step.itemset, step.start, work)
        at = step.at - step.start
        a, b, n_a, n_b = counts[at], counts[-1] - counts[at], sizes[at], sizes[-1] - sizes[at]
        first, last, base, rise = _ramp(counts, sizes, at)
        gain = _ramp_likelihood(counts, sizes, first, last, base, rise)
        gain -= _likelihood(a, n_a) + _likelihood(b, n_b)
        if last - first < _MIN_RAMP or 2 * gain <= _RAMP_GAIN * step.dispersion:
            first = last = at
        line[0], line[1], line[2], line[3] = a, b, n_a, n_b
        line[4], line[5] = step.start + first, step.start + last


@inline
def _running(totals: Array, itemset: int, start: int, work: Array) -> tuple[Array, Array]:
    """An itemset's counts and the transactions, from a boundary up to each later one."""
    counts, sizes = work[0, : len(totals) - start], work[1, : len(totals) - start]
    for t in range(len(counts)):
        counts[t] = totals[start + t, itemset] - totals[start, itemset]
        sizes[t] = totals[start + t, 0] - totals[start, 0]
    return counts, sizes


@inline
def _likeliest(counts: Array, sizes: Array, pearson: Array) -> tuple[int, float]:
    """The boundary with the largest G. Logarithms are taken only where χ² is not far off."""
    total, n = counts[-1], sizes[-1]
    most = 0.0
    for t in range(1, len(counts) - 1):
        pearson[t] = (counts[t] * n - total * sizes[t]) ** 2 / max(sizes[t] * (n - sizes[t]), 1)
        most = max(most, pearson[t])
    best, best_at = -np.inf, 0
    for t in range(1, len(counts) - 1):
        if pearson[t] > 0.4 * most:
            fit = _likelihood(counts[t], sizes[t]) + _likelihood(total - counts[t], n - sizes[t])
            if fit > best:
                best, best_at = fit, t
    return best_at, 2 * (best - _likelihood(total, n))


@inline
def _likelihood(count: float, n: float) -> float:
    if not 0 < count < n:
        return 0.0
    return count * log(count / n) + (n - count) * log(1 - count / n)


@inline
def _dispersion(
    counts: Array, sizes: Array, first: int, last: int, base: float, rise: float
) -> tuple[float, int]:
    """How many times a binomial's variance the segments have about a step or a ramp."""
    squares, n_free = 0.0, -2 if first == last else -4
    for t in range(len(counts) - 1):
        size, support = sizes[t + 1] - sizes[t], base + rise * _climbed(t, first, last)
        variance = size * support * (1 - support)
        excess = counts[t + 1] - counts[t] - support * size
        squares += excess * excess / max(variance, 1e-9 if first == last else 1.0)
        n_free += size > 0
    return squares / max(n_free, 1), n_free


@inline
def _climbed(segment: int, first: int, last: int) -> float:
    """How much of a move between two boundaries a segment has made, from 0 to 1."""
    if first <= segment < last:
        return (segment - first + 0.5) / (last - first)
    return 1.0 if segment >= last else 0.0


@inline
def _log_scale_square(counts: Array, sizes: Array, at: int, dispersion: float) -> float:
    """The step's z² if the variance beyond the binomial's were all, and multiplied the support.

    Such noise doubles a support as readily as it halves it, which makes a high segment less rare.
    """
    end, total, n = len(counts) - 1, counts[-1], sizes[-1]
    spread, share = (dispersion - 1) * end / (total * (1 - total / n)), 0.0
    for t in range(end):
        share += ((sizes[t + 1] - sizes[t]) / (sizes[at] if t < at else n - sizes[at])) ** 2
    ratio = (total - counts[at] + 0.5) / (n - sizes[at]) * sizes[at] / (counts[at] + 0.5)
    return max(log(ratio) ** 2, 1e-9) / max(spread * share, 1e-300)


@inline
def _log_p(g: float, dispersion: float, n_free: int) -> float:
    """Student's tail, in which only the variance beyond the binomial's is uncertain."""
    square = g / dispersion
    if dispersion > 1:
        freedom = max(n_free, MIN_SEGMENTS - 2) * (dispersion / (dispersion - 1)) ** 2
        square = (freedom - 0.5) * np.log1p(square / freedom)
    if square < 1000:
        return log(erfc(sqrt(square / 2)))
    return -(square + log(pi * square / 2)) / 2


@inline
def _ramp(counts: Array, sizes: Array, at: int) -> tuple[int, int, float, float]:
    """The straight rise or fall around `at` that fits best: its boundaries, its base and its rise.

    The fit is by least squares on x, which climbs by 1 with each segment between the boundaries.
    """
    end, total, n = len(counts) - 1, counts[-1], sizes[-1]
    best, found, first = 0.0, (at, at, total / n, 0.0), at
    while first >= 0:
        sum_x = sum_xx = sum_xy = 0.0
        for last in range(first + 1, end + 1):
            x, width = last - first - 0.5, last - first
            size, rest = sizes[last] - sizes[last - 1], n - sizes[last]
            sum_x += x * size
            sum_xx += x * x * size
            sum_xy += x * (counts[last] - counts[last - 1])
            if last >= at:
                mean = (sum_x + width * rest) / n
                covariance = sum_xy + width * (total - counts[last]) - mean * total
                variance = sum_xx + width * width * rest - mean * mean * n
                if variance > 0 and covariance * covariance > best * variance:
                    slope = covariance / variance
                    best = slope * covariance
                    found = first, last, total / n - slope * mean, slope * width
        first -= 1 + (at - first) // 8
    return found


@inline
def _ramp_likelihood(
    counts: Array, sizes: Array, first: int, last: int, base: float, rise: float
) -> float:
    """Least squares do not know that a rare itemset varies less, so the likelihood decides."""
    total, start, end = 0.0, 0, len(counts) - 1
    while start < end:
        stop = first if start < first else end if start >= last else start + 1
        count, size = counts[stop] - counts[start], sizes[stop] - sizes[start]
        support = min(max(base + rise * _climbed(start, first, last), 1e-9), 1 - 1e-9)
        total += count * log(support) + (size - count) * log(1 - support)
        start = stop
    return total
