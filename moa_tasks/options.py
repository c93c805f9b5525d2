"""MOA's options and task strings. A test holds these tables equal to the Java classes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from incmine import ParameterError

# Options by name, as they would stand in a task string. A flag that is set has "".
Values = Mapping[str, str]


class Option(NamedTuple):
    """An option has the type of its default; one with none is a text."""

    name: str
    letter: str
    default: bool | int | float | str | None
    keyword: str  # its name in Python
    no_limit: bool = False  # whether -1 stands for None
    repeats: bool = False  # whether it may be given several times; `Values` then has a line each

    def value(self, values: Values) -> Any:
        if isinstance(self.default, bool):
            return self.name in values
        if self.repeats:
            return tuple(values.get(self.name, "").splitlines())
        value = values.get(self.name, self.default)
        if isinstance(self.default, int | float) and isinstance(value, str):
            try:
                value = type(self.default)(value)
            except ValueError:
                kind = "a whole number" if isinstance(self.default, int) else "a number"
                raise ParameterError(f"{self} is {kind}; got {value!r}") from None
        return None if value == "" or (self.no_limit and value == -1) else value

    def __str__(self) -> str:
        return f"{self.name} (-{self.letter})"


def keywords(options: Iterable[Option], values: Values) -> dict[str, Any]:
    return {option.keyword: option.value(values) for option in options}


def in_moa_words(message: str, options: Iterable[Option]) -> str:
    """A message of the engine, with MOA's names for the parameters."""
    names = {option.keyword: str(option) for option in options}
    return re.sub(r"^\w+(?= is )|\b[a-z]+(?:_[a-z]+)+\b", lambda m: names.get(m[0], m[0]), message)


def parse(text: str, classes: Mapping[str, Iterable[Option]], kind: str) -> tuple[str, Values]:
    """Split `Class -a 1 -b (Other -c 2)` into a name among `classes` and its options."""
    given, _, rest = re.sub(r"\s*\n\s*", " ", text.strip()).partition(" ")
    name = re.sub(r"^moa\.(tasks|classifiers|learners|streams|evaluation)\.", "", given)
    if name not in classes:
        raise ParameterError(
            f"without a JVM there is no {kind} named {given!r}; choose from {', '.join(classes)}, "
            "or run the task with `incmine-moa run`"
        )
    options = {
        f"-{key}": option for option in classes[name] for key in (option.name, option.letter)
    }
    values: dict[str, str] = {}
    while rest := rest.strip():
        word, _, rest = rest.partition(" ")
        if word not in options:
            known = ", ".join(map(str, classes[name])) or "none"
            raise ParameterError(f"{name} has no option {word!r}; its options are {known}")
        option = options[word]
        value, rest = ("", rest) if option.default is False else _split(rest.strip())
        values[option.name] = f"{values.get(option.name, '')}{value}\n" if option.repeats else value
    return name, values


def _split(text: str) -> tuple[str, str]:
    """The value at the start of `text`, which may be in quotes or brackets, and the rest."""
    if text[:1] in ("'", '"'):
        value, quote, rest = text[1:].partition(text[0])
        if not quote:
            raise ParameterError(f"a quote is not closed in {text!r}")
        return value, rest
    if text.startswith("("):
        depth = 0
        for at, character in enumerate(text):
            depth += (character == "(") - (character == ")")
            if not depth:
                return text[1:at], text[at + 1 :]
        raise ParameterError(f"a bracket is not closed in {text!r}")
    value, _, rest = text.partition(" ")
    return value, rest
