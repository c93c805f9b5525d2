"""What a command asks of a miner's window."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

import incmine
from incmine.base.errors import AbsentItemWarning, MemoryLimitError
from incmine.base.parameters import MAX_COUNT, PLAIN_INTEGER, share
from incmine.cli.console import say
from incmine.data.nearest import absence
from incmine.results.display import floor_text, item_text, plural

if TYPE_CHECKING:
    from incmine.data.batch import Batch, Item
    from incmine.miners.base import Miner
    from incmine.miners.checkpoint import Checkpoint
    from incmine.output.writers import ItemsetsOrRules, Writer
    from incmine.results.result import Result


class Question(ABC):
    def begin(self, checkpoint: "Checkpoint") -> None:  # noqa: B027
        """A question about one window keeps nothing in a checkpoint."""

    def see(self, batch: "Batch") -> "Batch":
        return batch

    def write(self, writer: "Writer", miner: "Miner", *, at_slide: bool = False) -> "Result":
        """Write the answer for the miner's `result`, or its `slide_result`."""
        result, found = self.answer(miner, at_slide)
        writer.write(result, found)
        if result.n_transactions and not len(found) and not writer.every_slide:
            for line in self.why_empty(miner, result, found):
                say(line)
        return result

    @abstractmethod
    def answer(self, miner: "Miner", at_slide: bool) -> "tuple[Result, ItemsetsOrRules]": ...

    def why_empty(self, miner: "Miner", result: "Result", found: "ItemsetsOrRules") -> list[str]:
        return [found.why_empty] if found.why_empty else []


