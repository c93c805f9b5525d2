"""Where a time window stands: which period is open, and what waits for later ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Part, joined
from incmine.arrays.rows import Rows
from incmine.base.errors import InputError
from incmine.base.snapshot import State
from incmine.data.batch import Batch
from incmine.data.clock import EARLIEST, LATEST, Clock, TimeColumn, span, span_text, time_text
from incmine.sources.inputs import CHUNK, batches

LARGE_PART = 2**20  # bytes; copying one takes far longer than Python's work on it


def gather(parts: list[Part], rows: Rows) -> None:
    """Append `rows`, so that many small parts become few."""
    parts.append(rows)
    while (
        len(parts) > 1
        and isinstance(parts[-2], Rows)
        and parts[-2].nbytes <= parts[-1].nbytes < LARGE_PART
    ):
        parts[-2:] = [joined(parts[-2:])]


def compacted(parts: list[Part]) -> Sequence[Part]:
    """The parts of a finished segment: one, unless that would be large."""
    is_small = len(parts) > 1 and sum(part.nbytes for part in parts) < LARGE_PART
    return (joined(parts),) if is_small else tuple(parts)


class Timeline:
    """The open period is the oldest that has not ended. It ends once the stream reaches `due`.

    A transaction is late if its period has ended, so order within a period does not matter.
    """

    def __init__(
        self, length: object, timezone: str | tzinfo | None, allowance: object, drop_late: bool
    ) -> None:
        self.clock = Clock(span("segment_duration", length), timezone)
        self.allowance = span("allowed_lateness", allowance, zero=True)
        self.drop_late = drop_late
        self.period = 0
        self.start = self.end = self.due = EARLIEST  # so the first transaction opens its period
        self.waiting: dict[int, list[Part]] = {}  # by period, for those after the open one
        self.n_waiting = self.n_dropped = 0

    @property
    def has_begun(self) -> bool:
        return self.due > EARLIEST

    def open(self, period: int) -> list[Part]:
        """Move on to a period, and hand over what has waited for it."""
        self.period = period
        self.start, self.end = self.clock.start(period), self.clock.start(period + 1)
        self.due = self.end + self.allowance
        parts = self.waiting.pop(period, [])
        self.n_waiting -= sum(part.n_rows for part in parts)
        return parts

    def next_in_use(self, time: int) -> int:
        """The first period that has a transaction, or can get one after a transaction at `time`."""
        return min([self.clock.period(time - self.allowance), *self.waiting])

    def covered(self, n_segments: int, *, with_tail: bool) -> tuple[datetime, datetime] | None:
        if not (self.has_begun and n_segments + with_tail):
            return None
        end = max(self.waiting, default=self.period) + 1 if with_tail else self.period
        first = max(self.period - n_segments, self.clock.period(EARLIEST))
        return self.clock.local(self.clock.start(first)), self.clock.local(self.clock.start(end))

    def n_usable(self, times: Array) -> int:
        """How many of these come before the first that must be refused."""
        refused = times < (EARLIEST if self.drop_late else self.start)
        return int(refused.argmax()) if refused.any() else len(times)

    def refusal(self, time: int, number: int) -> InputError:
        if not EARLIEST <= time < LATEST:
            return InputError(
                f"transaction {number:,} of the stream has no time between the years 1000 and "
                "9000; a number stands for seconds since 1970"
            )
        when, start = (time_text(self.clock.local(t)) for t in (time, self.start))
        return InputError(
            f"transaction {number:,} of the stream is late: its time is {when}, and the segments "
            f"before {start} have ended. Sort the input by time, allow more lateness than "
            f"{span_text(self.allowance)} (allowed_lateness, --allowed-lateness), or drop such "
            "transactions (drop_late, --drop-late)."
        )

    def deal(self, rows: Rows, times: Array) -> Rows:
        """Give back the rows of the open period; keep later ones, and drop earlier ones."""
        if self.start <= times.min() and times.max() < self.end:
            return rows
        order = times.argsort(kind="stable")
        times = times[order]
        n_late, n_open = times.searchsorted([self.start, self.end]).tolist()
        self.n_dropped += n_late
        at = n_open
        while at < len(times):
            period = self.clock.period(int(times[at]))
            stop = int(times.searchsorted(self.clock.start(period + 1)))
            self._keep(period, rows.take(order[at:stop]))
            at = stop
        return rows.take(order[n_late:n_open])

    def _keep(self, period: int, rows: Rows) -> None:
        gather(self.waiting.setdefault(period, []), rows)
        self.n_waiting += rows.n_rows

    def parts(self) -> list[Part]:
        return [part for parts in self.waiting.values() for part in parts]

    def stamped(self, transactions: Any, times: Any) -> Iterator[Batch]:
        """The transactions with `times` attached."""
        column = TimeColumn(times, self.clock)
        for batch in batches(transactions, lambda: column.n_until(self.due, CHUNK)):
            taken = column.take(len(batch))
            yield replace(batch.slice(0, len(taken)), times=taken)
            if len(taken) < len(batch):
                raise column.fault()
        column.check_end()

    def state(self) -> State:
        sizes = [[period, sum(p.n_rows for p in parts)] for period, parts in self.waiting.items()]
        period = self.period if self.has_begun else None
        numbers = {"period": period, "sizes": sizes, "n_dropped": self.n_dropped}
        return numbers | joined(self.parts())._asdict()

    def restore(self, state: State) -> None:
        if state["period"] is not None:
            self.open(state["period"])
        self.n_dropped, rows = state["n_dropped"], Rows(state["offsets"], state["items"])
        for period, size in state["sizes"]:
            self._keep(period, rows.take(np.arange(self.n_waiting, self.n_waiting + size)))
