"""Feeding a checkpoint from files: only what it has not learnt, with the tail as provisional."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from incmine.base.errors import InputError
from incmine.cli.console import say
from incmine.data.batch import Batch
from incmine.miners.checkpoint import Checkpoint, Part
from incmine.miners.folders import part_keys, parts_to_read
from incmine.miners.known import (
    Hashes,
    KnownInput,
    full_name,
    recognised,
    scan,
    transaction_hashes,
)
from incmine.miners.named import upgrade
from incmine.results.display import plural
from incmine.sources.readers.growing import PinnedFile
from incmine.sources.readers.watching import current_watch

_MAX_IN_DOUBT = 1000  # transactions left provisional where a last line changes earlier ones


class FileFeed:
    """Brings what is new in some files into a checkpoint.

    `read` gives a pass over a file's transactions, and says how it reads them if told to.
    `learn` has the miner take what has been added. With `as_new`, no file is recognised.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        read: Callable[[PinnedFile, bool], Iterable[Batch]],
        learn: Callable[[], None],
        options: str,
        *,
        as_new: bool,
    ) -> None:
        self._checkpoint, self._read, self._learn, self._options = checkpoint, read, learn, options
        self._as_new = as_new
        self._side_by_side: set[KnownInput] = set()  # inputs that grow at the same time
        self._parts_of: dict[PinnedFile, list[list[str]]] = {}  # what is read of each folder
        self.has_news = self.has_open_line = False

    def arranged(self, files: list[PinnedFile]) -> list[PinnedFile]:
        """The files in the order to read them: one that finishes the stream's tail comes first."""
        checkpoint = self._checkpoint
        for folder in (file for file in files if file.files):
            keys = part_keys(folder)
            paths = parts_to_read(keys, [] if self._as_new else checkpoint.inputs)
            self._parts_of[folder] = [[str(path.absolute()), keys[path]] for path in paths]
            folder.files = paths or folder.files
        if self._as_new:
            names = {Path(file.name).name for file in files}
            checkpoint.named = [old for old in checkpoint.named if names.isdisjoint(old.names)]
            return files
        continued = {file: scan(file, checkpoint.inputs)[-1:] for file in files}
        checkpoint.inputs += upgrade(checkpoint.named, files, lambda f: self._read(f, False))
        grown = {k for file in files for k in continued[file] if k.n_bytes < file.n_bytes}
        if len(grown) > 1:
            self._side_by_side = grown
            return files
        unfinished = {part.source for part in checkpoint.tails}
        unfinished.update(checkpoint.inputs[-1:])
        return sorted(files, key=lambda file: unfinished.isdisjoint(continued[file]))

    def _hashes_of(self, file: PinnedFile) -> Hashes:
        return lambda: map(transaction_hashes, self._read(file, False))

    def feed(self, file: PinnedFile) -> None:
        checkpoint = self._checkpoint
        inputs = [] if self._as_new else checkpoint.inputs
        same = [known for known in scan(file, inputs) if known.is_all_of(file)]
        self.has_open_line |= file.has_open_line
        content = file.digests[file.n_bytes]
        same += [k for k in inputs if k.is_finished and any(content == key for _, key in k.parts)]
        if self._parts_of.get(file) == [] or any(k.options == self._options for k in same):
            say(f"{file.name}: skipped, since the checkpoint has all of its content")
            return
        readable, n_whole = self._extent(file)
        known = recognised(file, self._hashes_of(readable), inputs)
        old_tail = checkpoint.reopen(known) if known else []
        source = self._entry(file, known, old_tail)
        for other in checkpoint.inputs[-2:-1]:
            if other.count and not other.is_finished:
                say(f"{other.name} was not read to its end")

        if n_known := source.count + len(source.closed):
            say(f"{file.name}: the checkpoint has its first {plural(n_known, 'transaction')}")
        tail: list[Batch] = []
        for batch, is_whole in self._parts(readable, source.count, n_whole):
            if not is_whole:
                tail.append(batch)
            elif len(batch := self._unlearnt(batch, source, file.name, 0, is_whole=True)):
                self._note_news()
                checkpoint.add(Part(batch, source, is_whole=True))
                self._learn()
        self._set_tail(source, tail, old_tail, file.name)
        source.is_finished = True

    def _set_tail(self, source: KnownInput, tail: list[Batch], old: list[Part], name: str) -> None:
        n_before, parts = 0, []
        for batch in tail:
            if len(rest := self._unlearnt(batch, source, name, n_before, is_whole=False)):
                parts.append(Part(rest, source))
            n_before += len(batch)
        if parts and _all_hashes(parts) != _all_hashes(old):
            self._note_news()
            self._learn()
        self._checkpoint.tails += parts

    def _note_news(self) -> None:
        """The stream goes on, so the tails of other inputs are as whole as they will be."""
        self.has_news = True
        self._checkpoint.close_tails(self._side_by_side)

    def _entry(self, file: PinnedFile, known: KnownInput | None, tail: list[Part]) -> KnownInput:
        """The checkpoint's account of the file, moved to the end of its inputs."""
        inputs, name = self._checkpoint.inputs, full_name(file)
        if known is None:
            if any(other.name == name and other.count for other in inputs):
                say(f"{file.name}: it has new content from its start, which continues the stream")
            source = KnownInput(name)
        elif known.name != name and known.n_bytes != file.n_bytes and known.may_return():
            # The shorter file may be given again, and all that it has is now in this one.
            source = replace(known, closed=list(known.closed))
            known.closed += _all_hashes(tail)
            self._side_by_side.update([source] if known in self._side_by_side else [])
        else:
            inputs.remove(source := known)
        source.name, source.options, source.is_finished = name, self._options, False
        source.opening, source.n_bytes = file.opening, file.n_bytes
        source.content = file.digests[file.n_bytes] if file.is_intact else ""
        source.parts = self._parts_of.get(file, [])
        inputs.append(source)
        return source

    def _unlearnt(
        self, batch: Batch, source: KnownInput, name: str, n_before: int, *, is_whole: bool
    ) -> Batch:
        """Pass over the transactions that were learnt when other input followed them."""
        closed = source.closed[n_before : n_before + len(batch)]
        if closed:
            hashes = transaction_hashes(batch.slice(0, len(closed)))
            if hashes.tolist() != closed:
                say(
                    f"{name}: its last transaction has grown since it was learnt and other input "
                    "followed it. It counts once, as it was then"
                )
            source.closed[n_before : n_before + len(closed)] = [] if is_whole else hashes.tolist()
            if is_whole:
                source.extend(hashes)
        return batch.slice(len(closed))

    def _parts(
        self, file: PinnedFile, n_learnt: int, n_whole: int | None
    ) -> Iterator[tuple[Batch, bool]]:
        """The transactions after the learnt ones, and whether they can no longer grow."""
        n_before = 0
        for batch in self._read(file, True):
            if n_whole is None and current_watch().open_basket is not None:
                n_whole = n_before
            start = max(n_learnt - n_before, 0)
            stop = len(batch) if n_whole is None else max(n_whole - n_before, start)
            for part, is_whole in (batch.slice(start, stop), True), (batch.slice(stop), False):
                if start < len(batch) and len(part):
                    yield part, is_whole
            n_before += len(batch)

    def _extent(self, file: PinnedFile) -> tuple[PinnedFile, int | None]:
        """What to read, and how many of its transactions are whole; None for all but an open one.

        Those that are the same with and without a last line that has no end are whole. A lone line
        may yet turn out to be a header.
        """
        is_begun = file.is_columnar or file.n_lines > 1 or not file.is_intact
        if not file.has_open_line:
            return file, None if is_begun else 0
        n_whole = digest = 0
        is_sound = False
        with suppress(InputError):
            for batch in self._read(file.whole_lines(), False) if is_begun else ():
                if current_watch().open_basket is None:
                    n_whole += len(batch)
                    digest = zlib.crc32(transaction_hashes(batch).tobytes(), digest)
            is_sound = True
        n_all = again = 0
        try:
            for hashes in self._hashes_of(file)():
                again = zlib.crc32(hashes[: max(n_whole - n_all, 0)].tobytes(), again)
                n_all += len(hashes)
        except InputError as error:
            if is_sound:
                say(f"{error}. The last line has no end yet, and is left for the next run")
            return file.whole_lines(), None if is_begun else 0
        return file, n_whole if again == digest else max(n_all - _MAX_IN_DOUBT, 0)


def _all_hashes(parts: list[Part]) -> list[int]:
    return [value for part in parts for value in transaction_hashes(part.batch).tolist()]
