"""Fitting a step or a ramp to one itemset. `counts` and `sizes` are running sums from 0."""

from math import erfc, log, pi, sqrt

import numpy as np

from incmine.arrays.jit import Array, inline

_MANY = 14  # degrees of freedom: two weeks of days, so that a weekly peak is not alone
_LEAST_FREEDOM = 6  # a shorter level has the dispersion of the one before it


@inline
def running(totals: Array, itemset: int, start: int, work: Array) -> tuple[Array, Array]:
    """An itemset's counts and the transactions, from a boundary up to each later one."""
    counts, sizes = work[0, : len(totals) - start], work[1, : len(totals) - start]
    for t in range(len(counts)):
        counts[t] = totals[start + t, itemset] - totals[start, itemset]
        sizes[t] = totals[start + t, 0] - totals[start, 0]
    return counts, sizes


@inline
def likeliest(counts: Array, sizes: Array, pearson: Array) -> tuple[int, float]:
    """The boundary with the largest G. It is computed only where χ² is large."""
    total, n = counts[-1], sizes[-1]
    most = 0.0
    for t in range(1, len(counts) - 1):
        pearson[t] = (counts[t] * n - total * sizes[t]) ** 2 / max(sizes[t] * (n - sizes[t]), 1)
        most = max(most, pearson[t])
    best, best_at = -np.inf, 0
    for t in range(1, len(counts) - 1):
        if pearson[t] > 0.4 * most:
            fit = likelihood(counts[t], sizes[t]) + likelihood(total - counts[t], n - sizes[t])
            if fit > best:
                best, best_at = fit, t
    return best_at, 2 * (best - likelihood(total, n))


@inline
def likelihood(count: float, n: float) -> float:
    if not 0 < count < n:
        return 0.0
    return count * log(count / n) + (n - count) * log(1 - count / n)


@inline
def dispersion_about(
    counts: Array, sizes: Array, first: int, last: int, base: float, rise: float
) -> tuple[float, int]:
    """How many times a binomial's variance the segments have about a step or a ramp.

    Among many, a single segment that makes up most of that is a spike, and is left out.
    """
    squares, largest, n_free = 0.0, 0.0, -2 if first == last else -4
    for t in range(len(counts) - 1):
        size, support = sizes[t + 1] - sizes[t], base + rise * _climbed(t, first, last)
        variance = size * support * (1 - support)
        excess = counts[t + 1] - counts[t] - support * size
        square = excess * excess / max(variance, 1e-9 if first == last else 1.0)
        squares, largest = squares + square, max(largest, square)
        n_free += size > 0
    if n_free >= _MANY and 3 * largest > 2 * squares:
        squares, n_free = squares - largest, n_free - 1
    return squares / max(n_free, 1), n_free


@inline
def _climbed(segment: int, first: int, last: int) -> float:
    """How much of a move between two boundaries a segment has made, from 0 to 1."""
    if first <= segment < last:
        return (segment - first + 0.5) / (last - first)
    return 1.0 if segment >= last else 0.0


@inline
def log_scale_square(counts: Array, sizes: Array, at: int, dispersion: float) -> float:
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
def student_tail(g: float, dispersion: float, n_free: int) -> float:
    """Student's tail, in which only the variance beyond the binomial's is uncertain."""
    square = g / dispersion
    if dispersion > 1:
        freedom = max(n_free, _LEAST_FREEDOM) * (dispersion / (dispersion - 1)) ** 2
        square = (freedom - 0.5) * np.log1p(square / freedom)
    if square < 1000:
        return log(erfc(sqrt(square / 2)))
    return -(square + log(pi * square / 2)) / 2


@inline
def best_ramp(counts: Array, sizes: Array, at: int) -> tuple[int, int, float, float]:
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
def ramp_likelihood(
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
