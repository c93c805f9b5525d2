"""The two groups that a command line names, as arguments for `compare`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import click

from incmine.base.errors import InputError
from incmine.base.snapshot import is_snapshot
from incmine.cli.console import say
from incmine.cli.progress import with_progress
from incmine.cli.reading import Reading
from incmine.cli.splitting import with_split
from incmine.data.batch import Batch
from incmine.data.clock import EARLIEST, HOUR, LATEST, Clock, time_text
from incmine.miners.base import Miner
from incmine.miners.checkpoint import Checkpoint, load
from incmine.miners.comparing import window_batches
from incmine.sources.alike import Pair, without_columns
from incmine.sources.readers.reader import Reader

Arguments = dict[str, Any]
_BEFORE = "\0before"  # no text holds a NUL


@dataclass
class Groups:
    reading: Reading
    memory_limit: str | None
    notes: list[str] = field(default_factory=list)  # what has been left out of both groups

    def of_two_inputs(self) -> Arguments:
        paths = self.reading.paths
        if Path(paths[0]).resolve() == Path(paths[1]).resolve():
            raise click.UsageError(f"the groups must share no transaction; got {paths[0]} twice")
        saved = [path for path in paths if is_snapshot(path)]
        if len(saved) == 2:
            self._refuse_reading_flags()
            unlike = _unlike_columns(*(Checkpoint.read(path).decisions for path in paths))
            if unlike:
                self._tell(f"left out of both, since their bins differ: {', '.join(unlike)}")
            a, b = (without_columns(window_batches(self._miner(path)), unlike) for path in paths)
        elif saved:
            decisions = Checkpoint.read(saved[0]).decisions
            a, b = (
                window_batches(self._miner(path))
                if path in saved
                else _told(self._reader(path, decisions=decisions))
                for path in paths
            )
        else:
            first = self._reader(paths[0])
            second = self._reader(paths[1]).with_rules_of(first)
            a, b = Pair(first, second, self._tell).sides(_told(first), _told(second))
        names = ["standard input" if path == "-" else Path(path).name for path in paths]
        return {"a": a, "b": b, "names": paths if names[0] == names[1] else tuple(names)}

    def by_condition(self, text: str) -> Arguments:
        reading, item = with_split(self.reading, text)
        if not any(map(is_snapshot, reading.paths)):
            return {"a": _told(reading.open()), "split": item}
        if len(reading.paths) > 1:
            raise click.UsageError("--split takes a checkpoint alone")
        self._refuse_reading_flags()
        miner = self._miner(reading.paths[0])
        if "split" not in reading.options or item in miner.transactions().items():
            return {"a": miner, "split": item}
        from incmine.sources.readers.marking import Marker

        reader = reading.open()  # for its options and its notes
        marked = Marker(reader.options, reading.paths[0]).marked(window_batches(miner))
        return {"a": with_progress(reader, marked, show_bar=False), "split": item}

    def by_time(self, text: str) -> Arguments:
        from incmine.sources.readers.times import typed_time

        if any(map(is_snapshot, self.reading.paths)):
            raise click.UsageError("a checkpoint keeps no transaction's time for --split-at")
        reader = self.reading.open(time=True)
        clock = Clock(HOUR, reader.options.timezone)
        time = typed_time("--split-at", text, reader.options)
        moment = time_text(clock.local(time))
        names = f"before {moment}", f"from {moment}"
        return {"a": _marked_before(_told(reader), time, clock), "split": _BEFORE, "names": names}

    def _reader(self, path: str, **defaults: Any) -> Reader:
        return replace(self.reading, paths=(path,)).open(**defaults)

    def _miner(self, path: str) -> Miner:
        return load(path, self.memory_limit)

    def _refuse_reading_flags(self) -> None:
        if self.reading.options:
            raise click.UsageError("a checkpoint has been read already: give no flags for reading")

    def _tell(self, note: str) -> None:
        say(note)
        self.notes.append(note[0].upper() + note[1:])


def _told(reader: Reader) -> Iterator[Batch]:
    return with_progress(reader, reader, show_bar=True)


def _unlike_columns(*decisions: Any) -> list[str]:
    """The columns that two checkpoints have cut in different ways, or that one has left out."""
    one, other = ((rules or {}).get("columns", {}) for rules in decisions)

    def cut(rule: dict[str, Any]) -> object:
        return rule["use"] == "none", rule["edges"]

    return [name for name in one if name in other and cut(one[name]) != cut(other[name])]


def _marked_before(source: Iterable[Batch], time: int, clock: Clock) -> Iterator[Batch]:
    first, last = LATEST, EARLIEST
    for batch in source:
        assert batch.times is not None
        first, last = min(first, int(batch.times.min())), max(last, int(batch.times.max()))
        yield batch.with_item(_BEFORE, batch.times < time)
    if first <= last and not first < time <= last:
        at, start, end = (time_text(clock.local(x)) for x in (time, first, last))
        raise InputError(
            f"--split-at {at} leaves one group empty: the times run from {start} to {end}"
        )
