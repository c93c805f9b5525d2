"""The rules for the attributes of one of MOA's headers, in MOA and in capymoa's streams alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import incmine


def header_rules(
    attributes: Sequence[tuple[str, Sequence[str] | None]],
    counts: Sequence[Mapping[Any, int]],
    is_late: bool,
) -> "list[incmine.ColumnRule]":
    """A header that `is_late` comes after the first segment, so its measurements have no bins."""
    rules = incmine.attribute_rules(attributes, counts)
    return [
        rule._replace(use="none")
        if is_late and rule.use == "number" and set(seen) - {0, 1}
        else rule
        for rule, seen in zip(rules, counts, strict=True)
    ]
