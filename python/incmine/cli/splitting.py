"""`--split`, for the commands that set one group of transactions against the rest."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from incmine.cli.reading import Reading
from incmine.sources.readers.options import splitting

if TYPE_CHECKING:
    from incmine.data.batch import Item

split_option = click.option(
    "--split",
    metavar="COLUMN=VALUE",
    help="The group to set against the rest: status=500,503, status!=200, weekday=sat,sun, "
    "or an item.",
)


def with_split(reading: Reading, text: str) -> "tuple[Reading, Item]":
    """The reading that gives the group's transactions one item, and that item."""
    from incmine.sources.readers.items import text_item

    if (item := text_item(text)) is None:
        raise click.UsageError("--split is COLUMN=VALUE or an item; got nothing")
    if (isinstance(item, int) or "=" in item) and (split := splitting(item)):
        return replace(reading, options=reading.options | {"split": str(item)}), split.item
    return reading, item
