"""Rows on their way to being sorted and joined into baskets."""

from typing import NamedTuple

import pyarrow as pa

from incmine.data.batch import Batch


class Events(NamedTuple):
    """Each row's items, with what decides its basket.

    `marks` has each row's `line`, its key in `key0`, `key1`…, and in `same0`, `same1`… the days
    and shops that its basket must agree on.
    """

    rows: Batch
    marks: pa.Table
