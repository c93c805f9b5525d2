"""How items connect: the items stand in a column, and an arc joins those that go together."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from incmine.data.batch import Item

MAX_ITEMS = 16
MAX_ARCS = 30

Link = tuple[Item, Item, int]  # two items, and a count of transactions that hold both


class Arc(NamedTuple):
    top: int  # places in the column
    bottom: int
    weight: float  # 1 for the arc with the largest count


class Network(NamedTuple):
    places: dict[Item, int]  # from the top down
    arcs: list[Arc]
    is_cut: bool


def network(links: Iterable[Link]) -> Network:
    """The first links that fit, with the items in an order that keeps the arcs short."""
    numbers: dict[Item, int] = {}
    counts: Counter[frozenset[int]] = Counter()
    is_cut = False
    for *ends, count in links:
        n_new = sum(item not in numbers for item in ends)
        is_drawn = not n_new and frozenset(numbers[item] for item in ends) in counts
        if not is_drawn and (len(numbers) + n_new > MAX_ITEMS or len(counts) == MAX_ARCS):
            is_cut = True
            continue
        pair = frozenset(numbers.setdefault(item, len(numbers)) for item in ends)
        counts[pair] = max(counts[pair], count)
    if not counts:
        return Network({}, [], is_cut)
    items, order = list(numbers), _order(len(numbers), counts)
    ends_of = {pair: [order.index(number) for number in pair] for pair in counts}
    most = max(counts.values())
    arcs = [Arc(min(ends), max(ends), counts[pair] / most) for pair, ends in ends_of.items()]
    return Network({items[number]: place for place, number in enumerate(order)}, arcs, is_cut)


def _order(n_items: int, pairs: Iterable[frozenset[int]]) -> list[int]:
    """Items that are joined stay together, and the group of the first link comes first."""
    from scipy.sparse import csgraph, csr_array  # slow to import

    joined = np.zeros((n_items, n_items), bool)
    for a, b in pairs:
        joined[a, b] = joined[b, a] = True
    graph = csr_array(joined)
    groups = csgraph.connected_components(graph)[1]
    return sorted(csgraph.reverse_cuthill_mckee(graph)[::-1].tolist(), key=groups.__getitem__)
