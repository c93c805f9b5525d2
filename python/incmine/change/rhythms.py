"""Whether a step is part of a rhythm: whether the same happens a day, a week or a round apart."""

from collections.abc import Callable, Iterator

from incmine.arrays.jit import Array
from incmine.change.extents import Extents
from incmine.data.clock import DAY

Shift = Callable[[int, int], int]  # from a boundary to that so many rounds later


def shifts(extents: Extents, period: int) -> Iterator[Shift]:
    """The rhythms to try: those of the calendar, and one of `period` segments unless that is 0."""
    if period:
        yield lambda at, n_rounds: at + n_rounds * period
    length = extents.clock.length if extents.clock else 7 * DAY
    for lag in (lag for lag in (DAY, 7 * DAY) if 2 * length < lag):

        def by_calendar(at: int, n_rounds: int, lag: int = lag) -> int:
            time = extents[at].start_time if at < len(extents) else extents[-1].stop_time
            return extents.first_from(time + n_rounds * lag - length // 2)  # clocks may change

        yield by_calendar


def repeats(totals: Array, bounds: tuple[int, int, int], shift: Shift, n_rounds: int) -> bool:
    """Whether so many rounds away, each side of a step is nearer to its own support than the other.

    `totals` has running sizes and counts, and `bounds` the step's start, place and stop. The sides
    are cut to one round, and a round may be off by a tenth.
    """

    def support(start: int, stop: int) -> float:
        start, stop = (min(max(bound, 0), len(totals) - 1) for bound in (start, stop))
        size, count = (totals[stop] - totals[start]).tolist()
        return count / size if size > 0 else float("nan")

    start, at, stop = bounds
    start, stop = max(start, shift(at, -1)), min(stop, max(shift(at, 1), at + 1))
    before, after = support(start, at), support(at, stop)
    a, b, c = (shift(bound, n_rounds) for bound in (start, at, stop))
    slack, middle = max(abs(b - at) // 10, 1), (before + after) / 2
    return any(
        (support(a + off, b + off) - middle) * (before - middle) > 0
        and (support(b + off, c + off) - middle) * (after - middle) > 0
        and abs(b + off - at) > 1
        for off in range(-slack, slack + 1)
    )
