"""Frequent itemsets and association rules from a stream of transactions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from incmine.miners import MINERS

# Names are imported on first use, so that `incmine --help` loads neither numba nor pyarrow.
_MODULES = {
    **{name: f"miners.{module}" for name, module in MINERS.items()},
    "AbsentItemWarning": "base.errors",
    "Batch": "data.batch",
    "BestRules": "results.best",
    "Change": "change.tracking",
    "ChangeTracker": "change.tracking",
    "CheckpointError": "base.errors",
    "ColumnRule": "sources.readers.attributes",
    "Difference": "results.differences",
    "Differences": "results.differences",
    "Finding": "change.findings",
    "IncMineError": "base.errors",
    "InputError": "base.errors",
    "Item": "data.batch",
    "Itemset": "results.itemsets",
    "Itemsets": "results.itemsets",
    "MemoryLimitError": "base.errors",
    "Miner": "miners.base",
    "ParameterError": "base.errors",
    "Reader": "sources.readers.reader",
    "Recommendations": "results.rules",
    "Report": "output.reporting",
    "Result": "results.result",
    "Rule": "results.rules",
    "Rules": "results.rules",
    "StoredSets": "results.stored",
    "attribute_rules": "sources.readers.attributes",
    "batches": "sources.inputs",
    "best_rules": "miners.questions",
    "cancellable": "base.limits",
    "changes": "change.tracking",
    "closed_sets": "results.stored",
    "compare": "miners.comparing",
    "drift_stream": "sources.mixing",
    "follow": "change.tracking",
    "frequent_subsets": "results.stored",
    "from_bytes": "miners.base",
    "generate": "sources.generator",
    "item_order": "data.batch",
    "load": "miners.checkpoint",
    "mine": "miners.exact",
    "read_transactions": "sources.readers.reader",
    "replacing": "base.files",
    "report": "output.reporting",
    "top_frequent": "results.stored",
}

# Editors and type checkers read the same names here. They must not see `__getattr__`, or they would
# accept any name.
if TYPE_CHECKING:
    from incmine.base.errors import AbsentItemWarning as AbsentItemWarning
    from incmine.base.errors import CheckpointError as CheckpointError
    from incmine.base.errors import IncMineError as IncMineError
    from incmine.base.errors import InputError as InputError
    from incmine.base.errors import MemoryLimitError as MemoryLimitError
    from incmine.base.errors import ParameterError as ParameterError
    from incmine.base.files import replacing as replacing
    from incmine.base.limits import cancellable as cancellable
    from incmine.change.findings import Finding as Finding
    from incmine.change.tracking import Change as Change
    from incmine.change.tracking import ChangeTracker as ChangeTracker
    from incmine.change.tracking import changes as changes
    from incmine.change.tracking import follow as follow
    from incmine.data.batch import Batch as Batch
    from incmine.data.batch import Item as Item
    from incmine.data.batch import item_order as item_order
    from incmine.miners.base import Miner as Miner
    from incmine.miners.base import from_bytes as from_bytes
    from incmine.miners.checkpoint import load as load
    from incmine.miners.claim import Claim as Claim
    from incmine.miners.clostream import CloStream as CloStream
    from incmine.miners.comparing import compare as compare
    from incmine.miners.exact import ExactMiner as ExactMiner
    from incmine.miners.exact import mine as mine
    from incmine.miners.imcfi import IMCFI as IMCFI
    from incmine.miners.incmine import IncMine as IncMine
    from incmine.miners.moment import Moment as Moment
    from incmine.miners.newmoment import NewMoment as NewMoment
    from incmine.miners.questions import best_rules as best_rules
    from incmine.output.reporting import Report as Report
    from incmine.output.reporting import report as report
    from incmine.results.best import BestRules as BestRules
    from incmine.results.differences import Difference as Difference
    from incmine.results.differences import Differences as Differences
    from incmine.results.itemsets import Itemset as Itemset
    from incmine.results.itemsets import Itemsets as Itemsets
    from incmine.results.result import Result as Result
    from incmine.results.rules import Recommendations as Recommendations
    from incmine.results.rules import Rule as Rule
    from incmine.results.rules import Rules as Rules
    from incmine.results.stored import StoredSets as StoredSets
    from incmine.results.stored import closed_sets as closed_sets
    from incmine.results.stored import frequent_subsets as frequent_subsets
    from incmine.results.stored import top_frequent as top_frequent
    from incmine.sources.generator import generate as generate
    from incmine.sources.inputs import batches as batches
    from incmine.sources.mixing import drift_stream as drift_stream
    from incmine.sources.readers.attributes import ColumnRule as ColumnRule
    from incmine.sources.readers.attributes import attribute_rules as attribute_rules
    from incmine.sources.readers.reader import Reader as Reader
    from incmine.sources.readers.reader import read_transactions as read_transactions
else:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name == "sklearn":
            return import_module("incmine.sklearn")
        if name not in _MODULES:
            raise AttributeError(f"module 'incmine' has no attribute {name!r}")
        return getattr(import_module(f"incmine.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
