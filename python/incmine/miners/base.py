"""What every miner does in the same way: taking input, reporting, saving and loading."""

import inspect
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import numpy as np

from incmine.arrays.jit import Array
from incmine.base.errors import CheckpointError, ParameterError
from incmine.base.files import replacing
from incmine.base.parameters import byte_size, whole
from incmine.base.snapshot import State, read_state, write_state
from incmine.data.batch import Batch, Item, as_transaction
from incmine.data.vocabulary import Vocabulary
from incmine.miners import MINERS
from incmine.miners.timeline import Timeline
from incmine.results.result import Result
from incmine.search import Labelled
from incmine.sources.inputs import batches

MAX_LOOSE_TIMES = 4096  # timed transactions that `learn_one` gathers into a batch; an untuned guess


class Miner(ABC):
    """A miner of the frequent itemsets in a sliding window.

    A subclass stores each constructor argument under its own name, and holds items as the keys of
    `_vocabulary`. When a step fails, it keeps every transaction that `_n_taken` counts.
    """

    is_exact: ClassVar[bool] = True
    has_segments: ClassVar[bool] = True  # if not, the window slides by one transaction

    def __init__(self, max_length: int | None, memory_limit: int | str) -> None:
        self.max_length = None if max_length is None else whole("max_length", max_length)
        self.memory_limit = memory_limit
        self._vocabulary = Vocabulary()
        self._n_taken = 0
        self._loose: list[list[Item]] = []  # from `learn_one`, until a batch is worth making
        self._loose_times: list[int] = []
        self._timeline: Timeline | None = None  # only a time window has one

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
        return self._n_taken + len(self._loose)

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

    def learn_one(self, transaction: Iterable[Item], time: object = None) -> None:
        """Take one transaction: a collection of integers and texts.

        A time window needs its `time`: a datetime, a date, ISO text or seconds since 1970.
        """
        basket = as_transaction(transaction)
        if time is None and self._timeline is None:
            self._loose.append(basket)
            if len(self._loose) >= self._room():
                self._take_loose()
            return
        timeline = self._needed_timeline()
        moment = timeline.clock.time_of(time)
        if timeline.start <= moment < timeline.due and len(self._loose) < MAX_LOOSE_TIMES:
            self._loose.append(basket)
            self._loose_times.append(moment)
        else:
            self.learn_many(replace(Batch.from_lists([basket]), times=np.array([moment], np.int64)))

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
            transactions = self._needed_timeline().stamped(transactions, times)
        for batch in batches(transactions, self._room):
            yield from self._learn(batch)

    def slides(self, transactions: Any, times: Any = None) -> Iterator[Result]:
        """Learn, and yield the result after every slide and after an unfinished last segment."""
        reported = self.n_seen
        for _ in self.steps(transactions, times):
            result = self.slide_result()
            reported = self.n_seen
            yield result
        if self.n_seen > reported:
            yield self.result()

    @abstractmethod
    def end_segment(self) -> None:
        """End the current segment now, however many transactions it has."""

    @abstractmethod
    def result(self) -> Result:
        """The frequent itemsets of the window, with every transaction taken so far."""

    def slide_result(self) -> Result:
        """The result for a pause of `steps`: without transactions that wait for a later period."""
        return self.result()

    def save(self, path: str | os.PathLike[str], notes: Any = None) -> None:
        """Write the miner for `incmine.load`, atomically. `notes` is any JSON value to keep."""
        with replacing(path) as file:
            self._write(file, notes)

    def to_bytes(self) -> bytes:
        """What `save` writes, for `incmine.from_bytes`."""
        file = io.BytesIO()
        self._write(file, None)
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.to_bytes(),)

    @abstractmethod
    def _room(self) -> int:
        """How many more transactions bring the next slide."""

    @abstractmethod
    def _learn(self, batch: Batch) -> Iterator[None]:
        """Take the batch, add to `_n_taken` as it goes, and yield after every slide."""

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
            raise ParameterError(
                "times are for a time window: give IncMine or ExactMiner a segment_duration"
            )
        return self._timeline

    def _take_loose(self) -> None:
        """Learn what `learn_one` has put aside. Every read begins with this."""
        if self._loose:
            before, batch = self._n_taken, Batch.from_lists(self._loose)
            if self._loose_times:
                batch = replace(batch, times=np.array(self._loose_times, np.int64))
            try:
                for _ in self._learn(batch):
                    pass
            finally:
                del self._loose[: self._n_taken - before]
                del self._loose_times[: self._n_taken - before]

    def _result(
        self,
        frequent: Labelled,
        n_transactions: int,
        min_count: int,
        n_omitted: int = 0,
        **more: Any,
    ) -> Result:
        """A result over the newest `n_transactions`, from its closed itemsets.

        `n_omitted` of those taken are in no segment that it has seen. `more` are further fields.
        """
        stop = self._n_taken - n_omitted
        return Result(
            frequent.stored,
            frequent.labels,
            stop - n_transactions,
            stop,
            min_count,
            self.max_length,
            self.is_exact,
            self.memory_limit,
            **more,
        )

    def _write(self, file: BinaryIO, notes: Any) -> None:
        self._vocabulary.sweep(self._keys_in_use, now=True)
        common = {
            "miner": type(self).__name__,
            "parameters": self.parameters,
            "n_taken": self._n_taken,
            "loose": self._loose,
            "loose_times": self._loose_times,
            "labels": list(self._vocabulary.labels.items()),
            "notes": notes,
        }
        write_state(file, common | self._state())


def miner_class(name: str) -> type[Miner]:
    """The miner with this class name or module name, in any letter case."""
    for class_name, module in MINERS.items():
        if name.lower() in (class_name.lower(), module):
            return getattr(import_module(f"incmine.miners.{module}"), class_name)
    raise ParameterError(f"there is no miner named {name!r}; choose from {', '.join(MINERS)}")


def load(path: str | os.PathLike[str]) -> Miner:
    """The miner that `save` wrote. It goes on exactly where that one stood."""
    return load_with_notes(path)[0]


def load_with_notes(path: str | os.PathLike[str]) -> tuple[Miner, Any]:
    """The miner that `save` wrote, and the notes saved with it."""
    with Path(path).open("rb") as file:
        return _read(file, os.fspath(path))


def from_bytes(data: bytes) -> Miner:
    """The miner that `to_bytes` stored. Pickles name this function, so it cannot move."""
    return _read(io.BytesIO(data), "the snapshot")[0]


def _read(file: BinaryIO, name: str) -> tuple[Miner, Any]:
    state = read_state(file, name)
    try:
        miner = miner_class(state["miner"])(**state["parameters"])
        miner._n_taken, miner._loose = state["n_taken"], state["loose"]
        miner._loose_times = state["loose_times"]
        miner._vocabulary = Vocabulary(state["labels"])
        miner._restore(state)
        return miner, state["notes"]
    except (KeyError, TypeError, ParameterError) as error:
        raise CheckpointError(f"{name} is not a miner that this release knows ({error})") from None
