"""The numbers that `static/charts.js` draws. None of the user's text is among them."""

from collections.abc import Sequence
from datetime import UTC
from itertools import accumulate
from typing import Any

from incmine.change.findings import Boundary, Finding
from incmine.output.reporting.story import Line, Point
from incmine.output.reporting.wording import window

MAX_LINES = 6  # in a chart: each has its own colour and marker


class Charts:
    """Gathers what the charts over some points need. Each method gives a chart's settings."""

    def __init__(self, points: list[Point]) -> None:
        self._points = points
        self._columns: dict[tuple[float | None, ...], int] = {}  # many lines share their totals

    def shares(self, lines: Sequence[Line], finding: Finding | None = None) -> dict[str, Any]:
        """With a finding, its time is marked."""
        series = [{"values": self._column(x.counts), "of": self._column(x.totals)} for x in lines]
        spans = [finding.span or (finding.at, finding.at)] if finding else []
        return {"series": series, "isShare": True, "marks": [list(map(_place, x)) for x in spans]}

    def figures(self, *fields: str) -> dict[str, Any]:
        """Some fields of the points, with the drifts marked."""
        columns = ([round(getattr(point, name), 6) for point in self._points] for name in fields)
        drifts = [_end(point) for point in self._points if point.drift]
        return {
            "series": [{"values": self._column(column)} for column in columns],
            "isShare": fields[0].endswith("rate"),
            "marks": [[x, x] for x in drifts],
            "markName": "drift",
        }

    def data(self) -> dict[str, Any]:
        """To be read once all charts have been asked for."""
        return {
            "isTime": self._points[0].period is not None,
            "x": list(accumulate(map(_end, self._points), max)),  # clocks go back once a year
            "windows": [window(point.start, point.stop, point.period) for point in self._points],
            "columns": list(self._columns),
        }

    def _column(self, values: Sequence[float | None]) -> int:
        return self._columns.setdefault(tuple(values), len(self._columns))


def _end(point: Point) -> float:
    return _place(Boundary(point.stop, point.period[1] if point.period else None))


def _place(boundary: Boundary) -> float:
    """A transaction's number or milliseconds on the stream's wall clock, wherever the reader is."""
    if boundary.time is None:
        return boundary.transaction
    return round(1000 * boundary.time.replace(tzinfo=UTC).timestamp())
