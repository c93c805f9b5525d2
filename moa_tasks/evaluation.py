"""The measures of LearnEvaluateModel, for MOA and for the mirror."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import incmine
from moa_tasks.curve import Row
from moa_tasks.learners import segment_length
from moa_tasks.model import stored
from moa_tasks.reference import Reference

# Name: whether it compares each window with exact mining.
EVALUATORS = {"ExactItemsetEvaluator": True, "BasicItemsetEvaluator": False}


def cpu_seconds() -> float:
    """The CPU time of this thread and, where the system tells, of the engine's helper threads.

    The clock of the process would also count a hosted JVM and other tasks.
    """
    seconds = time.thread_time()
    if hasattr(time, "pthread_getcpuclockid"):
        for thread in threading.enumerate():
            if thread.name.startswith("incmine_") and thread.ident:
                seconds += time.clock_gettime(time.pthread_getcpuclockid(thread.ident))
    return seconds


@dataclass
class _Slides:
    """The slides since the last row. A mean leaves out the slides where it is 0/0."""

    recalls: list[float] = field(default_factory=list)
    precisions: list[float] = field(default_factory=list)
    count_errors: list[float] = field(default_factory=list)
    n_added: int = 0
    n_removed: int = 0
    n_drifts: int = 0


class Evaluation:
    """Feeds a miner, and measures it after each segment."""

    def __init__(self, miner: "incmine.Miner", evaluator: str) -> None:
        self.miner, self._segment_length = miner, segment_length(miner)
        self._is_exact = EVALUATORS[evaluator]
        _load_kernels(miner)
        self._first = miner.n_seen
        self._changes = incmine.ChangeTracker(watch=False)
        self._measured = miner.result()
        self._changes.update(self._measured)
        self._reference = Reference(miner)
        self._slides = _Slides()
        self._model_seconds = self._ram_hours = self._seconds_at_row = 0.0
        self._n_at_row = 0

    def start_afresh(self, miner: "incmine.Miner") -> None:
        """Go on with a new miner, which will be given the unfinished first segment again."""
        self.miner, self._reference = miner, Reference(miner)

    def learn(self, batch: "incmine.Batch") -> None:
        while len(batch):
            room = self._segment_length - self.miner.n_seen % self._segment_length
            part, batch = batch.slice(0, room), batch.slice(room)
            if self._is_exact:
                self._reference.keep(part)
            with self._on_the_clock():
                self.miner.learn_many(part)
            if len(part) == room:
                self._measure(self._result())

    def row(self, other_seconds: float, is_last: bool) -> Row:
        """The next row of the curve. `other_seconds` is the task's CPU time outside this class."""
        if is_last and self.miner.n_seen > self._measured.stop:
            self._measure(self._result())
        result = self._measured if self.miner.n_seen == self._measured.stop else self.miner.result()
        slides, self._slides = self._slides, _Slides()
        n, nbytes = self.miner.n_seen - self._first, self.miner.nbytes
        seconds = other_seconds + self._model_seconds
        elapsed = seconds - self._seconds_at_row
        rate = (n - self._n_at_row) // elapsed if elapsed > 0 and n else math.nan
        self._ram_hours += nbytes / 2**30 * elapsed / 3600
        self._n_at_row, self._seconds_at_row = n, seconds
        # MOA's plot takes column 4 for Accuracy and column 5 for Kappa, whatever their names.
        row = {
            "learning evaluation instances": n,
            "evaluation time (cpu seconds)": round(seconds, 6),
            "model cost (RAM-Hours)": self._ram_hours,
            "precision (percent)": _mean_percent(slides.precisions),
            "recall (percent)": _mean_percent(slides.recalls),
            "kappa (does not apply)": math.nan,
            "count error (percent)": _mean_percent(slides.count_errors),
            "model serialized size (bytes)": nbytes,
            "model total memory (Megabytes)": nbytes / 2**20,
            "model time (cpu seconds)": round(self._model_seconds, 6),
            "transactions per second": rate,
            "number of approximate frequent closed itemsets": len(stored(self.miner, result)),
            "frequent closed itemsets": _count(result.closed),
            "frequent itemsets": _count(result.frequent),
            "itemsets added": slides.n_added,
            "itemsets removed": slides.n_removed,
            "drifts": slides.n_drifts,
            "transactions in the window": result.n_transactions,
        }
        return {name: float(value) for name, value in row.items()}

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        start = cpu_seconds()
        try:
            yield
        finally:
            self._model_seconds += cpu_seconds() - start

    def _result(self) -> "incmine.Result":
        with self._on_the_clock():  # ExactMiner does its mining here
            return self.miner.result()

    def _measure(self, result: "incmine.Result") -> None:
        change = self._changes.update(result)
        self._slides.n_added += change.n_appeared
        self._slides.n_removed += change.n_vanished
        self._slides.n_drifts += change.drift
        self._measured = result
        if self._is_exact and result.start >= self._first:  # a loaded miner saw what we did not
            try:
                self._compare(result.frequent(), self._reference.result(result).frequent())
            except incmine.MemoryLimitError:
                raise incmine.MemoryLimitError(
                    f"at a count threshold of {result.min_count:,}, comparing all frequent "
                    "itemsets with exact mining would pass the memory limit. Raise the support, "
                    "set a maximum length, raise memoryLimit (-M), or use -e BasicItemsetEvaluator."
                ) from None

    def _compare(self, reported: "incmine.Itemsets", true: "incmine.Itemsets") -> None:
        """Precision and recall over all frequent itemsets, as in section 5.1.1 of the thesis."""
        positions = reported.positions_in(true)
        true_counts = true.counts[positions[positions >= 0]]
        if len(reported):
            self._slides.precisions.append(len(true_counts) / len(reported))
        if len(true):
            self._slides.recalls.append(len(true_counts) / len(true))
        if len(true_counts):
            errors = abs(true_counts - reported.counts[positions >= 0]) / true_counts
            self._slides.count_errors.append(float(errors.mean()))


def _load_kernels(miner: "incmine.Miner") -> None:
    """So that the first row does not hold the time that numba takes to load or compile."""
    twin = type(miner)(**miner.parameters)
    twin.learn_many([[1, 2], [1]])
    twin.end_segment()
    twin.result()
    if isinstance(miner, incmine.ExactMiner):  # it has more for a search that it keeps
        list(incmine.ExactMiner(0.2, 10, 20).slides([n % 3, n % 5, n // 100] for n in range(300)))


def _mean_percent(shares: list[float]) -> float:
    return round(100 * math.fsum(shares) / len(shares), 6) if shares else math.nan


def _count(itemsets: Callable[[], "incmine.Itemsets"]) -> float:
    try:
        return len(itemsets())
    except incmine.MemoryLimitError:  # one closed itemset of 50 items stands for 2^50
        return math.nan
