"""What the name of a column says about its use."""

import re
from enum import Enum
from functools import lru_cache

_ID = "(id|no|nr|num|number|key|code|ref)"
_RECEIPT = "(transaction|trans|txn|trx|tx|receipt|invoice|order|basket|bill|ticket|cart|sale)"
_ITEM = "(item|product|prod|article|sku|movie|page)"


class Role(Enum):
    """Each with its names, in lower case and without spaces or punctuation."""

    INDEX = r"|index|unnamed\d+|indexlevel\d+|row(id|no|number)?"
    RECEIPT = f"{_RECEIPT}s?{_ID}?|tid|id{_RECEIPT}"
    OWNER = f"(customer|cust|user|member|client|session|visit|visitor|patient){_ID}?|id"
    SLOT = r"(item|product|prod|article|column|col|v|x)?\d+"  # one of several for a basket's items
    ITEM = (
        f"{_ITEM}s?({_ID}s?|names?|list|title|desc|description)?"
        "|stockcode|description|ean|upc|barcode|goods"
    )
    QUANTITY = f"{_ITEM}?(quantity|qty)(sold|ordered)?"
    TIME = f"({_RECEIPT}s?|purchase|event|business)?(date|day|time|datetime|timestamp)|ts|createdat"
    PLACE = f"(shop|store|branch|outlet|site|location|pos|till|register|terminal)({_ID}|name)?"


def plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def stem(name: str) -> str:
    """What `Item 1` and `Item 2` share, or `T100` and `T200`."""
    return name.rstrip("0123456789")


@lru_cache(maxsize=1024)
def role(name: object) -> Role | None:
    word = plain(name)
    return next((role for role in Role if re.fullmatch(role.value, word)), None)


def is_plural(name: object) -> bool:
    """Whether the name promises a whole basket in each row."""
    return bool(re.fullmatch(f"{_ITEM}.*(s|list)|baskets?|transactions?|cart", plain(name)))


def is_identifier(name: object) -> bool:
    """Whether a numeric attribute of this name numbers the rows."""
    return role(name) is Role.RECEIPT or plain(name) == "id"


def is_code(name: object) -> bool:
    """Whether numbers under this name stand for things, and measure nothing."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))
    codes = "id|uid|pid|code|status|zip|zipcode|postcode|port|version|phone|sku|ean|upc|barcode"
    return bool(words and re.fullmatch(codes, words[-1].lower())) or role(name) is Role.OWNER


def is_moment(cell: object) -> bool:
    """Whether a cell looks like a date or a time of day."""
    date, clock = r"(\d{4}|\d\d?)([-/.])\d\d?\2(\d{4}|\d\d?)", r"\d\d?:\d\d[\d:. +Z-]*([AaPp][Mm])?"
    return bool(re.fullmatch(f"{date}([ T]{clock})?|{clock}", str(cell)))


def is_receipt_number(cell: str) -> bool:
    return bool(re.fullmatch(rf"({_RECEIPT}|t|tid|r|inv|ord)?\d{{1,18}}", plain(cell)))
