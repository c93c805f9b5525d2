"""What every miner does in the same way: taking input, reporting, saving and loading."""

import inspect
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, NamedTuple

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.packed import Parts
from incmine.arrays.rows import Rows
from incmine.base.errors import CheckpointError, MemoryLimitError, ParameterError
from incmine.base.files import replacing
from incmine.base.limits import LABELS_ADVICE, Budget
from incmine.base.parameters import byte_size, whole
from incmine.base.snapshot import State, read_state, write_state
from incmine.data.batch import Batch, Item, as_transaction
from incmine.data.vocabulary import Vocabulary
from incmine.miners import MINERS
from incmine.miners.migration import from_version_1
from incmine.miners.timeline import Timeline
from incmine.results.result import Result
from incmine.results.segment import Lender, Segment
from incmine.results.significance import need_exact
from incmine.results.transactions import Transactions
from incmine.search import Labelled
from incmine.sources.inputs import batches

MAX_LOOSE_TIMES = 4096  # timed transactions that `learn_one` gathers into a batch; an untuned guess
_NO_TIMES = "times are for a time window: give IncMine or ExactMiner a segment_duration"
_FIRST_ROW_BYTES = 2**14  # taken for a transaction's size until some have been seen
_OBJECT_BYTES = 64  # of an empty list, and about of an item in one


class Loose(NamedTuple):
    """What `learn_one` has put aside until a batch is worth making: baskets with their times.

    They are the transactions from number `start` on, whether or not some have been taken since.
    """

    start: int
    entries: list[tuple[list[Item], int | None]]
    most: int


