"""Lists, generators, numpy, pandas, Polars and Arrow as sources."""

from datetime import UTC, date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import incmine
from incmine.sources.inputs import batches
from reading import read, sets, until_error

TEXTS = [["a", "39"], [], ["39", " c", ""]]
NUMBERS = [[1, 39], [], [39, 7, 9_780_000_000_002]]


def with_nulls(baskets):
    return [[*basket, *[None] * (3 - len(basket))] for basket in baskets]


def rows(baskets):
    pairs = [(n, item) for n, basket in enumerate(baskets) for item in basket or [None]]
    return {"order": [n for n, _ in pairs], "item": [item for _, item in pairs]}


def dictionary_lists(baskets):
    lists = pa.array(with_nulls(baskets))
    return pa.ListArray.from_arrays(lists.offsets, lists.values.dictionary_encode())


SOURCES = {
    "lists": list,
    "sets": lambda baskets: tuple(map(set, baskets)),
    "padded": with_nulls,
    "generators": lambda baskets: (iter(basket) for basket in baskets),
    "arrays": lambda baskets: [np.array(basket) for basket in baskets],
    "object matrix": lambda baskets: np.array(with_nulls(baskets), object),
    "Arrow": pa.array,
    "Arrow with nulls": lambda baskets: pa.array([b or None for b in with_nulls(baskets)]),
    "Arrow with null lists": lambda baskets: pa.array([b or None for b in baskets]),
    "Arrow slice": lambda baskets: pa.array([baskets[2], *with_nulls(baskets), baskets[0]])[1:4],
    "Arrow chunks": lambda b: pa.chunked_array([pa.array(b)[:1], pa.array(b)[:0], pa.array(b)[1:]]),
    "Arrow dictionary": dictionary_lists,
    "Arrow fixed size": lambda b: pa.FixedSizeListArray.from_arrays(
        pa.array(with_nulls(b)).values, 3
    ),
    "Arrow table": lambda baskets: pa.table({"id": [1, 2, 3], "things": baskets}),
    "Arrow rows": lambda baskets: pa.record_batch(rows(baskets)),
    "Arrow reader": lambda baskets: pa.table(rows(baskets)).to_reader(2),
    "pandas series": pd.Series,
    "pandas Arrow series": lambda b: pd.Series(b, dtype=pd.ArrowDtype(pa.array(b).type)),
    "pandas lists": lambda baskets: pd.DataFrame({"items": baskets}),
    "pandas padded": pd.DataFrame,
    "pandas rows": lambda baskets: pd.DataFrame(rows(baskets)),
    "pandas categories": lambda baskets: pd.DataFrame(rows(baskets)).astype("category"),
    "Polars series": pl.Series,
    "Polars lists": lambda baskets: pl.DataFrame({"items": baskets}),
    "Polars rows": lambda baskets: pl.DataFrame(rows(baskets)),
    "Polars lazy": lambda baskets: pl.LazyFrame(rows(baskets)),
}


@pytest.mark.short
@pytest.mark.parametrize("baskets", [TEXTS, NUMBERS], ids=["texts", "numbers"])
@pytest.mark.parametrize("source", SOURCES)
def test_items_come_back_as_they_were_given(source, baskets):
    found = sets(batches(SOURCES[source](baskets)))
    assert found == list(map(set, baskets))
    assert {type(item) for basket in found for item in basket} == {type(baskets[0][0])}


@pytest.mark.short
@pytest.mark.parametrize("kind", ["int8", "uint16", "int32", "uint32", "uint64", "float32"])
def test_arrow_and_numpy_of_any_number_type(kind):
    top = 2**20 if kind == "float32" else int(np.iinfo(kind).max)
    for lists in (pa.list_, pa.large_list, pa.list_view):
        source = pa.array([[top, None], [3]], lists(pa.type_for_alias(kind)))
        assert sets(batches(source)) == [{top}, {3}]
    assert sets(batches(np.array([[top, 3]], kind))) == [{top, 3}]


