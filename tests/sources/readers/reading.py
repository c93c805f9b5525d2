"""What the tests of the readers share."""

from collections import Counter

import pytest

import incmine

SCATTERED = {"receipt": [1, 2, 1], "item": ["tea", "jam", "bun"]}


def sets(batches):
    return [set(basket) for batch in batches for basket in batch.to_lists()]


def read(*paths, **options):
    return sets(incmine.read_transactions(*paths, **options))


def until_error(batches):
    """The transactions that come before an `InputError`, and its message."""
    before = []
    with pytest.raises(incmine.InputError) as caught:
        for batch in batches:
            before += sets([batch])
    return before, str(caught.value)


def text(rows):
    return rows.replace(" / ", "\n") + "\n"


def counts(baskets):
    return Counter(item for basket in baskets for item in basket)


def refusal(*sources, **options):
    with pytest.raises(incmine.InputError) as caught:
        read(*sources, **options)
    return str(caught.value)


def arff(attributes, rows):
    header = "".join(f"@attribute {attribute}\n" for attribute in attributes.split("; "))
    return f"@relation r\n{header}@data\n{text(rows)}"
