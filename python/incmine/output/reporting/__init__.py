"""Self-contained pages: of a stream, of itemsets or rules, and of a comparison."""

from collections.abc import Iterable

from incmine.base.parameters import share
from incmine.change.contrast import DEFAULT_MIN_RATIO
from incmine.change.tracking import ChangeTracker
from incmine.data.batch import Item, as_transaction
from incmine.output.reporting.answers import answer_page
from incmine.output.reporting.chronicle import Chronicle
from incmine.output.reporting.comparison import comparison_page
from incmine.output.reporting.page import page
from incmine.output.reporting.shell import Report
from incmine.results.differences import Differences
from incmine.results.itemsets import Itemsets
from incmine.results.result import Result
from incmine.results.rules import Rules
from incmine.results.significance import DEFAULT_ALPHA


def report(
    results: Iterable[Result] | Itemsets | Rules | Differences,
    *,
    title: str = "",
    notes: Iterable[str] = (),
    follow: Iterable[Iterable[Item]] = (),
    kind: str = "closed",
    min_confidence: float = 0.2,
    split: Item | None = None,
    min_ratio: float = DEFAULT_MIN_RATIO,
    alpha: float = DEFAULT_ALPHA,
) -> Report:
    """Go through the results of one miner, usually `miner.slides(source)`, and make the page.

    Itemsets, rules or differences get a page of their own, which takes only `title` and `notes`.

    Args:
        title: The page's heading.
        notes: Lines to show under it. They are read once the results have ended.
        follow: Itemsets whose supports get a chart of their own.
        kind: The itemsets to count and compare: "closed", "frequent" or "maximal".
        min_confidence: For the rules of the last window.
        split, min_ratio, alpha: What counts as a change, as for a `ChangeTracker`.
    """
    if isinstance(results, Differences):
        return comparison_page(results, title, notes)
    if isinstance(results, Itemsets | Rules):
        return answer_page(results, title, notes)
    share("min_confidence", min_confidence, zero=True)
    tracker = ChangeTracker(kind, split=split, min_ratio=min_ratio, alpha=alpha)
    chronicle = Chronicle([as_transaction(itemset) for itemset in follow], kind, split, min_ratio)
    for result in results:
        chronicle.add(tracker.update(result))
    story = chronicle.story(tracker.why_blind())
    return Report(page(story, title, notes, min_confidence), story.summary())
