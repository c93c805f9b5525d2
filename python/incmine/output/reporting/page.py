"""The report's HTML. Whatever comes from the user's data is escaped here or in `chart`."""

from collections.abc import Iterator, Sequence
from html import escape

from incmine.base.errors import MemoryLimitError
from incmine.output.reporting.chart import Series, chart
from incmine.output.reporting.story import Line, Story
from incmine.output.style import page_head
from incmine.results.display import item_text
from incmine.results.result import Result

N_ROWS = 20


def page(story: Story, title: str, notes: Sequence[str], min_confidence: float) -> str:
    result = story.last.result
    if not result.is_exact:
        notes = [*notes, "Approximate: counts are lower bounds, and itemsets may be missing."]
    if story.stride > 1:
        notes = [*notes, f"A point stands for {story.stride} slides, with their highest rates."]
    parts = [
        f"{page_head(title)}<p>{story.summary()}</p>",
        *map(_note, notes),
        *_charts(story),
        *_last_window(result, story, min_confidence),
        "</body></html>\n",
    ]
    return "\n".join(parts)


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _charts(story: Story) -> Iterator[str]:
    points, by_time = story.points, story.last.result.period is not None

    def figure(title: str, series: list[Series], shares: bool = True) -> str:
        return chart(title, points, series, shares=shares, by_time=by_time) if series else ""

    yield "<h2>Change over time</h2>"
    yield _note(
        f"Each point is a window, placed at its last {'moment' if by_time else 'transaction'}."
    )
    if not any(point.n_itemsets for point in points):
        yield "<p>No itemset was ever frequent. Try a lower minimum support.</p>"
    if len(points) == 1:
        yield "<p>The whole stream fits in one segment. Shorter segments would show change.</p>"
    yield figure("Number of itemsets", [(story.kind, [p.n_itemsets for p in points])], False)
    rates: list[Series] = [
        ("add rate", [p.add_rate for p in points]),
        ("remove rate", [p.remove_rate for p in points]),
    ]
    yield figure("Itemsets that appeared and vanished, as a share of the slide's itemsets", rates)
    if by_time or story.last.result.n_drifts is not None:
        sizes = [point.stop - point.start for point in points]
        yield figure("Size of the window", [("transactions", sizes)], False)
    for title, lines in (
        ("Followed itemsets", story.followed),
        ("Top items", story.top_items),
        ("Top itemsets of two items or more", story.top_sets),
    ):
        yield figure(title, [(item_text(line.items), _supports(line)) for line in lines])


def _supports(line: Line) -> list[float | None]:
    pairs = zip(line.counts, line.totals, strict=True)
    return [None if count is None or not total else count / total for count, total in pairs]


def _last_window(result: Result, story: Story, min_confidence: float) -> Iterator[str]:
    yield "<h2>The last window</h2>"
    yield _note(result.describe())
    yield "<h3>Top rules</h3>"
    yield _note(f"Non-redundant rules with a confidence of {100 * min_confidence:g}% or more.")
    try:
        rules = result.rules(min_confidence, non_redundant=True)
    except MemoryLimitError as error:  # not worth losing the rest of the page for
        yield f"<p>They are left out: {escape(str(error))}</p>"
    else:
        none = "<p>There are none. Try a lower minimum support or confidence.</p>"
        yield rules.html_table(N_ROWS) if len(rules) else none
    yield f"<h3>Top {story.kind} itemsets</h3>"
    yield story.last.itemsets.html_table(N_ROWS)
