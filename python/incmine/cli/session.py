"""A run that goes on from a checkpoint, or follows a pipe by the clock."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol

import click

from incmine.base.errors import InputError, MemoryLimitError
from incmine.base.files import beside, remove_drafts, sole_writer
from incmine.cli.answers import say_what_was_covered
from incmine.cli.console import output, say
from incmine.cli.following import FileFeed
from incmine.cli.listening import PipeFeed
from incmine.cli.mining import Mining
from incmine.cli.progress import with_progress
from incmine.cli.reading import Reading
from incmine.cli.resuming import Resuming
from incmine.data.batch import Batch
from incmine.miners.base import Miner
from incmine.miners.checkpoint import Checkpoint, resumed
from incmine.output.formats import LINE_FORMATS
from incmine.results.display import plural
from incmine.results.result import Result
from incmine.sources.readers.growing import PinnedFile
from incmine.sources.readers.options import codec
from incmine.sources.readers.parts import with_parts_joined
from incmine.sources.readers.reader import Reader
from incmine.sources.readers.streams import Input
from incmine.sources.readers.watching import current_watch


class _NothingNew(Exception):
    """Ends a run before it replaces the last run's file of slides."""


class Asker(Protocol):
    """What a session does with the miner at a slide and at the end."""

    def begin(self, checkpoint: Checkpoint) -> None: ...

    def see(self, batch: Batch) -> Batch: ...

    def write(self, writer: Any, miner: Miner, *, at_slide: bool) -> Result: ...


class Output(NamedTuple):
    to: str
    path: str | None
    every_slide: bool
    writer: Callable[[BinaryIO], Any]  # it has `n_written` and `close`


