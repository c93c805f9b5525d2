"""incmine in MOA, and MOA's two mining tasks without it. Importing this starts no JVM."""

from importlib import import_module
from typing import Any

# Names are imported on first use, so that `incmine-moa classpath` loads neither numba nor JPype.
_MODULES = {
    "Curve": "curve",
    "LearnEvaluateModel": "tasks",
    "LearnModel": "tasks",
    "MoaError": "jars",
    "Model": "model",
    "parse_task": "tasks",
    "run_in_moa": "host",
    "start_jvm": "host",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
