"""`--skip-bad-rows`: each is reported as it comes, and all are counted at the end."""

from collections.abc import Iterator
from contextlib import contextmanager

from incmine.cli.console import say
from incmine.results.display import plural
from incmine.sources.readers.watching import Watch, watching

_MAX_REMEMBERED = 1_000_000  # a file is read more than once, and each row should count once


@contextmanager
def bad_rows(*, skip: bool) -> Iterator[None]:
    """Watch the readers within the block, and have them skip bad rows if that is asked for."""
    reported: set[int] = set()
    n_skipped = 0

    def report(place: str, fault: str) -> None:
        nonlocal n_skipped
        if hash(place) not in reported:
            if len(reported) < _MAX_REMEMBERED:
                reported.add(hash(place))
            n_skipped += 1
            say(f"skipped {place}: {fault}")

    try:
        with watching(Watch(report if skip else None)):
            yield
    finally:
        if n_skipped:
            say(f"skipped {plural(n_skipped, 'bad row')}")
