"""How itemsets and rules are written in a model's text."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

from incmine import Item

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
    """The line of the 2012 plugin: the items, a tab, and the counts."""
    return f"{show_items(items)}\t{','.join(map(str, counts))}"


def show_measures(subject: str, count: int, *ratios: float) -> str:
    """Cells between tabs, which a spreadsheet reads as columns."""
    return "\t".join([subject, str(count), *(f"{ratio:.6g}" for ratio in ratios)])
