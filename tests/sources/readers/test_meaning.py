"""Tables and events are read as people mean them, or the reader asks."""

import io
import json
import subprocess
import sys
import uuid
from collections import Counter
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import incmine
from reading import read, sets


def text(rows):
    return rows.replace(" / ", "\n") + "\n"


def counts(baskets):
    return Counter(item for basket in baskets for item in basket)


def refusal(*sources, **options):
    with pytest.raises(incmine.InputError) as caught:
        read(*sources, **options)
    return str(caught.value)


PEOPLE = "0,31,north,gold / 1,45,north,gold / 2,52,south,basic / 3,27,north,basic"


@pytest.mark.parametrize("header", [",age,town,plan", '"","age","town","plan"', "age,town,plan"])
def test_the_index_of_pandas_and_r(save, header):
    reader = incmine.read_transactions(save(text(f"{header} / {PEOPLE}")), format="categorical")
    found = sets(reader)
    assert (len(found), counts(found)["town=north"]) == (4, 3)
    assert {item.partition("=")[0] for item in counts(found)} == {"age", "town", "plan"}
    assert "without column 1" in reader.description


def test_rows_like_the_data_are_no_title_and_no_header(save):
    rows = "north,yes,no / south,no,no / north,yes,yes / east,unknown,yes / south,no,yes"
    rows += " / north,yes,no / east,no,no"
    found = read(save(text(f"region,smoker,cyclist / {rows}")), format="categorical")
    assert (len(found), counts(found)["cyclist=no"]) == (7, 4)
    assert "--no-header" in refusal(save(text(rows)), format="categorical")
    assert counts(read(save(text(rows)), format="categorical", header=False))["3=no"] == 4

    visits = "home,search / home,help,search / home,store,product,cart / home,cart / search,product"
    for options in ({}, {"format": "baskets"}):
        found = read(save(text(visits)), **options)
        assert (len(found), counts(found)["home"]) == (5, 4)


def test_unknown_headers_are_not_mined(save):
    path = save(text("Kunde,Ware / anna,Brot / anna,Milch / bob,Brot"))
    assert refusal(path).endswith("Its columns: Kunde, Ware")
    assert read(path, key="Kunde", item="Ware") == [{"Brot", "Milch"}, {"Brot"}]
    reader = incmine.read_transactions(
        save(text("tea,jam,bun / pcs,pcs,pcs / 1,1,0 / 1,0,1 / 1,1,1"))
    )
    assert sets(reader) == [{"tea", "jam"}, {"tea", "bun"}, {"tea", "jam", "bun"}]
    assert "without the labels on line 2" in reader.description
    assert read(save(text("tea,jam,bun / kg,-,- / 1,1,0 / 1,0,1 / 1,1,1"))) == sets(reader)


@pytest.mark.parametrize(
    "rows",
    [
        "region,smoker,cyclist / north,yes,no / south,no,no / north,yes,yes / east,unknown,yes",
        "Kunde,Ware,Menge / anna,Brot,1 / anna,Ei,2 / bob,Brot,1 / bob,Ei,1 / cy,Brot,1 / cy,Ei,2",
    ],
)
def test_a_table_with_two_readings_is_asked_about(save, rows):
    assert "not evident where the items are" in refusal(save(text(rows)))


def test_the_padding_of_pandas_and_r_and_a_series(save):
    for rows in (
        "Item 1,Item 2 / 5,6.0 / 6,",
        "V1,V2 / 5,6 / 6,NA",
        ",0,1 / 0,5,6.0 / 1,6,",
        ',0 / 0,"5,6" / 1,6',
    ):
        assert read(save(text(rows))) == [{5, 6}, {6}]


def test_a_question_lists_every_column(save):
    names = [f"Spalte{letter}" for letter in "abcdefghijklmnopqrst"]
    rows = [",".join(f"{name[-1]}{n // 2}x" for name in names) for n in range(200)]
    assert refusal(save("\n".join([",".join(names), *rows]))).endswith(", ".join(names))


def test_a_lone_column_of_transactions(save):
    assert counts(read(save(text('Transaction / "tea,jam" / "tea,jam" / "tea,bun"'))))["tea"] == 3


