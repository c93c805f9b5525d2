"""The flags that choose what to show of a result, and where and how to write it."""

import functools
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from incmine.base.parameters import PLAIN_INTEGER, share
from incmine.cli.console import say
from incmine.cli.mining import Share

if TYPE_CHECKING:
    from incmine.data.batch import Item
    from incmine.miners.base import Miner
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


_FLAGS = (
    click.option("--show", type=click.Choice(SHOWN), default="closed", show_default=True),
    click.option("--top", type=click.IntRange(0, 2**31 - 1), metavar="K", help="Only the first K."),
    click.option(
        "--containing", multiple=True, metavar="ITEM", help="Only those that hold this item."
    ),
    click.option(
        "--min-length", type=click.IntRange(1), metavar="N", help="Only those of N or more."
    ),
    click.option("--min-confidence", type=Share(), help="For rules.  [default: 0.8]"),
    click.option(
        "--consequent", multiple=True, metavar="ITEM", help="Fix the right side of the rules."
    ),
    click.option("--non-redundant", is_flag=True, help="Leave out rules that others imply."),
    click.option("--sort", type=click.Choice(["count", "confidence", "lift"]), help="For rules."),
    click.option(
        "--to", type=click.Choice(FORMATS), help="[default: by the name of -o, else table]"
    ),
    click.option(
        "-o", "--output", "path", metavar="FILE", help="Write here, once the result is whole."
    ),
)


def answer_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which gets `question`, the format `to` and the output `path`."""

    @functools.wraps(command)
    def gather(to: str | None, path: str | None, **others: Any) -> Any:
        question = Question(**{field.name: others.pop(field.name) for field in fields(Question)})
        to = to or _format_of(path)
        if to == "parquet" and not path and sys.stdout.isatty():
            raise click.UsageError("Parquet is not text: give -o FILE")
        return command(question=question, to=to, path=path, **others)

    for add_flag in reversed(_FLAGS):
        add_flag(gather)
    return gather


def _format_of(path: str | None) -> str:
    suffix = Path(path or "").suffix.lower().lstrip(".")
    return (
        suffix if suffix in FORMATS else {"ndjson": "jsonl", "json": "jsonl"}.get(suffix, "table")
    )


def say_what_was_covered(miner: "Miner", result: "Result") -> None:
    say(f"covered {result.describe()}")
    if n_dropped := getattr(miner, "n_dropped", 0):
        say(f"dropped {n_dropped:,} late transactions")
    if result.n_transactions and not len(result.stored.counts):
        say("no itemset is frequent; try a lower -s")
