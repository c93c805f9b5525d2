"""Itemsets and rules as people read them."""

import json
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from incmine.data.batch import Item
    from incmine.results.itemsets import Itemsets
    from incmine.results.result import Result
    from incmine.results.rules import Rules

NOTEBOOK_ROWS = 30


def item_text(items: "Iterable[Item]") -> str:
    """Items with commas between them. A text that could be misread is quoted."""
    return ", ".join(map(_quoted, items))


@lru_cache(maxsize=2**16)
def _quoted(item: "Item") -> str:
    if isinstance(item, int):
        return str(item)
    if not item.isprintable():  # control characters would reach the terminal
        return json.dumps(item)
    is_plain = item and item == item.strip() and not item.lstrip("-").isdigit()
    return item if is_plain and not {",", '"'} & set(item) else json.dumps(item, ensure_ascii=False)


def covered_fields(result: "Result") -> dict[str, Any]:
    """What a slide covers, as the fields of an exported row."""
    fields: dict[str, Any] = {"start": result.start, "stop": result.stop}
    if result.period:
        fields["period_start"], fields["period_end"] = (t.isoformat() for t in result.period)
    return fields


def html_table(found: "Itemsets | Rules", n_rows: int = NOTEBOOK_ROWS) -> str:
    """The first rows, under a caption that says how many there are in all."""
    headings, *rows = found.top(n_rows).cells()
    caption = repr(found)[1:-1] + (f"; the first {n_rows}" if len(found) > n_rows else "")
    lines = [
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
        for tag, cells in [("th", headings), *(("td", row) for row in rows)]
    ]
    return f"<table><caption>{escape(caption)}</caption>{''.join(lines)}</table>"
