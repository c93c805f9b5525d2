"""Feeding a checkpoint from a pipe, whose rows cannot be read again and may pause for hours."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import numpy as np

from incmine.base.errors import InputError
from incmine.cli.console import say
from incmine.cli.interrupts import deferred_interrupts
from incmine.data.batch import Batch
from incmine.data.clock import SECOND, Clock, span
from incmine.miners.checkpoint import Checkpoint, Part
from incmine.miners.clocked import ClockedMiner
from incmine.results.display import plural
from incmine.sources.readers.growing import LivePipe, PipeSoFar
from incmine.sources.readers.reader import Reader
from incmine.sources.readers.watching import current_watch, previewing

_QUIET = 0.5  # seconds of silence, after which no older rows are taken to be on their way
_RECEIPT_PAUSE = 30  # the most seconds that the wall clock waits for an open basket's next row


class PipeFeed:
    """Brings a pipe into a checkpoint. However it ends, every row that was read is saved.

    `reader` opens an input under some decisions, and `on_slide` is called after each slide.
    With `stamp`, a transaction's time is that of its arrival.
    With `wall_clock`, periods end on time while the pipe is quiet.
    """

    def __init__(
        self,
        path: str,
        checkpoint: Checkpoint,
        reader: Callable[[PipeSoFar, Any], Reader],
        on_slide: Callable[[], None],
        *,
        stamp: bool,
        wall_clock: bool,
    ) -> None:
        self.pipe = LivePipe(path, self._between_reads)
        self._checkpoint, self._on_slide = checkpoint, on_slide
        self._stamps, self._has_wall_clock = stamp, wall_clock
        self._failure: BaseException | None = None
        self._latest = 0  # the wall clock, which is not followed backwards
        self._carried = next((part for part in checkpoint.tails if part.key), None)
        self._opened_at: int | None = None  # when the first row of the open basket came
        self._learnt_open: Batch | None = None  # the open basket, if its period has ended
        self._noted: Batch | None = None  # the open basket as the checkpoint has it
        self._reader, self._decisions = reader, checkpoint.decisions
        self._arrivals: list[int] = []  # of the transactions that the reader holds back
        self._n_previewed = 0  # bytes of the pipe
        self._next_preview = 0.0
        self.has_news = False

    def feed(self, batches: Iterable[Batch]) -> None:
        """Learn the batches that a reader makes of `pipe`."""
        with deferred_interrupts(self._interrupt):
            try:
                for batch in batches:
                    if current_watch().open_basket is None:
                        self._arrive(batch)
                    else:
                        self._compare_with_learnt(self._completed(batch))
            except InputError as error:
                self._failure = self._failure or error
            self._note_open_basket()
            if self._failure is None:  # the input has ended, and so has its last basket
                if self.has_news:
                    self._checkpoint.close_tails()
                self._run(self._checkpoint.steps())
            self._checkpoint.save()
        if self._failure:
            if self._checkpoint.path:
                n_read = plural(self._checkpoint.n_read, "transaction")
                say(f"{self._checkpoint.path}: saved after {n_read}")
            raise self._failure

    def _interrupt(self) -> None:
        if not self.pipe.is_open:
            raise KeyboardInterrupt
        self._stop(KeyboardInterrupt())

    def _stop(self, failure: BaseException) -> None:
        self._failure = self._failure or failure
        self.pipe.stop()

    @property
    def _is_refused(self) -> bool:
        """Whether the miner has refused a transaction, with which the stream ends."""
        return self.pipe.is_stopped and isinstance(self._failure, InputError)

    def _arrive(self, batch: Batch) -> None:
        if self._is_refused:
            return
        self._begin()
        early, batch = self._learnt_open, self._completed(batch)
        self._compare_with_learnt(batch)
        self._carried = self._opened_at = self._learnt_open = self._noted = None
        self._checkpoint.tails, self.pipe.start = [], None
        del self._arrivals[: len(batch)]
        if early is None:
            self._checkpoint.add(Part(batch))
        if not self._arrivals:  # a save before then would lack rows that the last one had
            self._run(self._steps(batch))

    def _compare_with_learnt(self, basket: Batch) -> None:
        if self._learnt_open and basket.to_lists() != self._learnt_open.to_lists():
            say("rows that joined a basket after its period had ended are left out")

    def _steps(self, batch: Batch) -> Iterator[None]:
        self._checkpoint.save_if_due(is_live=True)  # a first slide may have to wait for a compiler
        yield from self._checkpoint.steps()
        if self._stamps and batch.times is not None:  # unlike a row's own time, this is trusted
            yield from self._advance(int(batch.times[-1]))

    def _begin(self) -> None:
        """The first rows end what was provisional, unless they continue a basket cut short."""
        if not self.has_news:
            self.has_news, checkpoint = True, self._checkpoint
            if self._carried and self._carried.key == current_watch().first_key:
                checkpoint.tails = [part for part in checkpoint.tails if not part.key]
            else:
                self._carried = None
            checkpoint.close_tails()

    def _completed(self, batch: Batch) -> Batch:
        """With its stamps, and with what an earlier run read of its first basket."""
        if self._stamps:
            times = np.full(len(batch), self._opened_at or self._now())
            times[: len(self._arrivals)] = self._arrivals[: len(batch)]
            batch = replace(batch, times=times)
        if not self._carried:
            return batch
        begun = self._carried.batch
        (*before, start), (end, *after) = begun.to_lists(), batch.to_lists()
        joined = Batch.from_lists([*before, list(dict.fromkeys(start + end)), *after])
        if begun.times is None or batch.times is None:
            return joined
        return replace(joined, times=np.concatenate((begun.times, batch.times[1:])))

    def _note_open_basket(self) -> None:
        watch = current_watch()
        basket = watch.open_basket
        if basket is None or basket is self._noted or self._learnt_open or self._is_refused:
            return
        self._begin()
        self._noted, self._opened_at = basket, self._opened_at or self._now()
        whole = self._completed(basket) if len(basket) else basket
        self._checkpoint.tails = [Part(whole, key=watch.open_key)] if len(whole) else []
        self._checkpoint.touch()

    def _note_held_rows(self) -> None:
        """Keep the rows that wait for their bins as provisional, read as if the pipe ended here."""
        start, began, now = self.pipe.start, time.monotonic(), self._now()
        if not start or len(start) == self._n_previewed or began < self._next_preview:
            return
        self._n_previewed, baskets = len(start), []
        times: list[int] = []
        reader = self._reader(PipeSoFar(self.pipe.name, bytes(start)), self._decisions)
        with previewing() as watch:
            batches: list[Batch] = []
            with suppress(InputError):  # a bad row is reported when the pipe's reader meets it
                for batch in reader:
                    batches.append(batch)
            for batch in filter(None, [*batches, watch.open_basket]):
                baskets += batch.to_lists()
                times += [] if batch.times is None else batch.times.tolist()
            if baskets:
                self._begin()
                self._arrivals += [now] * (len(baskets) - len(self._arrivals))
                held = replace(Batch.from_lists(baskets), times=np.array(times) if times else None)
                key = watch.open_key if watch.open_basket else None
                self._checkpoint.tails = [Part(self._completed(held), key=key)]
                self._checkpoint.decisions = reader.decisions
                self._checkpoint.touch()
        self._next_preview = 2 * time.monotonic() - began  # half of the time at most

    def _now(self) -> int:
        self._latest = max(self._latest, time.time_ns() // 1000)
        return self._latest

    def _between_reads(self, silence: float) -> None:
        if current_watch().is_sampling:
            self._note_held_rows()
        self._note_open_basket()
        self._run(self._quiet_steps(silence))

    def _quiet_steps(self, silence: float) -> Iterator[None]:
        yield from self._checkpoint.steps()
        if not self._has_wall_clock or silence < _QUIET:
            return
        if self._arrivals and current_watch().is_sampling:  # their periods must stay open
            return
        checkpoint, now = self._checkpoint, self._now()
        given = checkpoint.miner.parameters
        clock = Clock(span("segment_duration", given["segment_duration"]), given["timezone"])
        lateness = span("allowed_lateness", given["allowed_lateness"], zero=True)
        times = [
            int(part.batch.times[0]) for part in checkpoint.tails if part.batch.times is not None
        ]
        if times and clock.period(min(times)) < clock.period(now - lateness):
            if silence < min(_RECEIPT_PAUSE, clock.length / SECOND):
                return
            if self.has_news:
                self._learnt_open = checkpoint.tails[-1].batch
            else:
                self._carried = None
            checkpoint.close_tails()
            checkpoint.touch()
            yield from checkpoint.steps()
        yield from self._advance(now)

    def _advance(self, moment: int) -> Iterator[None]:
        return cast(ClockedMiner[Any], self._checkpoint.miner).advance(moment / SECOND)

    def _run(self, steps: Iterator[None]) -> None:
        """A failure stops the pipe, and is raised once the reader has handed over what it has."""
        checkpoint = self._checkpoint
        try:
            for _ in () if self._failure else steps:
                self._on_slide()
                checkpoint.touch()
                if self._failure:
                    return
                checkpoint.save_if_due(is_live=True)
            checkpoint.save_if_due(is_live=True)
        except Exception as error:
            self._stop(error)
