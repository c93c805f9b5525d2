"""`incmine mine`: from files or a pipe to itemsets or rules."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from incmine.base.errors import InputError, MemoryLimitError
from incmine.base.parameters import PLAIN_INTEGER, share
from incmine.cli.console import output, refuse_overwriting, say
from incmine.cli.mining import Mining, Share, mining_options
from incmine.cli.progress import with_progress
from incmine.cli.reading import Reading, reading_options

if TYPE_CHECKING:
    from incmine.data.batch import Batch, Item
    from incmine.miners.base import Miner
    from incmine.miners.checkpoint import Checkpoint
    from incmine.output.writers import ItemsetsOrRules
    from incmine.results.result import Result

FORMATS = ("table", "jsonl", "csv", "spmf", "parquet")
SHOWN = ("closed", "frequent", "maximal", "rules")


@dataclass(frozen=True)
class Question:
    """What the user wants to see of a result."""

    show: str
    top: int | None
    containing: tuple[str, ...]
    min_length: int | None
    min_confidence: float | None
    consequent: tuple[str, ...]
    non_redundant: bool
    sort: str | None

    def __post_init__(self) -> None:
        for_rules = {
            "--min-confidence": self.min_confidence is not None,
            "--consequent": self.consequent,
            "--non-redundant": self.non_redundant,
            "--sort": self.sort,
        }
        for flag, is_given in for_rules.items():
            if is_given and self.show != "rules":
                raise click.UsageError(f"{flag} goes with --show rules")
        if self.min_confidence is not None:
            share("--min-confidence", self.min_confidence, zero=True)

    def answer(self, result: "Result") -> "ItemsetsOrRules":
        found: ItemsetsOrRules
        if self.show == "rules":
            found = result.rules(
                0.8 if self.min_confidence is None else self.min_confidence,
                consequent=_typed(self.consequent, result) or None,
                non_redundant=self.non_redundant,
            )
        else:
            found = getattr(result, self.show)()
        if self.containing or self.min_length:
            containing = _typed(self.containing, result)
            found = found.filter(containing=containing, min_length=self.min_length or 1)
        if self.top is None and not self.sort:
            return found
        by = {"by": self.sort} if self.sort else {}
        return found.top(len(found) if self.top is None else self.top, **by)


def _typed(names: Iterable[str], result: "Result") -> "list[Item]":
    """Items as typed: `39` is the integer, unless the result has only the text."""
    known = set(result.labels.tolist())
    items: list[Item] = []
    for name in names:
        is_integer = PLAIN_INTEGER.fullmatch(name) is not None
        items.append(
            int(name) if is_integer and (int(name) in known or name not in known) else name
        )
        if items[-1] not in known:
            say(f"{name!r} is in no frequent itemset")
    return items


@click.command()
@mining_options
@click.option("--show", type=click.Choice(SHOWN), default="closed", show_default=True)
@click.option("--top", type=click.IntRange(0, 2**31 - 1), metavar="K", help="Only the first K.")
@click.option("--containing", multiple=True, metavar="ITEM", help="Only those that hold this item.")
@click.option("--min-length", type=click.IntRange(1), metavar="N", help="Only those of N or more.")
@click.option("--min-confidence", type=Share(), help="For rules.  [default: 0.8]")
@click.option(
    "--consequent", multiple=True, metavar="ITEM", help="Fix the right side of the rules."
)
@click.option("--non-redundant", is_flag=True, help="Leave out rules that others imply.")
@click.option("--sort", type=click.Choice(["count", "confidence", "lift"]), help="For rules.")
@click.option("--to", type=click.Choice(FORMATS), help="[default: by the name of -o, else table]")
@click.option(
    "-o", "--output", "path", metavar="FILE", help="Write here, once the result is whole."
)
@click.option("--every-slide", is_flag=True, help="Write a result as each segment ends.")
@click.option("--checkpoint", metavar="FILE", help="Keep the miner here, and go on from it.")
@reading_options
def mine(
    reading: Reading,
    mining: Mining,
    to: str | None,
    path: str | None,
    every_slide: bool,
    checkpoint: str | None,
    **wishes: Any,
) -> None:
    """Find the frequent itemsets or the rules in FILE..., or in standard input for -.

    Files are mined whole and exactly. A sliding window is chosen by -l, -w, -a, --every-slide,
    --checkpoint, --segment-duration, --adaptive or standard input.
    """
    question = Question(**wishes)
    to = to or _format_of(path)
    refuse_overwriting(reading.paths, {"--checkpoint": checkpoint, "-o": path})
    if to == "parquet" and not path and sys.stdout.isatty():
        raise click.UsageError("Parquet is not text: give -o FILE")

    from incmine.miners.checkpoint import Checkpoint
    from incmine.output.writers import WRITERS

    if mining.asks_for_window or every_slide or checkpoint or "-" in reading.paths:
        miner = mining.miner(reading)
    else:
        miner = mining.whole_file_miner(reading)
    reader = mining.open(reading)
    source: Iterable[Batch] = reader
    saved = Checkpoint(checkpoint, miner, say) if checkpoint else None
    if saved:
        options = repr(sorted(reading.options.items()))
        miner, source = saved.miner, saved.new_batches(reader, reading.paths, options)
    source, n_seen = (
        with_progress(reader, source, show_bar=not every_slide or bool(path)),
        miner.n_seen,
    )

    # A file of every slide is whole only at the end, so no checkpoint may run ahead of it.
    saving = None if every_slide and path else saved
    if saved and not saving:
        source = _unless_empty(source, path)
    with output(path) as file, closing(WRITERS[to](file, every_slide)) as writer:

        def show(result: "Result") -> "Result":
            writer.write(result, question.answer(result))
            return result

        result = None
        for _ in _learn(miner, source, saving):
            if every_slide:
                result, n_seen = show(miner.slide_result()), miner.n_seen
        if result is None or miner.n_seen > n_seen:
            result = show(miner.result())
    if saved and not saving:
        saved.save()
    _say_what_was_covered(miner, result)


def _format_of(path: str | None) -> str:
    suffix = Path(path or "").suffix.lower().lstrip(".")
    return (
        suffix if suffix in FORMATS else {"ndjson": "jsonl", "json": "jsonl"}.get(suffix, "table")
    )


def _unless_empty(source: "Iterable[Batch]", path: str | None) -> "Iterator[Batch]":
    """End the run, and so keep the slides of the last one, if there is nothing new."""
    n_new = 0
    for batch in source:
        n_new += len(batch)
        yield batch
    if not n_new and path and Path(path).exists():
        say(f"no new transactions; {path} is left as it was")
        click.get_current_context().exit()


def _learn(miner: "Miner", source: "Iterable[Batch]", saved: "Checkpoint | None") -> Iterator[None]:
    """Pause after every slide. Save only where the miner is between two steps."""
    if not saved:
        yield from miner.steps(source)
        return

    def saving_between_batches() -> "Iterator[Batch]":
        try:
            for batch in source:
                yield batch
                saved.save_if_due()
        except KeyboardInterrupt:  # while waiting for input
            saved.save()
            raise

    try:
        for _ in miner.steps(saving_between_batches()):
            yield
            saved.save_if_due()
    except (InputError, MemoryLimitError):
        saved.save()
        raise
    saved.save()


def _say_what_was_covered(miner: "Miner", result: "Result") -> None:
    say(f"covered {result.describe()}")
    if n_dropped := getattr(miner, "n_dropped", 0):
        say(f"dropped {n_dropped:,} late transactions")
    if result.n_transactions and not len(result.stored.counts):
        say("no itemset is frequent; try a lower -s")
