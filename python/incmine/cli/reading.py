"""The FILE argument and the flags that say how to read it, for every command that reads."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

import incmine
from incmine.sources.readers.options import DATE_ORDERS, FORMATS

if TYPE_CHECKING:
    from incmine.sources.readers.reader import Reader

_COLUMNS: dict[str, Any] = {"multiple": True, "metavar": "COLUMN"}
_FLAGS: dict[str, dict[str, Any]] = {
    "--format": {
        "type": click.Choice(FORMATS, case_sensitive=False),
        "help": "The layout of the input, where it is not evident.",
    },
    "--key": {**_COLUMNS, "help": "The receipt: rows that share it form a basket. Repeatable."},
    "--item": {**_COLUMNS, "help": "The column that holds the items. Repeatable."},
    "--quantity": {"metavar": "COLUMN", "help": "A row with zero or less here is no purchase."},
    "--ignore": {**_COLUMNS, "help": "A column to leave out. Repeatable."},
    "--exclude": {"multiple": True, "metavar": "ITEM", "help": "An item to leave out. Repeatable."},
    "--where": {
        "multiple": True,
        "metavar": "COLUMN=VALUE",
        "help": "Keep only such rows; also a,b for either, != for all others. Repeatable.",
    },
    "--bins": {
        "multiple": True,
        "metavar": "BINS",
        "help": "How to cut measurements: 5, age=5, or edges, as in age=18,30,65.  [default: 4]",
    },
    "--sample-rows": {"type": int, "metavar": "N", "help": "The first rows, which fix the bins."},
    "--merge-keys": {"is_flag": True, "help": "Let one key span several days or shops."},
    "--time": {**_COLUMNS, "help": "The timestamp. Give it twice for a date and a time of day."},
    "--date-order": {
        "type": click.Choice(DATE_ORDERS, case_sensitive=False),
        "help": "How to read a date such as 01/02/2024.",
    },
    "--timezone": {
        "metavar": "ZONE",
        "help": "Such as UTC or Europe/Madrid.  [default: this machine's]",
    },
    "--group-by-time": {
        "metavar": "DURATION",
        "help": "Make one transaction of the rows in each period, such as 5m.",
    },
    "--max-items": {"type": int, "metavar": "N", "help": "Split longer transactions evenly."},
    "--separator": {"metavar": "CHAR", "help": "What separates cells: a character, tab or space."},
    "--item-separator": {"metavar": "CHAR", "help": "What separates the items within one cell."},
    "--header/--no-header": {"help": "Whether the first row names the columns."},
    "--skip-lines": {"type": int, "metavar": "N", "help": "Lines to pass over at the top."},
    "--sheet": {"metavar": "NAME", "help": "The sheet of a workbook, by name or number."},
    "--encoding": {"metavar": "NAME", "help": "Such as cp1252 or utf-16.  [default: utf-8]"},
}


@dataclass(frozen=True)
class Reading:
    """The input that a command line names. `options` holds only the flags that were given."""

    paths: tuple[str, ...]
    options: dict[str, Any]

    def open(self, **defaults: Any) -> "Reader":
        """The reader. A command that needs timestamps passes `time=True` to have them found."""
        return incmine.read_transactions(*self.paths, **(defaults | self.options))


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add FILE... and the reading flags to a command, which gets them as `reading`."""

    @functools.wraps(command)
    def wrapper(*args: Any, paths: tuple[str, ...], **kwargs: Any) -> Any:
        names = (flag[2:].partition("/")[0].replace("-", "_") for flag in _FLAGS)
        values = {name: kwargs.pop(name) for name in names}
        given = {name: value for name, value in values.items() if value not in (None, ())}
        return command(*args, reading=Reading(paths, given), **kwargs)

    decorated: Callable[..., Any] = wrapper
    for flag, settings in reversed(_FLAGS.items()):
        decorated = click.option(flag, default=None, **settings)(decorated)
    return click.argument("paths", metavar="FILE...", nargs=-1, required=True)(decorated)
