"""Each definition, stated in the slowest and clearest way."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import ceil


def exactly(share):
    return Fraction(share).limit_denominator(10**9)


def threshold(share, n_transactions):
    return max(1, ceil(share * n_transactions))


def counts(transactions, max_length=None):
    """The count of every itemset that occurs."""
    return Counter(
        frozenset(itemset)
        for items in map(set, transactions)
        for length in range(1, min(len(items), max_length or len(items)) + 1)
        for itemset in combinations(items, length)
    )


def frequent(transactions, min_count, max_length=None):
    return {x: n for x, n in counts(transactions, max_length).items() if n >= min_count}


def closed(values):
    """The itemsets whose value (a count or a vector) no proper superset shares."""
    by_value = {}
    for x, value in values.items():
        by_value.setdefault(value, []).append(x)
    return {x: v for x, v in values.items() if not any(x < y for y in by_value[v])}


def maximal(values):
    return {x: n for x, n in values.items() if not any(x < y for y in values)}


def with_tail(segments, tail):
    """The segments as a result sees them: a tail is part of the newest finished one."""
    if not tail:
        return segments
    return [*segments[:-1], [*segments[-1], *tail]] if segments else [tail]


def incmine_vectors(segments, support, rate, w, max_length=None):
    """The non-zero vector of every itemset after these segments, oldest segment first."""
    support, rate = exactly(support), exactly(rate)
    vectors, sizes = {}, []
    for segment in segments:
        sizes = [len(segment), *sizes][:w]
        minsup = {}
        for k in range(1, len(sizes) + 1):
            steps = max(0, sum(size > 0 for size in sizes[:k]) - 1)
            minsup[k] = threshold(support * (rate + (1 - rate) * steps / w), sum(sizes[:k]))
        new = frequent(segment, minsup[1], max_length)
        shifted = {x: (new.get(x, 0), *vectors.get(x, (0,) * w))[:w] for x in {*vectors, *new}}
        vectors = {}
        for x, vector in shifted.items():
            if k := max((k for k in minsup if sum(vector[:k]) >= minsup[k]), default=0):
                vectors[x] = vector[:k] + (0,) * (w - k)
    return vectors


def output_order(itemsets):
    """The keys of {itemset: count} as tuples, in the order of every output."""

    def key(x):
        return -itemsets[x], len(x), sorted((isinstance(item, str), item) for item in x)

    return [tuple(item for _, item in key(x)[2]) for x in sorted(itemsets, key=key)]
