"""Fisher's exact test, in logarithms, so that even the smallest p-values can be told apart.

A table is given as: `both` rows are among `left` chosen ones and among `right` others, out of
`among`. Under chance, `both` is hypergeometric.
"""

from math import exp, lgamma, log

import numpy as np

from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.base.limits import poll_cancel

_TIE = 1e-7  # chances that differ by less are equal, as R's fisher.test has it
_CHUNK = 20_000  # tests between looks at Ctrl-C; an untuned guess


def log_p_values(*table: Array | int, is_two_sided: bool = False) -> Array:
    """For each table, the chance of so large a `both` or, if two-sided, of any as unlikely."""
    tables = np.array(np.broadcast_arrays(*table), np.int64).T.copy()
    logs = np.empty(len(tables))
    for start in range(0, len(tables), _CHUNK):
        poll_cancel()
        _test(tables[start : start + _CHUNK], is_two_sided, logs[start:])
    return logs


@lean_kernel
def _test(tables: Array, is_two_sided: bool, logs: Array) -> None:
    for at in range(len(tables)):
        both, left, right, among = tables[at, 0], tables[at, 1], tables[at, 2], tables[at, 3]
        if is_two_sided:
            logs[at] = _log_both_tails(both, left, right, among)
        else:
            logs[at] = log_tail(both, left, right, among)


@inline
def log_tail(both: int, left: int, right: int, among: int) -> float:
    """The chance of at least `both`."""
    if both <= max(left + right - among, 0):
        return 0.0
    is_above = both * among >= left * right
    if not is_above:  # the short way round: 1 less the chance that `left` misses so many more
        both, right = left - both + 1, among - right
    far = _log_far_tail(both, left, right, among)
    return far if is_above else log(1 - exp(far))


@inline
def _log_far_tail(both: int, left: int, right: int, among: int) -> float:
    """`log_tail` for a `both` from the mean on, where the terms soon vanish."""
    total = term = 1.0
    for k in range(both, min(left, right)):
        term *= (left - k) * (right - k) / ((k + 1) * (among - left - right + k + 1))
        total += term
        if term < 1e-17 * total:
            break
    return _log_chance(both, left, right, among) + log(total)


@inline
def _log_both_tails(both: int, left: int, right: int, among: int) -> float:
    mode = (left + 1) * (right + 1) // (among + 2)
    if both < mode:
        both, right = left - both, among - right
        mode = left - mode
    bound = _log_chance(both, left, right, among) + _TIE
    likely, unlikely = mode, max(left + right - among, 0) - 1
    if _log_chance(mode, left, right, among) <= bound:
        return 0.0
    while likely - unlikely > 1:  # the other tail begins where the chance falls to the bound
        middle = (likely + unlikely) // 2
        if _log_chance(middle, left, right, among) <= bound:
            unlikely = middle
        else:
            likely = middle
    near = _log_far_tail(both, left, right, among)
    if unlikely < max(left + right - among, 0):
        return near
    other = _log_far_tail(left - unlikely, left, among - right, among)
    return min(near + log(1 + exp(other - near)), 0.0)


@inline
def _log_chance(both: int, left: int, right: int, among: int) -> float:
    ways = _log_choices(right, both) + _log_choices(among - right, left - both)
    return ways - _log_choices(among, left)


@inline
def _log_choices(n: int, k: int) -> float:
    return lgamma(n + 1.0) - lgamma(k + 1.0) - lgamma(n - k + 1.0)
