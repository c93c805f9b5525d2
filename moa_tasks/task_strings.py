"""The tasks that run in Python, by their names in a task string."""

from moa_tasks.comparison import CompareMiners
from moa_tasks.options import keywords, parse
from moa_tasks.tasks import LearnEvaluateModel, LearnModel

Task = LearnModel | LearnEvaluateModel | CompareMiners
TASKS: dict[str, type[Task]] = {
    task.__name__: task for task in (LearnModel, LearnEvaluateModel, CompareMiners)
}


def parse_task(text: str) -> Task:
    """The task that a MOA task string describes, ready to `run`."""
    name, values = parse(text, {name: task.options for name, task in TASKS.items()}, "task")
    return TASKS[name](**keywords(TASKS[name].options, values))
