"""capymoa's streams as transactions. Their instances give the items that they give in MOA."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, Protocol, runtime_checkable

import numpy as np

import incmine
from incmine import Item
from moa_tasks.attributes import header_rules


@runtime_checkable
class CapyStream(Protocol):
    """What is used of `capymoa.stream.Stream`. Importing that class would start a JVM."""

    def has_more_instances(self) -> bool: ...

    def next_instance(self) -> Any: ...

    def restart(self) -> None: ...


class _Column:
    """One of MOA's attributes."""

    def __init__(self, attribute: Any) -> None:
        self._attribute, self.name = attribute, str(attribute.name())
        self.labels = self._declared()
        self.is_one_label = len(set(self.labels or ()) - {"?"}) == 1
        self.counts: Counter[Any] = Counter()  # of its values, until it has a rule

    def value(self, number: float) -> str | float:
        if self.labels is not None and number >= len(self.labels):
            self.labels = self._declared()  # MOA appends labels that the header did not declare
        return number if self.labels is None else self.labels[int(number)]

    def _declared(self) -> list[str] | None:
        is_nominal = self._attribute.isNominal()
        return list(map(str, self._attribute.getAttributeValues())) if is_nominal else None


class CapyBaskets:
    """One pass over a stream from its start, as capymoa's own evaluations make.

    The first `n_first` instances fix the items of each attribute.
    """

    def __init__(self, stream: CapyStream, n_first: int) -> None:
        stream.restart()
        self._stream = stream
        self._headers: dict[object, list[_Column]] = {}
        self._rules: dict[str, incmine.ColumnRule] = {}
        self._first = list(islice(self._instances(), n_first))
        self._settle(list(filter(_is_record, self._first)), is_late=False)

    @property
    def left_out(self) -> list[str]:
        return [name for name, rule in self._rules.items() if rule.use == "none"]

    def __iter__(self) -> Iterator[list[Item]]:
        for instance in chain(self._first, self._instances()):
            if not _is_record(instance):
                yield json.loads(str(instance.itemsAsJson()))
                continue
            if any(column.name not in self._rules for column in self._columns(instance.dataset())):
                self._settle([instance], is_late=True)
            items = (self._rules[c.name].item(v) for c, v in self._values(instance) if v != "?")
            yield [item for item in items if item is not None]

    def _settle(self, instances: list[Any], is_late: bool) -> None:
        for instance in instances:
            for column, value in self._values(instance):
                column.counts[value] += 1
        for columns in self._headers.values():
            attributes = [(column.name, column.labels) for column in columns]
            for rule in header_rules(attributes, [column.counts for column in columns], is_late):
                self._rules.setdefault(rule.name, rule)

    def _instances(self) -> Iterator[Any]:
        while self._stream.has_more_instances():
            instance = self._stream.next_instance().java_instance.getData()
            if instance.weight() > 0:
                yield instance

    def _columns(self, header: Any) -> list[_Column]:
        """A drifting stream has several headers, and an ARFF file a copy of one in each row."""
        key = header.attribute(0), header.numAttributes()
        if key not in self._headers:
            self._headers[key] = [_Column(header.attribute(at)) for at in range(key[1])]
        return self._headers[key]

    def _values(self, instance: Any) -> Iterator[tuple[_Column, str | float]]:
        """Those that are not missing. A sparse row has an only label just where it says so."""
        columns, values = self._columns(instance.dataset()), np.array(instance.toDoubleArray())
        if (n_stored := instance.numValues()) < len(values):
            omitted = set(range(len(values))) - {instance.index(i) for i in range(n_stored)}
            values[[at for at in omitted if columns[at].is_one_label]] = np.nan
        pairs = zip(columns, values.tolist(), strict=True)
        return ((column, column.value(x)) for column, x in pairs if not math.isnan(x))


def _is_record(instance: Any) -> bool:
    """As opposed to a `moa.itemsets.Transaction` from one of our own streams."""
    return not hasattr(instance, "itemsAsJson")