@dataclass
class Session:
    reading: Reading
    mining: Mining
    resuming: Resuming
    question: Asker
    out: Output

    def run(self) -> None:
        checkpoint = self.resuming.checkpoint
        self._options = repr(sorted(self.reading.options.items()))
        encoding = codec(self.reading.options.get("encoding", "utf-8"))
        paths = with_parts_joined(self.reading.paths)
        inputs = [p if Input(p).is_pipe else PinnedFile(p, encoding) for p in paths]
        self._has_pipe = any(isinstance(source, str) for source in inputs)
        if (self.resuming.stamp or self.resuming.wall_clock) and not all(
            isinstance(s, str) for s in inputs
        ):
            raise click.UsageError("--wall-clock and --stamp are for a pipe, such as -")
        self._result: Result | None = None
        with ExitStack() as stack:
            if checkpoint:
                stack.enter_context(sole_writer(checkpoint))
            self._checkpoint = self._opened(checkpoint)
            self.question.begin(self._checkpoint)
            # A file of every slide is whole only at the end, so no checkpoint may run ahead of it.
            self._staged = None
            if checkpoint and self.out.every_slide and self.out.path and not self._has_pipe:
                self._staged = beside(checkpoint, "next")
                remove_drafts(self._staged)
                stack.callback(self._staged.unlink, missing_ok=True)
            try:
                with self._writing():
                    result = self._mine(inputs)
            except _NothingNew:
                say(f"no new transactions; {self.out.path} is left as it was")
                return
            if checkpoint and self._staged:
                self._staged.replace(Path(checkpoint).resolve())
        say_what_was_covered(self._checkpoint.miner, result)

    def _opened(self, path: str | None) -> Checkpoint:
        if path is None or not Path(path).exists():
            return Checkpoint(self.mining.miner(self.reading), path)
        checkpoint = Checkpoint.read(path)
        if zone := checkpoint.miner.parameters.get("timezone"):
            self.reading = replace(self.reading, options={"timezone": zone} | self.reading.options)
        resumed(checkpoint.miner, self.mining.miner(self.reading), path)
        if checkpoint.n_read:
            say(f"{path}: going on after {plural(checkpoint.n_read, 'transaction')}")
        return checkpoint

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A pipe's slides cannot be made again, so their file is kept however the run ends."""
        path = Path(self.out.path) if self.out.path not in (None, "-") else None
        is_kept = bool(path and self.out.every_slide and self._has_pipe)
        failure = None
        with ExitStack() as stack:
            if path and is_kept and self.out.to in LINE_FORMATS:
                file: Any = stack.enter_context(
                    path.open("ab" if self._checkpoint.n_read else "wb")
                )
                is_continued = path.is_file() and _ended_line(path)
            else:
                file, is_continued = stack.enter_context(output(self.out.path)), False
            self._writer = stack.enter_context(closing(self.out.writer(file)))
            self._writer.n_written = int(is_continued)
            try:
                yield
            except BaseException as error:
                if not (is_kept and self._result):
                    raise
                failure = error
        if failure:
            raise failure

    def _mine(self, inputs: list[PinnedFile | str]) -> Result:
        checkpoint, miner = self._checkpoint, self._checkpoint.miner
        self._n_shown = miner.n_seen
        feed = FileFeed(
            checkpoint, self._read, self._learn, self._options, as_new=self.resuming.as_new
        )
        files = iter(feed.arranged([file for file in inputs if isinstance(file, PinnedFile)]))
        try:
            self._learn()  # what an earlier run had read from a pipe
            for source in inputs:
                if isinstance(source, PinnedFile):
                    feed.feed(next(files))
                else:
                    self._listen(source)
        except (InputError, MemoryLimitError):
            if not self._staged:
                checkpoint.save()
            raise
        is_idle = not feed.has_news and miner.n_seen == self._n_shown and self._result is None
        if self._staged and is_idle and Path(str(self.out.path)).exists():
            raise _NothingNew
        checkpoint.save(self._staged)
        try:
            for _ in checkpoint.last_steps():
                self._on_slide()
        except InputError as error:
            if not feed.has_open_line:
                raise
            say(f"{str(error).rstrip('.')}. The last line has no end yet, and is left out for now")
        if self._result is None or miner.n_seen > self._n_shown:
            return self._show(at_slide=False)
        return self._result

    def _listen(self, path: str) -> None:
        timing = {"stamp": self.resuming.stamp, "wall_clock": self.resuming.wall_clock}
        feed = PipeFeed(path, self._checkpoint, self._reader, self._on_slide, **timing)
        feed.feed(self._read(feed.pipe, True))

    def _reader(self, source: Any, decisions: Any) -> Reader:
        options = self.reading.options | {"decisions": decisions}
        reading = replace(self.reading, paths=(source,), options=options)
        return reading.open() if self.resuming.stamp else self.mining.open(reading)

    def _read(self, source: Any, is_announced: bool) -> Iterator[Batch]:
        watch = current_watch()
        watch.open_basket = watch.first_key = None
        reader = self._reader(source, self._checkpoint.decisions)
        if not is_announced:
            return iter(reader)

        def batches() -> Iterator[Batch]:
            for batch in reader:
                self._checkpoint.decisions = reader.decisions
                yield self.question.see(batch)

        return with_progress(
            reader, batches(), show_bar=not self.out.every_slide or bool(self.out.path)
        )

    def _learn(self) -> None:
        for _ in self._checkpoint.steps():
            self._on_slide()
            self._save_if_due()
        self._save_if_due()

    def _save_if_due(self) -> None:
        if not self._staged:
            self._checkpoint.save_if_due(is_live=False)

    def _on_slide(self) -> None:
        if self.out.every_slide:
            self._show(at_slide=True)

    def _show(self, *, at_slide: bool) -> Result:
        result = self.question.write(self._writer, self._checkpoint.miner, at_slide=at_slide)
        self._result, self._n_shown = result, self._checkpoint.miner.n_seen
        return result


def _ended_line(path: Path) -> bool:
    """End a line that a killed run left half written. False for an empty file."""
    with path.open("r+b") as file:
        if not file.seek(0, 2):
            return False
        file.seek(-1, 2)
        if file.read(1) != b"\n":
            file.write(b"\n")
    return True
