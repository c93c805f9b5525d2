"""Line charts over a stream's slides, in SVG."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import cycle, groupby, pairwise
from math import ceil, floor, log10

from incmine.data.clock import time_text
from incmine.output.reporting.story import Point

WIDTH, HEIGHT = 960, 240
LEFT, RIGHT, TOP, BOTTOM = 62, 905, 10, 214
# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777")

Series = tuple[str, Sequence[float | None]]


def chart(
    title: str, points: Sequence[Point], series: Sequence[Series], *, shares: bool, by_time: bool
) -> str:
    """A figure with a legend and the drifts marked. Pointing at a slide shows its values."""
    ends = [point.period[1].timestamp() if point.period else point.stop for point in points]
    first, extent = ends[0], ends[-1] - ends[0]
    xs = [LEFT + (RIGHT - LEFT) * ((end - first) / extent if extent else 0.5) for end in ends]
    highest = max((value or 0 for _, values in series for value in values), default=0) or 1
    step = _round_step(highest / 4) if shares else max(_round_step(highest / 4), 1)
    n_steps = ceil(highest / step)

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / (n_steps * step)

    def text(value: float | None) -> str:
        if value is None:
            return "–"
        return f"{round(100 * value, 2):,g}%" if shares else f"{value:,.0f}"

    parts = []
    for value in (n * step for n in range(n_steps + 1)):
        parts.append(f'<path class="grid" d="M{LEFT} {y(value):.1f}H{RIGHT}"/>')
        parts.append(f'<text class="y" x="{LEFT - 8}" y="{y(value) + 4:.1f}">{text(value)}</text>')
    for x, label in _ticks(points, xs):
        parts.append(f'<path class="grid" d="M{x:.1f} {TOP}V{BOTTOM + 5}"/>')
        parts.append(f'<text class="x" x="{x:.1f}" y="{BOTTOM + 20}">{label}</text>')
    for x in (x for x, point in zip(xs, points, strict=True) if point.drift):
        parts.append(f'<path class="drift" d="M{x:.1f} {TOP}V{BOTTOM}"/>')
    legend = []
    for (name, values), colour in zip(series, cycle(COLOURS)):
        places = [
            v if v is None else f"{x:.1f} {y(v):.1f}" for x, v in zip(xs, values, strict=True)
        ]
        runs = [list(filter(None, run)) for _, run in groupby(places, bool)]
        path = "".join(f"M{'L'.join(run)}h0" for run in runs if run)  # h0 shows a lone point
        parts.append(f'<path class="line" stroke="{colour}" d="{path}"/>')
        legend.append(f'<li><i style="background:{colour}"></i>{escape(name)}</li>')
    if any(point.drift for point in points):
        legend.append('<li><i class="drift"></i>drift</li>')
    edges = [LEFT, *((a + b) / 2 for a, b in pairwise(xs)), RIGHT]
    for n, point in enumerate(points):
        lines = [f"{'until' if by_time else 'up to transaction'} {_label(point)}"]
        lines += [f"{name:.80}: {text(values[n])}" for name, values in series]
        box = f'x="{edges[n]:.1f}" y="{TOP}" width="{edges[n + 1] - edges[n]:.1f}"'
        tip = escape("\n".join(lines))
        parts.append(f'<rect {box} height="{BOTTOM - TOP}"><title>{tip}</title></rect>')
    return (
        f'<figure><figcaption>{title}</figcaption><ul class="legend">{"".join(legend)}</ul>'
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">{"".join(parts)}'
        "</svg></figure>"
    )


def _label(point: Point) -> str:
    return time_text(point.period[1]) if point.period else f"{point.stop:,}"


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20, ... (and of their tenths) that reaches `least`."""
    unit = 10.0 ** floor(log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= least)


def _ticks(points: Sequence[Point], xs: Sequence[float]) -> Iterator[tuple[float, str]]:
    """Some slides' labels, far enough apart to be read."""
    every = int(max(_round_step(len(points) / 10), 1))
    gap, last = 20 + 7 * max(len(_label(point)) for point in points), -WIDTH * 1.0
    for x, point in list(zip(xs, points, strict=True))[every - 1 :: every]:
        if x - last >= gap:
            last = x
            yield x, _label(point)