@pytest.mark.short
def test_one_hot():
    matrix = np.array([[1, 0, 1], [0, 0, 0]])
    frame = pd.DataFrame(matrix, columns=["a", "b", 7])
    for source in (frame, frame > 0, frame * 1.0, frame.astype(pd.SparseDtype(bool))):
        assert sets(batches(source)) == [{"a", 7}, set()]
    for source in (matrix, matrix > 0, pd.DataFrame(matrix), pd.DataFrame(matrix > 0)):
        assert sets(batches(source)) == [{0, 2}, set()]
    assert sets(batches(pl.DataFrame({"a": [True, None], "b": [False, True]}))) == [{"a"}, {"b"}]
    sparse = pytest.importorskip("scipy.sparse")
    assert sets(batches(sparse.coo_array(matrix))) == [{0, 2}, set()]


def test_nan_is_padding_and_integers_stay_apart_from_texts():
    mixed = [[1, "1", float("nan")], [2.0, np.int8(3), pd.NA], [np.str_("a")]]
    expected = [{1, "1"}, {2, 3}, {"a"}]
    for source in (mixed, iter(mixed), pd.DataFrame(mixed), pd.DataFrame({"items": mixed})):
        assert sets(batches(source)) == expected
    assert sets(batches(np.array([[5, np.nan], [6, 7]]))) == [{5}, {6, 7}]
    frame = pd.DataFrame({"order": ["x", "y", "x"], "item": [1, "b", "1"]})
    assert sets(batches(frame)) == [{1, "1"}, {"b"}]


@pytest.mark.parametrize("bad", ["milk", None, [True], [1.5], [[1]], {"a": "\ud83d"}])
@pytest.mark.parametrize("form", [list, iter])
def test_the_baskets_before_a_bad_one_come_first(form, bad):
    before, message = until_error(batches(form([[1]] * 9000 + [bad, [2]])))
    assert before == [{1}] * 9000
    assert message.startswith("transaction 9,001: ")


def test_bad_arrow_and_numpy():
    for source in (pa.array([[1.0], [2.5]]), np.array([[1.0], [2.5]])):
        assert until_error(batches(source)) == (
            [{1}],
            "transaction 2: an item is an integer or a text; got 2.5",
        )
    assert "lists of items" in until_error(batches(pa.array([1, 2])))[1]


def test_a_generator_is_not_drawn_ahead_and_may_reuse_its_list():
    basket = []

    def stream():
        for n in range(10):
            basket[:] = [n]
            yield basket

    assert sets([next(batches(stream(), lambda: 3))]) == [{0}, {1}, {2}]
    assert basket == [2]


@pytest.mark.short
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_options_work_on_tables(make):
    moment = datetime(2024, 7, 1, 12, 30)
    table = make(
        {
            "bon": [2, 1, 2],
            "ware": ["a", "b", "c"],
            "n": [1, 1, -1],
            "naive": [moment] * 3,
            "zoned": [moment.replace(hour=10, tzinfo=UTC)] * 3,
            "tag": [date(2024, 7, 1)] * 3,
            "uhr": [time(12, 30)] * 3,
        }
    )
    for columns in ("naive", "zoned", ["tag", "uhr"]):
        options = {"quantity": "n", "time": columns, "timezone": "Europe/Madrid"}
        reader = incmine.read_transactions(table, key="bon", item="ware", **options)
        assert sets(reader) == [{"a"}, {"b"}]
        assert {t for batch in reader for t in batch.times} == {1_719_829_800 * 10**6}


def test_a_pandas_index_is_a_column_only_when_it_is_named():
    frame = pd.DataFrame({"item": ["a", "b", "c"]}, pd.Index([1, 1, 2], name="bon"))
    assert read(frame, key="bon") == [{"a", "b"}, {"c"}]
    counts = pd.crosstab(frame.index, frame["item"])
    assert read(counts) == [{"a", "b"}, {"c"}]
