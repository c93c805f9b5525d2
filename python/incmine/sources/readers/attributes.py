"""Which items a column gives. Every table reader asks here, and so do the learners in MOA.

A column gets its rule once, from the values in its first rows, and keeps it for the whole stream.
"""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from incmine.data.batch import Item
from incmine.data.fields import value_text
from incmine.sources.readers.guessing.names import is_code, is_identifier, is_moment
from incmine.sources.readers.items import text_item
from incmine.sources.readers.options import Bins

N_BINS = 4
FEW = 12  # so many different numbers may be classes, such as months or grades
MANY_ROWS = 20  # with fewer, it means nothing that every value is new
MANY_FLAGS = 10  # for each other attribute, such as a class, in a table that is still one-hot
_TRUE, _FALSE = {"true", "t", "yes", "y", "1"}, {"false", "f", "no", "n", "0"}
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|-?inf")
_PADDED = re.compile("[-+]?0[0-9]")  # as in a code, so it is a number only where bins are made
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_SPACED = re.compile(r"[-+]?[1-9][0-9]{0,2}([ '][0-9]{3})+([.,][0-9]+)?")
_UNITS = " $€£¥%"

Counts = Mapping[Any, int]  # how often each value stands in the first rows


class ColumnRule(NamedTuple):
    """What a column is used as.

    A `flag` gives its name where it is true, and a `mark` wherever it has a value. A `label`,
    `text` or `number` gives `name=value`, `bins` gives `name=[low, high)`, and `none` nothing.
    """

    name: str
    use: str
    edges: Sequence[float] = ()
    has_decimal_comma: bool = False

    def item(self, value: Any) -> Item | None:
        if self.use == "none":
            return None
        if self.use == "mark":
            return None if value == "?" else text_item(self.name)
        if self.use == "flag":
            is_false = value.lower() in (*_FALSE, "?") if isinstance(value, str) else not value
            return None if is_false else text_item(self.name)
        if self.use == "label":  # declared, so it is spelled in one way and is never missing
            return f"{self.name}={value}"
        is_text = self.use == "text" or (self.use == "number" and _is_padded(value))
        if not is_text and (number := _number(value, self.has_decimal_comma)) is not None:
            if self.use == "bins":
                return self._bin_name(bisect_right(self.edges, number))
            value = number if abs(number) < 2**53 else value
        return None if (text := value_text(value)) is None else f"{self.name}={text}"

    def bin_names(self) -> list[str]:
        return [self._bin_name(at) for at in range(len(self.edges) + 1)]

    def _bin_name(self, at: int) -> str:
        low = f"[{value_text(self.edges[at - 1])}" if at else "(-inf"
        high = value_text(self.edges[at]) if at < len(self.edges) else "inf"
        return f"{self.name}={low}, {high})"


