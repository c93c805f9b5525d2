"""What a command learns from the readers beside transactions: bad rows, and the open basket."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from incmine.base.errors import InputError
from incmine.data.batch import Batch


@dataclass
class Watch:
    """A batch that a reader yields while `open_basket` is set is that basket, at the end."""

    skip: Callable[[str, str], None] | None = None  # takes a bad row's place and its fault
    open_basket: Batch | None = None  # the last receipt or period, which further rows may join
    open_key: list[str] | None = None
    first_key: list[str] | None = None  # of the input's first basket
    is_sampling: bool = False  # rows are held back until there are enough to fix the bins

    def bad_row(self, place: str, fault: str) -> None:
        """Fail, unless bad rows are skipped."""
        if self.skip is None:
            raise InputError(f"{place}: {fault}") from None
        self.skip(place, fault)


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(watch: Watch) -> Iterator[Watch]:
    """Have this thread's readers report to `watch`."""
    token = _watch.set(watch)
    try:
        yield watch
    finally:
        _watch.reset(token)


def previewing() -> AbstractContextManager[Watch]:
    """For rows that will be read again: bad ones that are to be skipped are not reported yet."""
    return watching(Watch(current_watch().skip and (lambda *_: None)))


def current_watch() -> Watch:
    return _watch.get() or Watch()
