"""A saved miner that knows which inputs it has learnt, so that a run can be made again.

Beside the miner it keeps the transactions that have been read and are not learnt for good: those
that may still grow, one that the miner holds for its time, and a pipe's rows that wait their turn.
"""

import os
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from incmine.base.errors import CheckpointError, InputError
from incmine.base.snapshot import part_of, prefixed
from incmine.data.batch import Batch
from incmine.miners.base import Miner, load_with_state, save_with_state
from incmine.miners.known import KnownInput, transaction_hashes
from incmine.miners.named import NamedInput
from incmine.sources.readers.findings import FIRST_RULES

if TYPE_CHECKING:
    from incmine.change.tracking import ChangeTracker

MAX_INPUTS = 10_000
SECONDS_BETWEEN_SAVES = 0.25  # at least; an untuned guess
_NOTES_VERSION = 2


class Part(NamedTuple):
    """Transactions on their way into the miner."""

    batch: Batch
    source: KnownInput | None = None  # None for a pipe
    is_whole: bool = False  # they follow the source's `count`, and cannot grow
    key: list[str] | None = None  # of a pipe's open basket


def resumed(saved: Miner, wanted: Miner, name: str) -> Miner:
    """`saved` with those parameters of `wanted` that errors advise changing, and no others."""
    saved.adopt_allowances(wanted)
    had, asked = ({"the miner": type(m).__name__} | m.parameters for m in (saved, wanted))
    for key in had:
        if had[key] != asked.get(key):
            raise CheckpointError(
                f"{name} was made with {key} = {had[key]}, not {asked.get(key)}; "
                "give the same parameters, or another checkpoint"
            )
    return saved


def load(path: str | os.PathLike[str], memory_limit: int | str | None = None) -> Miner:
    """The miner that `save` wrote, or a checkpoint's with every transaction that it has read.

    It goes on exactly where that one stood. The file is only read, so a run may be writing it.
    """
    checkpoint = Checkpoint.read(path)
    if memory_limit is not None:
        checkpoint.miner.memory_limit = memory_limit
    with suppress(InputError):  # the run that read the transaction reports it
        for _ in checkpoint.last_steps():
            pass
    return checkpoint.miner


