"""The arrays that the search for rules reads and writes."""

from typing import NamedTuple

from incmine.arrays.jit import Array, bundle
from incmine.search.layout import record

IN_ANTECEDENT = 1  # bit j + 1 stands for item j as the consequent

# `hits` are the itemset's rows that a wanted rule may count, and `ceiling` is the largest excess of
# a longer rule. `rules` has the bits of the consequents with which it may be a good rule itself.
SET = record("count hits roles ceiling rules parent item")


class Goal(NamedTuple):
    least: int  # excess
    log_alpha: float  # that a rule of this length must reach
    log_later: float  # the mildest among longer rules; −inf if there are none
    patience: int  # a burst ends once it has so many candidates


@bundle
class Data(NamedTuple):
    offsets: Array
    items: Array  # uint32
    starts: Array  # by item, into `holders`
    holders: Array  # uint32 rows
    is_hit: Array  # by row
    log_factorials: Array


@bundle
class Work(NamedTuple):
    tallies: Array  # by item: a count, and the hits in the upper half
    extensions: Array  # the items that have a tally
    roots: Array  # by item: the root over whose rows it has a bitset
    bits: Array
    masks: Array  # over the root's rows: those of an itemset, the hits, and both
    itemsets: Array  # an itemset, one of its subsets, and the positions of all those
