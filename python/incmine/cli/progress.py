"""What a command says while it reads."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from incmine.cli.console import say

if TYPE_CHECKING:
    from incmine.data.batch import Batch
    from incmine.sources.readers.reader import Reader


def with_progress(reader: "Reader", source: "Iterable[Batch]", show_bar: bool) -> "Iterator[Batch]":
    """Pass on what comes from `reader`; say how it reads each file and, on a terminal, how far."""
    said: set[str] = set()
    with ExitStack() as stack:
        bar = None
        if show_bar and sys.stderr.isatty():
            from tqdm import tqdm

            settings = {"unit": "B", "unit_scale": True, "leave": False, "delay": 0.3}
            bar = stack.enter_context(tqdm(total=reader.total_bytes, **settings))

        def report() -> None:
            for line in reader.description.splitlines():
                if line not in said:
                    said.add(line)
                    if bar is not None:
                        bar.clear()
                    say(line)
            if bar is not None:
                bar.update(reader.bytes_read - bar.n)

        for batch in source:
            report()
            yield batch
        report()
