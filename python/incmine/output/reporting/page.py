"""The page of a stream: what goes together now, and what changed and when."""

from collections.abc import Iterable

from incmine.change.findings import Finding
from incmine.output.reporting.answers import Answer, commonest, covers
from incmine.output.reporting.charts import MAX_LINES, Charts
from incmine.output.reporting.shell import render
from incmine.output.reporting.story import Line, Story
from incmine.output.reporting.telling import telling_rules
from incmine.output.reporting.wording import window

N_ITEMSETS = 500  # in the table of the last window

Moment = list[tuple[Finding, Line]]  # findings of one time, largest first


def page(story: Story, title: str, notes: Iterable[str], min_confidence: float) -> str:
    result, first = story.last.result, story.points[0]
    period = (first.period[0], result.period[1]) if first.period and result.period else None
    has_charts = len(story.points) > 1
    return render(
        "stream.html",
        title or "What goes together, and what changed",
        notes,
        has_charts=has_charts,
        story=story,
        result=result,
        now=covers(result),
        whole=window(0, result.stop, period) if period and not first.start else "",
        common=commonest(result.closed()),
        telling=telling_rules(result, min_confidence),
        min_confidence=min_confidence,
        moments=moments(story),
        itemsets=Answer.of(story.last.itemsets, N_ITEMSETS),
        charts=Charts(story.points) if has_charts else None,
        max_lines=MAX_LINES,
    )


def moments(story: Story) -> list[Moment]:
    """The findings in groups that share a chart, each led by its largest."""
    groups: list[Moment] = []
    for finding, line in story.findings:
        for group in groups:
            leader = group[0][0]
            # The finding on the split's own item is a share of other transactions than the rest.
            is_alike = (story.split,) not in (leader.items, finding.items)
            if is_alike and _coincide(leader, finding):
                group.append((finding, line))
                break
        else:
            groups.append([(finding, line)])
    return groups


def _coincide(a: Finding, b: Finding) -> bool:
    if a.span and b.span:
        return a.span[0] <= b.at <= a.span[1] and b.span[0] <= a.at <= b.span[1]
    return a.at == b.at
