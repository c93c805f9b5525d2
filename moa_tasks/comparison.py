"""Several miners on one stream, in one table. MOA's Experimenter has no task for mining."""

import csv
import io
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import incmine
from moa_tasks.curve import Curve, Row, csv_cell
from moa_tasks.learners import Learner, all_learner_options, open_learner
from moa_tasks.messages import explain
from moa_tasks.options import Option, parse
from moa_tasks.sources import require_restartable
from moa_tasks.tasks import DEFAULT_STREAM, LearnEvaluateModel, require_folder

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_TRANSACTIONS, _SECONDS = "learning evaluation instances", "model time (cpu seconds)"
_RATE = "transactions per second of model time"
_COLUMNS = (
    _TRANSACTIONS,
    "precision (percent)",
    "recall (percent)",
    "count error (percent)",
    _SECONDS,
    _RATE,
    "model total memory (Megabytes)",
    "number of approximate frequent closed itemsets",
    "frequent itemsets",
    "drifts",
)


class Comparison(NamedTuple):
    """What CompareMiners gives: a row for each learner. `str` of it is CSV."""

    learners: list[str]
    rows: list[Row]
    failures: list[str | None]  # why a learner has no measures

    def __str__(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["learner", *_COLUMNS, "failure"])
        for learner, row, failure in zip(*self, strict=True):
            writer.writerow([learner, *map(csv_cell, row.values()), failure])
        return text.getvalue().removesuffix("\n")

    def to_arrow(self) -> "pa.Table":
        import pyarrow as pa

        table = Curve(self.rows).to_arrow().add_column(0, "learner", pa.array(self.learners))
        return table.append_column("failure", pa.array(self.failures, pa.string()))

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()


@dataclass
class CompareMiners:
    """Run LearnEvaluateModel for each learner on the same stream, and sum up each run in a row.

    Args:
        learners: Miners, or texts. In a text, an option with several values gives a learner for
            each: "IncMine -s 0.01,0.02 -r 0.1,0.5" is four learners. A miner is copied, and so
            stays as it was.
        stream: As for LearnEvaluateModel. It is read once for each learner.
        time_limit: In seconds, for each learner.
        task_result_file: Where to save the table as CSV.
    """

    options: ClassVar[tuple[Option, ...]] = (
        Option("learner", "l", None, "learners", repeats=True),
        *(option for option in LearnEvaluateModel.options if option.letter in "seitO"),
    )

    learners: Sequence[Learner] = ()
    stream: object = DEFAULT_STREAM
    evaluator: str = LearnEvaluateModel.evaluator
    instance_limit: int | None = LearnEvaluateModel.instance_limit
    time_limit: int | None = None
    task_result_file: str | os.PathLike[str] | None = None

    def run(self) -> Comparison:
        given = [self.learners] if isinstance(self.learners, str) else self.learners
        learners = [each for learner in given for each in _combinations(learner)]
        if not learners:
            raise incmine.ParameterError("CompareMiners needs learners: give -l once for each")
        require_restartable(self.stream)
        require_folder(self.task_result_file)
        for learner in learners:  # a slip in the last one should not wait for the others to run
            open_learner(learner)
        table = Comparison([], [], [])
        for learner in learners:
            table.learners.append(learner if isinstance(learner, str) else repr(learner))
            try:
                row, failure = self._measure(learner), None
            except incmine.MemoryLimitError as error:  # that, too, is a finding
                row, failure = dict.fromkeys(_COLUMNS, math.nan), explain(error)
            table.rows.append(row)
            table.failures.append(failure)
            self._check_same_stream(table)
        if self.task_result_file:
            with incmine.replacing(self.task_result_file) as file:
                file.write(f"{table}\n".encode())
        return table

    def _measure(self, learner: Learner) -> Row:
        task = LearnEvaluateModel(
            deepcopy(learner),
            self.stream,
            evaluator=self.evaluator,
            instance_limit=self.instance_limit,
            time_limit=self.time_limit,
            sample_frequency=sys.maxsize,
        )
        (row,) = task.run().rows
        row[_RATE] = row[_TRANSACTIONS] // row[_SECONDS] if row[_SECONDS] else math.nan
        return {name: row[name] for name in _COLUMNS}

    def _check_same_stream(self, table: Comparison) -> None:
        lengths = {row[_TRANSACTIONS] for row in table.rows if not math.isnan(row[_TRANSACTIONS])}
        if len(lengths) > 1 and (self.time_limit is None or 0 in lengths):
            raise incmine.InputError(
                f"the stream had {max(lengths):,.0f} transactions for one learner and "
                f"{min(lengths):,.0f} for another: give a file, not a pipe"
            )


def _combinations(learner: Learner) -> Iterator[Learner]:
    """A learner for each combination of the values that stand between commas."""
    if not isinstance(learner, str) or learner.startswith("file:"):
        yield learner
        return
    text = re.sub(r"\s*,\s*(?!\s*-[a-zA-Z])", ",", learner)  # "0.1, 0.2" is one list
    name, values = parse(text, all_learner_options(), "learner")
    letters = {option.name: option.letter for option in all_learner_options()[name]}
    choices = (
        [_option_text(letters[option], value) for value in listed.strip(", ").split(",")]
        for option, listed in values.items()
    )
    for words in product(*choices):
        yield " ".join([name, *words])


def _option_text(letter: str, value: str) -> str:
    return f"-{letter} ({value})" if " " in value else f"-{letter} {value}".strip()
