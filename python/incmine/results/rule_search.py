"""Finding the association rules of a result."""

from fractions import Fraction

import numpy as np

from incmine.arrays.bits import highest_bit
from incmine.arrays.jit import Array, inline, lean_kernel
from incmine.arrays.lookup import (
    BURST_EFFORT,
    HashedRows,
    InvertedRows,
    find_rows,
    hashed,
    in_bursts,
    position,
)
from incmine.arrays.rows import Rows, side_by_side
from incmine.arrays.sorting import falling_order, sort_rows
from incmine.base.errors import ParameterError
from incmine.base.limits import Budget
from incmine.data.batch import Item
from incmine.results.itemsets import Itemsets
from incmine.results.rules import Rules
from incmine.results.significance import Evidence, Family
from incmine.search import Counted, likely_generators


def all_rules(
    frequent: Itemsets,
    fixed: set[Item] | None,
    confidence: Fraction,
    family: Family,
    budget: Budget,
) -> Rules:
    """Every way to split a frequent itemset in two, or to split `fixed` off it."""
    if fixed is None:
        table, counts = hashed(frequent.rows), frequent.counts
        longest = int(frequent.rows.lengths().max(initial=0))
        scratch = np.empty(longest, np.int64)
        most = _most_antecedent_counts(frequent, confidence)

        def step(start: int, lines: Array) -> tuple[int, int]:
            return _split(table, counts, most, start, scratch, lines)

        wholes, lefts, rights = in_bursts(step, len(frequent), 2**longest, 3, budget)
        order = _rule_order(wholes, lefts, counts)
        wholes, lefts, rights = wholes[order], lefts[order], rights[order]
    else:
        is_fixed = _is_among(frequent.labels, fixed)[frequent.rows.items]
        rest = frequent.rows.keep(~is_fixed)
        holds_it = frequent.rows.lengths() - rest.lengths() == len(fixed)
        wholes = np.flatnonzero(holds_it & (rest.lengths() > 0))
        lefts = find_rows(rest.take(wholes), frequent.rows)
        rights = np.full_like(
            wholes, np.argmax(holds_it & (rest.lengths() == 0)) if len(wholes) else 0
        )
        is_kept = frequent.counts[lefts] <= _most_antecedent_counts(frequent, confidence)[wholes]
        wholes, lefts, rights = wholes[is_kept], lefts[is_kept], rights[is_kept]
    sides = frequent.rows.take(lefts), frequent.rows.take(rights)
    numbers = (frequent.counts[rows] for rows in (wholes, lefts, rights))
    return _rules(frequent, family, budget, *sides, *numbers)


def basis_rules(
    closed: Itemsets,
    fixed: set[Item] | None,
    confidence: Fraction,
    max_length: int | None,
    family: Family,
    budget: Budget,
) -> Rules:
    """The min-max basis: a minimal generator implies the rest of a closed itemset that holds it.

    With `fixed`, it implies just those items.
    """
    index = InvertedRows(closed.rows, len(closed.labels))
    generators, counts = _generators(closed, index, max_length, budget)
    most = _most_antecedent_counts(closed, confidence)
    stops = np.searchsorted(-most, -counts, "right")
    if fixed is None:
        lefts, wholes = index.holders(generators, stops, budget)
        is_proper = closed.rows.lengths()[wholes] > generators.lengths()[lefts]
        lefts, wholes = lefts[is_proper], wholes[is_proper]
        order = _rule_order(wholes, lefts, counts)
        lefts, wholes = lefts[order], wholes[order]
        antecedents = generators.take(lefts)
        consequents = _without(closed.rows.take(wholes), antecedents, len(closed.labels))
    else:
        codes = np.flatnonzero(_is_among(closed.labels, fixed))
        unions = side_by_side(generators, _repeated(codes, generators.n_rows))
        is_apart = generators.keep(np.isin(generators.items, codes)).lengths() == 0
        lefts = np.flatnonzero(is_apart & (len(codes) == len(fixed)))
        unions, order = sort_rows(unions.take(lefts), counts[lefts])
        which, wholes = index.holders(unions, stops[lefts[order]], budget, most=1)
        _, by_union = sort_rows(unions.take(which), closed.counts[wholes])
        lefts, wholes = lefts[order[which[by_union]]], wholes[by_union]
        antecedents = generators.take(lefts)
        consequents = _repeated(codes, len(lefts))
    rights = index.first_holders(consequents, budget)
    numbers = closed.counts[wholes], counts[lefts], closed.counts[rights]
    return _rules(closed, family, budget, antecedents, consequents, *numbers)


def _rules(
    source: Itemsets,
    family: Family,
    budget: Budget,
    antecedents: Rows,
    consequents: Rows,
    *counts: Array,
) -> Rules:
    both, left, right = counts
    about = source.labels, source.n_transactions, source.is_exact
    evidence = Evidence(source.rows, source.counts, source.n_transactions, budget)
    return Rules(antecedents, consequents, both, left, right, *about, family, evidence)