class Checkpoint:
    """A miner, and the account of its inputs. Without a `path`, it is never saved."""

    def __init__(self, miner: Miner, path: str | os.PathLike[str] | None = None) -> None:
        self.miner, self.path = miner, path
        self.inputs: list[KnownInput] = []
        self.named: list[NamedInput] = []
        self.decisions: Any = None  # what the readers have fixed, such as the edges of bins
        self.tracker: ChangeTracker | None = None  # that of `incmine report`
        self.tails: list[Part] = []  # provisional: in every result, and not in the saved miner
        self._queue: list[Part] = []  # what the miner has yet to take, after what it holds
        self._n_settled = miner.n_seen  # the number in the stream of the first in the queue
        self._is_changed = False
        self._n_saved = miner.n_seen
        self._saved_at = self._save_seconds = 0.0

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Checkpoint":
        miner, state = load_with_state(path)
        checkpoint, notes = cls(miner, path), state["notes"]
        if tracked := part_of(state, "tracker"):
            from incmine.change.tracking import ChangeTracker  # only a monitor needs its kernels

            checkpoint.tracker = ChangeTracker(tracked["kind"], split=tracked["split"])
            checkpoint.tracker.restore(tracked)
        if isinstance(notes, dict):
            with suppress(KeyError, TypeError):  # the notes of a miner that a program saved
                checkpoint._restore(notes)
        return checkpoint

    def track(self, tracker: "ChangeTracker") -> None:
        """Keep a tracker with the miner. It takes over from one that was saved."""
        if saved := self.tracker:
            for name, flag in ("kind", "--show"), ("split", "--split"):
                if (had := getattr(saved, name)) != getattr(tracker, name):
                    made = f"without {flag}" if had is None else f"with {flag} {had}"
                    raise CheckpointError(
                        f"{self.path} was made {made}; do the same, or give another checkpoint"
                    )
            tracker.take_over(saved)
        self.tracker = tracker

    def _restore(self, notes: dict[str, Any]) -> None:
        if "checkpoint" not in notes:
            self.named = [NamedInput(**fields) for fields in notes["inputs"]]
            self.decisions = FIRST_RULES
            return
        self.decisions = notes.get("decisions")
        self.inputs = [KnownInput(**fields) for fields in notes["known"]]
        self.named = [NamedInput(**fields) for fields in notes["named"]]
        for baskets, times, place, key in notes["waiting"]:
            batch = replace(Batch.from_lists(baskets), times=times and np.array(times, np.int64))
            part = Part(batch, None if place is None else self.inputs[place], key=key)
            (self.tails if part.source or key else self._queue).append(part)
        self.miner.withdraw_held()
        self._n_settled = self._n_saved = self.miner.n_seen

    @property
    def n_read(self) -> int:
        """The transactions that a result would count as seen."""
        return self._n_settled + sum(len(part.batch) for part in self._queue + self.tails)

    def add(self, part: Part) -> None:
        self._queue.append(part)
        self.touch()

    def touch(self) -> None:
        """Note a change that `n_seen` does not show."""
        self._is_changed = True

    def close_tails(self, is_left_open: Container[KnownInput | None] = ()) -> None:
        """Let what was provisional be learnt for good, except from the inputs given."""
        closed = (part for part in self.tails if part.source not in is_left_open)
        self._queue += [part._replace(key=None) for part in closed]
        self.tails = [part for part in self.tails if part.source in is_left_open]

    def reopen(self, source: KnownInput) -> list[Part]:
        """Hand over all that is provisional of an input that is about to be read again."""
        self._settle()
        held = [part for part in self._queue if part.source is source]
        if held:
            self.miner.withdraw_held()
            self._queue = [part for part in self._queue if part.source is not source]
        tails = [part for part in self.tails if part.source is source]
        self.tails = [part for part in self.tails if part.source is not source]
        return held + tails

    def steps(self) -> Iterator[None]:
        """Learn what has been added, and pause after every slide."""
        self._settle()
        try:
            for part in _cut(self._queue, self.miner.n_held)[1]:
                yield from self.miner.steps(part.batch)
        except InputError:
            self._settle()
            self._queue, refused = _cut(self._queue, self.miner.n_held)
            for part in refused:
                if part.source:
                    part.source.is_finished = False
            raise

    def last_steps(self) -> Iterator[None]:
        """Learn the provisional transactions too, for a result. It must not be saved after this."""
        self.path = None
        self.close_tails()
        return self.steps()

    def _settle(self) -> None:
        """Enter what the miner has taken for good into the account of its input."""
        n_settled = self.miner.n_seen - self.miner.n_held
        if self._n_settled and not self.miner.n_seen:  # it has withdrawn its only transaction
            for known in self.inputs:
                known.forget()
        taken, self._queue = _cut(self._queue, max(n_settled - self._n_settled, 0))
        self._n_settled = n_settled if taken else min(self._n_settled, self.miner.n_seen)
        for batch, source, is_whole, _ in taken:
            if source and is_whole:
                source.extend(transaction_hashes(batch))
            elif source:
                source.closed += transaction_hashes(batch).tolist()

    def save_if_due(self, *, is_live: bool) -> None:
        """A file can be read again, so saving takes a tenth of the time at most. A pipe cannot."""
        pause = max(SECONDS_BETWEEN_SAVES, self._save_seconds * (1 if is_live else 10))
        is_changed = self._is_changed or self.miner.n_seen != self._n_saved
        if is_changed and time.monotonic() >= self._saved_at + pause:
            self.save()

    def save(self, path: Path | None = None) -> None:
        """Write the checkpoint to its file, or to another that will take that file's place."""
        self._settle()
        if self.path is not None:
            began = time.monotonic()
            tracked = prefixed("tracker", self.tracker.state() if self.tracker else {})
            save_with_state(self.miner, path or self.path, self._notes(), tracked)
            self._saved_at, self._is_changed = time.monotonic(), False
            self._n_saved = self.miner.n_seen
            self._save_seconds = self._saved_at - began

    def _notes(self) -> dict[str, Any]:
        held, unlearnt = _cut(self._queue, self.miner.n_held)
        waiting = [*held, *(part for part in unlearnt if not part.is_whole), *self.tails]
        sources = {part.source for part in waiting}
        recent = set([known for known in self.inputs if known.count or known.closed][-MAX_INPUTS:])
        inputs = [known for known in self.inputs if known in recent or known in sources]
        return {
            "checkpoint": _NOTES_VERSION,
            "decisions": self.decisions,
            "known": list(map(vars, inputs)),
            "named": list(map(vars, self.named)),
            "waiting": [
                [
                    batch.to_lists(),
                    None if batch.times is None else batch.times.tolist(),
                    source and inputs.index(source),
                    key,
                ]
                for batch, source, _, key in waiting
            ],
        }


def _cut(parts: list[Part], n: int) -> tuple[list[Part], list[Part]]:
    """The first n transactions, and the rest."""
    before, after = [], []
    for part in parts:
        if n:
            before.append(part._replace(batch=part.batch.slice(0, n)))
        if n < len(part.batch):
            after.append(part._replace(batch=part.batch.slice(n)))
        n = max(n - len(part.batch), 0)
    return before, after
