"""What to say of an item that a user names and the data lacks."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from incmine.data.batch import Batch, Item

_MOST_OTHERS = 50_000  # items of a stream among which the nearest is looked for


def nearest(item: "Item", known: "Iterable[Item]") -> "list[Item]":
    """Up to three known items that `item` may stand for, the likeliest first.

    >>> nearest("survived", ["sex=f", "survived=no", "survived=yes"])
    ['survived=no', 'survived=yes']
    >>> nearest("cofee", ["Bread", "Coffee"]), nearest("39", [3, 39])
    (['Coffee'], [39])
    """
    typed = str(item).casefold().strip()
    spelled = {str(other).casefold().strip(): other for other in known}
    if typed in spelled:
        return [spelled[typed]]
    if isinstance(item, int) or not typed:  # a number is not a slip for one that looks like it
        return []
    wholes = sorted((name for name in spelled if typed in name), key=lambda name: (len(name), name))
    values = [name for name in wholes if typed in name.split("=")]
    names = values or get_close_matches(typed, spelled, 1, 0.7) or wholes
    return [spelled[name] for name in names[:3]]


def absence(item: "Item", known: "Iterable[Item]", problem: str = "never occurred") -> str:
    """Such as "'coffee' never occurred; did you mean 'Coffee'?"."""
    others = " or ".join(map(repr, nearest(item, known)))
    return f"{item!r} {problem}" + (f"; did you mean {others}?" if others else "")


class Lookout:
    """Watches a stream for some items. Its memory does not grow with the stream."""

    def __init__(self, items: "Iterable[Item]") -> None:
        self.unseen = set(items)
        self.others: set[Item] = set()

    def see(self, batch: "Batch") -> "Batch":
        if self.unseen:
            self.see_items(batch.distinct()[1])
        return batch

    def see_items(self, items: "Collection[Item]") -> None:
        self.unseen.difference_update(items)
        if self.unseen and len(self.others) < _MOST_OTHERS:
            self.others.update(items)

    def absences(self) -> list[str]:
        return sorted(absence(item, self.others) for item in self.unseen)
