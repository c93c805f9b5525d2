"""`incmine mine`: from files or a pipe to itemsets or rules."""

from contextlib import closing

import click

from incmine.cli.answers import answer_options, say_what_was_covered, writer_for
from incmine.cli.console import output, refuse_overwriting
from incmine.cli.mining import Mining, mining_options
from incmine.cli.progress import with_progress
from incmine.cli.questions import Question
from incmine.cli.reading import Reading, reading_options


@click.command()
@mining_options
@answer_options
@click.option("--every-slide", is_flag=True, help="Write a result as each segment ends.")
@click.option("--checkpoint", metavar="FILE", help="Keep the miner here, and go on from it.")
@click.option("--as-new", is_flag=True, help="Learn the files even if the checkpoint knows them.")
@click.option("--wall-clock", is_flag=True, help="End periods on time while a pipe is quiet.")
@click.option("--stamp", is_flag=True, help="Give a pipe's transactions their time of arrival.")
@click.option("--skip-bad-rows", is_flag=True, help="Report and count them, in place of failing.")
@reading_options
def mine(
    reading: Reading,
    mining: Mining,
    question: Question,
    to: str,
    path: str | None,
    every_slide: bool,
    checkpoint: str | None,
    as_new: bool,
    wall_clock: bool,
    stamp: bool,
    skip_bad_rows: bool,
) -> None:
    """Find the frequent itemsets or the rules in FILE..., or in standard input for -.

    Files are mined whole and exactly. A sliding window is chosen by -l, -w, -a, --every-slide,
    --checkpoint, --segment-duration, --adaptive or standard input.
    """
    refuse_overwriting(reading.paths, {"--checkpoint": checkpoint, "-o": path})

    if as_new and not checkpoint:
        raise click.UsageError("--as-new goes with --checkpoint")
    if (wall_clock or stamp) and "segment_duration" not in mining.given:
        raise click.UsageError("--wall-clock and --stamp go with --segment-duration")
    if stamp and reading.options.keys() & {"time", "group_by_time"}:
        raise click.UsageError("--stamp gives the times, in place of --time and --group-by-time")

    from incmine.cli.bad_rows import bad_rows

    with bad_rows(skip=skip_bad_rows):
        if checkpoint or wall_clock or stamp:
            from incmine.cli.session import Session

            session = Session(reading, mining, question, to, path, every_slide, stamp, wall_clock)
            session.run(checkpoint, as_new=as_new)
            return
        answer_input(reading, mining, question, to, path, every_slide)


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
