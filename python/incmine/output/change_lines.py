"""A stream's changes as lines of a table or of JSON, one slide at a time."""

import json
from collections.abc import Iterator, Sequence
from math import inf
from typing import Any, BinaryIO

from incmine.change.findings import Boundary, Finding
from incmine.change.tracking import Change
from incmine.data.batch import Item
from incmine.data.clock import time_text
from incmine.output.writers import covered_fields
from incmine.results.display import item_text, p_text


class ChangeWriter:
    """`split` is the item of the group that is watched."""

    def __init__(self, file: BinaryIO, followed: Sequence[list[Item]], split: Item | None) -> None:
        self.file, self.followed, self.split, self.n_written = file, followed, split, 0

    def write(self, change: Change) -> None:
        text = "".join(f"{line}\n" for line in self._lines(change))
        self.file.write(text.encode(errors="backslashreplace"))
        self.file.flush()
        self.n_written += 1

    def close(self) -> None:
        """Nothing follows the last line."""

    def _lines(self, change: Change) -> Iterator[str]:
        raise NotImplementedError


class ChangeTable(ChangeWriter):
    """A row for each slide, and under it a comment for each finding."""

    def _lines(self, change: Change) -> Iterator[str]:
        headings = ["itemsets", "appeared", "vanished", "add rate", "remove rate"]
        headings += [*map(item_text, self.followed), "drift"]
        template = "{:>16}  {:>10}" + "".join(f"  {{:>{max(len(h), 7)}}}" for h in headings)
        result = change.result
        if not self.n_written:
            yield from [] if result.is_exact else ["# approximate (counts are lower bounds)"]
            yield template.format("until" if result.period else "up to", "in window", *headings)
        counts = result.n_transactions, len(change.itemsets), change.n_appeared, change.n_vanished
        shares = change.add_rate, change.remove_rate, *map(result.support, self.followed)
        yield template.format(
            time_text(result.period[1]) if result.period else f"{result.stop:,}",
            *(f"{count:,}" for count in counts),
            *("-" if share is None else f"{share:.2%}" for share in shares),
            "drift" if change.drift else "",
        ).rstrip()
        yield from map(self._sentence, change.changed)

    def _sentence(self, x: Finding) -> str:
        is_of_group = self.split is not None and x.items != (self.split,)
        among = f" of {item_text([self.split])}" if self.split is not None and is_of_group else ""
        when = "between {} and {}" if x.span else "at {}"
        return (
            f"# {item_text(x.items)} {'rose' if x.is_rise else 'fell'} from "
            f"{x.support_a:.2%} to {x.support_b:.2%}{among} "
            f"{when.format(*map(_place, x.span or [x.at]))} ({x.count_a:,} of {x.n_a:,}, then "
            f"{x.count_b:,} of {x.n_b:,}; p {p_text(x.p_value)})"
        )


def _place(boundary: Boundary) -> str:
    return time_text(boundary.time) if boundary.time else f"transaction {boundary.transaction:,}"


class ChangeJson(ChangeWriter):
    def _lines(self, change: Change) -> Iterator[str]:
        result = change.result
        line = covered_fields(result) | {
            "exact": result.is_exact,
            "n_itemsets": len(change.itemsets),
            "add_rate": change.add_rate,
            "remove_rate": change.remove_rate,
            "drift": change.drift,
            "changed": list(map(_fields, change.changed)),
            "appeared": [itemset._asdict() for itemset in change.appeared],
            "vanished": [itemset._asdict() for itemset in change.vanished],
            "followed": [{"items": x, "support": result.support(x)} for x in self.followed],
        }
        yield json.dumps(line, ensure_ascii=False)


def _fields(finding: Finding) -> dict[str, Any]:
    names = "items", "count_a", "count_b", "support_a", "support_b", "p_value", "n_a", "n_b"
    fields = {name: getattr(finding, name) for name in names}
    fields["ratio"] = None if finding.ratio == inf else finding.ratio
    for name in "start", "at", "stop":
        fields[name], time = getattr(finding, name)
        fields |= {f"{name}_time": time.isoformat()} if time else {}
    fields["span"] = finding.span and [boundary.transaction for boundary in finding.span]
    if finding.at.time:
        fields["span_time"] = finding.span and [x.time.isoformat() for x in finding.span if x.time]
    return fields


CHANGE_WRITERS = {"table": ChangeTable, "jsonl": ChangeJson}
