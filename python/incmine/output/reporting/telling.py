"""The rules of a result that are worth a reader's time."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from incmine.base.errors import MemoryLimitError
from incmine.output.reporting.answers import Answer, first_over_each_itemset
from incmine.results.result import Result
from incmine.results.rules import Rules

MAX_ITEMS = 4  # in a rule
MAX_RULES = 1000  # on the page
MAX_STORED = 20_000  # beyond so many closed itemsets, the rules get a higher threshold
MAX_TESTED = 50_000  # longer rules are left out if they would bring more
MAX_BYTES = 2**26  # to list them
MIN_HINT_LIFT = 1.2  # an untested rule with less is not worth a mention


class Telling(NamedTuple):
    answer: Answer
    max_items: int  # that the rules were allowed; 1 if even the pairs were too many
    min_count: int
    is_tested: bool


def telling_rules(result: Result, min_confidence: float) -> Telling:
    """The significant rules or, if there are none or no test is possible, some hints.

    They come by falling leverage, and only the best over each itemset is kept.
    """
    if len(result.stored.counts) > MAX_STORED:
        least = int(result.stored.counts[MAX_STORED])
        result = replace(result, stored=result.stored.reaching(least), min_count=least)
    rules, max_items = _short_rules(result, min_confidence)
    if rules is None:
        return Telling(Answer([], 0, "rule"), max_items, result.min_count, False)
    rules = rules.filter(max_consequent_length=1)
    if result.is_exact:
        rules = rules.productive()
        rules = rules.significant() or rules
    if not rules.is_tested:
        rules = rules.filter(min_lift=MIN_HINT_LIFT)
    rules = rules.take(np.lexsort((-rules.confidences, -rules.excesses)))
    rules = rules.take(np.array(first_over_each_itemset(rules), np.int64))
    return Telling(Answer.of(rules, MAX_RULES), max_items, result.min_count, rules.is_tested)


def _short_rules(result: Result, min_confidence: float) -> tuple[Rules | None, int]:
    """All rules up to the greatest length at which they are not too many, and that length."""
    limit = min(result.memory_limit, result.stored.nbytes + MAX_BYTES)
    found: tuple[Rules | None, int] = None, 1
    for length in range(2, min(result.max_length or MAX_ITEMS, MAX_ITEMS) + 1):
        try:
            rules = replace(result, max_length=length, memory_limit=limit).rules(min_confidence)
        except MemoryLimitError:
            break
        if length > 2 and len(rules) > MAX_TESTED:
            break
        found = rules, length
    return found
