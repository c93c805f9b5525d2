"""The page of what tells two groups apart."""

from collections.abc import Iterable

import numpy as np

from incmine.output.reporting.shell import MAX_ROWS, Report, render
from incmine.results.differences import Differences
from incmine.results.display import plural

N_BARS = 6  # for each group
_SHORT_NAME = 12  # characters that fit beside a bar on a phone


def comparison_page(differences: Differences, title: str = "", notes: Iterable[str] = ()) -> Report:
    """Sentences for the strongest differences, bars of both supports, and a table of them all."""
    is_a = differences.supports_a > differences.supports_b
    sides = [list(differences.take(np.flatnonzero(side)[:N_BARS])) for side in (is_a, ~is_a)]
    is_named = differences.names != ("a", "b")
    is_short = is_named and max(map(len, differences.names)) <= _SHORT_NAME
    html = render(
        "comparison.html",
        title or "What tells the two groups apart",
        notes,
        differences=differences,
        rows=list(differences[:MAX_ROWS]),
        sides=sides,
        n_higher=[int(is_a.sum()), int((~is_a).sum())],
        widest=max((max(x.support_a, x.support_b) for side in sides for x in side), default=1),
        groups=_in_a_sentence(*differences.names) if is_named else ("group A", "group B"),
        tags=differences.names if is_short else ("A", "B"),
    )
    return Report(html, plural(len(differences), differences.noun))


def _in_a_sentence(a: str, b: str) -> tuple[str, str]:
    """Names that can follow "more common in", as "before 2024-03-01" cannot."""
    time = a.removeprefix("before ")
    if (a, b) != (f"before {time}", f"from {time}"):
        return a, b
    time = time.replace("-", "\N{NON-BREAKING HYPHEN}")
    return f"the time before {time}", f"the time since {time}"
