"""The items of a categorical table: spellings, bins and the columns that are left out."""

import json
import uuid
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import incmine
from reading import arff, counts, read, refusal, sets, text


@pytest.mark.parametrize("options", [{}, {"format": "spmf"}])
def test_the_other_formats_of_spmf_are_named(save, options):
    assert "utilities" in refusal(save(text("1 2 3:20:7 4 9 / 2 3:5:1 4")), **options)
    path = save(text("1 -1 2 3 -1 -2 / 2 -1 -2"))
    assert "sequences" in refusal(path, **options)
    assert read(path, format="fimi")[1] == {2, -1, -2}


def test_a_file_and_its_data_frame_give_the_same_items(save):
    path = save(text("age,rate,alone,sex / 22.0,0.50,True,f / 22.0,0.50,False,NA / ,0.5,True,m"))
    expected = {"age=22", "rate=0.5", "alone=true", "sex=f"}
    found = read(path, format="categorical")
    assert found[0] == expected
    for frame in (pd.read_csv(path), pl.read_csv(path)):
        assert read(frame, format="categorical") == found


def test_unusual_types(save, tmp_path):
    frame = pd.DataFrame(
        {"age": pd.cut([5, 25, float("nan")], [0, 18, 65]), "town": ["a", "b", "b"]}
    )
    frame.astype({"age": "interval[float64, right]"}).to_parquet(tmp_path / "cut.parquet")
    assert read(frame, format="categorical") == [
        {"age=(0, 18]", "town=a"},
        {"age=(18, 65]", "town=b"},
        {"town=b"},
    ]
    assert "age=(18.0, 65.0]" in read(tmp_path / "cut.parquet", format="categorical")[1]
    code = uuid.UUID(int=2**127)
    for items, expected in [
        (pa.array([Decimal("7.00")] * 2), 7),
        (pa.array([code.bytes] * 2, pa.uuid()), str(code)),
    ]:
        assert read(pa.table({"receipt": items, "item": items})) == [{expected}]
    assert read(pd.DataFrame({"receipt": [code], "item": [code]})) == [{str(code)}]
    wide = pl.Series([2**100], dtype=pl.Int128)
    assert read(pl.DataFrame({"receipt": wide, "item": wide})) == [{2**100}]
    assert "got Decimal('7.5')" in refusal(pa.table({"item": [Decimal("7.5")]}))
    pairs = pa.array([[("k", "v")]], pa.map_(pa.string(), pa.string()))
    assert "is a map" in refusal(pa.table({"tags": pairs}), format="categorical")
    with pytest.raises(incmine.ParameterError, match="timezone is a name"):
        read(save("time,order,item\n0,1,a\n"), time=True, timezone="+02:00")
    assert "lone surrogate" in refusal(save('["\\ud83d"]\n'))
    moment = datetime(2024, 3, 1, 1, tzinfo=timezone(timedelta(hours=1)))
    for make in (pd.DataFrame, pa.table):
        [batch] = incmine.read_transactions(
            make({"time": [moment], "order": [1], "item": ["a"]}), time=True
        )
        assert batch.times.tolist() == [1_709_251_200 * 10**6]


def measured(n, start=0):
    rows = (
        f"{n * 7919 % 10007:x}-{n},{n % 100},{(200, 404)[n % 2]},{'ab'[n % 3 > 0]}"
        for n in range(start, start + n)
    )
    return "trace,age,status,host\n" + "\n".join(rows) + "\n"


@pytest.mark.short
def test_measurements_become_bins_and_identifiers_are_left_out(save):
    reader = incmine.read_transactions(save(measured(200)))
    found = counts(sets(reader))
    ages = ["age=(-inf, 25)", "age=[25, 50)", "age=[50, 75)", "age=[75, inf)"]
    assert set(found) == {*ages, "status=200", "status=404", "host=a", "host=b"}
    assert [found[age] for age in ages] == [50] * 4
    assert "left out trace" in reader.description
    assert "age at 25, 50, 75" in reader.description
    with pytest.warns(UserWarning, match="left out trace"):
        incmine.mine(pd.read_csv(save(measured(200))))
    for bins, item, n in [
        ("age=18,30", "age=[18, 30)", 24),
        ({"age": [18]}, "age=(-inf, 18)", 36),
        (2, "age=[50, inf)", 100),
        (["age=5"], "age=[20, 40)", 40),
        ("age=0", "age=7", 2),
    ]:
        assert counts(read(save(measured(200)), bins=bins))[item] == n
    assert len(counts(read(save(measured(200)), format="categorical", item="trace"))) == 200


