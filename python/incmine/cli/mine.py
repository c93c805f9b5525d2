"""`incmine mine`: from files or a pipe to itemsets or rules."""

from contextlib import closing

import click

from incmine.cli.answers import answer_options, say_what_was_covered, writer_for
from incmine.cli.console import output
from incmine.cli.mining import Mining, mining_options
from incmine.cli.progress import with_progress
from incmine.cli.questions import Question
from incmine.cli.reading import Reading, reading_options
from incmine.cli.resuming import Resuming, resuming_options


@click.command()
@mining_options
@answer_options
@click.option("--every-slide", is_flag=True, help="Write a result as each segment ends.")
@reading_options
@resuming_options
def mine(
    reading: Reading,
    mining: Mining,
    question: Question,
    to: str,
    path: str | None,
    every_slide: bool,
    resuming: Resuming,
) -> None:
    """Find the frequent itemsets or the rules in FILE..., or in standard input for -.

    Files are mined whole and exactly. A sliding window is chosen by -l, -w, -a, --every-slide,
    --checkpoint, --segment-duration, --adaptive or standard input.
    """
    if not resuming.needs_session:
        answer_input(reading, mining, question, to, path, every_slide)
        return

    from incmine.cli.session import Output, Session

    out = Output(to, path, every_slide, lambda file: writer_for(to, file, every_slide))
    Session(reading, mining, resuming, question, out).run()


def answer_input(
    reading: Reading,
    mining: Mining,
    question: Question,
    to: str,
    path: str | None,
    every_slide: bool,
) -> None:
    """Learn the input with a new miner, and write the answer."""
    if mining.asks_for_window or every_slide or "-" in reading.paths:
        miner = mining.miner(reading)
    else:
        miner = mining.whole_file_miner(reading)
    reader = mining.open(reading)
    source = with_progress(reader, reader, show_bar=not every_slide or bool(path))
    with output(path) as file, closing(writer_for(to, file, every_slide)) as writer:
        result, n_shown = None, 0
        for _ in miner.steps(source):
            if every_slide:
                result, n_shown = question.write(writer, miner, at_slide=True), miner.n_seen
        if result is None or miner.n_seen > n_shown:
            result = question.write(writer, miner)
    say_what_was_covered(miner, result)
