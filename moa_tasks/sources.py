"""The stream of a mirrored task, whichever way it was given."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import incmine
from incmine import Item
from moa_tasks.capymoa_streams import CapyBaskets, CapyStream, no_items_error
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
    left_out: Sequence[Item] = ()


def open_source(stream: object, n_first: int) -> Source:
    """One pass. As in MOA, an attribute with a fraction in the first `n_first` rows is left out."""
    if isinstance(stream, CapyStream):
        baskets = CapyBaskets(stream, n_first)
        return Source(baskets, baskets.left_out)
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
    if path is None or not Path(path).is_file():  # a pipe cannot be looked at beforehand
        return Source(read_file(path, format="arff"))
    has_fraction = incmine.arff_fractions(path, n_first)
    if all(has_fraction.values()) and has_fraction:
        raise no_items_error()
    names = [name for name in has_fraction if has_fraction[name]]
    items = (incmine.attribute_items(name, None)[0] for name in names)
    left_out = [item for item in items if item is not None]
    return Source(read_file(path, format="arff", ignore=names), left_out)
