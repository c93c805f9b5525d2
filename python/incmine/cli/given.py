"""What the user gave on the command line, in words for the reader of a page."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from incmine.cli.mining import Share

# A flag that is not here is told by its own name.
_PHRASES = {
    "--where": "Only rows where {}",
    "--split": "The group {} is set against the rest",
    "--split-at": "What came before {} is set against all from then on",
    "--exclude": "Without the item {}",
    "--ignore": "Without the column {}",
    "--quantity": "Without rows that have zero or less in {}",
    "--key": "Rows with the same {} form one transaction",
    "--item": "The items come from the column {}",
    "--time": "The times come from the column {}",
    "--group-by-time": "The rows of each period of {} form one transaction",
    "--containing": "Only those that hold {}",
    "--antecedent": "Only rules that start from {}",
    "--consequent": "Only rules that lead to {}",
    "--top": "Only the first {}",
    "--min-support": "Only what is in at least {} of the transactions",
    "--min-count": "Only what has a count of at least {}",
    "--min-confidence": "Only rules that hold at least {} of the time",
    "--min-lift": "Only rules that make an item at least {} times as likely",
    "--min-ratio": "Only differences by a factor of at least {}",
    "--min-length": "Only combinations of {} or more items",
    "--max-length": "Only combinations of up to {} items",
    "--non-redundant": "Without rules that others imply",
    "--significant": "Without rules that chance explains",
    "--alpha": "A chance of {} is accepted that anything here is a coincidence",
    "--segment-length": "The window moves in steps of {} transactions",
    "--segment-duration": "The window moves in steps of {}",
    "--window-size": "Steps in the window: {}",
    "--every-slide": "With the earlier windows",
    "--drop-late": "Without transactions that came late",
    "--skip-bad-rows": "Without rows that could not be read",
}
# Where a flag means something else in one command.
_OWN_PHRASES = {
    ("compare", "--min-support"): "Only what is in at least {} of either group",
    ("report", "--min-support"): "Only what reached a share of {} at some time",
    ("report", "--min-ratio"): "Only changes by a factor of at least {}",
    ("report", "--alpha"): "A chance of {} is accepted of a false change in any 100 steps",
}
# By command: the flags that leave something out even where they are not given.
_DEFAULT_LIMITS = {
    "rules": {"--top", "--max-length"},
    "compare": {"--min-support", "--min-ratio", "--max-length"},
    "report": {"--min-support", "--min-ratio"},
}
_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week"}
# These change no figure, and a path may say more about a machine than a page should.
_UNTOLD = {"--output", "--to", "--title", "--memory-limit", "--checkpoint"}


def given_flags() -> list[str]:
    """A line for each flag of the running command, such as "Without the item bag (--exclude)"."""
    context = click.get_current_context()
    limits = _DEFAULT_LIMITS.get(context.command.name or "", set())
    if context.params.get("show") == "rules":
        limits = {"--min-confidence"}
    if context.params.get("min_count"):
        limits = limits - {"--min-support"}
    lines: list[str] = []
    for option in context.command.params:
        if not isinstance(option, click.Option) or _UNTOLD.intersection(option.opts):
            continue
        name, flag = str(option.name), max(option.opts, key=len)
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            lines += _lines(option, context.params[name])
        elif flag in limits and (default := re.search(r"\[default: (.*)\]", option.help or "")):
            lines += _lines(option, option.type(default[1]), ", by default")
    return lines


def given_files() -> str:
    """The names of the running command's inputs, without their folders."""
    context = click.get_current_context()
    paths: list[str] = []
    for argument in context.command.params:
        if isinstance(argument, click.Argument) and (value := context.params[str(argument.name)]):
            paths += [value] if argument.nargs == 1 else value
    names = ["Standard input" if path == "-" else Path(path).name for path in paths]
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more files"


def _lines(option: click.Option, given: Any, remark: str = "") -> Iterator[str]:
    from incmine.results.display import item_text, plural

    flag = max(option.secondary_opts if given is False else option.opts, key=len)
    name = flag.lstrip("-").replace("-", " ").capitalize()
    phrase = _PHRASES.get(flag, name if option.is_flag else name + ": {}")
    phrase = _OWN_PHRASES.get((click.get_current_context().command.name or "", flag), phrase)
    for value in given if option.multiple else [given]:
        if isinstance(option.type, Share):
            value = f"{100 * value:g}%"
        elif option.metavar == "DURATION" and (parts := re.fullmatch(r"(\d+)([smhdw])", value)):
            value = plural(int(parts[1]), _UNITS[parts[2]])
        elif isinstance(value, list):
            value = item_text(value)
        yield f"{phrase.format(value)} ({flag}{remark})"
