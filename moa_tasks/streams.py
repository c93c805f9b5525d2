"""The MOA streams that Python serves, to Java and to the mirrored tasks alike."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import incmine
from moa_tasks.options import Option, Values, in_moa_words, keywords


class Stream(NamedTuple):
    options: tuple[Option, ...]
    open: Callable[..., Iterable["incmine.Batch"]]


def read_file(path: str | None, **options: Any) -> "incmine.Reader":
    if path is None:
        raise incmine.ParameterError("the stream needs a file: name one with -f")
    if sys.stdin is None and (path == "-" or path.startswith(("/dev/stdin", "/dev/fd/"))):
        raise incmine.InputError(
            f"under plain java, Python cannot reach {path}: use a named pipe, or `incmine-moa run`"
        )
    given = {name: value for name, value in options.items() if value is not None}
    return incmine.read_transactions(path, **given)


def _read_any(header: bool, no_header: bool, **options: Any) -> Iterable["incmine.Batch"]:
    for name in ("key", "item", "ignore", "exclude", "time"):
        options[name] = options[name] and [word.strip() for word in options[name].split(",")]
    for name in ("where", "bins"):
        options[name] = options[name] and [word.strip() for word in options[name].split(";")]
    return read_file(header=header if header or no_header else None, **options)


def _generate(**options: Any) -> Iterable["incmine.Batch"]:
    return incmine.generate(**options)


STREAMS = {
    "TransactionFileStream": Stream(
        (
            Option("file", "f", None, "path"),
            Option("format", "F", None, "format"),
            Option("key", "k", None, "key"),
            Option("item", "i", None, "item"),
            Option("quantity", "q", None, "quantity"),
            Option("ignore", "g", None, "ignore"),
            Option("exclude", "x", None, "exclude"),
            Option("mergeKeys", "m", False, "merge_keys"),
            Option("time", "t", None, "time"),
            Option("dateOrder", "d", None, "date_order"),
            Option("timezone", "z", None, "timezone"),
            Option("groupByTime", "G", None, "group_by_time"),
            Option("maxItems", "n", -1, "max_items", no_limit=True),
            Option("separator", "s", None, "separator"),
            Option("itemSeparator", "S", None, "item_separator"),
            Option("header", "h", False, "header"),
            Option("noHeader", "H", False, "no_header"),
            Option("skipLines", "l", -1, "skip_lines", no_limit=True),
            Option("encoding", "e", None, "encoding"),
            Option("where", "w", None, "where"),
            Option("bins", "b", None, "bins"),
            Option("sheet", "E", None, "sheet"),
        ),
        _read_any,
    ),
    "ZakiFileStream": Stream(
        (Option("zakiFile", "f", None, "path"),), partial(read_file, format="zaki")
    ),
    "generators.QuestGenerator": Stream(
        (
            Option("numTransactions", "n", -1, "n_transactions", no_limit=True),
            Option("meanLength", "t", 10.0, "mean_length"),
            Option("numItems", "i", 1000, "n_items"),
            Option("numPatterns", "p", 10_000, "n_patterns"),
            Option("patternLength", "l", 4.0, "pattern_length"),
            Option("correlation", "c", 0.25, "correlation"),
            Option("confidence", "f", 0.75, "confidence"),
            Option("randomSeed", "r", 0, "seed"),
        ),
        _generate,
    ),
}


def open_stream(name: str, values: Values) -> Iterable["incmine.Batch"]:
    options, open_ = STREAMS[name]
    try:
        return open_(**keywords(options, values))
    except incmine.ParameterError as error:
        raise incmine.ParameterError(in_moa_words(str(error), options)) from None