@pytest.mark.parametrize("n_before", [0, 400])
def test_several_item_columns_change_neither_grouping_nor_quantities(save, n_before):
    before = "".join(f"{n + 10},salt,spice,1 / " for n in range(n_before))
    rows = "1,milk,dairy,1 / 1,bread,bakery,1 / 2,milk,dairy,-1"
    found = read(save(text(f"Receipt,Item,Category,Qty / {before}{rows}")), item="Item,Category")
    assert found[n_before:] == [{"milk", "dairy", "bread", "bakery"}]


def test_credit_notes_are_no_transactions(save):
    rows = "Invoice,Item,Qty / 1,tea,1 / C2,tea,-1 / C2,,-2 / 3,jam,1 / 3,tea,-1 / C4,jam,-1"
    reader = incmine.read_transactions(save(text(rows)))
    assert sets(reader) == sets(reader) == [{"tea"}, {"jam"}]
    assert "left out 2 receipts with nothing but returns" in reader.description


@pytest.mark.parametrize("missing", ["", "NA", "null"])
def test_rows_without_a_key_can_be_left_out_and_are_counted(save, missing):
    path = save(text(f"Customer,Item / 1,tea / 1,jam / {missing},bun / {missing},oat"))
    for source in (path, pd.read_csv(path)):
        assert "missing. To leave such rows out, give --where 'Customer!='" in refusal(source)
        reader = incmine.read_transactions(source, where="Customer!=")
        assert sets(reader) == [{"tea", "jam"}]
        assert "left out 2 rows by --where" in reader.description


SCATTERED = {"receipt": [1, 2, 1], "item": ["tea", "jam", "bun"]}


class Sales(pd.DataFrame):
    pass


def test_receipts_in_any_table_are_joined_as_in_a_file():
    table = pa.table(SCATTERED)
    relation, stream = duckdb.from_arrow(table), table.to_reader(1)
    for source in (relation, relation, stream, Sales(SCATTERED)):
        assert sets(incmine.batches(source)) == [{"tea", "bun"}, {"jam"}]
    assert "can be read only once" in refusal(stream)


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    table = pa.table(SCATTERED)
    for n, day in enumerate(["mon", "mon", "tue"]):
        (tmp_path / f"shift={day}").mkdir(exist_ok=True)
        pq.write_table(table[n : n + 1], tmp_path / f"shift={day}/part-0000{n}.snappy.parquet")
    (tmp_path / "_SUCCESS").touch()
    pq.write_table(table, tmp_path / ".draft.parquet")
    assert read(tmp_path) == read(*sorted(tmp_path.glob("*/part*"))) == [{"tea", "bun"}, {"jam"}]
    assert read(tmp_path, where={"shift": "mon"}) == [{"tea"}, {"jam"}]


@pytest.mark.parametrize("options", [{}, {"format": "spmf"}])
def test_the_other_formats_of_spmf_are_named(save, options):
    assert "utilities" in refusal(save(text("1 2 3:20:7 4 9 / 2 3:5:1 4")), **options)
    path = save(text("1 -1 2 3 -1 -2 / 2 -1 -2"))
    assert "sequences" in refusal(path, **options)
    assert read(path, format="fimi")[1] == {2, -1, -2}


def arff(attributes, rows):
    header = "".join(f"@attribute {attribute}\n" for attribute in attributes.split("; "))
    return f"@relation r\n{header}@data\n{text(rows)}"


def test_no_is_absence_only_in_a_one_hot_table(save):
    rows = "rain,no / rain,no / rain,no / sun,yes / sun,yes"
    result = incmine.mine(
        incmine.read_transactions(save(arff("sky {sun,rain}; walk {yes,no}", rows))), 0.1
    )
    assert result.count(["sky=rain", "walk=no"]) == 3
    path = save(arff("tea {yes,no}; jam {yes,no}", "yes,no"))
    assert (read(path), read(path, format="categorical")) == ([{"tea"}], [{"tea=yes", "jam=no"}])


