"""The report's HTML. Whatever comes from the user's data is escaped here or in `chart`."""

from collections.abc import Iterator, Sequence
from html import escape

from incmine.base.errors import MemoryLimitError
from incmine.output.reporting.chart import Series, chart
from incmine.output.reporting.chronicle import MAX_KEPT, Chronicle, Contrast, Move
from incmine.results.display import item_text, plural
from incmine.results.result import Result

N_ROWS = 20
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
STYLE = """
:root { color-scheme: light dark; --faint: #8883; --quiet: #777; --drift: #d22; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 980px; margin: 2em auto; padding: 0 1em;
  overflow-wrap: anywhere; }
h1 { margin-bottom: 0.2em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid var(--faint); }
.note, caption { color: var(--quiet); margin: 0.2em 0; text-align: left; }
figure { margin: 1.4em 0; }
figcaption, summary { font-weight: 600; }
summary { cursor: pointer; margin: 0.5em 0; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.3em; list-style: none; margin: 0.3em 0;
  padding: 0; font-size: 13px; }
.legend i { display: inline-block; width: 16px; height: 3px; margin: 0 6px 3px 0; }
.legend i.drift { height: 0; border-top: 2px dashed var(--drift); }
svg { width: 100%; font-size: 12px; }
text { fill: var(--quiet); } text.x { text-anchor: middle; } text.y { text-anchor: end; }
path { fill: none; } path.grid { stroke: var(--faint); }
path.line { stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; }
path.drift { stroke: var(--drift); stroke-width: 1.5; stroke-dasharray: 5 4; }
rect { fill: transparent; } rect:hover { fill: var(--faint); }
table { border-collapse: collapse; width: 100%; margin: 0.8em 0; font-size: 14px; }
th, td { padding: 3px 8px; border-bottom: 1px solid var(--faint); text-align: right;
  vertical-align: top; white-space: nowrap; font-variant-numeric: tabular-nums; }
th:last-child, td:last-child { text-align: left; white-space: normal; width: 100%; }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(280px, 1fr)); gap: 0 1.5em;
  align-items: start; }
"""


def page(chronicle: Chronicle, title: str, notes: Sequence[str], min_confidence: float) -> str:
    result = chronicle.last.result
    if not result.is_exact:
        notes = [*notes, "Approximate: counts are lower bounds, and itemsets may be missing."]
    if chronicle.stride > 1:
        notes = [*notes, f"A point stands for {chronicle.stride} slides, with their highest rates."]
    parts = [
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{STYLE}</style>',
        f"</head><body><h1>{escape(title)}</h1><p>{chronicle.summary()}</p>",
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
