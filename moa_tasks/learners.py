"""The engine's miners as MOA learners. Their options follow from their constructors."""

import inspect
from functools import cache

import incmine
from incmine.miners import MINERS
from moa_tasks.options import Option, Values, in_moa_words, keywords

SEGMENT_LENGTH = Option("fixedSegmentLength", "l", 1000, "segment_length")
WINDOW_SIZE = Option("windowSize", "w", 10, "window_size")
MEMORY_LIMIT = Option("memoryLimit", "M", "2G", "memory_limit")
_COMMON = (
    WINDOW_SIZE,
    Option("maxItemsetLength", "m", -1, "max_length", no_limit=True),
    Option("minSupport", "s", 0.1, "min_support"),
    SEGMENT_LENGTH,
    MEMORY_LIMIT,
)
_SPECIAL = (
    Option("relaxationRate", "r", 0.5, "relaxation_rate"),
    Option("adaptive", "a", False, "adaptive"),
    Option("epsilon", "e", 0.01, "epsilon"),
)


def _parameters(name: str) -> set[str]:
    return set(inspect.signature(getattr(incmine, name)).parameters)


@cache
def learner_options(name: str) -> tuple[Option, ...]:
    return _COMMON + tuple(option for option in _SPECIAL if option.keyword in _parameters(name))


def all_learner_options() -> dict[str, tuple[Option, ...]]:
    return {name: learner_options(name) for name in MINERS}


def segment_length(miner: "incmine.Miner") -> int:
    """The transactions from one slide, or one report, to the next."""
    parameters = miner.parameters
    if length := parameters.get("report_every") or parameters["segment_length"]:
        return length
    raise incmine.ParameterError("MOA's tasks count transactions: they take no time window")


def new_miner(name: str, values: Values) -> "incmine.Miner":
    """A miner that has no segments gets a window of -l × -w transactions."""
    arguments = keywords(learner_options(name), values)
    try:
        if "window_length" in _parameters(name):
            arguments |= {"window_length": 1, "report_every": SEGMENT_LENGTH.value(values)}
            for option in (SEGMENT_LENGTH, WINDOW_SIZE):
                if (factor := arguments.pop(option.keyword)) is None or factor < 1:
                    raise incmine.ParameterError(f"{option} is at least 1; got {factor}")
                arguments["window_length"] *= factor
        return getattr(incmine, name)(**arguments)
    except incmine.ParameterError as error:
        raise incmine.ParameterError(in_moa_words(str(error), learner_options(name))) from None
