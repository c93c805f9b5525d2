"""Items and numbers as people read them. Light enough for `--help` to import."""

import json
from collections.abc import Iterable
from decimal import ROUND_FLOOR, Context
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from incmine.data.batch import Item


def plural(n: int, noun: str) -> str:
    """Such as "1 rule" or "2,500 rules"."""
    return f"{n:,} {noun}{'s' * (n != 1)}"


def floor_text(share: float) -> str:
    """A percentage of three digits that is rounded down, so that it works as a threshold."""
    return f"{floor_digits(100 * float(share))}%"


def floor_digits(number: float) -> str:
    """The first three digits of a number, rounded down."""
    digits = Context(3, ROUND_FLOOR).create_decimal(repr(round(float(number), 12)))
    return f"{digits.normalize():f}"


def p_text(p_value: float) -> str:
    return f"{p_value:.1e}" if p_value >= 1e-300 else "<1e-300"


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