class _Fixed:
    """Stands for a parameter that is set once. With no `__get__`, reading it costs nothing."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __set__(self, miner: "Miner", value: object) -> None:
        if self.name in vars(miner):
            raise AttributeError(f"{self.name} cannot be changed; make a new miner")
        vars(miner)[self.name] = value


class Miner(ABC):
    """A miner of the frequent itemsets in a sliding window.

    A subclass stores each constructor argument under its own name, and holds items as the keys of
    `_vocabulary`. When a step fails or is interrupted, it keeps every transaction that
    `_n_taken` counts: it changes that number and its state in one statement.
    """

    is_exact: ClassVar[bool] = True
    has_segments: ClassVar[bool] = True  # if not, the window slides by one transaction

    def __init__(self, max_length: int | None, memory_limit: int | str) -> None:
        self.max_length = None if max_length is None else whole("max_length", max_length)
        self.memory_limit = memory_limit
        self._vocabulary = Vocabulary()
        self._lender = Lender()
        self._loose: Loose | None = None
        self._row_bytes = _FIRST_ROW_BYTES  # as Python objects, of the last that were taken
        self._timeline: Timeline | None = None  # only a time window has one

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in set(cls.parameter_names()) - {"memory_limit"}:
            setattr(cls, name, _Fixed(name))

    @classmethod
    def parameter_names(cls) -> tuple[str, ...]:
        """The names of the constructor's arguments."""
        return tuple(inspect.signature(cls).parameters)

    @classmethod
    def window_arguments(cls, segment_length: int, window_size: int) -> dict[str, Any]:
        """The constructor's arguments for a window of so many segments, or for one as long."""
        length, size = whole("segment_length", segment_length), whole("window_size", window_size)
        if cls.has_segments:
            return {"segment_length": length, "window_size": size}
        return {"window_length": length * size, "report_every": length}

    @property
    def memory_limit(self) -> int:
        """The most bytes that learning or reading may use. It can be changed at any time."""
        return self._memory_limit

    @memory_limit.setter
    def memory_limit(self, limit: int | str) -> None:
        self._memory_limit = byte_size("memory_limit", limit)

    @property
    def n_seen(self) -> int:
        """The number of transactions taken so far. After a failure, go on from here."""
        return self._loose.start + len(self._loose.entries) if self._loose else self._n_taken

    @property
    def n_held(self) -> int:
        """The last transactions, whose time skips a period and waits for a later one to agree."""
        return 0

    def withdraw_held(self) -> None:  # noqa: B027
        """Take back the `n_held` last transactions, as if they had not been given."""

    @property
    def _loose_bytes(self) -> int:
        return (self.n_seen - self._n_taken) * self._row_bytes

    @property
    @abstractmethod
    def _n_taken(self) -> int:
        """`n_seen`, without what `learn_one` has put aside."""

    @property
    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in self.parameter_names()}

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The memory that the miner holds between slides."""

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({arguments})"

    def adopt_allowances(self, other: "Miner") -> None:
        """Take what another miner allows: its memory limit, and its rules for late transactions."""
        self.memory_limit = other.memory_limit

    def learn_one(self, transaction: Iterable[Item], time: object = None) -> None:
        """Take one transaction: a collection of integers and texts, or a dict as an event.

        A time window needs its `time`: a datetime, a date, ISO text or seconds since 1970.
        """
        basket, moment = as_transaction(transaction), None
        if time is not None or self._timeline:
            moment = self._needed_timeline().clock.time_of(time)
            if self._is_due(moment):
                self.learn_many(_as_batch([(basket, moment)]))
                return
        if self._loose and len(self._loose.entries) >= self._loose.most:
            self._take_loose()  # it has failed before, and must not grow further
        if loose := self._loose:
            loose.entries.append((basket, moment))
        else:
            most = self._n_to_draw() if moment is None else min(self._n_to_draw(), MAX_LOOSE_TIMES)
            self._loose = loose = Loose(self._n_taken, [(basket, moment)], most)
        if len(loose.entries) >= loose.most:
            self._take_loose()

    def learn_many(self, transactions: Any, times: Any = None) -> None:
        """Take lists, a generator, Arrow data, a data frame or what `read_transactions` gives.

        A time window needs `times`, one for each transaction, unless a reader supplies them.
        """
        for _ in self.steps(transactions, times):
            pass

    def steps(self, transactions: Any, times: Any = None) -> Iterator[None]:
        """Learn, and pause after every slide, where the caller may read or save the miner."""
        self._take_loose()
        if times is not None:
            transactions = self._stamped(transactions, times)
        for batch in batches(transactions, self._n_to_draw):
            yield from self._learn(batch)

    def slides(self, transactions: Any, times: Any = None) -> Iterator[Result]:
        """Learn, and yield the result after every slide and after an unfinished last segment."""
        reported = self.n_seen
        for _ in self.steps(transactions, times):
            result = self.slide_result()
            reported = self.n_seen
            yield result
        if self.n_seen > reported:
            result = self.result()
            tail = Segment(self._unfinished(), self._vocabulary.labels, result.stop)
            yield replace(result, tail=tail) if result.segment else result

    @abstractmethod
    def end_segment(self) -> None:
        """End the current segment now, however many transactions it has."""

    @abstractmethod
    def result(self) -> Result:
        """The frequent itemsets of the window, with every transaction taken so far."""

    def slide_result(self) -> Result:
        """The result for a pause of `steps`: without transactions that wait for a later period."""
        return self.result()

    def transactions(self, *, at_slide: bool = False) -> Transactions:
        """Those that `result` covers, or `slide_result`. Only an exact miner gives them."""
        need_exact(self.is_exact)
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str], notes: Any = None) -> None:
        """Write the miner for `incmine.load`, atomically. `notes` is any JSON value to keep."""
        save_with_state(self, path, notes, {})

    def to_bytes(self) -> bytes:
        """What `save` writes, for `incmine.from_bytes`."""
        file = io.BytesIO()
        self._write(file, None, {})
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.to_bytes(),)

    @abstractmethod
    def _room(self) -> int:
        """How many more transactions bring the next slide."""

    @abstractmethod
    def _unfinished(self) -> Parts:
        """The transactions that `result` covers and the last slide did not."""

    @abstractmethod
    def _learn(self, batch: Batch) -> Iterator[None]:
        """Take the batch, add to `_n_taken` as it goes, and yield after every slide."""

    @abstractmethod
    def _n_bytes_needed(self) -> int:
        """What the miner holds and cannot give up."""

    @abstractmethod
    def _intake_budget(self) -> Budget:
        """The budget for taking more transactions."""

    @abstractmethod
    def _keys_in_use(self) -> Iterable[Array]:
        """Arrays that hold every key which the miner still needs."""

    @abstractmethod
    def _state(self) -> State:
        """All that the subclass must store, beside its parameters."""

    @abstractmethod
    def _restore(self, state: State) -> None:
        """Undo `_state`, on a new miner with the same parameters."""

    def _needed_timeline(self) -> Timeline:
        if self._timeline is None:
            raise ParameterError(_NO_TIMES)
        return self._timeline

    def _is_due(self, time: int) -> bool:
        """Whether a transaction at this time does more than join an open period."""
        return True

    def _stamped(self, transactions: Any, times: Any) -> Iterator[Batch]:
        """The transactions with `times` attached."""
        raise ParameterError(_NO_TIMES)

    def _n_to_draw(self) -> int:
        """How many baskets to gather: up to the next slide, and to a sixteenth of the limit."""
        return min(self._room(), self.memory_limit // 16 // self._row_bytes + 1)

    def _loose_entries(self) -> list[tuple[list[Item], int | None]]:
        return self._loose.entries[self._n_taken - self._loose.start :] if self._loose else []

    def _take_loose(self) -> None:
        """Learn what `learn_one` has put aside. Every read begins with this."""
        if self._loose:
            for _ in self._learn(_as_batch(self._loose_entries())):
                pass
            self._loose = None

    def _encoded(self, batch: Batch) -> Rows:
        """The batch in keys, if there is room for it and its labels."""
        n_items = int(batch.offsets[-1] - batch.offsets[0])
        nbytes = 8 * (n_items + len(batch))
        room = self.memory_limit - nbytes - self._n_bytes_needed() + self._vocabulary.nbytes
        rows = self._vocabulary.encode(batch) if self._vocabulary.nbytes <= room else None
        if rows is None or self._vocabulary.nbytes > room:
            rows = self._encoded_after_sweep(batch, nbytes)
        item_bytes = _OBJECT_BYTES + self._vocabulary.mean_bytes
        self._row_bytes = _OBJECT_BYTES + item_bytes * n_items // max(len(batch), 1)
        return rows

    def _encoded_after_sweep(self, batch: Batch, nbytes: int) -> Rows:
        try:
            self._vocabulary.sweep(self._keys_in_use, 0)
            self._check_intake(nbytes)
            rows = self._vocabulary.encode(batch)
            self._check_intake(nbytes)
        except MemoryLimitError:
            self._vocabulary.sweep(self._keys_in_use, 0)
            raise
        return rows

    def _check_intake(self, nbytes: int) -> None:
        budget = self._intake_budget()
        if 2 * self._vocabulary.nbytes > budget.held + nbytes:
            budget = budget._replace(advice=LABELS_ADVICE)
        budget.check(nbytes)

    def _lend(self, parts: Parts, stop: int, times: tuple[int, int] = (0, 0)) -> None:
        """Have results carry the segment that has just ended. This comes before any sweep."""
        clock = self._timeline.clock if self._timeline else None
        segment = Segment(parts, self._vocabulary.labels, stop, times, clock)
        self._lender.lend(segment, self.memory_limit // 8)

    def _sweep(self) -> None:
        self._vocabulary.sweep(self._keys_in_use, self.memory_limit // 8)

    def _result(
        self,
        frequent: Labelled,
        n_transactions: int,
        min_count: int,
        stop: int,
        **more: Any,
    ) -> Result:
        """A result over the `n_transactions` before number `stop`. `more` are further fields."""
        return Result(
            frequent.stored,
            frequent.labels,
            stop - n_transactions,
            stop,
            min_count if frequent.min_count is None else frequent.min_count,
            self.max_length,
            self.is_exact,
            self.memory_limit,
            n_items=frequent.n_items,
            segment=self._lender.newest,
            **more,
        )

    def _write(self, file: BinaryIO, notes: Any, more: State) -> None:
        self._vocabulary.sweep(self._keys_in_use, 0)
        common = {
            "miner": type(self).__name__,
            "parameters": self.parameters,
            "n_taken": self._n_taken,
            "loose": self._loose_entries(),
            "labels": self._vocabulary.state(),
            "notes": notes,
        }
        write_state(file, common | self._state() | more)


def _as_batch(entries: list[tuple[list[Item], int | None]]) -> Batch:
    batch = Batch.from_lists([basket for basket, _ in entries])
    if not entries or entries[0][1] is None:
        return batch
    return replace(batch, times=np.array([time for _, time in entries], np.int64))


def miner_class(name: str) -> type[Miner]:
    """The miner with this class name or module name, in any letter case."""
    for class_name, module in MINERS.items():
        if name.lower() in (class_name.lower(), module):
            return getattr(import_module(f"incmine.miners.{module}"), class_name)
    raise ParameterError(f"there is no miner named {name!r}; choose from {', '.join(MINERS)}")


def save_with_state(miner: Miner, path: str | os.PathLike[str], notes: Any, more: State) -> None:
    """`save`, with further entries in the same file."""
    with replacing(path) as file:
        miner._write(file, notes, more)


def load_with_state(path: str | os.PathLike[str]) -> tuple[Miner, State]:
    with Path(path).open("rb") as file:
        return _read(file, os.fspath(path))


def load_with_notes(path: str | os.PathLike[str]) -> tuple[Miner, Any]:
    """The miner that `save` wrote, and the notes saved with it."""
    miner, state = load_with_state(path)
    return miner, state["notes"]


def from_bytes(data: bytes) -> Miner:
    """The miner that `to_bytes` stored. Pickles name this function, so it cannot move."""
    return _read(io.BytesIO(data), "the snapshot")[0]


def _read(file: BinaryIO, name: str) -> tuple[Miner, State]:
    state = read_state(file, name)
    try:
        if state["version"] == 1:
            state = from_version_1(state)
        miner = miner_class(state["miner"])(**state["parameters"])
        if state["loose"]:
            miner._loose = Loose(state["n_taken"], list(map(tuple, state["loose"])), 0)
        miner._vocabulary = Vocabulary.from_state(state["labels"])
        miner._restore(state)
        return miner, state
    except (KeyError, TypeError, ParameterError) as error:
        raise CheckpointError(f"{name} is not a miner that this release knows ({error})") from None
