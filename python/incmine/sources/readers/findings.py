"""What a reader learns as it goes: the rule of each column, and what the user should be told."""

from collections import Counter
from typing import Any, NamedTuple

from incmine.base.errors import ParameterError

# What stands for the decisions in a checkpoint of 0.1.0, whose items must keep their meaning.
FIRST_RULES = {"version": 1}


class TableUse(NamedTuple):
    name: str
    layout: tuple[str, str | None]  # with the mark between the items of a cell
    columns: list[str]
    used: list[str]  # those that give items
    may_grow: bool = False  # JSON may bring further fields


class Findings:
    """`columns` holds, by name, each rule as a JSON object. It is shared by all inputs."""

    def __init__(self, decisions: Any = None) -> None:
        decisions = {"version": 2} if decisions is None else decisions
        if not isinstance(decisions, dict) or decisions.get("version") not in (1, 2):
            raise ParameterError(f"decisions= takes a reader's `decisions`; got {decisions!r:.60}")
        self.has_first_rules = decisions["version"] == 1
        self.columns: dict[str, dict[str, Any]] = dict(decisions.get("columns", {}))
        self.notes: list[str] = []
        self.tables: list[TableUse] = []
        self._tallies: Counter[str] = Counter()

    @property
    def decisions(self) -> Any:
        return {"version": 1 if self.has_first_rules else 2, "columns": dict(self.columns)}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def tally(self, what: str, n: int) -> None:
        """Count something that is left out. `what` follows the number in the note."""
        self._tallies[what] += n

    def close(self, name: str) -> None:
        """At the end of an input, the tallies become notes."""
        for what, n in self._tallies.items():
            if n:
                self.note(f"{name}: left out {n:,} {what.replace('s ', ' ', n == 1)}")
        self._tallies.clear()

    def restart(self) -> None:
        self.notes.clear()
        self.tables.clear()
        self._tallies.clear()
