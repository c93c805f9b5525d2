"""A miner as MOA shows it: its stored itemsets and the model text."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import incmine

Item = int | str
Table = list[tuple[Sequence[Item], Sequence[int]]]

# A text that could be read as an integer, as several items, or as the end of its list or line.
_NEEDS_QUOTES = re.compile(r'^$|^\s|\s$|^-?\d+$|[,\[\]"\x00-\x1f\x85\u2028\u2029]')


@lru_cache(maxsize=2**14)
def _show_item(item: Item) -> str:
    if isinstance(item, str) and _NEEDS_QUOTES.search(item):
        return json.dumps(item, ensure_ascii=False)
    return str(item)


def show_items(items: Iterable[Item]) -> str:
    """As Java prints a list: `[1, 2]`."""
    return f"[{', '.join(map(_show_item, items))}]"


def show_row(items: Iterable[Item], counts: Iterable[int]) -> str:
    return f"{show_items(items)}\t{','.join(map(str, counts))}"


class Model(NamedTuple):
    """What LearnModel gives. `str` of it is the model text."""

    miner: "incmine.Miner"
    left_out: Sequence[Item] = ()  # attributes that are no items

    def table(self) -> Table:
        """IncMine's semi-FCIs with their counts by segment; else the frequent closed itemsets."""
        if isinstance(self.miner, incmine.IncMine):
            semi_fcis = self.miner.semi_fcis().items()
            return [(sorted(items, key=incmine.item_order), counts) for items, counts in semi_fcis]
        return [(itemset.items, (itemset.count,)) for itemset in self.miner.result().closed()]

    def __str__(self) -> str:
        result, table = self.miner.result(), self.table()
        rows = [show_row(*row) for row in table]
        n_frequent = sum(sum(counts) >= result.min_count for _, counts in table)
        lines = [f"# {type(self.miner).__name__}: {result.describe()}"]
        if self.left_out:
            lines.append(
                f"# Left out, because they have fractions: {show_items(self.left_out)}. To mine "
                "them, turn them into ranges first, as Weka's Discretize filter does."
            )
        if isinstance(self.miner, incmine.IncMine):
            lines.append(f"# Semi-FCIs, with their counts by segment, newest first: {len(rows):,}")
            rows.insert(n_frequent, f"# The frequent ones end here: {n_frequent:,}")
        else:
            lines.append(f"# Frequent closed itemsets, with their counts: {len(rows):,}")
        return "\n".join(lines + rows)