def test_whole_measurements_in_arff_become_bins(save):
    found = read(save(arff("degrees numeric", "25 / 28 / 12")))
    assert found == [{"degrees=[25, 28)"}, {"degrees=[28, inf)"}, {"degrees=(-inf, 25)"}]


@pytest.mark.parametrize(
    ("attributes", "rows", "expected"),
    [
        ("a {x,y} {0.5}; b {u,v} % c, d", "x,v", [{"a=x", "b=v"}]),
        ("a {x,y}", "x,{1} / y {1.0} / {0 y},{1}", [{"a=x"}, {"a=y"}, {"a=y"}]),
        ("a {x,y}", "x% note / y % it's", [{"a=x"}, {"a=y"}]),
        (
            r"a {'5%','it\'s','b\tc','\101'}",
            r"'5%' / 'it\'s' / 'b\tc' / A",
            [{"a=5%"}, {"a=it's"}, {"a=b\tc"}, {"a=A"}],
        ),
        ("a {x,y,'?'}", "'?' / ?", [{"a=?"}, set()]),
        ("a {'{1}','p, q'}", "'{1}' / \"p, q\"", [{"a={1}"}, {"a=p, q"}]),
        ("'a%b' {x,y}; d date 'dd/MM/yyyy' {2}", "x,01/02/2024", [{"a%b=x"}]),
    ],
)
def test_arff_as_weka_reads_it(save, attributes, rows, expected):
    assert read(save(arff(attributes, rows))) == expected


def test_arff_dates_and_features_that_are_refused(save):
    path = save(
        arff("a {x,y}; b {yes,no}; day date 'dd/MM/yyyy'", "x,no,01/02/2024 / y,no,02/02/2024")
    )
    [batch] = incmine.read_transactions(path, time="day", timezone="UTC", where="a=x")
    assert (sets([batch]), batch.times.tolist()) == ([{"a=x", "b=no"}], [1_706_745_600 * 10**6])
    assert "date format 'yyyy'" in refusal(save(arff("a {x,y}; y date yyyy", "x,2024")), time="y")
    assert "relational" in refusal(save(arff("bag relational", "x")))


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_fields_come_and_go(request, save, is_chunked):
    if is_chunked:
        request.getfixturevalue("tiny_chunks")
    events = [{"level": "info", "host": "ab"[n % 2], "day": "Mon", "ok": True} for n in range(400)]
    events += [{"level": "warn", "error": {"kind": "timeout"}}, {"level": 3, "host": None}]
    path = save(lines(events))
    found = read(path, format="categorical")
    assert found[0] == {"level=info", "host=a", "day=Mon", "ok=true"}
    assert found[400:] == [{"level=warn", "error.kind=timeout"}, {"level=3"}]
    assert found == read(path) == read(events) == sets(incmine.batches(events))
    assert read(path, format="categorical", ignore="error")[400] == {"level=warn"}
    assert read(path, format="categorical", where="error.kind=timeout") == [found[400]]


def test_a_late_field_that_is_not_used_is_named(save):
    reader = incmine.read_transactions(save(lines([{"items": ["a"]}] * 400 + [{"itms": ["b"]}])))
    assert sets(reader)[400] == set()
    assert "left out itms" in reader.description


def test_nested_fields_and_lists(save):
    event = {
        "http": {"status": 500},
        "tags": ["beta", "eu"],
        "to": [{"at": "2024-01-01 x"}],
        "n": 2**64,
    }
    expected = {"http.status=500", "tags=beta", "tags=eu", "to.at=2024-01-01 x", f"n={2**64}"}
    assert read(save(lines([event])), format="categorical") == [expected]
    del event["n"]
    expected.remove(f"n={2**64}")
    for source in (save(lines([event])), pd.DataFrame([event]), pl.DataFrame([event])):
        assert read(source) == read(source, format="categorical") == [expected]
    miner = incmine.ExactMiner(min_count=1)
    miner.learn_one(event)
    assert miner.result().count(expected) == 1
    assert read(save(lines([{"items": ["2024-01-01"]}]))) == [{"2024-01-01"}]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array(save, indent):
    assert read(save(json.dumps([["a", "b"], [], [1]], indent=indent))) == [{"a", "b"}, set(), {1}]
    assert read(save(json.dumps([{"items": ["a"]}, {"items": ["b"]}], indent=indent))) == [
        {"a"},
        {"b"},
    ]
    assert "orient='records'" in refusal(save(pd.DataFrame(SCATTERED).to_json()))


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


