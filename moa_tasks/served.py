"""The models and streams that Java holds by number. Their methods are the bridge's operations."""

import json
import struct
import time
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

import numpy as np

import incmine
from incmine import Item
from moa_tasks.attributes import header_rules
from moa_tasks.curve import java_double
from moa_tasks.evaluation import Evaluation
from moa_tasks.learners import new_miner, segment_length, shown
from moa_tasks.lines import show_row
from moa_tasks.model import Model, stored
from moa_tasks.options import Values
from moa_tasks.streams import open_stream

MAX_FREQUENT = 2_000_000  # as Java objects, some hundreds of megabytes
_MAX_INDEX = 2**31 - 2  # of a sparse instance
_STREAM_BATCH = 16_384


class ServedModel:
    def __init__(self, snapshot: memoryview, name: str, values: Values) -> None:
        self.miner = incmine.from_bytes(bytes(snapshot)) if snapshot else new_miner(name, values)
        shown(self.miner, values)  # a wrong option fails the task now, not at its end
        self._segment_length = segment_length(self.miner)
        self._evaluation: Evaluation | None = None
        self._slide_seconds = 0.0
        self._asked_at, self._n_added, self._n_removed = 0, 0, 0
        self._asked: set[tuple[Item, ...]] = set()

    def learn(
        self,
        data: memoryview,
        first: int,
        n_rows: int,
        labels: list[Item | None],
        is_afresh: bool,
        memory_limit: str,
    ) -> float:
        """Learn what is new in a chunk that follows `first` transactions; gives the seconds."""
        start = time.perf_counter()
        if is_afresh:
            self.miner = type(self.miner)(**self.miner.parameters)
            if self._evaluation:
                self._evaluation.start_afresh(self.miner)
        self.miner.memory_limit = memory_limit
        n_seen, length = self.miner.n_seen, self._segment_length
        batch = _as_batch(data, n_rows, labels).slice(n_seen - first)
        (self._evaluation.learn if self._evaluation else self.miner.learn_many)(batch)
        seconds = time.perf_counter() - start
        if n_slides := self.miner.n_seen // length - n_seen // length:
            self._slide_seconds = seconds / n_slides
        return seconds

    def save(self) -> bytes:
        return self.miner.to_bytes()

    def text(self, left_out: list[Item], values: Values) -> str:
        return str(shown(self.miner, values)._replace(left_out=left_out))

    def preview(self) -> str:
        return Model(self.miner).preview()

    def table(self) -> str:
        """The size of the window and the maximum length, then a line for each stored itemset."""
        found = stored(self.miner)
        head = f"{found.itemsets.n_transactions} {self.miner.max_length or 0}"
        return "\n".join([head, *(_line(*row) for row in found)])

    def nbytes(self) -> int:
        return self.miner.nbytes

    def slide_seconds(self) -> float:
        return self._slide_seconds

    def n_stored(self) -> int:
        return len(stored(self.miner))

    def n_added(self) -> int:
        self._count_changes()
        return self._n_added

    def n_removed(self) -> int:
        self._count_changes()
        return self._n_removed

    def start_evaluation(self, evaluator: str) -> int:
        self._evaluation = Evaluation(self.miner, evaluator)
        return self._segment_length

    def row(self, java_seconds: float, is_last: bool) -> str:
        assert self._evaluation
        row = self._evaluation.row(java_seconds, is_last)
        return "\n".join(f"{name}\t{java_double(value)}" for name, value in row.items())

    def _count_changes(self) -> None:
        if self._asked_at != self.miner.n_seen:
            now = {itemset.items for itemset in stored(self.miner).itemsets}
            self._n_added, self._n_removed = len(now - self._asked), len(self._asked - now)
            self._asked, self._asked_at = now, self.miner.n_seen


