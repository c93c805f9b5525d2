"""`incmine mine`: from files or a pipe to itemsets or rules."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from incmine.base.errors import InputError, MemoryLimitError
from incmine.cli.answers import Question, answer_options, say_what_was_covered
from incmine.cli.console import output, refuse_overwriting, say
from incmine.cli.mining import Mining, mining_options
from incmine.cli.progress import with_progress
from incmine.cli.reading import Reading, reading_options

if TYPE_CHECKING:
    from incmine.data.batch import Batch
    from incmine.miners.base import Miner
    from incmine.miners.checkpoint import Checkpoint
    from incmine.results.result import Result


@click.command()
@mining_options
@answer_options
@click.option("--every-slide", is_flag=True, help="Write a result as each segment ends.")
@click.option("--checkpoint", metavar="FILE", help="Keep the miner here, and go on from it.")
@reading_options
def mine(
    reading: Reading,
    mining: Mining,
    question: Question,
    to: str,
    path: str | None,
    every_slide: bool,
    checkpoint: str | None,
) -> None:
    """Find the frequent itemsets or the rules in FILE..., or in standard input for -.

    Files are mined whole and exactly. A sliding window is chosen by -l, -w, -a, --every-slide,
    --checkpoint, --segment-duration, --adaptive or standard input.
    """
    refuse_overwriting(reading.paths, {"--checkpoint": checkpoint, "-o": path})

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
    say_what_was_covered(miner, result)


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
