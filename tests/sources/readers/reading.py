"""What the tests of the readers share."""

import pytest

import incmine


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
