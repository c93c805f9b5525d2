"""A miner as MOA shows it: the model text, and the preview of a running task."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import incmine
from incmine import Item
from moa_tasks.lines import show_items, show_measures, show_row

Show = Literal["stored", "closed", "frequent", "maximal", "rules", "best"]

_N_TOP = 8  # with the three lines around them, they fill MOA's pane
_PREVIEW_SECONDS = 0.2  # MOA asks once a second at most, and the task waits for the answer
_LINE_BYTES = 400  # a line's share of the Python objects that the text is made from


class _Body(NamedTuple):
    kind: str  # what the lines are
    columns: str
    lines: list[str]
    n_frequent: int | None = None  # where the lines go on below the threshold
    is_abridged: bool = False


class _TooSlowError(incmine.IncMineError):
    pass


class Model(NamedTuple):
    """What LearnModel gives. `str` of it is the model text, which lists what `show` names."""

    miner: "incmine.Miner"
    left_out: Sequence[Item] = ()  # attributes that are no items
    show: Show = "stored"
    min_confidence: float = 0.8  # of the rules

    def checked(self) -> "Model":
        """This model. A task calls it first, so that a wrong option does not wait for the end."""
        if self.show not in get_args(Show):
            choices = ", ".join(get_args(Show))
            raise incmine.ParameterError(f"show is one of {choices}; got {self.show!r}")
        if self.show == "best" and not self.miner.is_exact:
            raise incmine.ParameterError(
                f"the best rules (-o best) are tested on true counts, and {self._name} has only "
                "lower bounds. Use ExactMiner"
            )
        if not 0 <= self.min_confidence <= 1:
            raise incmine.ParameterError(
                f"min_confidence is a share in [0, 1]; got {self.min_confidence!r}"
            )
        return self

    def __str__(self) -> str:
        result = self.checked().miner.result()
        kind, columns, lines, n_frequent, is_abridged = self._body(result)
        head, summary = [f"# {self._describe(result)}"], f"# {kind} above: {len(lines):,}"
        if self.left_out:
            names = show_items(sorted(self.left_out, key=incmine.item_order))
            head.append(f"# Attributes that give no items: {names}.")
        if is_abridged:
            head.append(
                f"# A set of more than {result.max_length} items stands for its subsets of at most "
                f"{result.max_length}, which are too many to list. A subset has the counts of the "
                "first line that holds it."
            )
        head.append(f"# {kind}, with {columns}: {len(lines):,}")
        if n_frequent is not None:
            lines.insert(n_frequent, f"# The frequent ones end here: {n_frequent:,}")
            summary += f", of which {n_frequent:,} frequent"
        # MOA's pane scrolls to the end, so that is where a reader begins.
        return "\n".join([*head, *lines, *_top_lines(result), summary, head[0]])

    def preview(self) -> str:
        """A few lines on the finished segments. It gives up rather than take long or fail.

        The unfinished segment is left out: early on, it would be mined at a count of 1.
        """
        deadline = time.monotonic() + _PREVIEW_SECONDS

        def poll() -> None:
            if time.monotonic() > deadline:
                raise _TooSlowError

        try:
            with incmine.cancellable(poll):
                result = self.miner.slide_result()
            if not result.n_transactions:
                return f"# Preview of {self._name}: its first segment is not finished yet."
            return "\n".join([*_top_lines(result), f"# Preview of {self._describe(result)}"])
        except (_TooSlowError, MemoryError):
            return (
                f"# Preview of {self._name}: {self.miner.n_seen:,} transactions so far. Mining "
                "them for a preview would hold up the task."
            )

    @property
    def _name(self) -> str:
        return type(self.miner).__name__

    def _describe(self, result: "incmine.Result") -> str:
        return f"{self._name}: {result.describe()}"

    def _body(self, result: "incmine.Result") -> _Body:
        if self.show == "stored":
            found = stored(self.miner, result)
            lines = [show_row(*row) for row in found]
            if not isinstance(self.miner, incmine.IncMine):
                kind = "Frequent closed itemsets"
                return _Body(kind, "their counts", lines, None, found.is_abridged)
            n_frequent = int((found.itemsets.counts >= result.min_count).sum())
            columns = "their counts by segment, newest first"
            return _Body("Semi-FCIs", columns, lines, n_frequent, found.is_abridged)
        if self.show == "rules":
            rules = result.rules(self.min_confidence)
            _check_room(len(rules), result)
            kind = f"Rules with a confidence of at least {self.min_confidence:g}"
            return _Body(kind, "count, support, confidence and lift", _rule_lines(rules))
        if self.show == "best":
            rules = incmine.best_rules(self.miner)
            columns = "count, support, confidence, lift, leverage and p-value"
            lines = _rule_lines(rules)
            if rules.why_empty:
                columns += f" ({rules.why_empty})"
            return _Body("The best significant rules", columns, lines)
        is_abridged = False
        if self.show == "closed":
            found = incmine.closed_sets(result)
            kind, itemsets = "Frequent closed itemsets", found.itemsets
            is_abridged = found.is_abridged
        elif self.show == "maximal":
            kind, itemsets = "Maximal frequent itemsets", result.maximal()
        else:
            kind, itemsets = "Frequent itemsets", result.frequent()
        _check_room(len(itemsets), result)
        lines = [show_measures(show_items(x.items), x.count, x.support) for x in itemsets]
        return _Body(kind, "count and support", lines, None, is_abridged)


def stored(miner: "incmine.Miner", result: "incmine.Result | None" = None) -> "incmine.StoredSets":
    """IncMine's semi-FCIs, or another miner's frequent closed itemsets. `result` is its latest."""
    if isinstance(miner, incmine.IncMine):
        return miner.stored_sets()
    return incmine.closed_sets(result or miner.result())


def _rule_lines(rules: "incmine.Rules") -> list[str]:
    return [
        show_measures(
            f"{show_items(rule.antecedent)} -> {show_items(rule.consequent)}",
            *(rule.count, rule.support, rule.confidence, rule.lift),
            *((rule.leverage, rule.p_value) if rules.is_tested else ()),
        )
        for rule in rules
    ]


def _top_lines(result: "incmine.Result") -> list[str]:
    top = incmine.top_frequent(result, _N_TOP)
    if not len(top):
        return ["# No itemset is frequent. A lower minSupport (-s) may find some."]
    lines = (f"#   {show_items(x.items)}  {x.count:,}  {x.support:.2%}" for x in top)
    return ["# The most frequent itemsets, with count and support:", *lines]


def _check_room(n_lines: int, result: "incmine.Result") -> None:
    if n_lines * _LINE_BYTES > result.memory_limit:
        raise incmine.MemoryLimitError(
            f"at a count threshold of {result.min_count:,}, the model's text has {n_lines:,} lines "
            "and would pass the memory limit. Raise the support, show fewer kinds of itemsets "
            "(-o closed), or raise memoryLimit (-M)."
        )
