"""Notice an item that `--exclude` names and the input never has."""

from collections.abc import Collection, Iterator

from incmine.data.batch import Item
from incmine.data.nearest import Lookout, absence
from incmine.sources.readers.items import spelled_item, text_item
from incmine.sources.readers.options import flag


class Exclusions(Lookout):
    """A text is also found as the item that it spells."""

    def __init__(self, excluded: frozenset[Item]) -> None:
        self._spelled = {x: spelled_item(x) for x in excluded}
        super().__init__(excluded)

    def see_items(self, items: Collection[Item]) -> None:
        present = set(items)
        self.unseen = {x for x in self.unseen if self._spelled[x] not in present}
        super().see_items(items)

    def notes(self) -> Iterator[str]:
        for item in sorted(self.unseen, key=str):
            words = list(filter(str.strip, str(item).split(",")))
            if "," in str(item) and not self.others.isdisjoint(map(text_item, words)):
                each = " ".join(f"--exclude {word.strip()!r}" for word in words)
                yield f"{flag('exclude')}: {item!r} never occurred; for several items, give {each}"
            else:
                yield f"{flag('exclude')}: {absence(item, self.others)}"
