"""The report's HTML. Whatever comes from the user's data is escaped here or in `chart`."""

from collections.abc import Iterator, Sequence
from html import escape

from incmine.base.errors import MemoryLimitError
from incmine.output.reporting.chart import Series, chart
from incmine.output.reporting.chronicle import MAX_KEPT, Chronicle, Contrast, Move
from incmine.output.style import page_head
from incmine.results.display import item_text, plural
from incmine.results.result import Result

N_ROWS = 20


def page(chronicle: Chronicle, title: str, notes: Sequence[str], min_confidence: float) -> str:
    result = chronicle.last.result
    if not result.is_exact:
        notes = [*notes, "Approximate: counts are lower bounds, and itemsets may be missing."]
    if chronicle.stride > 1:
        notes = [*notes, f"A point stands for {chronicle.stride} slides, with their highest rates."]
    parts = [
        f"{page_head(title)}<p>{chronicle.summary()}</p>",
        *map(_note, notes),
        *_charts(chronicle),
        *_comparisons(chronicle),
        *_last_window(result, chronicle, min_confidence),
        "</body></html>\n",
    ]
    return "\n".join(parts)


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _charts(chronicle: Chronicle) -> Iterator[str]:
    points, by_time = chronicle.points, chronicle.last.result.period is not None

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
    yield figure("Number of itemsets", [(chronicle.kind, [p.n_itemsets for p in points])], False)
    rates: list[Series] = [
        ("add rate", [p.add_rate for p in points]),
        ("remove rate", [p.remove_rate for p in points]),
    ]
    yield figure("Itemsets that appeared and vanished, as a share of the slide's itemsets", rates)
    if by_time or chronicle.last.result.n_drifts is not None:
        sizes = [point.n_transactions for point in points]
        yield figure("Size of the window", [("transactions", sizes)], False)
    followed: list[Series] = [
        (item_text(items), [point.followed[n] for point in points])
        for n, items in enumerate(chronicle.followed)
    ]
    supports = [figure("Followed itemsets", followed)]
    for title, lengths in ("Top items", (1, 1)), ("Top itemsets of two items or more", (2, None)):
        leaders = chronicle.leaders(*lengths)
        lines: list[Series] = [(item_text(x), [p.support(x) for p in points]) for x in leaders]
        supports.append(figure(title, lines))
    if any(supports):
        yield "<h2>Supports over time</h2>"
        is_cut = any(len(point.top) == MAX_KEPT for point in points)
        rank = f", or a top itemset is not among the first {MAX_KEPT:,}" * is_cut
        yield _note(f"A line breaks where its itemset is not frequent{rank}.")
        yield from supports


def _comparisons(chronicle: Chronicle) -> Iterator[str]:
    yield "<h2>What came and went</h2>"
    if not chronicle.n_drifts:
        yield "<p>No drift was signalled.</p>"
    if chronicle.n_drifts > len(chronicle.drifts):
        yield _note(
            f"The last {len(chronicle.drifts)} of {chronicle.n_drifts:,} drifts are described."
        )
    for drift in chronicle.drifts:
        yield _comparison(drift, is_open=len(chronicle.drifts) <= 10)
    if overall := chronicle.overall():
        yield _comparison(overall, is_open=True)


def _comparison(found: Contrast, is_open: bool) -> str:
    tables = [
        _moves(f"Came: {plural(found.n_came, 'itemset')}", found.came),
        _moves(f"Went: {plural(found.n_went, 'itemset')}", found.went),
        _moves("Stayed, and moved most", found.moved),
    ]
    return (
        f"<details{' open' * is_open}><summary>{found.title}</summary>"
        f"{_note(f'Before: {found.before}')}{_note(f'After: {found.after}')}"
        f'<div class="sides">{"".join(tables)}</div></details>'
    )


def _moves(caption: str, moves: list[Move]) -> str:
    rows = ["<tr><th>before</th><th>after</th><th>items</th></tr>"]
    for items, *supports in moves:
        cells = ["–" if support is None else f"{support:.2%}" for support in supports]
        rows.append(f"<tr><td>{'</td><td>'.join([*cells, escape(item_text(items))])}</td></tr>")
    return f"<table><caption>{caption}</caption>{''.join(rows)}</table>"


def _last_window(result: Result, chronicle: Chronicle, min_confidence: float) -> Iterator[str]:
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
    yield f"<h3>Top {chronicle.kind} itemsets</h3>"
    yield chronicle.last.itemsets.html_table(N_ROWS)