def test_decisions_carry_over_to_the_next_reader(save):
    first = incmine.read_transactions(save(measured(200)))
    list(first)
    decisions = json.loads(json.dumps(first.decisions))
    path = save(measured(4, 90))
    later = counts(read(path, format="categorical", decisions=decisions))
    assert (later["age=[75, inf)"], len(later)) == (4, 5)
    assert "were fixed" in refusal(path, decisions=decisions, bins="age=18,30")


def test_numbers_as_spreadsheets_write_them(save):
    def binned(cells, separator):
        rows = "".join(f'x{separator}"{cell}"\n' for cell in cells)
        return read(save(f"shop{separator}price\n{rows}"), bins={"price": [2, 1000]})

    expected = binned(["1.5", "20", "1200.25"], ",")
    assert binned(["1,5", "20", "1.200,25"], ";") == expected
    assert binned(["$1.50", "$20.00", "$1,200.25"], ",") == expected
    assert binned(["1,50", "20", "1\u202f200,25"], ";") == expected
    assert len(set(map(frozenset, expected))) == 3


def test_a_minus_before_a_currency_sign(save):
    prices = save(text("price,town / -$5.50,north / $7.25,north / $-1.00,south"))
    assert counts(read(prices, bins="price=0,"))["price=(-inf, 0)"] == 2


@pytest.mark.parametrize("bins", ["sex=3", "sex=1,2"])
@pytest.mark.parametrize(
    "head", ["sex,town", "@relation r / @attribute sex {f,m} / @attribute town {a,b} / @data"]
)
def test_bins_for_a_column_of_texts_are_refused(save, head, bins):
    path = save(text(f"{head} / f,a / m,b"))
    assert "but sex has texts such as 'f'" in refusal(path, bins=bins)
    assert read(path, bins="sex=0") == [{"sex=f", "town=a"}, {"sex=m", "town=b"}]


@pytest.mark.parametrize(
    "rows", ["1 2 / 2 3", '["tea"] / ["jam"]', "Receipt,Item / 1,tea", "tea,jam / 1,0 / 0,1"]
)
def test_a_number_of_bins_is_refused_where_nothing_can_be_cut(save, rows):
    assert read(save(text(rows)))
    assert "--bins" in refusal(save(text(rows)), bins=4)


def test_a_description_counts_no_column_that_is_left_out(tmp_path):
    table = pa.table({"trace": [f"t{n}" for n in range(30)], "town": ["north", "south"] * 15})
    pq.write_table(table, tmp_path / "part-0.parquet")
    reader = incmine.read_transactions(tmp_path, format="categorical")
    assert sets(reader)[0] == {"town=north"}
    how, note = reader.description.splitlines()
    assert how.endswith(": 1 Parquet file, a categorical table")
    assert "left out trace" in note


@pytest.mark.parametrize(
    "table", [text("sex,town / f,a / m,b"), arff("sex {f,m}; town {a,b}", "f,a / m,b")]
)
def test_a_number_of_bins_needs_a_measurement(save, table):
    assert "finds no measurement" in refusal(save(table), format="categorical", bins=3)
    assert read(save(table), format="categorical", bins=0)[0] == {"sex=f", "town=a"}


@pytest.mark.parametrize("bins", [3, "age=3", "age=18,"])
@pytest.mark.parametrize(
    "table", [measured(200), arff("age numeric; a {x,y}", "5,x / 70,y")], ids=["CSV", "ARFF"]
)
def test_bins_are_refused_where_they_would_change_nothing(save, table, bins):
    path, options = save(table), {"format": "categorical", "bins": bins}
    assert "--bins" in refusal(path, ignore="age", **options)
    assert "0.1.0" in refusal(path, decisions={"version": 1}, **options)
    first = incmine.read_transactions(path, **options)
    assert sets(first) == read(path, decisions=first.decisions, **options)
    default = incmine.read_transactions(path, format="categorical")
    list(default)
    assert "were fixed" in refusal(path, decisions=default.decisions, **options)


@pytest.mark.parametrize(
    ("cells", "example"),
    [([f"{n:03}" for n in range(40)], "000"), ([*range(40), "lost", "none", "tbd"], "lost")],
)
def test_numbers_that_get_no_bins_are_named_with_advice_that_works(save, cells, example):
    path = save("ms,town\n" + "".join(f"{cell},a\n" for cell in cells) * 2)
    reader = incmine.read_transactions(path, format="categorical")
    assert counts(sets(reader))[f"ms={example}"] == 2
    assert f"values such as '{example}'. To cut its numbers, give --bins 'ms=4'" in reader.notes[0]
    assert counts(read(path, bins="ms=4"))["ms=[10, 20)"] == 20
