"""How far a miner of segments has come in its stream."""

from collections.abc import Iterable
from typing import Generic, NamedTuple, Protocol, TypeVar

from incmine.arrays.jit import Array
from incmine.arrays.packed import (
    Parts,
    cut,
    loaded_parts,
    n_rows_of,
    stored_parts,
)
from incmine.base.snapshot import State
from incmine.change.drift import Detector
from incmine.miners.timeline import Place


class Window(Protocol):
    """What a miner keeps of its window. It is never changed: a slide makes a new one."""

    @property
    def n_transactions(self) -> int: ...

    @property
    def n_segments(self) -> int: ...

    @property
    def nbytes(self) -> int: ...

    def keys(self) -> Iterable[Array]: ...


W = TypeVar("W", bound=Window)


class Progress(NamedTuple, Generic[W]):
    """All that a miner knows of its stream. A step replaces it whole, so an interrupt is safe.

    A window by count reads a tail as part of the `newest` finished segment. For that it keeps that
    segment, and the window as it was `before` it.
    """

    window: W
    before: W
    newest: Parts = ()
    pending: Parts = ()  # the unfinished segment
    n_pending: int = 0
    n_taken: int = 0
    place: Place = Place()  # of a time window
    detector: Detector = Detector()  # of an adaptive window
    n_drifts: int = 0

    @property
    def n_finished(self) -> int:
        """The transactions of all segments that have ended."""
        place = self.place
        return self.n_taken - self.n_pending - place.n_waiting - place.n_dropped - bool(place.held)

    def unfinished(self) -> Parts:
        held = (self.place.held.rows,) if self.place.held else ()
        return (*self.pending, *(self.place.parts() if self.place.n_waiting else ()), *held)


def parts_state(parts: Parts) -> State:
    return {"rows": stored_parts(parts), "size": n_rows_of(parts)}


def parts_from(state: State) -> Parts:
    return next(cut(loaded_parts(state["rows"]), [state["size"]]))
