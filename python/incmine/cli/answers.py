"""The flags that choose what to show of a result, and where and how to write it."""

import functools
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from incmine.cli.console import say
from incmine.cli.given import given_files, given_flags
from incmine.cli.mining import Share
from incmine.cli.questions import Listed
from incmine.output.formats import BINARY_FORMATS, FORMATS, format_of

if TYPE_CHECKING:
    from incmine.miners.base import Miner
    from incmine.output.writers import Writer
    from incmine.results.result import Result

SHOWN = ("closed", "frequent", "maximal", "rules")
SORTS = ("count", "confidence", "lift", "leverage")
ITEMS: dict[str, Any] = {"multiple": True, "metavar": "ITEM"}


class Alpha(Share):
    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        alpha = super().convert(value, param, ctx)
        if not 1e-300 <= alpha < 1:
            self.fail(
                f"the chance of anything false is above 0 and below 1; got {value}", param, ctx
            )
        return alpha


containing_option = click.option("--containing", **ITEMS, help="Only those that hold this item.")
min_lift_option = click.option(
    "--min-lift", type=click.FloatRange(0), metavar="LIFT", help="Only rules with this lift."
)
min_ratio_option = click.option(
    "--min-ratio",
    type=click.FloatRange(1),
    metavar="RATIO",
    help="How many times as high one support must be as the other.  [default: 1.5]",
)
alpha_option = click.option(
    "--alpha", type=Alpha(), help="The accepted chance of any false rule.  [default: 0.05]"
)

_FLAGS = (
    click.option("--show", type=click.Choice(SHOWN), default="closed", show_default=True),
    click.option(
        "--top",
        type=click.IntRange(0, 2**31 - 1),
        metavar="K",
        help="Only the first K. With no -s, whatever their support.",
    ),
    containing_option,
    click.option(
        "--min-length", type=click.IntRange(1), metavar="N", help="Only those of N or more."
    ),
    click.option("--min-confidence", type=Share(), help="For rules.  [default: 0.8]"),
    min_lift_option,
    click.option("--antecedent", **ITEMS, help="Only rules with this item on the left."),
    click.option("--consequent", **ITEMS, help="Fix the right side of the rules."),
    click.option("--non-redundant", is_flag=True, help="Leave out rules that others imply."),
    click.option("--significant", is_flag=True, help="Leave out rules that chance explains."),
    alpha_option,
    click.option("--sort", type=click.Choice(SORTS), help="For rules."),
)


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which gets the format `to` and the output `path`."""

    @click.option(
        "--to", type=click.Choice(FORMATS), help="[default: by the name of -o, else table]"
    )
    @click.option(
        "-o", "--output", "path", metavar="FILE", help="Write here, once the result is whole."
    )
    @functools.wraps(command)
    def gather(to: str | None, path: str | None, **others: Any) -> Any:
        to = to or format_of(path or "", FORMATS) or "table"
        if to in BINARY_FORMATS and path in (None, "-") and sys.stdout.isatty():
            raise click.UsageError(f"{to} is not text: give -o FILE")
        return command(to=to, path=path, **others)

    return gather


def answer_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which gets `question` and what `output_options` gives."""
    command = output_options(command)

    @functools.wraps(command)
    def gather(**others: Any) -> Any:
        wishes = {f.name: others.pop(f.name) for f in fields(Listed) if f.name in others}
        given = others["mining"].given if "mining" in others else {}
        has_threshold = "min_support" in given or "min_count" in given
        return command(question=Listed(**wishes, has_threshold=has_threshold), **others)

    for add_flag in reversed(_FLAGS):
        add_flag(gather)
    return gather


def writer_for(to: str, file: BinaryIO, every_slide: bool = False) -> "Writer":
    """The writer of a format. A page is told the inputs and the flags of the running command."""
    from incmine.output.writers import WRITERS

    return WRITERS[to](file, every_slide, given_files(), given_flags())


def say_what_was_covered(miner: "Miner", result: "Result") -> None:
    say(f"covered {result.describe()}")
    if n_dropped := getattr(miner, "n_dropped", 0):
        say(f"dropped {n_dropped:,} late transactions")
