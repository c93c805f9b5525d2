"""All that the page of a stream tells. `Chronicle` gathers it, and `page` writes it."""

from datetime import datetime
from typing import NamedTuple

from incmine.change.findings import Finding
from incmine.change.tracking import Change
from incmine.data.batch import Item
from incmine.results.display import plural


class Point(NamedTuple):
    """One slide or, in a long stream, the last of several, with the highest of their rates."""

    start: int  # the window, numbered as in a `Result`
    stop: int
    period: tuple[datetime, datetime] | None  # the end is not covered
    n_itemsets: int
    add_rate: float
    remove_rate: float
    drift: bool

    @property
    def n_transactions(self) -> int:
        return self.stop - self.start


class Line(NamedTuple):
    """An itemset's true count in the window of each point, also under the threshold."""

    items: tuple[Item, ...]
    counts: list[int | None]  # None where it is not known
    totals: list[int]  # the transactions that each count is out of, which may be 0


class Story(NamedTuple):
    points: list[Point]
    stride: int  # the slides to a point
    n_slides: int
    n_drifts: int
    kind: str  # of the itemsets that the points count
    last: Change
    followed: list[Line]
    top_items: list[Line]
    top_sets: list[Line]  # of two items or more
    findings: list[tuple[Finding, Line]]  # those that moved the most transactions, in order
    n_findings: int  # with those that are left out
    split: Item | None  # the item of the group that was watched
    unwatched: str  # if changes could not be looked for in all of the stream, a sentence on why

    def latest(self, finding: Finding, line: Line) -> tuple[float, Point] | None:
        """The newest known share in a window that has nothing from before the change."""
        changed = finding.span[1] if finding.span else finding.at
        for point, count, total in zip(
            self.points[::-1], line.counts[::-1], line.totals[::-1], strict=True
        ):
            if count is not None and total and point.start >= changed.transaction:
                return count / total, point
        return None

    def summary(self) -> str:
        counts = (self.last.result.stop, "transaction"), (self.n_slides, "slide")
        return ", ".join(plural(*count) for count in (*counts, (self.n_findings, "change")))
