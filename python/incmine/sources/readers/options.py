"""The options of `read_transactions`, checked once. Light enough for `--help` to import."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from incmine.base.errors import InputError, ParameterError

FORMATS = ("fimi", "spmf", "zaki", "baskets", "long", "onehot", "categorical", "jsonl", "arff")
DATE_ORDERS = ("dmy", "mdy", "ymd")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

Columns = tuple[str | int, ...]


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

    @property
    def columns(self) -> Columns:
        """Every column that the user has named."""
        return (*self.key, *self.item, *self.quantity, *self.time, *self.ignore)

    def refuse_columns(self, name: str, layout: str) -> None:
        """For a layout that has none."""
        if self.wants_time:
            raise InputError(f"{name}: {layout} have no times; those come from a column of a table")
        for option in ("key", "item", "quantity", "ignore"):
            if getattr(self, option):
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
