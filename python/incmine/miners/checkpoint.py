"""A saved miner that knows which inputs it has learnt, so that a run can be made again.

An input is known by the names of its files and by a digest of the transactions learnt from it.
So a file that has grown, or was mended below that point, goes on where it left off, and a file
with a new name or new content continues the stream.
"""

import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import GOLDEN, number
from incmine.base.errors import CheckpointError
from incmine.base.files import remove_drafts
from incmine.data.batch import Batch
from incmine.miners.base import Miner, load_with_notes

HEAD = 100  # transactions that tell an edited file from a new one with the same name
MAX_INPUTS = 10_000
SECONDS_BETWEEN_SAVES = 0.25  # at least; an untuned guess


@dataclass
class LearntInput:
    """The transactions learnt so far from some files."""

    names: list[str]
    options: str = ""  # how they were read
    count: int = 0
    head: int = 0  # the CRC-32 of the hashes of the first HEAD transactions
    digest: int = 0  # and of them all
    is_finished: bool = False

    def is_replaced_by(self, other: "LearntInput") -> bool:
        """Whether `other` is new content under this name, not this one edited or read anew."""
        return self.is_finished and other.options == self.options and other.head != self.head

    def extend(self, hashes: Array) -> None:
        self.head = zlib.crc32(hashes[: max(HEAD - self.count, 0)].tobytes(), self.head)
        self.digest = zlib.crc32(hashes.tobytes(), self.digest)
        self.count += len(hashes)


@dataclass
class _Unread:
    """A stream of batches, from which any number of transactions can be drawn."""

    batches: Iterator[Batch]
    ahead: list[Batch] = field(default_factory=list)

    def draw(self, n: int) -> Iterator[Batch]:
        while (
            n
            and (batch := self.ahead.pop() if self.ahead else next(self.batches, None)) is not None
        ):
            if len(batch) > n:
                self.ahead.append(batch.slice(n))
                batch = batch.slice(0, n)
            n -= len(batch)
            yield batch


def transaction_hashes(batch: Batch) -> Array:
    """A hash of each transaction that does not depend on its items' order or codes."""
    start, stop = int(batch.offsets[0]), int(batch.offsets[-1])
    codes, used = number(batch.values[start:stop].astype(np.int64))
    labels = used if batch.labels is None else batch.labels[used]
    if labels.dtype == object:
        hashes = [
            x if isinstance(x, int) else zlib.crc32(x.encode(errors="replace"))
            for x in labels.tolist()
        ]
        labels = np.array([value % 2**64 for value in hashes], np.uint64)
    mixed = (labels.astype(np.uint64) + np.uint64(1)) * GOLDEN
    sums = np.cumsum((mixed ^ mixed >> np.uint64(29))[codes], dtype=np.uint64)
    totals = np.diff(np.concatenate((np.zeros(1, np.uint64), sums))[batch.offsets - start])
    return (totals if batch.times is None else totals + batch.times.astype(np.uint64)).astype("<u8")


def resumed(saved: Miner, wanted: Miner, name: str) -> Miner:
    """`saved` with the memory limit of `wanted`, if their other parameters are the same."""
    saved.memory_limit = wanted.memory_limit
    had, asked = ({"the miner": type(m).__name__} | m.parameters for m in (saved, wanted))
    for key in had:
        if had[key] != asked.get(key):
            raise CheckpointError(
                f"{name} was made with {key} = {had[key]}, not {asked.get(key)}; "
                "give the same parameters, or another checkpoint"
            )
    return saved


class Checkpoint:
    """The file of `--checkpoint`. `miner` is the saved one or, at first, the one given."""

    def __init__(self, path: str, miner: Miner, say: Callable[[str], None]) -> None:
        self.path, self.miner, self.say = path, miner, say
        self.inputs: list[LearntInput] = []
        self._current = LearntInput([])
        self._unsaved: list[Array] = []  # the hashes of what was handed to the miner
        self._next_save = 0.0
        remove_drafts(path)
        if Path(path).exists():
            self._load(miner)
        self._n_seen = self.miner.n_seen

    def _load(self, wanted: Miner) -> None:
        saved, notes = load_with_notes(self.path)
        self.miner = resumed(saved, wanted, self.path)
        if isinstance(notes, dict):
            self.inputs = [LearntInput(**fields) for fields in notes.get("inputs", [])]

    def new_batches(
        self, reader: Iterable[Batch], paths: Iterable[str], options: str
    ) -> Iterator[Batch]:
        """What the miner has not learnt from these files. Standard input is always new."""
        names = [Path(path).name for path in paths]
        n_known = 0 if "-" in names else self._recognise(reader, names, options)
        for known in self.inputs[-1:]:
            if not known.is_finished and known is not self._current:
                self.say(f"{self.path}: {', '.join(known.names)} was not read to its end")
        if self.miner.n_seen:
            skipped = f", {n_known:,} of them from this input" if n_known else ""
            self.say(f"{self.path}: going on after {self.miner.n_seen:,} transactions{skipped}")
        unread = _Unread(iter(reader))
        for _ in unread.draw(n_known):
            pass
        for batch in unread.draw(2**62):
            self._current.is_finished = False
            self._unsaved.append(transaction_hashes(batch))
            yield batch
            self._account()
        self._current.is_finished = True

    def _recognise(self, reader: Iterable[Batch], names: list[str], options: str) -> int:
        """Find the inputs with which these files begin, and how many transactions they make."""
        n_known, unread = 0, _Unread(iter(reader))
        self._current = LearntInput(names, options)
        related = [known for known in self.inputs if not set(known.names).isdisjoint(names)]
        for known in related:
            read = LearntInput(known.names, options)
            if names[: len(known.names)] == known.names:
                for batch in unread.draw(known.count):
                    read.extend(transaction_hashes(batch))
            if (read.count, read.digest) == (known.count, known.digest):
                n_known, names = n_known + known.count, names[len(known.names) :]
                self._current = known
            elif related == [known] and names == known.names and known.is_replaced_by(read):
                return 0
            else:
                raise CheckpointError(
                    f"{self.path} has {known.count:,} transactions from {', '.join(known.names)}, "
                    "and this input does not begin with them; give those files and reading flags "
                    "as they were, give only files with other names, or use another checkpoint file"
                )
        if n_known:
            self._current.names += names
        return n_known

    def _account(self) -> None:
        """Enter what the miner has taken into the current input."""
        n_new, self._n_seen = self.miner.n_seen - self._n_seen, self.miner.n_seen
        while n_new:
            hashes = self._unsaved.pop(0)
            self._current.extend(hashes[:n_new])
            if len(hashes) > n_new:
                self._unsaved.insert(0, hashes[n_new:])
            n_new -= min(n_new, len(hashes))

    def save_if_due(self) -> None:
        """Save, unless that would take more than a tenth of the run's time."""
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        began = time.monotonic()
        self._account()
        names = set(self._current.names)
        if self._current.count and "-" not in names:
            others = [known for known in self.inputs if names.isdisjoint(known.names)]
            self.inputs = [*others, self._current][-MAX_INPUTS:]
        self.miner.save(self.path, {"inputs": [asdict(known) for known in self.inputs]})
        now = time.monotonic()
        self._next_save = now + max(SECONDS_BETWEEN_SAVES, 10 * (now - began))
