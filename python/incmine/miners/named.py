"""The inputs of a checkpoint of release 0.1.0, which knew them by their names and transactions."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from incmine.data.batch import Batch
from incmine.miners.known import KnownInput, first_hashes, full_name, refusal, transaction_hashes
from incmine.sources.readers.growing import PinnedFile
from incmine.sources.readers.items import text_item

_HEAD = 100
_FEW = 8  # fewer transactions could begin any file

Read = Callable[[PinnedFile], Iterable[Batch]]


@dataclass(eq=False)
class NamedInput:
    """The transactions learnt from some files, one after another."""

    names: list[str]
    options: str
    count: int
    head: int  # the CRC-32 of the hashes of the first _HEAD transactions
    digest: int  # and of them all
    is_finished: bool


def upgrade(named: list[NamedInput], files: list[PinnedFile], read: Read) -> list[KnownInput]:
    """Take those that are among the files out of `named`, and give them in the present form.

    A file with a known name and other transactions is refused. Nothing tells whether it has new
    content, or whether its old content is now read in another way.
    """
    found: dict[PinnedFile, KnownInput] = {}
    for at, file in enumerate(files if named else ()):
        head = first_hashes(map(transaction_hashes, read(file)), _HEAD)
        for old in sorted(named, key=lambda old: -old.count):
            is_named = Path(file.name).name == old.names[0]
            is_alike = old.count >= _FEW and zlib.crc32(head[: old.count].tobytes()) == old.head
            if file in found or not (is_named or is_alike):
                continue
            if parts := _split(old, files[at : at + len(old.names)], read):
                found |= parts
                named.remove(old)
            elif is_alike and old.count >= _HEAD:
                raise refusal(file.name, ", ".join(old.names), old.count)
    for file in files:
        for old in () if file in found else named:
            if Path(file.name).name in old.names:
                raise refusal(file.name, ", ".join(old.names), old.count)
    return list(found.values())


def _split(old: NamedInput, files: list[PinnedFile], read: Read) -> dict[PinnedFile, KnownInput]:
    """What each file gave to `old`; nothing if they do not begin with its transactions."""
    parts = {file: KnownInput(full_name(file), is_finished=old.is_finished) for file in files}
    n_left, digest = old.count - 1, 0
    for file, known in parts.items():
        for batch in read(file):
            hashes = transaction_hashes(batch)[:n_left]
            known.extend(hashes)
            n_left, digest = n_left - len(hashes), zlib.crc32(hashes.tobytes(), digest)
            if len(hashes) < len(batch):
                for stage in _stages(batch.slice(len(hashes), len(hashes) + 1)):
                    last = transaction_hashes(stage)
                    if zlib.crc32(last.tobytes(), digest) == old.digest:
                        known.closed = last.tolist()
                        return {f: part for f, part in parts.items() if part.count or part.closed}
                return {}
    return {}


def _stages(transaction: Batch) -> Iterator[Batch]:
    """A transaction, and what it may have been before it was whole."""
    yield transaction
    [items] = transaction.to_lists()
    for n_whole, item in enumerate(items[:_HEAD]):
        for length in range(len(str(item)) + 1):
            begun = [*items[:n_whole], text_item(str(item)[:length])]
            yield replace(Batch.from_lists([begun]), times=transaction.times)
