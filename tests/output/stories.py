"""Streams and stories whose every figure is known, for the tests of the pages."""

import random

import incmine
from incmine.change.findings import Boundary, Finding
from incmine.output.reporting.story import Line, Point, Story


def shop(first="tea"):
    """3,000 baskets with `first` and jam, then 3,000 with coffee and cake; bread throughout."""
    rng = random.Random(0)
    return [
        ["bread"] * (rng.random() < 0.5) + pair * (rng.random() < 0.6) + [rng.randrange(40)]
        for pair in ([first, "jam"], ["coffee", "cake"])
        for _ in range(3000)
    ]


def count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


def story_of(baskets, results, changed=(), followed=(), split=None):
    """`changed` has (items, the slide after which they changed), and then maybe a span's slides."""
    changes = list(incmine.changes(results))
    points = [
        Point(
            *(x.result.start, x.result.stop, x.result.period),
            *(len(x.itemsets), x.add_rate, x.remove_rate, x.drift),
        )
        for x in changes
    ]
    ends = [Boundary(point.stop, point.period and point.period[1]) for point in points]
    start = Boundary(0, points[0].period and points[0].period[0])

    def counted(items, first, stop):
        group = [] if split is None or items == (split,) else [split]
        return count(baskets[first:stop], [*items, *group]), count(baskets[first:stop], group)

    def line(items):
        counts, totals = zip(*(counted(items, x.start, x.stop) for x in points), strict=True)
        return Line(items, list(counts), list(totals))

    def finding(items, slide, *span):
        at = ends[slide]
        count_a, n_a = counted(items, 0, at.transaction)
        count_b, n_b = counted(items, at.transaction, None)
        span = tuple(ends[n] for n in span) or None
        return Finding(items, count_a, count_b, n_a, n_b, 3e-8, start, at, ends[-1], span)

    last = changes[-1].itemsets
    return Story(
        points=points,
        stride=1,
        n_slides=len(points),
        n_drifts=sum(point.drift for point in points),
        kind="closed",
        last=changes[-1],
        followed=list(map(line, followed)),
        top_items=[line(x.items) for x in last.filter(max_length=1).top(6)],
        top_sets=[line(x.items) for x in last.filter(min_length=2).top(6)],
        findings=[(finding(*change), line(change[0])) for change in changed],
        n_findings=len(changed),
        split=split,
        unwatched="",
    )
