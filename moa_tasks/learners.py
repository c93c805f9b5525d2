"""The engine's miners as MOA learners. Their options follow from their constructors."""

from functools import cache
from inspect import isabstract, isclass
from typing import TypeAlias

import incmine
from moa_tasks.model import Model
from moa_tasks.options import Option, Values, in_moa_words, keywords, parse

Learner: TypeAlias = "incmine.Miner | str"

_COMMON = (
    Option("windowSize", "w", 10, "window_size"),
    Option("maxItemsetLength", "m", -1, "max_length", no_limit=True),
    Option("minSupport", "s", 0.1, "min_support"),
    Option("fixedSegmentLength", "l", 1000, "segment_length"),
    Option("memoryLimit", "M", "2G", "memory_limit"),
)
_SPECIAL = (
    Option("relaxationRate", "r", 0.5, "relaxation_rate"),
    Option("adaptive", "a", False, "adaptive"),
    Option("epsilon", "e", 0.01, "epsilon"),
)
_VIEW = (Option("show", "o", "stored", "show"), Option("minConfidence", "c", 0.8, "min_confidence"))


@cache
def learner_options(name: str) -> tuple[Option, ...]:
    taken = getattr(incmine, name).parameter_names()
    return _COMMON + tuple(option for option in _SPECIAL if option.keyword in taken)


def all_learner_options() -> dict[str, tuple[Option, ...]]:
    return {name: learner_options(name) + _VIEW for name in dir(incmine) if _is_miner(name)}


def _is_miner(name: str) -> bool:
    kind = getattr(incmine, name)
    return isclass(kind) and issubclass(kind, incmine.Miner) and not isabstract(kind)


def segment_length(miner: "incmine.Miner") -> int:
    """The transactions from one slide, or one report, to the next."""
    if length := miner.parameters["segment_length" if miner.has_segments else "report_every"]:
        return length
    raise incmine.ParameterError("MOA's tasks count transactions: they take no time window")


def new_miner(name: str, values: Values) -> "incmine.Miner":
    """A miner that has no segments gets a window of -l × -w transactions."""
    kind: type[incmine.Miner] = getattr(incmine, name)
    arguments = keywords(learner_options(name), values)
    try:
        window = kind.window_arguments(
            arguments.pop("segment_length"), arguments.pop("window_size")
        )
        return kind(**arguments, **window)
    except incmine.ParameterError as error:
        raise incmine.ParameterError(in_moa_words(str(error), learner_options(name))) from None


def shown(miner: "incmine.Miner", values: Values) -> Model:
    """The miner, with what the learner's options say about its text."""
    try:
        return Model(miner, **keywords(_VIEW, values)).checked()
    except incmine.ParameterError as error:
        raise incmine.ParameterError(in_moa_words(str(error), _VIEW)) from None


def open_learner(learner: Learner) -> Model:
    """From a miner, or from a text such as "IncMine -w 20" or "file:model.incmine"."""
    if not isinstance(learner, str):
        return Model(learner)
    if learner.startswith("file:"):
        try:
            return Model(incmine.load(learner.removeprefix("file:")))
        except incmine.CheckpointError as error:
            raise incmine.CheckpointError(f"{error}. Only MOA reads what MOA saved") from None
    name, values = parse(learner, all_learner_options(), "learner")
    return shown(new_miner(name, values), values)
