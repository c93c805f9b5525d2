"""What changes from one result to the next (thesis 5.3)."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows
from incmine.base.errors import InputError, ParameterError
from incmine.base.lazy import lazy
from incmine.base.snapshot import State, part_of, prefixed
from incmine.change.contrast import DEFAULT_MIN_RATIO, Bar
from incmine.change.drift import Detector
from incmine.change.findings import Finding
from incmine.change.group_watcher import GroupWatcher
from incmine.change.split import Split
from incmine.change.watcher import Watcher
from incmine.data.batch import Item, as_transaction
from incmine.results.itemsets import Itemsets
from incmine.results.result import Result
from incmine.results.significance import DEFAULT_ALPHA

KINDS = ("closed", "frequent", "maximal")


@dataclass(frozen=True, eq=False)
class Change:
    """How a result's `itemsets` differ from the `previous` ones, and whether that is a drift."""

    result: Result
    itemsets: Itemsets
    previous: Itemsets
    sources: Array  # where each itemset stands in `previous`, or -1
    drift: bool
    changed: list[Finding]  # what this result shows to have really changed, strongest first

    def __repr__(self) -> str:
        changed = f", {len(self.changed):,} changed" if self.changed else ""
        return (
            f"<Change: {len(self.itemsets):,} itemsets, {self.n_appeared:,} appeared, "
            f"{self.n_vanished:,} vanished{changed}{', drift' if self.drift else ''}>"
        )

    def _repr_html_(self) -> str:
        parts = (("Appeared", self.appeared), ("Vanished", self.vanished))
        tables = "".join(f"<h4>{name}</h4>{found._repr_html_()}" for name, found in parts)
        return f"<p>{repr(self)[1:-1]}</p>{tables}"

    @lazy
    def n_appeared(self) -> int:
        return int(np.count_nonzero(self.sources < 0))

    @property
    def n_vanished(self) -> int:
        return len(self.previous) - len(self.itemsets) + self.n_appeared

    @property
    def appeared(self) -> Itemsets:
        return self.itemsets.take(np.flatnonzero(self.sources < 0))

    @property
    def vanished(self) -> Itemsets:
        """These have the counts that they last had."""
        is_gone = np.ones(len(self.previous), bool)
        is_gone[self.sources[self.sources >= 0]] = False
        return self.previous.take(np.flatnonzero(is_gone))

    @property
    def add_rate(self) -> float:
        """The itemsets that appeared, as a share of those that there are now."""
        return self.n_appeared / max(len(self.itemsets), 1)

    @property
    def remove_rate(self) -> float:
        """The itemsets that vanished, as a share of those that there are now. It can pass 1."""
        return self.n_vanished / max(len(self.itemsets), 1)


class ChangeTracker:
    """Compares each result of one miner with the one before it. At first, all has appeared.

    Args:
        kind: The itemsets to compare: "closed", "frequent" (as the thesis does) or "maximal".
            The drift signal does not depend on it.
        split: An item such as `status=500`. `changed` then has what sets its transactions apart.
        min_ratio: How many times as high or as low a support must become to have changed.
        alpha: The accepted chance of any false change in a hundred slides.
        watch: False leaves `changed` empty, and saves its time.
    """

    def __init__(
        self,
        kind: str = "closed",
        *,
        split: Item | None = None,
        min_ratio: float = DEFAULT_MIN_RATIO,
        alpha: float = DEFAULT_ALPHA,
        watch: bool = True,
    ) -> None:
        if kind not in KINDS:
            raise ParameterError(f"kind is one of {', '.join(KINDS)}; got {kind!r}")
        self.kind, self.split = kind, split
        self._itemsets: Itemsets | None = None
        self._detector = Detector()
        bar = Bar.checked(min_ratio, alpha)
        watcher = Watcher(bar) if split is None else GroupWatcher(bar, Split(split))
        self._watcher = watcher if watch else None
        self._n_drifts: int | None = None

    def update(self, result: Result) -> Change:
        itemsets = getattr(_checked(result), self.kind)()
        previous = itemsets.top(0) if self._itemsets is None else self._itemsets
        if result.n_drifts is None:
            self._detector, drift = self._detector.after(result)
        else:  # an adaptive miner has run the detector already
            drift = self._n_drifts is not None and result.n_drifts > self._n_drifts
        self._itemsets, self._n_drifts = itemsets, result.n_drifts
        sources = itemsets.positions_in(previous)
        changed = self._watcher.update(result) if self._watcher else []
        return Change(result, itemsets, previous, sources, drift, changed)

    def why_blind(self) -> str:
        """Why `changed` cannot have had a finding so far, such as an absent split; else empty."""
        return self._watcher.why_blind() if self._watcher else ""

    def take_over(self, other: "ChangeTracker") -> None:
        """Go on where a tracker of the same kind and split stands, with this one's settings."""
        if self._watcher and other._watcher:
            other._watcher.bar = self._watcher.bar
        vars(self).update(vars(other))

    def state(self) -> State:
        """What a checkpoint keeps, so that a run goes on as if it had never stopped."""
        state: State = {"kind": self.kind, "split": self.split, "n_drifts": self._n_drifts}
        if (last := self._itemsets) is not None:
            state |= last.rows._asdict() | {"counts": last.counts, "labels": last.labels.tolist()}
            state |= {"size": last.n_transactions, "is_exact": last.is_exact}
        watched = self._watcher.state() if self._watcher else {}
        return state | prefixed("drift", self._detector.state()) | prefixed("watch", watched)

    def restore(self, state: State) -> None:
        self._n_drifts, self._detector = (
            state["n_drifts"],
            Detector.from_state(part_of(state, "drift")),
        )
        if "counts" in state:
            rows, labels = Rows(state["offsets"], state["items"]), np.array(state["labels"], object)
            self._itemsets = Itemsets(
                rows, state["counts"], labels, state["size"], state["is_exact"]
            )
        if self._watcher:
            self._watcher.restore(part_of(state, "watch"))


def changes(
    results: Iterable[Result],
    kind: str = "closed",
    *,
    split: Item | None = None,
    min_ratio: float = DEFAULT_MIN_RATIO,
    alpha: float = DEFAULT_ALPHA,
    watch: bool = True,
) -> Iterator[Change]:
    """The `Change` that each result brings. `results` is usually `miner.slides(source)`.

    The other arguments are those of `ChangeTracker`.

    >>> from incmine import ExactMiner
    >>> miner = ExactMiner(0.5, segment_length=2, window_size=1)
    >>> list(changes(miner.slides([["a"], ["a"], ["b"], ["b"]])))[1]
    <Change: 1 itemsets, 1 appeared, 1 vanished>
    """
    tracker = ChangeTracker(kind, split=split, min_ratio=min_ratio, alpha=alpha, watch=watch)

    def tracked() -> Iterator[Change]:
        yield from map(tracker.update, results)
        if split is not None and (why := tracker.why_blind()):
            warnings.warn(why, stacklevel=2)

    return tracked()


def follow(
    results: Iterable[Result], *itemsets: Iterable[Item]
) -> dict[frozenset[Item], list[float | None]]:
    """The support of each itemset in each result; None where it is not reported as frequent."""
    series: dict[frozenset[Item], list[float | None]] = {
        frozenset(as_transaction(itemset)): [] for itemset in itemsets
    }
    for result in map(_checked, results):
        for itemset, supports in series.items():
            supports.append(result.support(itemset))
    return series


def _checked(result: object) -> Result:
    if not isinstance(result, Result):
        raise InputError(
            f"change is tracked over results, such as miner.slides(source); got {result!r:.60}"
        )
    return result
