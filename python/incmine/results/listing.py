"""What a list of itemsets and a list of rules do in the same way."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from html import escape
from typing import Any, ClassVar, Generic, Self, SupportsIndex, TypeVar, overload

import numpy as np

from incmine.arrays.jit import Array
from incmine.data.batch import Item
from incmine.data.nearest import absence
from incmine.results.display import plural

SHOWN_ROWS = 30  # by `print` and in a notebook
_CHUNK = 50_000  # rows that are turned into text at a time; an untuned guess

Entry = TypeVar("Entry")
_Same = TypeVar("_Same")  # as `Self`, which Jedi takes for `Listing` and not for the subclass


class Listing(ABC, Generic[Entry]):
    """Entries held in arrays. Like a list, it can be iterated, indexed and sliced."""

    noun: ClassVar[str]  # for one entry
    counts: Array
    labels: Array
    n_transactions: int
    is_exact: bool
    why_empty: str  # if there are no entries: what would have given some

    @abstractmethod
    def __iter__(self) -> Iterator[Entry]: ...

    @abstractmethod
    def take(self, positions: Array) -> Self:
        """The entries at these positions."""

    @abstractmethod
    def cells(self) -> list[list[str]]:
        """The table that people read, headings first."""

    def __len__(self) -> int:
        return len(self.counts)

    @overload
    def __getitem__(self, at: int | np.integer[Any]) -> Entry: ...

    @overload
    def __getitem__(self: _Same, at: slice) -> _Same: ...

    def __getitem__(self, at: SupportsIndex | slice) -> Any:
        if isinstance(at, slice):
            return self.take(np.arange(*at.indices(len(self))))
        try:
            position = range(len(self))[at]
        except IndexError:
            raise IndexError(f"there is no {self.noun} {at} among {len(self):,}") from None
        except TypeError:
            raise TypeError(
                f"{self.noun}s are chosen by a position or a slice; got {at!r:.60}. For columns, "
                "use to_pandas() or to_arrow()"
            ) from None
        return next(iter(self[position : position + 1]))

    def __repr__(self) -> str:
        return f"<{self._caption(len(self))}>"

    def __str__(self) -> str:
        table = "".join(self[:SHOWN_ROWS].text_table())
        return f"{self._caption(SHOWN_ROWS)}\n{table[:-1]}"

    def _repr_html_(self) -> str:
        return self.html_table(SHOWN_ROWS)

    def chunks(self) -> Iterator[Self]:
        """The entries in parts that are small enough to hold as text."""
        return (self[start : start + _CHUNK] for start in range(0, len(self), _CHUNK))

    def text_table(self) -> Iterator[str]:
        """Every row in aligned columns, under the headings. Each piece is whole lines."""
        [headings] = self[:0].cells()
        template = "".join(f"{{:>{width}}}  " for width in self._widths(headings[:-1])) + "{}\n"
        yield template.format(*headings)
        for chunk in self.chunks():
            yield "".join(template.format(*cells) for cells in chunk.cells()[1:])

    def _widths(self, headings: list[str]) -> list[int]:
        """Of the columns of numbers."""
        others = (max(len(heading), 7) for heading in headings[1:])
        return [max(5, len(f"{self.counts.max(initial=0):,}")), *others]

    def html_table(self, n_rows: int) -> str:
        """The first rows, under a caption that says how many there are in all."""

        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        headings, *rows = self[:n_rows].cells()
        body = line("th", headings) + "".join(line("td", cells) for cells in rows)
        return f"<table><caption>{escape(self._caption(n_rows))}</caption>{body}</table>"

    def _summary(self) -> str:
        noun = self.noun if self.is_exact else f"approximate {self.noun}"
        return f"{plural(len(self), noun)} over {plural(self.n_transactions, 'transaction')}"

    def _why_none(self, wanted: list[Item]) -> str:
        """Why a filter that asks for these items keeps nothing."""
        labels = self.labels.tolist()
        for item in wanted:
            if item not in labels:
                return absence(item, labels, f"is in no {self.noun}")
        return f"the filter keeps none of {plural(len(self), self.noun)}"

    def _caption(self, n_rows: int) -> str:
        if self.why_empty and not len(self):
            return f"{self._summary()}: {self.why_empty}"
        return self._summary() + (f"; the first {n_rows}" if len(self) > n_rows else "")
