"""`incmine compare`: what tells two inputs, or two groups within one, apart."""

from contextlib import closing
from typing import Any

import click

import incmine
from incmine.base.parameters import share
from incmine.cli.answers import Alpha, min_ratio_option, output_options, writer_for
from incmine.cli.console import output, refuse_overwriting, say
from incmine.cli.mining import Share
from incmine.cli.reading import Reading, reading_options
from incmine.cli.splitting import split_option


@click.command()
@split_option
@click.option("--split-at", metavar="TIME", help="Compare what came before with all from then on.")
@click.option(
    "-s",
    "--min-support",
    type=Share(),
    help="The least share of the transactions, in either group.  [default: 1%]",
)
@min_ratio_option
@click.option(
    "--alpha", type=Alpha(), help="The accepted chance of any false difference.  [default: 0.05]"
)
@click.option(
    "-m",
    "--max-length",
    type=click.IntRange(1, 20),
    metavar="N",
    help="The most items in a difference.  [default: 4]",
)
@click.option("--top", type=click.IntRange(1, 2**31 - 1), metavar="K", help="Only the first K.")
@click.option(
    "--memory-limit", metavar="SIZE", help="Fail rather than use more, such as 8G.  [default: 2G]"
)
@output_options
@reading_options
def compare(
    reading: Reading,
    split: str | None,
    split_at: str | None,
    top: int | None,
    to: str,
    path: str | None,
    **wishes: Any,
) -> None:
    """Find what tells two groups of transactions apart, strongest first.

    The groups, a and b, are two FILEs. With --split or --split-at, all FILEs are one input, and a
    is the group that meets the condition, or that came before the time. A FILE may also be - or a
    checkpoint, which is only read.
    """
    refuse_overwriting(reading.paths, {"-o": path})
    if to == "spmf":
        raise click.UsageError("SPMF's format has one count for an itemset; write jsonl or csv")
    if split is not None and split_at is not None:
        raise click.UsageError("give --split or --split-at, not both")
    if split is None and split_at is None and len(reading.paths) != 2:
        raise click.UsageError("give two inputs, or say with --split or --split-at how to divide")
    if wishes["min_support"] is not None:
        share("--min-support", wishes["min_support"])

    from incmine.cli.groups import Groups

    groups = Groups(reading, wishes["memory_limit"])
    with output(path) as file:
        if split is not None:
            arguments = groups.by_condition(split)
        else:
            arguments = groups.of_two_inputs() if split_at is None else groups.by_time(split_at)
        given = {name: value for name, value in wishes.items() if value is not None}
        found = incmine.compare(**arguments, **given)
        shown = found.top(top or len(found))
        cut = [f"the first {len(shown):,} of {len(found):,} differences"] * (
            len(shown) < len(found)
        )
        with closing(writer_for(to, file)) as writer:
            writer.notes = [*writer.notes, *groups.notes, *(f"This page has {x}" for x in cut)]
            writer.write(found, shown)
    say("; wrote ".join([f"compared {found.describe()}", *cut]))
    if not len(found):
        say(found.why_empty)
