"""Which items an ARFF attribute gives. The ARFF reader and the learners in MOA both ask here."""

from collections.abc import Sequence

from incmine.data.batch import Item
from incmine.sources.readers.guessing.names import Role, plain, role
from incmine.sources.readers.items import text_item

MISSING = "?"
_TRUE, _FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")


def attribute_items(name: str, labels: Sequence[str] | None) -> list[Item | None]:
    """The item of each label of a nominal attribute, or None where the label gives no item.

    Without labels the attribute is numeric, and the one entry is the item of a number other than 0.

    >>> attribute_items("jam", ["no", "yes"]), attribute_items("size", ["s", "l"])
    ([None, 'jam'], ['size=s', 'size=l'])
    >>> attribute_items("jam", ["t", "?"])
    ['jam', None]
    """
    if labels is None:
        return [None if is_identifier(name) else text_item(name)]
    known = [label.lower() for label in labels if label != MISSING]
    n_true, n_false = (sum(label in words for label in known) for words in (_TRUE, _FALSE))

    def item(label: str) -> Item | None:
        if len(known) == 2 and n_true == n_false == 1:
            return text_item(name) if label.lower() in _TRUE else None
        return text_item(name) if len(known) == 1 else f"{name}={label}"

    return [None if label == MISSING else item(label) for label in labels]


def is_identifier(name: str) -> bool:
    """Whether an attribute of this name numbers the rows, unless it is nominal."""
    return role(name) is Role.RECEIPT or plain(name) == "id"
