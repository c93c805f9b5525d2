"""`compare`: from two data sets, or the two groups of one, to their differences."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from incmine.arrays.packed import Part, n_rows_of, size_of, unpacked
from incmine.base.errors import InputError, ParameterError
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT, MAX_COUNT, share, whole
from incmine.change.comparison import Comparison
from incmine.change.contrast import DEFAULT_MAX_LENGTH, DEFAULT_MIN_RATIO, Bar
from incmine.change.split import Split
from incmine.data.batch import Batch, Item
from incmine.data.nearest import absence
from incmine.miners.base import Miner
from incmine.miners.exact import ExactMiner
from incmine.results.differences import Differences
from incmine.results.display import item_text
from incmine.results.result import Result
from incmine.results.significance import DEFAULT_ALPHA, need_exact
from incmine.sources.alike import read_alike
from incmine.sources.inputs import is_table, table_batches

LONGEST = 20


def compare(
    a: Any,
    b: Any = None,
    min_support: float = 0.01,
    min_ratio: float = DEFAULT_MIN_RATIO,
    alpha: float = DEFAULT_ALPHA,
    *,
    split: Item | None = None,
    max_length: int = DEFAULT_MAX_LENGTH,
    names: tuple[str, str] | None = None,
    memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
) -> Differences:
    """The itemsets that tell two groups of transactions apart, strongest first.

    An itemset that only repeats the difference of a subset is left out.

    Args:
        a, b: Anything that a miner can learn, or an exact miner, for its window. They must share
            no transaction. A table b is cut into the bins of a table a.
        min_support: An itemset must reach it in at least one of the groups.
        min_ratio: How many times as high one support must be as the other.
        alpha: The accepted chance that any of the differences is false.
        split: In place of b, an item such as `status=500`. The transactions of a that hold it are
            compared with those that do not.
        max_length: The most items in a difference.
        names: What to call the groups.
        memory_limit: In bytes, or a text such as "4G".

    >>> a, b = [["tea", "bun"]] * 30 + [["bun"]] * 20, [["tea", "bun"]] * 5 + [["bun"]] * 45
    >>> [(row.items, row.count_a, row.count_b) for row in compare(a, b)]
    [(('tea',), 30, 5)]
    """
    bar, length = Bar.checked(min_ratio, alpha), whole("max_length", max_length, most=LONGEST)
    comparison = Comparison(share("min_support", min_support), bar, length)
    if (b is None) == (split is None):
        raise ParameterError("compare takes two data sets, or one and a split such as 'status=500'")
    if a is b:
        raise ParameterError("the two groups must share no transaction; got the same data twice")
    miner = ExactMiner(None, MAX_COUNT, 2, memory_limit=memory_limit)
    if split is None:
        groups, names = _two(miner, a, b), names or ("a", "b")
    else:
        groups = _divided(miner, a, Split(split))
        names = names or (
            str(split) if str(split).isprintable() else item_text([split]),
            "the rest",
        )
    for name, group in zip(names, groups, strict=True):
        if not n_rows_of(group):
            raise InputError(f"the group {name!r} has no transactions, so nothing can be compared")
    window = miner.transactions()
    advice = "Raise the support or lower the maximum length"
    budget = window.budget._replace(advice=advice)
    return replace(comparison.of(*groups, window.vocabulary, budget), names=names)


def _two(miner: Miner, a: Any, b: Any) -> tuple[list[Part], list[Part]]:
    first, second = read_alike(_data(a), _data(b))
    miner.learn_many(first)
    miner.end_segment()
    n_parts = len(miner.transactions().parts)
    miner.learn_many(second)
    miner.end_segment()
    parts = list(miner.transactions().parts)
    return parts[:n_parts], parts[n_parts:]


def _divided(miner: Miner, data: Any, split: Split) -> tuple[list[Part], list[Part]]:
    if is_table(data) and "=" in str(split.item):
        from incmine.sources.readers.reader import read_transactions

        data = table_batches(read_transactions(data, split=str(split.item)))
    miner.learn_many(_data(data))
    window = miner.transactions()
    window.budget.check(size_of(window.parts))
    pairs = [split.sides(part, window.vocabulary) for part in window.parts]
    if pairs and not n_rows_of(group for group, _ in pairs):
        raise InputError(f"split: {absence(split.item, window.items())}")
    return [group for group, _ in pairs], [rest for _, rest in pairs]


def _data(source: Any) -> Any:
    if isinstance(source, Result):
        need_exact(source.is_exact)
        raise ParameterError(
            "a result does not keep its transactions: pass the miners or the data to compare"
        )
    return window_batches(source) if isinstance(source, Miner) else source


def window_batches(miner: Miner) -> Iterator[Batch]:
    window = miner.transactions()
    return (window.vocabulary.decode(unpacked(part)) for part in window.parts)