def test_an_excluded_item_that_never_occurred_is_named(save):
    path = save(text("Bread,Coffee / Tea,Coffee,Bread / Tea"))
    reader = incmine.read_transactions(path, exclude=["Bread,Coffee", "tea"])
    list(reader)
    assert "give --exclude 'Bread' --exclude 'Coffee'" in reader.description
    assert "'tea' never occurred; did you mean 'Tea'?" in reader.description
    reader = incmine.read_transactions(path, exclude="Tea")
    assert (sets(reader)[2], reader.notes) == (set(), [])


def test_the_advice_for_a_data_frame_works():
    frame = pd.DataFrame({"Kunde": ["anna", "anna"], "Ware": ["Brot", "Milch"]})
    with pytest.raises(incmine.InputError, match=r"item=.*read_transactions\(table"):
        incmine.mine(frame)
    result = incmine.mine(incmine.read_transactions(frame, key="Kunde", item="Ware"))
    assert result.count(["Brot", "Milch"]) == 1


def test_parquet_from_a_pipe_is_closed_before_it_is_opened_again(monkeypatch):
    """Windows lets only one handle have a temporary file."""
    file, opened, os_file = io.BytesIO(), [], pa.OSFile
    pq.write_table(pa.table(SCATTERED), file)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(file.getvalue())))
    monkeypatch.setattr("shutil.copyfileobj", lambda a, b: (b.write(a.read()), opened.append(b)))
    monkeypatch.setattr(pa, "OSFile", lambda path: os_file(path) if opened[0].closed else None)
    assert read("-") == [{"tea", "bun"}, {"jam"}]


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


def test_where(save):
    path = save(text("Receipt,Item,Country / 1,tea,UK / 2,jam,FR / 3,bun,DE / 1,oat,UK"))
    for source in (path, pd.read_csv(path)):
        assert read(source, where="country=UK") == [{"tea", "oat"}]
        for where in (
            "Country=FR,DE",
            ["Country=FR", "Country=DE"],
            "Country!=UK",
            {"Receipt": [2, 3]},
        ):
            assert read(source, where=where) == [{"jam"}, {"bun"}]
        assert read(source, where=["Country=UK", "Item=tea"]) == [{"tea"}]
    assert "no column 'shop'" in refusal(path, where="shop=1")


@pytest.mark.parametrize("other", ["west", "y"])
def test_where_does_not_change_the_layout(save, other):
    path = save(
        text(f"region,smoker,cyclist / x,yes,no / {other},no,no / x,no,yes / {other},yes,yes")
    )
    assert refusal(path, where="region=x") == refusal(path)
    assert (
        read(path, where="region=x", format="categorical") == read(path, format="categorical")[::2]
    )
    assert read(path, where="region=x", ignore="region") == [{"smoker"}, {"cyclist"}]


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "sales.xlsx"
    day = datetime(2024, 3, 1)
    rows = [
        ["Sales"],
        [],
        ["Date", "Receipt", "Item"],
        [day, 1, "a, b"],
        [day, 1.0, 39],
        [day, 2, "007"],
    ]
    for row in rows:
        book.active.append([None, *row])
    book.create_sheet("Notes")
    book.save(path)
    assert read(path) == [{"a, b", 39}, {"007"}]
    book["Notes"]["A1"] = "tea"
    book.save(path)
    assert refusal(path).endswith("--sheet (sheet=). Its sheets: Sheet, Notes")
    assert read(path, sheet="notes") == read(path, sheet=2) == [{"tea"}]


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("['tea' 'whole milk'\n \"it's\"]", {"tea", "whole milk", "it's"}),
        ("[ 2 13]", {2, 13}),
        ("[tea, whole milk]", {"tea", "whole milk"}),
        ('{tea,"rolls, buns",NULL}', {"tea", "rolls, buns"}),
        ("['tea', nan, 'jam']", {"tea", "jam"}),
        ("('tea',)", {"tea"}),
        ("frozenset({'tea', 'jam'})", {"tea", "jam"}),
    ],
)
def test_a_list_in_a_cell_however_it_was_written(save, cell, items):
    frame = pd.DataFrame({"id": [1, 2], "items": [cell, cell]})
    assert read(save(frame.to_csv(index=False))) == [items, items]


