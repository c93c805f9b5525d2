"""Notice an item that `--exclude` names and the input never has."""

from collections.abc import Iterator

from incmine.data.batch import Batch, Item
from incmine.data.nearest import absence
from incmine.sources.readers.items import text_item
from incmine.sources.readers.options import flag

_MAX_KNOWN = 20_000  # items among which the nearest is looked for


class Exclusions:
    def __init__(self, excluded: frozenset[Item]) -> None:
        self._unseen = {x: {x, text_item(x) if isinstance(x, str) else x} for x in excluded}
        self._known: set[Item] = set()

    def see(self, batch: Batch) -> None:
        if self._unseen:
            items = set(batch.distinct()[1])
            self._unseen = {x: forms for x, forms in self._unseen.items() if not forms & items}
            if len(self._known) < _MAX_KNOWN:
                self._known |= items

    def notes(self) -> Iterator[str]:
        for item in sorted(self._unseen, key=str):
            words = list(filter(str.strip, str(item).split(",")))
            if "," in str(item) and not self._known.isdisjoint(map(text_item, words)):
                each = " ".join(f"--exclude {word.strip()!r}" for word in words)
                yield f"{flag('exclude')}: {item!r} never occurred; for several items, give {each}"
            else:
                yield f"{flag('exclude')}: {absence(item, self._known)}"
