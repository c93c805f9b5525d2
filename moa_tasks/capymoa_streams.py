"""capymoa's streams as transactions. Their instances give the items that they give in MOA."""

import json
import math
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, Protocol, runtime_checkable

import numpy as np

import incmine
from incmine import Item

_ADVICE = "To mine fractions, turn them into ranges first, as Weka's Discretize filter does."


@runtime_checkable
class CapyStream(Protocol):
    """What is used of `capymoa.stream.Stream`. Importing that class would start a JVM."""

    def has_more_instances(self) -> bool: ...

    def next_instance(self) -> Any: ...

    def restart(self) -> None: ...


class _Column:
    """The items of one of MOA's attributes."""

    def __init__(self, attribute: Any) -> None:
        self._attribute, self.name = attribute, str(attribute.name())
        labels = self._labels()
        self.is_numeric = labels is None
        self.is_one_label = len(set(labels or ()) - {"?"}) == 1
        self.items = incmine.attribute_items(self.name, labels)

    def item(self, value: float) -> Item | None:
        if self.is_numeric:
            return self.items[0] if value else None
        if value >= len(self.items):  # MOA appends the labels that the header did not declare
            self.items += incmine.attribute_items(self.name, self._labels())[len(self.items) :]
        return self.items[int(value)]

    def _labels(self) -> list[str] | None:
        is_nominal = self._attribute.isNominal()
        return list(map(str, self._attribute.getAttributeValues())) if is_nominal else None


class CapyBaskets:
    """One pass over a stream from its start, as capymoa's own evaluations make.

    Numeric attributes that have a fraction among the first `n_first` instances are `left_out`.
    """

    def __init__(self, stream: CapyStream, n_first: int) -> None:
        stream.restart()
        self._stream = stream
        self._headers: dict[object, list[_Column]] = {}
        self._first = list(islice(self._instances(), n_first))
        self.left_out: list[Item] = []
        for instance in filter(_is_record, self._first):
            for column, value in self._values(instance):
                if value % 1 and (item := column.item(value)) is not None:
                    self.left_out += {item} - set(self.left_out)
        for columns in self._headers.values():
            items = {item for column in columns for item in column.items}
            if self.left_out and items <= {None, *self.left_out}:
                raise no_items_error()

    def __iter__(self) -> Iterator[list[Item]]:
        for number, instance in enumerate(chain(self._first, self._instances()), 1):
            if _is_record(instance):
                yield list(self._items(instance, number))
            else:
                yield json.loads(str(instance.itemsAsJson()))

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

    def _values(self, instance: Any) -> Iterator[tuple[_Column, float]]:
        """Those that are not missing. A sparse row has an only label just where it says so."""
        columns, values = self._columns(instance.dataset()), np.array(instance.toDoubleArray())
        if (n_stored := instance.numValues()) < len(values):
            omitted = set(range(len(values))) - {instance.index(i) for i in range(n_stored)}
            values[[at for at in omitted if columns[at].is_one_label]] = np.nan
        pairs = zip(columns, values.tolist(), strict=True)
        return ((column, value) for column, value in pairs if not math.isnan(value))

    def _items(self, instance: Any, number: int) -> Iterator[Item]:
        for column, value in self._values(instance):
            item = column.item(value)
            if item is None or (column.is_numeric and item in self.left_out):
                continue
            if value % 1:
                raise incmine.InputError(
                    f"attribute {column.name} has the fraction {value} in instance {number}, but "
                    "had only whole numbers in the first segment and was taken for an item. "
                    + _ADVICE
                )
            yield item


def no_items_error() -> incmine.InputError:
    return incmine.InputError(f"every attribute has fractions, so none is an item. {_ADVICE}")


def _is_record(instance: Any) -> bool:
    """As opposed to a `moa.itemsets.Transaction` from one of our own streams."""
    return not hasattr(instance, "itemsAsJson")