@dataclass(frozen=True)
class Listed(Question):
    """Some of a result's itemsets or rules."""

    show: str
    top: int | None
    containing: tuple[str, ...]
    min_length: int | None
    min_confidence: float | None
    min_lift: float | None
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    non_redundant: bool
    significant: bool
    alpha: float | None
    sort: str | None
    has_threshold: bool = False  # whether the user gave one
    _said: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        for_rules = "min_confidence", "min_lift", "antecedent", "consequent", "non_redundant"
        for name in (*for_rules, "significant", "sort"):
            value = getattr(self, name)
            if self.show != "rules" and value is not False and value not in (None, ()):
                raise click.UsageError(f"--{name.replace('_', '-')} goes with --show rules")
        if self.alpha is not None and not self.significant:
            raise click.UsageError("--alpha goes with --significant")
        if self.min_confidence is not None:
            share("--min-confidence", self.min_confidence, zero=True)

    def answer(self, miner: "Miner", at_slide: bool) -> "tuple[Result, ItemsetsOrRules]":
        # What is maximal, or best by another measure, changes as the threshold falls.
        is_by_count = self.show != "maximal" and self.sort in (None, "count")
        is_open = self.top and is_by_count and not self.has_threshold
        if not is_open or not isinstance(miner, incmine.ExactMiner):
            result = miner.slide_result() if at_slide else miner.result()
            self._name_absent(miner, result, at_slide)
            return result, self._of(result)
        k, length = self.top or 1, max(self.min_length or 1, 1 + (self.show == "rules"))
        length, so_far = min(length, miner.max_length or length), ""
        while True:
            try:
                result = miner.top_result(k, length, at_slide=at_slide)
                is_hopeless = self._name_absent(miner, result, at_slide, are_rare_named=False)
                found = self._of(result)
            except MemoryLimitError as error:
                if not so_far:
                    raise
                raise MemoryLimitError(so_far) from error
            if len(found) == self.top or result.min_count == 1 or is_hopeless:
                return result, found
            so_far = self._too_few(result, found)
            k = min(4 * k, MAX_COUNT)

    def _too_few(self, result: "Result", found: "ItemsetsOrRules") -> str:
        other = " For the best significant rules, use incmine rules." * self.significant
        those = f"Give --min-count {result.min_count} for those. " * bool(len(found))
        return (
            f"--top {self.top} found {plural(len(found), found.noun)} with a count of at least "
            f"{result.min_count:,}, and the search for more passed the memory limit. {those}"
            f"To find more, loosen the filters, set -m or raise --memory-limit.{other}"
        )

    def _of(self, result: "Result") -> "ItemsetsOrRules":
        known = set(result.labels.tolist())
        wishes: dict[str, Any] = {"containing": typed(self.containing, known)}
        found: ItemsetsOrRules
        if self.show == "rules":
            with warnings.catch_warnings(action="ignore", category=AbsentItemWarning):
                found = result.rules(
                    0.8 if self.min_confidence is None else self.min_confidence,
                    consequent=typed(self.consequent, known) or None,
                    non_redundant=self.non_redundant,
                )
            wishes |= {"antecedent": typed(self.antecedent, known), "min_lift": self.min_lift or 0}
        else:
            found = getattr(result, self.show)()
        if self.min_length or any(wishes.values()):
            found = found.filter(min_length=self.min_length or 1, **wishes)
        if isinstance(found, incmine.Rules) and self.significant:
            found = found.significant(*filter(None, [self.alpha]))
        if self.top is None and not self.sort:
            return found
        by = {"by": self.sort} if self.sort else {}
        return found.top(len(found) if self.top is None else self.top, **by)

    def _name_absent(
        self, miner: "Miner", result: "Result", at_slide: bool, *, are_rare_named: bool = True
    ) -> bool:
        """Say once which of the named items the result lacks. True if one never occurred."""
        names = [name for name in self._names if not are_rare_named or name not in self._said]
        known: Collection[Item] = set(result.labels.tolist())
        names = [name for name in names if typed([name], known)[0] not in known]
        if names and result.is_exact:
            known = miner.transactions(at_slide=at_slide).items()
        is_hopeless = False
        for name, item in zip(names, typed(names, known), strict=True):
            is_hopeless |= item not in known
            if name not in self._said and (item not in known or are_rare_named):
                self._said.add(name)
                is_rare = item in known or not result.is_exact
                problem = "is in no frequent itemset" if is_rare else "does not occur"
                say(absence(item, () if item in known else known, problem))
        return is_hopeless

    @property
    def _names(self) -> tuple[str, ...]:
        return self.containing + self.antecedent + self.consequent

    def why_empty(self, miner: "Miner", result: "Result", found: "ItemsetsOrRules") -> list[str]:
        if self._said or self.top == 0:
            return []
        length = max(self.min_length or 1, 1 + (self.show == "rules"))
        what = {1: "item", 2: "pair"}.get(length, f"set of {length} items")
        if length > (result.max_length or length):
            return [f"-m {result.max_length} allows no {what}"]
        if result.stored.itemsets.lengths().max(initial=0) >= length:
            return [found.why_empty.partition("; ")[0]] if found.why_empty else []
        advice = "try a lower -s"
        if isinstance(miner, incmine.ExactMiner) and length <= 4:  # longer ones can take long
            with suppress(MemoryLimitError):
                best = miner.top_result(1, length).closed().filter(min_length=length)
                if not len(best):
                    return [f"no transaction holds a {what}"]
                support, items = floor_text(best[0].support), item_text(best[0].items[:length])
                free = "incmine rules" if self.show == "rules" else "--top K"
                advice = f"the best ({items}) reaches {support}. Lower -s, or use {free} with no -s"
        return [f"no {what} is frequent; {advice}"]


@dataclass(frozen=True)
class Best(Question):
    """The best significant rules. The arguments are those of `BestRules`, with items as typed."""

    arguments: dict[str, Any]

    def answer(self, miner: "Miner", at_slide: bool) -> "tuple[Result, ItemsetsOrRules]":
        window = miner.transactions(at_slide=at_slide)
        names = {side: self.arguments[side] for side in ("consequent", "containing")}
        known = window.items() if any(names.values()) else set()
        items: dict[str, Any] = {side: typed(names[side], known) for side in names}
        items["consequent"] = items["consequent"] or None
        question = incmine.BestRules(**self.arguments | items)
        return window.covered, question.of(window, is_strict=_is_whole(miner))


def _is_whole(miner: "Miner") -> bool:
    """Whether it mines files whole. In a window, an item may be absent just for now."""
    return miner.parameters.get("segment_length") == MAX_COUNT


def typed(names: Iterable[str], known: "Collection[Item]") -> "list[Item]":
    """Items as typed: `39` is the integer, unless only the text is known."""
    return [
        int(name)
        if PLAIN_INTEGER.fullmatch(name) and (int(name) in known or name not in known)
        else name
        for name in names
    ]