def _as_batch(data: memoryview, n_rows: int, labels: list[Item | None]) -> "incmine.Batch":
    """A `Chunk` of Java's. One of integer items is wrapped without a copy."""
    integers = np.frombuffer(data, "<i4")
    offsets, values = integers[: n_rows + 1], integers[n_rows + 1 :]
    if not labels:
        return incmine.Batch(offsets, values)
    codes, is_integer = ~values, values >= 0
    if is_integer.any():  # a drift from numbered to named items
        numbers, positions = np.unique(values[is_integer], return_inverse=True)
        codes[is_integer] = len(labels) + positions
        labels = labels + numbers.tolist()
    if None in labels:
        is_item = np.array([label is not None for label in labels])[codes]
        offsets = np.concatenate([[0], is_item.cumsum()]).astype(np.int32)[offsets]
        codes = codes[is_item]
    return incmine.Batch(offsets, codes, np.array(labels, object))


class ServedStream:
    def __init__(self, name: str, values: Values, skip: int) -> None:
        self._batches = self._parts(open_stream(name, values), skip)

    def read(self) -> bytes:
        """Offsets and values, each after its length, then any labels as lines of JSON."""
        batch = next(self._batches, None)
        if batch is None:
            return b""
        values, labels = batch.values[batch.offsets[0] : batch.offsets[-1]], batch.labels
        if labels is not None and labels.dtype != object:
            values, labels = labels[values], None
        names = []
        if (
            labels is not None
            or not 0 <= values.min(initial=0) <= values.max(initial=0) <= _MAX_INDEX
        ):
            used, values = np.unique(values, return_inverse=True)
            names = (used if labels is None else labels[used]).tolist()
        arrays = (batch.offsets - batch.offsets[0], values)
        packed = (struct.pack("<i", len(array)) + array.astype("<i4").tobytes() for array in arrays)
        return b"".join([*packed, json.dumps(names, separators=("\n", ":"))[1:-1].encode()])

    @staticmethod
    def _parts(batches: Iterable["incmine.Batch"], skip: int) -> Iterator["incmine.Batch"]:
        for batch in batches:
            for start in range(skip, len(batch), _STREAM_BATCH):
                yield batch.slice(start, start + _STREAM_BATCH)
            skip = max(skip - len(batch), 0)


def frequent(
    itemsets: list[tuple[str, int]], min_support: float, n_transactions: int, max_length: int
) -> str:
    """`FrequentItemset.getFIset`. A `max_length` of 0 is no limit."""
    counted = [(_unpack(packed), count) for packed, count in itemsets]
    try:
        found = incmine.frequent_subsets(counted, min_support, n_transactions, max_length or None)
    except incmine.MemoryLimitError:
        found = None
    if found is None or len(found) > MAX_FREQUENT:
        raise incmine.MemoryLimitError(
            f"over {MAX_FREQUENT:,} itemsets reach a support of {min_support:g}. "
            "Raise the support or set a maximum length."
        )
    return "\n".join(_line(itemset.items, [itemset.count]) for itemset in found)


def attribute_rules(
    attributes: list[tuple[str, list[str] | None]],
    samples: list[list[tuple[float, int]]],
    known: list[str | None],
    is_late: bool,
) -> str:
    """For each attribute a line with tabs: its rule, its use, its edges, and its items as JSON.

    `known` has the rules that attributes of these names already have, and `samples` the counts of
    the values of the others.
    """
    counts = [
        {labels[int(value)] if labels else value: n for value, n in sample}
        for (_, labels), sample in zip(attributes, samples, strict=True)
    ]
    lines = []
    for (_, labels), rule, old in zip(
        attributes, header_rules(attributes, counts, is_late), known, strict=True
    ):
        rule = incmine.ColumnRule(*json.loads(old)) if old else rule
        items = (
            rule.bin_names()
            if rule.use == "bins"
            else map(rule.item, [1] if labels is None else labels)
        )
        words = (json.dumps(item, ensure_ascii=False) for item in items)
        lines.append(
            "\t".join([json.dumps(rule), rule.use, " ".join(map(str, rule.edges)), *words])
        )
    return "\n".join(lines)


def _line(items: Sequence[Item], counts: Iterable[int]) -> str:
    """The items as Java's `Itemset` keeps them, then the line of the model text."""
    packed = (f"'{quote(item)}" if isinstance(item, str) else str(item) for item in items)
    return f"{' '.join(packed)}\t{show_row(items, counts)}"


def _unpack(packed: str) -> tuple[Item, ...]:
    return tuple(unquote(word[1:]) if word[0] == "'" else int(word) for word in packed.split())
