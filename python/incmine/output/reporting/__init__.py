"""One self-contained page on how a stream's itemsets changed."""

from collections.abc import Iterable

from incmine.base.parameters import share
from incmine.change.tracking import changes
from incmine.data.batch import Item, as_transaction
from incmine.output.reporting.chronicle import Chronicle
from incmine.output.reporting.page import page
from incmine.output.reporting.shell import Report
from incmine.results.result import Result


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
    story = chronicle.story()
    lines = [notes] if isinstance(notes, str) else list(notes)
    return Report(page(story, title, lines, min_confidence), story.summary())
