"""Choose how to read an input."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from incmine.batch import Batch
from incmine.errors import InputError
from incmine.readers.options import Options
from incmine.readers.streams import Text
from incmine.readers.tokens import split_integers
from incmine.rows import Rows


def read(source: Any, options: Options, describe: Callable[[str], None]) -> Iterator[Batch]:
    with source.open() as stream:
        is_zaki = options.format == "zaki"
        describe(f"{source.name}: {'Zaki' if is_zaki else 'FIMI'}")
        for chunk in Text(stream, source.name, options.encoding):
            if not (split := split_integers(chunk.data)):
                raise InputError(f"{source.name}: only lines of integers can be read so far")
            rows = Rows(*split)
            if is_zaki:
                rows = rows.keep(np.arange(len(rows.items)) - rows.offsets[rows.row_numbers()] > 2)
            yield Batch.from_integers(rows.offsets.astype(np.int32), rows.items)
