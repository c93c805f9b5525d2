"""incmine in MOA, and MOA's mining tasks without it. Importing this starts no JVM."""

from importlib import import_module
from typing import TYPE_CHECKING

# Editors and type checkers read these imports, and must not see `__getattr__`. At run time a name
# is imported on first use, so that `incmine-moa classpath` loads neither numba nor JPype.
if TYPE_CHECKING:
    from moa_tasks.comparison import CompareMiners as CompareMiners
    from moa_tasks.comparison import Comparison as Comparison
    from moa_tasks.curve import Curve as Curve
    from moa_tasks.host import run_in_moa as run_in_moa
    from moa_tasks.host import start_jvm as start_jvm
    from moa_tasks.jars import MoaError as MoaError
    from moa_tasks.model import Model as Model
    from moa_tasks.task_strings import parse_task as parse_task
    from moa_tasks.tasks import LearnEvaluateModel as LearnEvaluateModel
    from moa_tasks.tasks import LearnModel as LearnModel
else:
    _MODULES = {
        "CompareMiners": "comparison",
        "Comparison": "comparison",
        "Curve": "curve",
        "LearnEvaluateModel": "tasks",
        "LearnModel": "tasks",
        "MoaError": "jars",
        "Model": "model",
        "parse_task": "task_strings",
        "run_in_moa": "host",
        "start_jvm": "host",
    }
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return getattr(import_module(f".{_MODULES[name]}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
