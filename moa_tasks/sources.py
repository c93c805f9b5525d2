"""The stream of a mirrored task, whichever way it was given."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import incmine
from moa_tasks.capymoa_streams import CapyBaskets, CapyStream
from moa_tasks.options import Option, parse
from moa_tasks.streams import STREAMS, open_stream, read_file

# The class attribute is an item like any other, so -c makes no difference.
_ARFF_FILE = Option("arffFile", "f", None, "path")
STREAM_OPTIONS = {
    **{name: stream.options for name, stream in STREAMS.items()},
    "ArffFileStream": (_ARFF_FILE, Option("classIndex", "c", -1, "class_index")),
}


class Source(NamedTuple):
    transactions: object  # whatever a miner can learn
    left_out: Callable[[], Sequence[str]] = list  # the attributes that are no items, once known


def open_source(stream: object, n_first: int) -> Source:
    """One pass. As in MOA, the first `n_first` rows fix the items of each attribute."""
    if isinstance(stream, CapyStream):
        baskets = CapyBaskets(stream, n_first)
        return Source(baskets, lambda: baskets.left_out)
    if not isinstance(stream, str):
        return Source(stream)
    name, values = parse(stream, STREAM_OPTIONS, "stream")
    if name == "ArffFileStream":
        return _open_arff(_ARFF_FILE.value(values), n_first)
    return Source(open_stream(name, values))


def require_restartable(stream: object) -> None:
    if isinstance(stream, Iterator) and not isinstance(stream, CapyStream):
        raise incmine.ParameterError("an iterator can be read only once: give a list")


def _open_arff(path: str | None, n_first: int) -> Source:
    reader = read_file(path, format="arff", sample_rows=n_first)

    def left_out() -> list[str]:
        return [name for name, rule in reader.decisions["columns"].items() if rule["use"] == "none"]

    return Source(reader, left_out)
