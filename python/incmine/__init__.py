"""Frequent itemsets and association rules from a stream of transactions."""

from importlib import import_module
from typing import Any

from incmine.miners import MINERS

# Names are imported on first use, so that `incmine --help` loads neither numba nor pyarrow.
_MODULES = {
    **{name: f"miners.{module}" for name, module in MINERS.items()},
    "Batch": "batch",
    "Change": "change",
    "ChangeTracker": "change",
    "CheckpointError": "errors",
    "IncMineError": "errors",
    "InputError": "errors",
    "Itemsets": "itemsets",
    "MemoryLimitError": "errors",
    "Miner": "miners.base",
    "ParameterError": "errors",
    "Report": "reporting",
    "Result": "result",
    "Rules": "rules",
    "batches": "sources",
    "cancellable": "limits",
    "changes": "change",
    "drift_stream": "mixing",
    "follow": "change",
    "from_bytes": "miners.base",
    "generate": "generator",
    "item_order": "batch",
    "load": "miners.base",
    "mine": "miners.exact",
    "read_transactions": "readers.reader",
    "replacing": "files",
    "report": "reporting",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'incmine' has no attribute {name!r}")
    return getattr(import_module(f"incmine.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
