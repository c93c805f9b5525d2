"""The bounds on leverage and on Fisher's p that close an itemset's roles."""

from typing import Any

from incmine.arrays.jit import Array, inline
from incmine.arrays.lookup import HashedRows, position
from incmine.search.rules.layout import IN_ANTECEDENT, Data, Goal, Work

_FEW = 64  # above this count, a bound on p seldom saves what it costs
_ROUNDING = 0.01  # far above the error of a sum of logarithms


@inline
def least_hits(
    data: Data, table: HashedRows, sets: Array, work: Work, goal: Goal, at: int, commonest: int
) -> int:
    """What an extension of this itemset needs to be worth a look at its other subsets.

    Each rule over the extension has a test of this itemset's rows among those of one of its
    subsets. The tests of longer rules are bounded as in `_keep_role`.
    """
    n, count, length = len(data.is_hit), sets[at].count, work.itemsets.shape[1]
    among = n if length == 2 else count
    for j in range(1, length if length > 2 else 0):
        among = max(among, sets[_find_without(table, work, 0, j)].count)
    hits, later = (goal.least + n - 1) // n, min(among, commonest)
    while hits <= min(count, _FEW):
        log_p = _log_choose(data, count, hits) - _log_choose(data, among, hits)
        log_later_p = -_log_choose(data, later, min(hits, later // 2))
        if log_p <= goal.log_alpha + _ROUNDING or log_later_p <= goal.log_later + _ROUNDING:
            break
        hits += 1
    return hits


@inline
def judge(data: Data, table: HashedRows, sets: Array, work: Work, goal: Goal, line: Any) -> None:
    """Fill in the roles, the ceiling and the rules of the itemset in `work`."""
    itemset, subsets, n = work.itemsets[0], work.itemsets[2], len(data.is_hit)
    line.roles = line.rules = line.ceiling = 0
    roles, rarest = -1, n
    for j in range(len(itemset)):
        subsets[j] = _find_without(table, work, j, j)
        if subsets[j] < 0:
            return
        own = sets[subsets[j]].roles
        roles &= own & ((2 << j) - 1) | (own & IN_ANTECEDENT) << (j + 1) | own >> (j + 1) << (j + 2)
        rarest = min(rarest, sets[subsets[j]].count)
    if roles & IN_ANTECEDENT:
        most = min(line.hits, n // 2)
        _keep_role(data, goal, line, IN_ANTECEDENT, rarest, most * (n - most))
    for j, item in enumerate(itemset):
        if roles >> (j + 1) & 1:
            left, right = sets[subsets[j]].count, sets[item].count
            _keep_role(data, goal, line, 2 << j, left, line.hits * (n - right))
            is_strong = line.hits == line.count and line.count * n - left * right >= goal.least
            if is_strong and _may_pass(data, table, sets, work, goal, j, line.count):
                line.rules |= 2 << j


@inline
def _keep_role(data: Data, goal: Goal, line: Any, role: int, among: int, ceiling: int) -> None:
    """Each longer rule in this role has a test among at most `among` rows.

    With a hits, its p is at least 1 / C(among, a). If the itemset is in all those rows, then one of
    its items adds nothing or its rule is never wrong, and no longer rule is productive.
    """
    if line.count < among and ceiling >= goal.least:
        log_p = -_log_choose(data, among, min(line.hits, among // 2))
        if log_p <= goal.log_later + _ROUNDING:
            line.roles |= role
            line.ceiling = max(line.ceiling, ceiling)


@inline
def _may_pass(
    data: Data, table: HashedRows, sets: Array, work: Work, goal: Goal, y: int, count: int
) -> bool:
    """Whether each item raises the consequent, and the first term of each p is small enough."""
    subsets = work.itemsets[2]
    left = sets[subsets[y]].count
    for x in range(len(subsets)):
        if x != y:
            among, right = len(data.is_hit), sets[subsets[x]].count
            if len(subsets) > 2:
                among = sets[_find_without(table, work, x, y)].count
            ways = _log_choose(data, right, count) + _log_choose(data, among - right, left - count)
            log_term = ways - _log_choose(data, among, left)
            if count * among <= left * right or log_term > goal.log_alpha + _ROUNDING:
                return False
    return True


@inline
def _find_without(table: HashedRows, work: Work, i: int, j: int) -> int:
    subset, size = work.itemsets[1], 0
    for at, item in enumerate(work.itemsets[0]):
        subset[size] = item
        size += at != i and at != j
    return position(table, subset[:size])


@inline
def _log_choose(data: Data, n: int, k: int) -> float:
    return data.log_factorials[n] - data.log_factorials[k] - data.log_factorials[n - k]
