"""How a checkpoint knows an input again: by its bytes, and by the transactions learnt from it.

The bytes tell that a file is a known one, renamed, compressed or grown. The transactions tell that
it still reads as it did, and they find a file that was mended or saved again by another program.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.numbering import GOLDEN, number
from incmine.base.errors import CheckpointError, InputError
from incmine.data.batch import Batch
from incmine.sources.readers.growing import PinnedFile

N_SAMPLED = 32  # transactions at each end of an input, by which an edited copy is noticed
_N_TELLING = 8  # different ones among them, which no other input is taken to have by chance
_RUN, _N_TELLING_RUNS = 6, 16  # or so many different runs of consecutive ones
_N_RECENT = 100  # inputs whose endings are sought in a new file of any name
_SAMPLE_BYTES = 2 * N_SAMPLED

Hashes = Callable[[], Iterable[Array]]  # each call is a pass over a file's transactions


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


def _short(hashes: Array) -> bytes:
    return (hashes * GOLDEN >> np.uint64(48)).astype("<u2").tobytes()


def _is_telling(sample: str) -> bool:
    """Whether the transactions vary too much, in kind or in order, to recur by chance."""
    hashes = [sample[at : at + 4] for at in range(0, len(sample), 4)]
    runs = {tuple(hashes[at : at + _RUN]) for at in range(len(hashes) - _RUN + 1)}
    return len(set(hashes)) >= _N_TELLING or len(runs) >= _N_TELLING_RUNS


@dataclass(eq=False)
class KnownInput:
    """A file as it was last read, and its first `count` transactions, which are learnt for good."""

    name: str
    options: str = ""  # how it was read
    opening: str = ""  # these three as `PinnedFile` gives them
    n_bytes: int = 0
    content: str = ""
    is_finished: bool = False  # whether it was read to that end
    count: int = 0
    digest: int = 0  # the CRC-32 of their hashes
    first: str = ""  # short hashes of the first and the last N_SAMPLED, in hexadecimal
    last: str = ""
    # The hashes of those after them, which were learnt while they could still grow.
    closed: list[int] = field(default_factory=list)
    parts: list[list[str]] = field(default_factory=list)  # of a folder: each one's name and key

    def extend(self, hashes: Array) -> None:
        self.first += _short(hashes[: max(N_SAMPLED - self.count, 0)]).hex()
        self.last = (self.last + _short(hashes[-N_SAMPLED:]).hex())[-2 * _SAMPLE_BYTES :]
        self.digest = zlib.crc32(hashes.tobytes(), self.digest)
        self.count += len(hashes)

    def forget(self) -> None:
        vars(self).update(vars(KnownInput(self.name)))

    def begins(self, file: PinnedFile) -> bool:
        """Whether the file begins with the bytes that this one had."""
        return file.digests.get(self.n_bytes) == self.content

    def may_return(self) -> bool:
        """Whether to remember it beside a longer copy. A few bytes could begin any file."""
        path = Path(self.name)
        is_there = bool(self.opening) and path.is_file() and path.stat().st_size == self.n_bytes
        return self.is_finished and (is_there or _is_telling(self.first))

    def is_all_of(self, file: PinnedFile) -> bool:
        return self.is_finished and self.n_bytes == file.n_bytes and self.begins(file)


def full_name(file: PinnedFile) -> str:
    return str(Path(file.name).absolute())


def scan(file: PinnedFile, inputs: list[KnownInput]) -> list[KnownInput]:
    """The inputs with whose bytes the file begins, the longest last."""
    file.scan(
        lambda opening: [k.n_bytes for k in inputs if k.content and k.opening in ("", opening)]
    )
    return sorted((known for known in inputs if known.begins(file)), key=lambda k: k.n_bytes)


def digests_at(counts: Iterable[int], hashes: Iterable[Array]) -> dict[int, int]:
    """The digest of the first so many hashes, for each count that they reach."""
    wanted, found = sorted(set(counts) - {0}, reverse=True), {0: 0}
    n_before = digest = 0
    for part in hashes if wanted else ():
        while wanted and wanted[-1] <= n_before + len(part):
            count = wanted.pop()
            found[count] = zlib.crc32(part[: count - n_before].tobytes(), digest)
        if not wanted:
            break
        n_before, digest = n_before + len(part), zlib.crc32(part.tobytes(), digest)
    return found


def first_hashes(hashes: Iterable[Array], n: int) -> Array:
    """Up to n hashes. A bad row is left for the pass that learns."""
    found = np.empty(0, "<u8")
    with suppress(InputError):
        for part in hashes:
            if len(found := np.concatenate((found, part[: n - len(found)]))) == n:
                break
    return found


def recognised(file: PinnedFile, hashes: Hashes, inputs: list[KnownInput]) -> KnownInput | None:
    """The longest input that the file continues. One that it only overlaps with is refused."""
    by_bytes, name = scan(file, inputs), full_name(file)
    first = _short(first_hashes(hashes(), N_SAMPLED)).hex() if inputs else ""
    alike = [k for k in inputs if first.startswith(k.first) and _may_be(k, file, name)]
    digests = digests_at((known.count for known in by_bytes + alike), hashes())
    matches = [known for known in by_bytes + alike if digests.get(known.count) == known.digest]
    best = max(matches, key=lambda known: (known.count, known.n_bytes), default=None)
    if best and best.is_all_of(file):
        return best
    later = inputs[inputs.index(best) :] if best else inputs  # it was compared with the others
    similar = [
        known
        for known in alike
        if _is_telling(known.first) and (known.opening == file.opening or known.name == name)
    ]
    if _is_telling(first):  # an older copy may end among the first transactions
        similar += [k for k in inputs if k.first.startswith(first) and k.opening == file.opening]
    n_learnt = best.count if best else 0
    longer = (known for known in by_bytes + similar if known.count > n_learnt and known in later)
    others = [known for known in later if known is not best]
    sought = [known for known in others[:-_N_RECENT] if known.name == name] + others[-_N_RECENT:]
    if met := next(chain(longer, _ending_within(hashes, sought, n_learnt)), None):
        raise refusal(file.name, met.name, met.count)
    return best


def refusal(name: str, known_name: str, count: int) -> CheckpointError:
    return CheckpointError(
        f"the checkpoint has {count:,} transactions from {known_name}. {name} seems to overlap "
        "that input, but does not begin with them, so some would count twice. Give the file and "
        "the reading flags as they were, give only the new rows, or use another checkpoint. If all "
        "of it is new, give --as-new for one run"
    )


def _may_be(known: KnownInput, file: PinnedFile, name: str) -> bool:
    """Whether equal transactions make the file this input. A few plain ones can recur by chance."""
    is_rewritten = file.is_columnar or not (known.is_finished and known.content)
    opens_alike = bool(file.opening) and known.opening == file.opening
    has_evidence = known.count > 0 or not known.content
    is_mended = known.name == name and has_evidence and (is_rewritten or opens_alike)
    return is_mended or _is_telling(known.first)


def _ending_within(
    hashes: Hashes, inputs: list[KnownInput], n_skipped: int
) -> Iterator[KnownInput]:
    """The inputs whose last transactions stand somewhere in the file, after its first so many."""
    endings = [(bytes.fromhex(known.last), known) for known in inputs if _is_telling(known.last)]
    text = b""
    with suppress(InputError):
        for part in hashes() if endings else ():
            text = text[-_SAMPLE_BYTES:] + _short(part[n_skipped:])
            n_skipped = max(n_skipped - len(part), 0)
            yield from (known for ending, known in endings if ending in text)
