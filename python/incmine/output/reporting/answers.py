"""The page of itemsets or rules."""

from collections.abc import Sequence
from html import escape

from incmine.output.reporting.shell import Report
from incmine.output.style import page_head
from incmine.results.itemsets import Itemsets
from incmine.results.result import Result
from incmine.results.rules import Rules


class AnswerPage:
    """Gathers the answer for one window, or for each slide."""

    def __init__(self) -> None:
        self._parts: list[str] = []

    def add(self, result: Result, found: Itemsets | Rules) -> None:
        self._parts += [f"<p>{escape(result.describe())}</p>", found.html_table(len(found))]

    def report(self, title: str, notes: Sequence[str]) -> Report:
        lines = (f'<p class="note">{escape(note)}</p>' for note in notes)
        return Report("".join([page_head(title), *lines, *self._parts, "</body></html>\n"]), title)
