"""One self-contained page on how a stream's itemsets changed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from incmine.base.files import replacing
from incmine.base.parameters import share
from incmine.change.tracking import changes
from incmine.data.batch import Item, as_transaction
from incmine.output.reporting.chronicle import Chronicle
from incmine.output.reporting.page import page
from incmine.results.result import Result


@dataclass(frozen=True, repr=False)
class Report:
    """A page with no script and no link to anything else. A notebook shows it."""

    html: str
    summary: str

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>"

    def _repr_html_(self) -> str:
        style = "width:100%;height:800px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.html)}"></iframe>'

    def to_bytes(self) -> bytes:
        return self.html.encode(errors="backslashreplace")

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(self.to_bytes())


def report(
    results: Iterable[Result],
    *,
    title: str = "Frequent itemsets over time",
    notes: Iterable[str] = (),
    follow: Iterable[Iterable[Item]] = (),
    kind: str = "closed",
    min_confidence: float = 0.5,
) -> Report:
    """Go through the results of one miner, usually `miner.slides(source)`, and make the page.

    Args:
        title: The page's heading.
        notes: Lines to show under it. They are read once the results have ended.
        follow: Itemsets whose supports get a chart of their own.
        kind: The itemsets to count and compare: "closed", "frequent" or "maximal".
        min_confidence: For the rules of the last window.
    """
    share("min_confidence", min_confidence, zero=True)
    chronicle = Chronicle([as_transaction(itemset) for itemset in follow], kind)
    for change in changes(results, kind):
        chronicle.add(change)
    chronicle.finish()
    lines = [notes] if isinstance(notes, str) else list(notes)
    return Report(page(chronicle, title, lines, min_confidence), chronicle.summary())