def column_rule(
    name: str, counts: Counts, bins: Bins | None = None, n_bins: int = N_BINS
) -> ColumnRule:
    """The rule for a column of a categorical table. `bins` is what the user asks for this one."""
    counts = {v: n for v, n in counts.items() if (v == v if type(v) is float else value_text(v))}
    commas = [_digits(value) for value in counts if isinstance(value, str) and "," in value]
    has_comma = not all(map(_THOUSANDS.fullmatch, commas))
    numbers: dict[float, int] = {}
    n_words = 0
    for value, count in counts.items():
        if (number := _number(value, has_comma)) is None or (bins is None and _is_padded(value)):
            n_words += 1
        else:
            numbers[number] = numbers.get(number, 0) + count
    if bins == 0:
        return ColumnRule(name, "text")
    if bins is not None:
        edges = quantiles(numbers, bins) if isinstance(bins, int) else list(bins)
        return ColumnRule(name, "bins" if edges else "text", edges, has_comma)
    n_rows = sum(counts.values())
    is_new = n_rows >= MANY_ROWS and len(counts) > 0.9 * n_rows
    # A word or two among many numbers, such as `unknown`, does not make them texts.
    if not numbers or n_words > min(2, len(numbers) // FEW) or is_code(name):
        is_time = bool(counts) and all(map(is_moment, list(counts)[:5]))
        return ColumnRule(name, "none" if is_new or is_time else "text")
    is_whole = all(number.is_integer() for number in numbers)
    if is_new and is_whole and (max(numbers) - min(numbers) < n_rows or max(numbers) > 2**53):
        return ColumnRule(name, "none")  # it numbers the rows
    are_classes = 2 * len(numbers) <= n_rows or (
        is_whole and (len(numbers) <= 3 or max(map(abs, numbers)) <= FEW)
    )
    edges = [] if len(numbers) <= FEW and are_classes else quantiles(numbers, n_bins)
    return ColumnRule(name, "bins" if edges else "number", edges, has_comma)


def is_words(counts: Counts) -> bool:
    """Whether a column has values, and no number among them."""
    values = list(filter(value_text, counts))
    return bool(values) and all(
        _number(v, comma) is None for v in values for comma in (False, True)
    )


def obstacle(name: str, counts: Counts) -> Any:
    """The value that keeps a column of many numbers from being a measurement, if there is one."""
    values = list(filter(value_text, counts))
    words = [value for value in values if is_words({value: 1})]
    if is_code(name) or len(values) - len(words) <= max(FEW, len(words)):
        return None
    return next(iter(words or filter(_is_padded, values)), None)


def attribute_rules(
    attributes: Sequence[tuple[str, Sequence[str] | None]],
    counts: Sequence[Counts],
    is_onehot: bool | None = None,
    n_bins: int = N_BINS,
) -> list[ColumnRule]:
    """The rules for ARFF attributes, each a name with its labels, or with None if it is numeric.

    `counts` has the labels or numbers of each attribute in the first rows.

    >>> sky, walk = ("sky", ["sun", "rain"]), ("walk", ["yes", "no"])
    >>> attribute_rules([walk], [{}])[0].item("no") is None
    True
    >>> attribute_rules([sky, walk], [{}, {}])[1].item("no")
    'walk=no'
    """
    rules = [
        _attribute_rule(name, labels, seen, n_bins)
        for (name, labels), seen in zip(attributes, counts, strict=True)
    ]
    flags = {
        at: rule if rule.use == "mark" else rule._replace(use="flag")
        for at, rule in enumerate(rules)
        if rule.use != "none" and _may_be_flag(attributes[at][1], counts[at])
    }
    if is_onehot is None:
        n_others = sum(rule.use != "none" for rule in rules) - len(flags)
        cells = [(flags[at].item(v), n) for at in flags for v, n in counts[at].items()]
        is_sparse = 4 * sum(n for item, n in cells if item is not None) < sum(n for _, n in cells)
        is_onehot = not n_others or (len(flags) >= MANY_FLAGS * n_others and is_sparse)
    return [flags.get(at, rule) for at, rule in enumerate(rules)] if is_onehot else rules


def _attribute_rule(
    name: str, labels: Sequence[str] | None, counts: Counts, n_bins: int
) -> ColumnRule:
    if labels is not None:
        return ColumnRule(name, "mark" if len(set(labels) - {"?"}) == 1 else "label")
    if is_identifier(name):
        return ColumnRule(name, "none")
    rule = column_rule(name, counts, None, n_bins)
    if rule.use == "number" and not set(counts) <= {0, 1}:  # it is declared a measurement
        edges = quantiles(counts, n_bins)
        return ColumnRule(name, "bins", edges) if edges else rule
    return rule


def _may_be_flag(labels: Sequence[str] | None, counts: Counts) -> bool:
    if labels is None:  # a count of something bought is often 0, and a measurement hardly ever
        is_count = min(counts, default=0) >= 0 and 5 * counts.get(0, 0) >= sum(counts.values())
        return is_count or set(counts) <= {0, 1}
    words = {label.lower() for label in labels} - {"?"}
    return len(words) == 1 or (len(words) == 2 and bool(words & _TRUE and words & _FALSE))


def quantiles(counts: Mapping[float, int], n_bins: int) -> list[float]:
    """The edges of bins of about equal size, in as few digits as will do. No bin is empty.

    >>> quantiles(dict.fromkeys([12, 25, 28, 31.75], 1), 2)
    [28.0]
    """
    values = sorted(filter(math.isfinite, counts))
    if len(values) < 2 or n_bins < 2:
        return []
    ends = np.cumsum([counts[value] for value in values])
    n_rows = int(ends[-1])
    edges = set()
    for part in range(1, n_bins):
        rank, slack = n_rows * part // n_bins, n_rows // 500
        first, at, last = ends.searchsorted([rank - slack, rank, rank + slack], "right").tolist()
        first, at, last = (min(max(i, 1), len(values) - 1) for i in (first, at, last))
        rounded = (float(f"{values[at]:.{digits}g}") for digits in range(2, 18))
        edges.add(next(edge for edge in rounded if values[first - 1] < edge <= values[last]))
    return sorted(edges)


def _digits(text: str) -> str:
    """Without a currency sign, and without the spaces or apostrophes between thousands."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    text = text.strip(_UNITS)
    if text[:1] == "-":
        text = "-" + text[1:].lstrip(_UNITS)
    return re.sub("[ ']", "", text) if _SPACED.fullmatch(text) else text


def _is_padded(value: Any) -> bool:
    return isinstance(value, str) and bool(_PADDED.match(_digits(value)))


def _number(value: Any, has_decimal_comma: bool) -> float | None:
    if type(value) is float:
        return value if value == value else None
    if isinstance(value, str):
        value = _digits(value)
        if "," in value and (has_decimal_comma or not _THOUSANDS.fullmatch(value)):
            value = value.replace(".", "").replace(",", ".")
        elif "," in value:
            value = value.replace(",", "")
        return float(value) if _NUMBER.fullmatch(value) else None
    if not isinstance(value, bool):
        with suppress(TypeError, ValueError, OverflowError):
            return float(value) if value == value else None
    return None