def test_brackets_in_a_name_make_no_list(save):
    till = "Receipt,Item / 1,[none] / 1,tea / 2,(2) jam (red)"
    assert read(save(text(till))) == [{"[none]", "tea"}, {"(2) jam (red)"}]


@pytest.mark.parametrize(
    "rows",
    [
        "sun,hot,high,no / sun,hot,high,no / cloud,hot,high,yes / rain,mild,high,yes",
        "Jo,Oslo,gold / Al,Rome,basic / Bo,Oslo,basic / Cy,Rome,free",
    ],
)
def test_a_first_row_that_shares_some_values_is_no_evident_header(save, rows):
    assert "--no-header" in refusal(save(text(rows)), format="categorical")
    assert len(read(save(text(rows)), format="categorical", header=False)) == 4


def test_one_column_of_baskets_under_the_name_of_a_receipt(save):
    found = read(save(text('Order / "tea,jam" / tea / "bun,tea"')))
    assert found == [{"tea", "jam"}, {"tea"}, {"bun", "tea"}]


@pytest.mark.parametrize("index", [["Receipt"], ["Receipt", "Item"]])
def test_receipts_in_the_index_of_a_frame(save, index):
    frame = pd.DataFrame({"Receipt": [1, 1, 2], "Item": ["tea", "jam", "tea"]}).set_index(index)
    assert read(frame) == read(save(frame.to_csv())) == [{"tea", "jam"}, {"tea"}]


@pytest.mark.parametrize("damage", [b"", b"\0" * 100])
def test_a_damaged_part_is_not_passed_over(tmp_path, damage):
    pq.write_table(pa.table({"Receipt": [1], "Item": ["tea"]}), tmp_path / "part-0.parquet")
    (tmp_path / "part-1.parquet").write_bytes(damage)
    assert "part-1.parquet" in refusal(tmp_path)


def test_a_subfolder_keeps_its_leading_zeros(tmp_path):
    frame = pd.DataFrame({"Receipt": [1, 2], "Item": [5, 7], "shop": ["01", "12"]})
    frame.to_parquet(tmp_path / "sales", partition_cols=["shop", "Item"])
    assert read(tmp_path / "sales", where="shop=01") == read(frame, where="shop=01") == [{5}]


@pytest.mark.parametrize("where", ["Date=2024-03-02", "Date==2024-03-02", "Date!=2024-03-01"])
def test_where_finds_a_day_in_a_frame_as_in_its_file(save, where):
    days = pd.to_datetime(["2024-03-01", "2024-03-02"])
    frame = pd.DataFrame({"Date": days, "Receipt": [1, 2], "Item": ["tea", "jam"]})
    assert read(frame, where=where) == read(save(frame.to_csv()), where=where) == [{"jam"}]


def test_a_minus_before_a_currency_sign(save):
    prices = save(text("price,town / -$5.50,north / $7.25,north / $-1.00,south"))
    assert counts(read(prices, bins="price=0,"))["price=(-inf, 0)"] == 2


def test_a_receipt_number_in_merged_cells(tmp_path):
    frame = pd.DataFrame({"Receipt": [1, 1, 2], "Item": ["tea", "jam", "tea"], "Qty": 1})
    frame.set_index(["Receipt", "Item"]).to_excel(tmp_path / "till.xlsx")
    assert "fill the key down" in refusal(tmp_path / "till.xlsx")


OUTLIVING = """
import sys, threading

import incmine

def count():
    print(sum(map(len, incmine.read_transactions(sys.argv[1]))))

count()
threading.Thread(target=lambda: (threading.main_thread().join(), count())).start()
"""


