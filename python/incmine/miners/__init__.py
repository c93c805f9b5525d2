"""The registry of miners. The command line, MOA's mirror and `load` find them here."""

from importlib import import_module
from typing import TYPE_CHECKING

from incmine.base.errors import ParameterError

if TYPE_CHECKING:
    from incmine.miners.base import Miner

# Class name: module. A module is imported on first use, since each brings numba with it.
MINERS = {
    "ExactMiner": "exact",
    "IncMine": "incmine",
    "IMCFI": "imcfi",
    "NewMoment": "newmoment",
    "Moment": "moment",
    "CloStream": "clostream",
    "Claim": "claim",
}


def miner_class(name: str) -> "type[Miner]":
    """The miner with this class name or module name, in any letter case."""
    for class_name, module in MINERS.items():
        if name.lower() in (class_name.lower(), module):
            return getattr(import_module(f"{__name__}.{module}"), class_name)
    raise ParameterError(f"there is no miner named {name!r}; choose from {', '.join(MINERS)}")
