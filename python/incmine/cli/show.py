"""`incmine show`: the window of a checkpoint, which a run may be writing."""

from contextlib import closing

import click

from incmine.cli.answers import answer_options, say_what_was_covered, writer_for
from incmine.cli.console import output, refuse_overwriting
from incmine.cli.questions import Question


@click.command()
@click.argument("checkpoint")
@answer_options
@click.option("--memory-limit", metavar="SIZE", help="Such as 8G.  [default: the checkpoint's]")
def show(
    checkpoint: str, question: Question, to: str, path: str | None, memory_limit: str | None
) -> None:
    """Show the itemsets or the rules of the window in CHECKPOINT, without changing it."""
    refuse_overwriting([checkpoint], {"-o": path})
    answer_checkpoint(checkpoint, question, to, path, memory_limit)


def answer_checkpoint(
    checkpoint: str, question: Question, to: str, path: str | None, memory_limit: str | None
) -> None:
    from incmine.miners.checkpoint import load

    miner = load(checkpoint, memory_limit)
    with output(path) as file, closing(writer_for(to, file)) as writer:
        result = question.write(writer, miner)
    say_what_was_covered(miner, result)
