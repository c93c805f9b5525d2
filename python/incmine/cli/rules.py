"""`incmine rules`: the rules worth acting on, with no threshold to choose."""

from typing import Any

import click

from incmine.base.parameters import share
from incmine.cli.answers import (
    ITEMS,
    alpha_option,
    containing_option,
    min_lift_option,
    output_options,
)
from incmine.cli.console import refuse_overwriting
from incmine.cli.mine import answer_input
from incmine.cli.mining import Mining, Share, window_options
from incmine.cli.questions import Best
from incmine.cli.reading import Reading, reading_options
from incmine.cli.show import answer_checkpoint


@click.command()
@click.option(
    "--top", "k", type=click.IntRange(1, 2**31 - 1), metavar="K", help="How many.  [default: 20]"
)
@click.option("--consequent", **ITEMS, help="What predicts this item. Repeatable.")
@containing_option
@click.option("--min-confidence", type=Share(), help="Only rules with this confidence.")
@min_lift_option
@alpha_option
@click.option(
    "-m",
    "--max-length",
    type=click.IntRange(2, 60),
    metavar="N",
    help="The most items in a rule.  [default: 4]",
)
@output_options
@window_options
@click.option("--every-slide", is_flag=True, help="Write the rules as each segment ends.")
@reading_options
def rules(
    reading: Reading, mining: Mining, to: str, path: str | None, every_slide: bool, **wishes: Any
) -> None:
    """Find the best significant rules in FILE..., with no threshold to choose.

    The rules come by falling leverage: the share of the transactions that hold both sides, beyond
    what chance would give. FILE may also be - or a checkpoint, which is only read. A sliding window
    is chosen by -l, -w, --every-slide, --segment-duration or standard input.
    """
    from incmine.base.snapshot import is_snapshot

    refuse_overwriting(reading.paths, {"-o": path})
    if wishes["min_confidence"] is not None:
        share("--min-confidence", wishes["min_confidence"], zero=True)
    question = Best({name: value for name, value in wishes.items() if value is not None})
    if not any(map(is_snapshot, reading.paths)):
        answer_input(reading, mining, question, to, path, every_slide)
    elif len(reading.paths) > 1 or reading.options or mining.asks_for_window or every_slide:
        raise click.UsageError(
            "a checkpoint has its own window: give it alone, without flags for reading or sliding"
        )
    else:
        answer_checkpoint(reading.paths[0], question, to, path, mining.given.get("memory_limit"))
