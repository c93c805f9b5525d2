"""Frequent itemsets and association rules from a stream of transactions."""

from importlib import import_module
from typing import Any

from incmine.miners import MINERS

# Names are imported on first use, so that `incmine --help` loads neither numba nor pyarrow.
_MODULES = {
    **{name: f"miners.{module}" for name, module in MINERS.items()},
    "Batch": "data.batch",
    "Change": "change.tracking",
    "ChangeTracker": "change.tracking",
    "CheckpointError": "base.errors",
    "IncMineError": "base.errors",
    "InputError": "base.errors",
    "Itemsets": "results.itemsets",
    "MemoryLimitError": "base.errors",
    "Miner": "miners.base",
    "ParameterError": "base.errors",
    "Report": "output.reporting",
    "Result": "results.result",
    "Rules": "results.rules",
    "batches": "sources.inputs",
    "cancellable": "base.limits",
    "changes": "change.tracking",
    "drift_stream": "sources.mixing",
    "follow": "change.tracking",
    "from_bytes": "miners.base",
    "generate": "sources.generator",
    "item_order": "data.batch",
    "load": "miners.base",
    "mine": "miners.exact",
    "read_transactions": "sources.readers.reader",
    "replacing": "base.files",
    "report": "output.reporting",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'incmine' has no attribute {name!r}")
    return getattr(import_module(f"incmine.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
