"""MOA's two mining tasks in Python, with the same options and results, and no JVM."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import incmine
from moa_tasks.curve import Curve, Row, csv_line
from moa_tasks.evaluation import EVALUATORS, Evaluation
from moa_tasks.learners import Learner, open_learner, segment_length
from moa_tasks.model import Model
from moa_tasks.options import Option, parse
from moa_tasks.sources import Source, open_source, require_restartable

# MOA's own default, RandomTreeGenerator, exists only in Java.
DEFAULT_STREAM = "generators.QuestGenerator -n 100000 -i 100 -p 50"
_SHARED = (
    Option("stream", "s", DEFAULT_STREAM, "stream"),
    Option("maxMemory", "b", -1, "max_memory", no_limit=True),
    Option("memCheckFrequency", "q", 100_000, "mem_check_frequency"),
    Option("taskResultFile", "O", None, "task_result_file"),
)
_TIME_CHECK_FREQUENCY = 1000


def require_folder(result_file: str | os.PathLike[str] | None) -> None:
    """A slip in -O should fail a task before its work, not after it."""
    if result_file and not (folder := Path(result_file).parent).is_dir():
        raise incmine.ParameterError(f"cannot write {result_file}: there is no folder {folder}")


@dataclass
class _Task:
    """What the two tasks share.

    Args:
        learner: A miner, or a text such as "IncMine -w 20" or "file:model.incmine".
        stream: Whatever a miner can learn, a stream of capymoa's, or a text such as
            "ZakiFileStream -f T40.ascii".
        max_memory: Stop once the miner has more bytes than this.
        mem_check_frequency: The transactions between two checks of `max_memory`.
        task_result_file: Where to save the miner, or the curve as CSV.
    """

    options: ClassVar[tuple[Option, ...]]

    learner: Learner = "IncMine"
    stream: object = DEFAULT_STREAM
    max_memory: int | None = None
    mem_check_frequency: int = 100_000
    task_result_file: str | os.PathLike[str] | None = None

    def _check(self, **least: int) -> None:
        require_folder(self.task_result_file)
        for option in self.options:
            value, bound = getattr(self, option.keyword), least.get(option.keyword)
            if bound is None or (value is None and option.no_limit):
                continue
            if not isinstance(value, int) or value < bound:
                raise incmine.ParameterError(f"{option} is at least {bound}; got {value!r}")

    def _open(self, miner: "incmine.Miner", limit: int | None) -> Source:
        n_first = 1 if miner.parameters.get("segment_duration") else segment_length(miner)
        return open_source(self.stream, n_first if limit is None else min(n_first, limit))

    def _parts(
        self, source: Source, miner: "incmine.Miner", limit: int | None, *periods: int
    ) -> Iterator[tuple[int, "incmine.Batch"]]:
        """One pass over the stream, cut at every period, with the transactions before each part."""
        if self.max_memory is not None:
            periods += (self.mem_check_frequency,)
        n, limit = 0, sys.maxsize if limit is None else limit

        def remaining() -> int:
            return limit - n

        for batch in incmine.batches(source.transactions, remaining) if limit else ():
            while len(batch):
                room = min([remaining(), *(period - n % period for period in periods)])
                part, batch = batch.slice(0, room), batch.slice(room)
                yield n, part
                n += len(part)
                if not remaining() or self._is_too_large(miner, n):
                    return

    def _is_too_large(self, miner: "incmine.Miner", n: int) -> bool:
        if (
            self.max_memory is None
            or n % self.mem_check_frequency
            or miner.nbytes <= self.max_memory
        ):
            return False
        print(f"incmine: stopped after {n} instances, past maxMemory", file=sys.stderr)
        return True


@dataclass(kw_only=True)
class LearnModel(_Task):
    """Train a miner on at most `max_instances` transactions, `num_passes` times over.

    >>> print(LearnModel("ExactMiner -s 0.5", [["a", "b"], ["a"], ["c"]]).run())
    ... # doctest: +NORMALIZE_WHITESPACE
    # ExactMiner: 3 transactions (1 to 3), count >= 2, exact
    # Frequent closed itemsets, with their counts: 1
    [a] 2
    # The most frequent itemsets, with count and support:
    #   [a]  2  66.67%
    # Frequent closed itemsets above: 1
    # ExactMiner: 3 transactions (1 to 3), count >= 2, exact
    """

    options = (
        Option("learner", "l", "IncMine", "learner"),  # MOA's own default is a classifier
        Option("maxInstances", "m", 10_000_000, "max_instances"),
        Option("numPasses", "p", 1, "num_passes"),
        *_SHARED,
    )

    max_instances: int = 10_000_000
    num_passes: int = 1

    def run(self) -> Model:
        self._check(max_instances=0, num_passes=1, max_memory=0, mem_check_frequency=1)
        if self.num_passes > 1:
            require_restartable(self.stream)
        model = open_learner(self.learner)
        for _ in range(self.num_passes):
            source = self._open(model.miner, self.max_instances)
            for _, part in self._parts(source, model.miner, self.max_instances):
                model.miner.learn_many(part)
        if self.task_result_file:
            model.miner.save(self.task_result_file)
        return model._replace(left_out=source.left_out())


@dataclass(kw_only=True)
class LearnEvaluateModel(_Task):
    """Train a miner, and measure it: one row for every `sample_frequency` transactions.

    By default there is a row for every segment. It stops after `instance_limit` transactions or
    `time_limit` seconds. Each row is appended to `dump_file` as it comes.
    """

    options = (
        Option("learner", "l", "IncMine", "learner"),
        Option("evaluator", "e", "ExactItemsetEvaluator", "evaluator"),
        Option("instanceLimit", "i", 100_000_000, "instance_limit", no_limit=True),
        Option("timeLimit", "t", -1, "time_limit", no_limit=True),
        Option("sampleFrequency", "f", 0, "sample_frequency"),
        Option("dumpFile", "d", None, "dump_file"),
        *_SHARED,
    )

    evaluator: str = "ExactItemsetEvaluator"
    instance_limit: int | None = 100_000_000
    time_limit: int | None = None
    sample_frequency: int = 0
    dump_file: str | os.PathLike[str] | None = None

    def run(self) -> Curve:
        self._check(
            instance_limit=0, time_limit=0, sample_frequency=0, max_memory=0, mem_check_frequency=1
        )
        curve = Curve([])
        with Path(self.dump_file).open("a") if self.dump_file else nullcontext() as dump:
            for row in self._rows():
                curve.rows.append(row)
                if dump:
                    print(curve if len(curve.rows) == 1 else csv_line(row), file=dump, flush=True)
        if self.task_result_file:
            with incmine.replacing(self.task_result_file) as file:
                file.write(f"{curve}\n".encode())
        return curve

    def _rows(self) -> Iterable[Row]:
        evaluator, _ = parse(self.evaluator, dict.fromkeys(EVALUATORS, ()), "evaluator")
        miner = open_learner(self.learner).miner
        evaluation = Evaluation(miner, evaluator)
        frequency = self.sample_frequency or segment_length(miner)
        deadline, periods = None, [frequency]
        if self.time_limit is not None:
            deadline = time.monotonic() + self.time_limit
            periods.append(min(segment_length(miner), _TIME_CHECK_FREQUENCY))
        reading, resumed = 0.0, time.thread_time()
        source = self._open(miner, self.instance_limit)
        for n, part in self._parts(source, miner, self.instance_limit, *periods):
            reading += time.thread_time() - resumed
            if n and n % frequency == 0:  # only now is it known not to be the last row
                yield evaluation.row(reading, is_last=False)
            evaluation.learn(part)
            if deadline and time.monotonic() >= deadline:
                break
            resumed = time.thread_time()
        yield evaluation.row(reading, is_last=True)
