"""How a named value becomes an item such as `status=500`, wherever it comes from."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from incmine.base.errors import InputError

MISSING = frozenset(("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"))
COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def normal(text: str) -> str:
    """Names that look the same are the same: accents are composed, and a no-break space is one."""
    if _SURROGATE.search(text):
        raise InputError(f"{text!a:.60} holds half of a character (a lone surrogate)")
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").lstrip("\ufeff")


def value_text(value: Any) -> str | None:
    """One spelling for a value, whether a file or a data frame holds it. None if it is missing.

    >>> [value_text(value) for value in (22.0, "22.0", "007", True, "TRUE", "NA")]
    ['22', '22', '007', 'true', 'true', None]
    """
    if isinstance(value, str):
        text = (value if value.isascii() else normal(value)).strip()
        if whole := _WHOLE.fullmatch(text):
            return whole[1]
        if text in ("True", "TRUE", "False", "FALSE"):
            return text.lower()
        return None if text in MISSING else text
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real | Decimal):
        if value != value:
            return None
        if isinstance(value, Decimal) and value.is_finite() and value == int(value):
            return str(int(value))
        return np.format_float_positional(float(value) + 0.0, trim="-")
    return None if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each plain value within a field, under its dotted name. A list gives each of its values."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from leaves(f"{name}.{key}" if name else str(key), inner)
    elif isinstance(value, COLLECTIONS):
        for inner in value:
            yield from leaves(name, inner)
    else:
        yield name, value


def event_items(event: Mapping[Any, Any]) -> list[str]:
    """The items of a dict.

    >>> event_items({"http": {"status": 500}, "tags": ["beta", "eu"], "error": None})
    ['http.status=500', 'tags=beta', 'tags=eu']
    """
    try:
        texts = [(normal(name), value_text(value)) for name, value in leaves("", event)]
    except RecursionError:
        raise InputError("an event is nested too deeply, or holds itself") from None
    return [f"{name}={text}" for name, text in texts if text is not None]
