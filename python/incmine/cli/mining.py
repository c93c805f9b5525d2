"""The flags that choose a miner and its window."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import click

from incmine.base.errors import ParameterError
from incmine.base.parameters import MAX_COUNT
from incmine.cli.reading import Reading
from incmine.miners import MINERS

if TYPE_CHECKING:
    from incmine.miners.base import Miner
    from incmine.sources.readers.reader import Reader


class Share(click.ParamType):
    """A share, typed as 0.05, 5% or 1/20."""

    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        try:
            return float(Fraction(text.removesuffix("%").strip()) / (100 if "%" in text else 1))
        except (ValueError, ArithmeticError):
            self.fail(f"{value!r} is not a share such as 0.05 or 5%", param, ctx)


# A miner's parameter: its flags, and click's settings for them.
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "algorithm": (
        "-a --algorithm",
        {"metavar": "NAME", "help": f"{', '.join(MINERS.values())}.  [default: exact]"},
    ),
    "min_support": (
        "-s --min-support",
        {
            "type": Share(),
            "help": "The least share of the transactions: 0.01 or 1%.  [default: 10%]",
        },
    ),
    "min_count": ("--min-count", {"type": int, "help": "The least count, in place of -s."}),
    "max_length": ("-m --max-length", {"type": int, "help": "The most items in an itemset."}),
    "segment_length": (
        "-l --segment-length",
        {"type": int, "help": "The transactions in a segment.  [default: 1000]"},
    ),
    "window_size": (
        "-w --window-size",
        {"type": int, "help": "The segments in the window.  [default: 10]"},
    ),
    "segment_duration": (
        "--segment-duration",
        {"metavar": "DURATION", "help": "Cut segments by --time, in place of -l: 15m, 1h, 1d."},
    ),
    "allowed_lateness": (
        "--allowed-lateness",
        {"metavar": "DURATION", "help": "How long a segment waits for late transactions."},
    ),
    "drop_late": (
        "--drop-late",
        {"is_flag": True, "help": "Drop and count later transactions, in place of failing."},
    ),
    "adaptive": (
        "--adaptive",
        {"is_flag": True, "help": "Shrink the window on drift; -w is then its largest size."},
    ),
    "relaxation_rate": (
        "-r --relaxation-rate",
        {"type": Share(), "help": "For -a incmine.  [default: 0.5]"},
    ),
    "epsilon": ("--epsilon", {"type": Share(), "help": "For -a claim: the width of an interval."}),
    "memory_limit": (
        "--memory-limit",
        {"metavar": "SIZE", "help": "Fail rather than use more, such as 8G.  [default: 2G]"},
    ),
}
_SEARCH_OPTIONS = {
    "algorithm",
    "min_support",
    "min_count",
    "max_length",
    "relaxation_rate",
    "epsilon",
    "adaptive",
}
_WHOLE_FILE_OPTIONS = {"min_support", "min_count", "max_length", "memory_limit"}


def flag_of(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


@dataclass(frozen=True)
class Mining:
    """The mining flags that the user gave, under the names of the miners' parameters."""

    given: dict[str, Any]

    @property
    def asks_for_window(self) -> bool:
        return not self.given.keys() <= _WHOLE_FILE_OPTIONS

    def open(self, reading: Reading) -> "Reader":
        """The reader, which looks for the times if the window needs them."""
        return reading.open(**({"time": True} if "segment_duration" in self.given else {}))

    def whole_file_miner(self, reading: Reading) -> "Miner":
        return Mining(self.given | {"segment_length": MAX_COUNT, "window_size": 1}).miner(reading)

    def miner(self, reading: Reading) -> "Miner":
        """A miner with a sliding window. Its periods, if it has any, are in the input's zone."""
        from incmine.miners.base import miner_class

        arguments = dict(self.given)
        kind = miner_class(arguments.pop("algorithm", "exact"))
        if "segment_duration" in arguments:
            if "segment_length" in arguments:
                raise ParameterError("give --segment-length or --segment-duration, not both")
            arguments["timezone"] = reading.options.get("timezone")
        try:
            if not kind.has_segments:
                window = arguments.pop("segment_length", 1000), arguments.pop("window_size", 10)
                arguments |= kind.window_arguments(*window)
            for name in arguments:
                if name not in kind.parameter_names():
                    raise ParameterError(f"{kind.__name__} has no {name}; choose a miner with -a")
            return kind(**arguments)
        except ParameterError as error:
            names = rf"\b({'|'.join(_OPTIONS)})\b"
            raise ParameterError(re.sub(names, lambda name: flag_of(name[0]), str(error))) from None


def mining_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a click command, which gets them as one parameter, `mining`."""
    return _with_options(command, list(_OPTIONS))


def window_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """`mining_options` for a command that needs only an exact window's transactions."""
    return _with_options(command, [name for name in _OPTIONS if name not in _SEARCH_OPTIONS])


def _with_options(command: Callable[..., Any], names: list[str]) -> Callable[..., Any]:
    @functools.wraps(command)
    def gather(**parameters: Any) -> Any:
        values = {name: parameters.pop(name) for name in names}
        given = {name: v for name, v in values.items() if v is not None and v is not False}
        return command(mining=Mining(given), **parameters)

    for name in reversed(names):
        flags, settings = _OPTIONS[name]
        click.option(*flags.split(), name, **settings)(gather)
    return gather
