"""The best rules of a data set or of a miner's window."""

from typing import Any

from incmine.base.errors import ParameterError
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, MAX_COUNT, byte_size
from incmine.miners.base import Miner
from incmine.miners.exact import ExactMiner
from incmine.results.best import DEFAULT_K, DEFAULT_MAX_LENGTH, BestRules
from incmine.results.itemsets import Items
from incmine.results.result import Result
from incmine.results.rules import Rules
from incmine.results.significance import DEFAULT_ALPHA, need_exact


def best_rules(
    transactions: Any,
    k: int = DEFAULT_K,
    consequent: Items | None = None,
    alpha: float = DEFAULT_ALPHA,
    *,
    containing: Items = (),
    min_confidence: float = 0,
    min_lift: float = 0,
    max_length: int = DEFAULT_MAX_LENGTH,
    memory_limit: int | str | None = None,
) -> Rules:
    """The k significant rules with the highest leverage, whatever their support.

    Each has one item on the right, and an itemset gives only its best rule.

    Args:
        transactions: Anything that a miner can learn, or an exact miner, for its window.
        consequent: The item to predict, or several of which a rule predicts one.
        alpha: The accepted chance that any of the rules is false.
        containing: Items that a rule must hold, on either side.
        max_length: The most items in a rule, both sides together.
        memory_limit: In bytes, or a text such as "4G"; by default a miner's own, or 2 GiB.

    >>> rules = best_rules([["tea", "milk"]] * 30 + [["milk"]] * 10 + [["beer"]] * 40)
    >>> [(rule.antecedent, rule.consequent, rule.leverage) for rule in rules]
    [(('tea',), ('milk',), 0.1875)]
    """
    filters: dict[str, Any] = {"min_confidence": min_confidence, "min_lift": min_lift}
    question = BestRules(
        k, consequent, alpha, containing=containing, max_length=max_length, **filters
    )
    if isinstance(transactions, Result):
        need_exact(transactions.is_exact)
        raise ParameterError(
            "a result does not keep its transactions: pass the miner or the data to best_rules, "
            "or use result.rules().significant()"
        )
    miner = transactions
    if not isinstance(miner, Miner):
        limit = DEFAULT_MEMORY_LIMIT if memory_limit is None else memory_limit
        miner = ExactMiner(None, MAX_COUNT, 1, memory_limit=limit)
        miner.learn_many(transactions)
    window = miner.transactions()
    if memory_limit is not None:
        budget = window.budget._replace(limit=byte_size("memory_limit", memory_limit))
        window = window._replace(budget=budget)
    return question.of(window, is_strict=miner is not transactions)