def test_a_thread_can_group_receipts_after_the_main_thread_has_ended(save):
    till = save(text("Receipt,Item / 1,tea / 2,tea / 1,jam"))
    done = subprocess.run([sys.executable, "-c", OUTLIVING, till], capture_output=True, text=True)
    assert done.stdout.split() == ["2", "2"], done.stderr


def test_most_cells_decide_whether_a_column_has_lists(save):
    lists = """id,item / 1,"['tea', 'jam']" / 2,NA / 3,"['bun', 'tea']\""""
    assert read(save(text(lists))) == [{"tea", "jam"}, set(), {"bun", "tea"}]
    names = 'Receipt,Item / 1,"rolls, buns" / 2,[none] / 3,"tea, green"'
    assert "--item-separator" in refusal(save(text(names)))


def test_the_description_of_an_arff_table_follows_the_flag(save):
    table = "@relation r / @attribute sky {sun,rain} / @attribute walk {yes,no} / @data / sun,yes"
    reader = incmine.read_transactions(save(text(table)), format="onehot")
    assert sets(reader) == [{"sky=sun", "walk"}]
    assert "a one-hot table" in reader.description


def test_the_advice_to_repeat_exclude_drops_no_item(save):
    reader = incmine.read_transactions(save(text("tea,jam / tea")), exclude="Tea,jam")
    assert sets(reader) == [{"tea", "jam"}, {"tea"}]
    assert "give --exclude 'Tea' --exclude 'jam'" in reader.description


@pytest.mark.parametrize(
    ("formula", "message"),
    [("=B2", "formula in cell B4 has no saved value"), ("#REF!", "cell B4 holds the error #REF!")],
)
def test_a_cell_of_a_workbook_with_no_value_is_named(tmp_path, formula, message):
    book = openpyxl.Workbook()
    for row in (["Receipt", "Item"], [1, "tea"], [], [2, formula]):
        book.active.append(row)
    book.active["C2"].number_format = "0.00"  # empty, and yet stored
    book.save(tmp_path / "till.xlsx")
    assert message in refusal(tmp_path / "till.xlsx")


def test_formulas_with_saved_values(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "till.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Receipt", "Item"])
        sheet.write_column(1, 0, [1, 1, 1])
        sheet.write_formula("B2", '="tea"', None, "tea")
        sheet.write_formula("B3", "=NA()", None, "#N/A")
        sheet.write_blank("B4", None, book.add_format({"bold": True}))
    reader = incmine.read_transactions(tmp_path / "till.xlsx")
    assert sets(reader) == [{"tea"}]
    assert "#N/A, as in cell B3, is read as empty" in reader.description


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


@pytest.mark.parametrize(
    ("where", "absent"),
    [
        ("Land=uk", ["'uk' never occurred in Land; did you mean 'UK'?"]),
        ("Land!=UK,Frnace", ["'Frnace' never occurred in Land; did you mean 'France'?"]),
        ({"Receipt": [1, 7]}, ["'7' never occurred in Receipt"]),
        ("Land=Korea, South", []),
        ("Land==UK,France", []),
        ("Land!=", []),
    ],
)
def test_a_value_of_where_that_no_row_has_is_named(save, where, absent):
    path = save(
        text('Receipt,Item,Land / 1,tea,UK / 2,jam,France / 3,bun,"Korea, South" / 1,oat,UK')
    )
    for source in (path, pd.read_csv(path)):
        reader = incmine.read_transactions(source, where=where)
        sets(reader)
        assert [
            note.partition("(where=): ")[2] for note in reader.notes if "never" in note
        ] == absent


def test_a_description_counts_no_column_that_is_left_out(tmp_path):
    table = pa.table({"trace": [f"t{n}" for n in range(30)], "town": ["north", "south"] * 15})
    pq.write_table(table, tmp_path / "part-0.parquet")
    reader = incmine.read_transactions(tmp_path, format="categorical")
    assert sets(reader)[0] == {"town=north"}
    how, note = reader.description.splitlines()
    assert how.endswith(": 1 Parquet file, a categorical table")
    assert "left out trace" in note