def highest_confidence(frequent: Itemsets) -> float:
    """Of all the rules among these itemsets, or 0. The best has a single item on the right."""
    rows, lengths, best = frequent.rows, frequent.rows.lengths(), 0.0
    for left_out in range(lengths.max(initial=0)):
        which = np.flatnonzero(lengths > max(left_out, 1))
        lefts = find_rows(_without_place(rows.take(which), left_out), rows)
        best = (frequent.counts[which] / frequent.counts[lefts]).max(initial=best)
    return best


def _without_place(rows: Rows, place: int) -> Rows:
    is_kept = np.ones(len(rows.items), bool)
    is_kept[rows.offsets[:-1] + place] = False
    return rows.keep(is_kept)


def _most_antecedent_counts(wholes: Itemsets, confidence: Fraction) -> Array:
    """For each itemset, the largest count of an antecedent that reaches the confidence."""
    if not confidence:
        return np.full(len(wholes), wholes.n_transactions)
    return wholes.counts * confidence.denominator // confidence.numerator


def _rule_order(wholes: Array, lefts: Array, left_counts: Array) -> Array:
    """By itemset, then by rising count of the antecedent, then by its place in output order."""
    order = np.arange(len(wholes))
    for key in (lefts, left_counts[lefts], wholes):
        order = order[falling_order(key.max(initial=0) - key[order])]
    return order


def _is_among(labels: Array, items: set[Item]) -> Array:
    if not items:
        raise ParameterError("consequent needs at least one item")
    return np.array([label in items for label in labels.tolist()], bool)


def _generators(
    closed: Itemsets, index: InvertedRows, max_length: int | None, budget: Budget
) -> tuple[Rows, Array]:
    """The itemsets, in output order, whose non-empty subsets all have larger counts."""
    found = likely_generators(Counted(closed.rows, closed.counts), max_length, budget)
    rows, order = sort_rows(*found)
    counts, lengths = found.counts[order], rows.lengths()
    is_minimal = np.ones(len(counts), bool)
    for left_out in range(lengths.max(initial=0)):
        which = np.flatnonzero(is_minimal & (lengths > max(left_out, 1)))
        first = index.first_holders(_without_place(rows.take(which), left_out), budget)
        is_minimal[which] = closed.counts[first] > counts[which]
    return rows.take(np.flatnonzero(is_minimal)), counts[is_minimal]


def _without(rows: Rows, parts: Rows, n_items: int) -> Rows:
    """Each sorted row less its own part."""
    entries, dropped = (x.row_numbers() * n_items + x.items for x in (rows, parts))
    is_kept = np.ones(len(entries), bool)
    is_kept[np.searchsorted(entries, dropped)] = False
    return rows.keep(is_kept)


def _repeated(codes: Array, n_rows: int) -> Rows:
    return Rows(np.arange(n_rows + 1) * len(codes), np.tile(codes, n_rows))


@lean_kernel
def _split(
    table: HashedRows, counts: Array, most: Array, start: int, scratch: Array, lines: Array
) -> tuple[int, int]:
    """Write (itemset, antecedent, consequent) for the itemsets from `start` on.

    A consequent is a mask over the itemset. Moving an item to it never raises the confidence, so
    a consequent grows only while its rule holds.
    """
    size = effort = 0
    while start < len(counts) and size + (1 << len(scratch)) <= len(lines):
        itemset = table.items[table.offsets[start] : table.offsets[start + 1]]
        everything, mask = (1 << len(itemset)) - 1, 1
        while mask:
            left = _part(table, itemset, everything ^ mask, scratch) if mask < everything else -1
            holds = left >= 0 and counts[left] <= most[start]
            if holds:
                lines[size, 0], lines[size, 1] = start, left
                lines[size, 2] = _part(table, itemset, mask, scratch)
                size += 1
            mask = _next_mask(mask, len(itemset), holds)
            effort += len(itemset)
        start += 1
        if effort > BURST_EFFORT:
            break
    return start, size


@inline
def _next_mask(mask: int, length: int, may_grow: bool) -> int:
    """The next subset in depth-first order, or 0."""
    if highest_bit(mask) == length - 1:
        mask, may_grow = mask ^ (1 << (length - 1)), False
        if not mask:
            return 0
    last = 1 << highest_bit(mask)
    return (mask if may_grow else mask ^ last) | last << 1


@inline
def _part(table: HashedRows, itemset: Array, mask: int, scratch: Array) -> int:
    size = 0
    for i, item in enumerate(itemset):
        scratch[size] = item
        size += mask >> i & 1
    return position(table, scratch[:size])
