"""The options of `read_transactions`, checked once. Light enough for `--help` to import."""

import codecs
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, NamedTuple

from incmine.base.errors import InputError, ParameterError
from incmine.base.parameters import PLAIN_INTEGER
from incmine.sources.readers.findings import Findings

FORMATS = ("fimi", "spmf", "zaki", "baskets", "long", "onehot", "categorical", "jsonl", "arff")
DATE_ORDERS = ("dmy", "mdy", "ymd")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

MAX_BINS = 1000

Columns = tuple[str | int, ...]
Bins = int | tuple[float, ...]  # how many, or their edges; 0 keeps the values as they are


class Condition(NamedTuple):
    """A row is kept if it has one of the values in the column, or, if negated, none of them."""

    column: str | int
    values: tuple[Any, ...]
    is_negated: bool = False
    whole: str | None = None  # the text before it was split at commas, which may be one value


class Splitting(NamedTuple):
    """The transactions that meet the condition get the item. With no column, it is on items."""

    item: int | str
    condition: Condition
    days: tuple[int, ...]  # from Monday as 0, for a condition such as `weekday=sat,sun`


@dataclass(frozen=True, slots=True)
class Options:
    """The arguments of `read_transactions`, each in one form."""

    format: str | None
    key: Columns
    item: Columns
    quantity: Columns
    ignore: Columns
    exclude: frozenset[int | str]
    merge_keys: bool
    time: Columns
    wants_time: bool
    date_order: str | None
    timezone: tzinfo | None
    group_by_time: int | None  # microseconds
    max_items: int | None
    separator: str | None
    item_separator: str | None
    header: bool | None
    skip_lines: int | None
    encoding: str
    where: tuple[Condition, ...]
    split: Splitting | None
    bins: dict[str | int, Bins]
    n_bins: int
    wants_bins: bool
    sample_rows: int | None
    sheet: str | int | None
    findings: Findings

    @property
    def columns(self) -> Columns:
        """Every column that the user has named."""
        tested = (condition.column for condition in self.where)
        return (
            *self.key,
            *self.item,
            *self.quantity,
            *self.time,
            *self.ignore,
            *tested,
            *self.bins,
        )

    @property
    def sought(self) -> Columns:
        """`columns`, and that of the split, which says nothing about the layout."""
        if self.split is None or self.split.days or not self.split.condition.column:
            return self.columns
        return (*self.columns, self.split.condition.column)

    def refuse_columns(self, name: str, layout: str) -> None:
        """For a layout that has none."""
        if self.wants_time:
            raise InputError(f"{name}: {layout} have no times; those come from a column of a table")
        for option in ("key", "item", "quantity", "ignore", "where", "bins"):
            if getattr(self, option) or (option == "bins" and self.wants_bins):
                raise InputError(f"{name}: {layout} have no column for {flag(option)}")


def flag(name: str, value: object = None) -> str:
    """An option as both kinds of user write it: `--date-order dmy (date_order='dmy')`."""
    dashed = "--" + name.replace("_", "-")
    if isinstance(value, bool):
        return f"{dashed if value else '--no-' + dashed[2:]} ({name}={value})"
    if value is None:
        return f"{dashed} ({name}=)"
    words = ",".join(value) if isinstance(value, list) else str(value)
    plain = words.replace(",", "").replace("_", "").isalnum()
    return f"{dashed} {words if plain else repr(words)} ({name}={value!r})"


def several(value: Any) -> tuple[Any, ...]:
    """An option that takes one value or many, as a tuple."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def conditions(where: Any, option: str = "where") -> tuple[Condition, ...]:
    """From `{"status": [500, 503]}`, or from texts such as `status=500,503` and `customer!=`."""
    if isinstance(where, Mapping):
        return tuple(Condition(name, several(v) or (None,)) for name, v in where.items())
    found = []
    for text in several(where):
        name, equals, value = str(text).partition("=")
        if not (equals and name.rstrip("!")) or name[-1] in "<>":
            raise ParameterError(f"{flag(option)} is COLUMN=VALUE or COLUMN!=VALUE; got {text!r}")
        values = tuple(value.removeprefix("=").split(","))  # `==`, as in pandas
        found.append(Condition(name.removesuffix("!").strip(), values, name.endswith("!"), value))
    return tuple(found)


def splitting(text: object) -> Splitting | None:
    if text is None:
        return None
    item = str(text).strip()
    if PLAIN_INTEGER.fullmatch(item):  # JSON and Parquet may hold it as a text
        return Splitting(int(item), Condition("", (item,)), ())
    [condition] = conditions(item, "split")
    names = [weekday(value) for value in condition.values]
    is_by_day = str(condition.column).lower() == "weekday" and all(x in WEEKDAYS for x in names)
    return Splitting(item, condition, tuple(map(WEEKDAYS.index, names)) if is_by_day else ())


def weekday(text: str) -> str:
    """`saturday` for `Sat` or `SA`. A text that starts the name of no one day stays as it is."""
    days = [day for day in WEEKDAYS if day.startswith(text.strip().rstrip(".").lower())]
    return days[0] if len(days) == 1 else text


def bins_by_column(bins: Any) -> dict[Any, Bins]:
    """From `5`, `{"age": [18, 30]}` or texts such as `age=18,30`. None stands for every column."""
    if isinstance(bins, Mapping):
        pairs = list(bins.items())
    else:
        pairs = [
            (name or None, v) for name, _, v in (str(x).rpartition("=") for x in several(bins))
        ]
    found: dict[Any, Bins] = {}
    for name, value in pairs:
        try:
            if isinstance(value, int) or (isinstance(value, str) and "," not in value):
                found[name] = count = int(value)
                is_good = count != 1 and 0 <= count <= MAX_BINS
            else:
                words = filter(str.strip, value.split(",")) if isinstance(value, str) else value
                found[name] = edges = tuple(filter(math.isfinite, map(float, words)))
                is_good = name is not None and bool(edges) and list(edges) == sorted(set(edges))
        except (TypeError, ValueError):
            is_good = False
        if not is_good or (name is None and len({v for n, v in pairs if n is None}) > 1):
            raise ParameterError(
                f"{flag('bins')} is a number of bins from 2 to {MAX_BINS:,}, as in 5 or age=5, or "
                f"rising edges, as in age=18,30,65 or {{'age': [18, 30, 65]}}; got {value!r:.60}"
            )
    return found


def one_of(name: str, value: str | None, choices: tuple[str, ...]) -> str | None:
    if value is None:
        return None
    if (choice := str(value).lower().replace("-", "")) in choices:
        return choice
    raise ParameterError(f"{flag(name)} is one of {', '.join(choices)}; got {value!r}")


def mark(name: str, value: str | None) -> str | None:
    if value is None:
        return None
    value = _SEPARATORS.get(value, value)
    if isinstance(value, str) and value and not set(value) & set('"\r\n'):
        return value
    raise ParameterError(f"{flag(name)} is tab, space or a mark such as ';'; got {value!r}")


def codec(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses the codecs that are not for text, such as base64
        name = codecs.lookup(encoding).name
    except (LookupError, TypeError):
        raise ParameterError(
            f"{flag('encoding')} is a name such as utf-8, cp1252 or utf-16; got {encoding!r}"
        ) from None
    return "utf-8-sig" if name == "utf-8" else name
