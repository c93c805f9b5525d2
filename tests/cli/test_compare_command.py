"""`incmine compare`: its groups, its formats, and inputs that hold the same in different ways."""

import json
import random
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import incmine
from helpers import COMMAND, data_file, run, write_jsonl

A = [["tea", "bun"]] * 60 + [["bun"]] * 20 + [["=1+1"]] * 20
B = [["tea", "bun"]] * 10 + [["bun"]] * 90


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl("a.jsonl", A)
    write_jsonl("b.jsonl", B)


def records(arguments):
    lines = run(f"compare {arguments} --to jsonl").stdout.splitlines()
    return [json.loads(line, parse_constant=pytest.fail) for line in lines]


def counts(arguments):
    return [(*row["items"], row["count_a"], row["count_b"]) for row in records(arguments)]


def people(seed, n=1500):
    rng = random.Random(seed)
    return pd.DataFrame(
        {
            "age": [round(rng.gauss(40, 9), 1) for _ in range(n)],
            **{name: rng.choices(["low", "mid", "high"], k=n) for name in ("pay", "rent", "tax")},
        }
    )


FOUND = [("tea", 60, 10), ("=1+1", 20, 0)]


def test_json_has_the_fields_of_a_difference():
    tea, formula = (row._asdict() | {"items": list(row.items)} for row in incmine.compare(A, B))
    assert records("a.jsonl b.jsonl") == [tea, formula | {"ratio": None}]


@pytest.mark.parametrize("to", ["csv", "parquet", "xlsx"])
def test_tables_hold_the_same(to):
    run(f"compare a.jsonl b.jsonl -o out.{to}")
    frame = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": pd.read_excel}[to](f"out.{to}")
    expected = incmine.compare(A, B).to_pandas()
    assert tuple(frame) == incmine.Difference._fields
    pd.testing.assert_frame_equal(frame.iloc[:, 1:], expected.iloc[:, 1:], check_dtype=False)
    if to == "xlsx":
        cell = openpyxl.load_workbook("out.xlsx")["differences"]["A3"]
        assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_cut_table_says_so():
    done = run("compare a.jsonl b.jsonl --top 1")
    heading, names, row = done.stdout.splitlines()
    assert heading.startswith(
        "# the first 1 of 2 differences between a: a.jsonl (100 transactions)"
    )
    assert names.index("items") == row.index("tea")
    assert "the first 1 of 2" in done.stderr
    assert "the first 1 of 2 differences" in run("compare a.jsonl b.jsonl --top 1 --to html").stdout


def test_the_thresholds_and_why_there_is_no_answer():
    assert counts("a.jsonl b.jsonl -s 30%") == FOUND[:1]
    assert counts("a.jsonl b.jsonl --min-ratio 7") == FOUND[1:]
    assert counts("a.jsonl b.jsonl --alpha 1e-9 -m 1") == FOUND[:1]
    assert "no itemset is 7 times" in run("compare a.jsonl b.jsonl -s 30% --min-ratio 7").stderr


def test_standard_input_and_checkpoints():
    for name in "ab":
        run(f"mine {name}.jsonl --checkpoint {name}.incmine")
    assert counts("a.incmine b.incmine") == counts("a.jsonl b.incmine") == FOUND
    assert counts("a.incmine --split tea") == counts("a.jsonl --split tea") != []
    command = [*COMMAND, "compare", "-", "b.jsonl"]
    done = subprocess.run(command, input=Path("a.jsonl").read_bytes(), capture_output=True)
    assert done.stdout.decode() == run("compare a.jsonl b.jsonl").stdout.replace(
        "a.jsonl", "standard input"
    )


def test_a_checkpoint_is_split_by_a_condition_on_its_items():
    write_jsonl("all.jsonl", [[*x, "status=500"] for x in A] + [[*x, "status=200"] for x in B])
    run("mine all.jsonl --checkpoint all.incmine")
    for condition in "=500", "=500,503", "!=200":
        assert counts(f"all.incmine --split status{condition}") == FOUND
    assert "'503' never occurred" in run("compare all.incmine --split status=500,503").stderr


def test_one_input_in_several_files_is_divided_by_a_field_or_a_time():
    before = {"status": 500, "time": "2024-03-01T23:59:59+01:00"}
    after = {"status": 200, "time": "2024-03-02T00:00:00+01:00"}
    write_jsonl("1.jsonl", [before | {"items": items} for items in A])
    write_jsonl("2.jsonl", [after | {"items": items} for items in B])
    for division in (
        "--split Status=500,503",
        "--split status!=200",
        "--split weekday=FRI --timezone Europe/Madrid",
        "--split-at '2 Mar 2024' --timezone Europe/Madrid",
        "--split-at '01/03/2024 23:00' --date-order dmy --timezone UTC",
    ):
        assert counts(f"2.jsonl 1.jsonl {division}") == FOUND
    late = run("compare 1.jsonl 2.jsonl --split-at 2024-03-02 --timezone UTC", 1).stderr
    assert "the times run from 2024-03-01 22:59:59 to 2024-03-01 23:00" in late
    assert "did you mean '500'?" in run("compare 1.jsonl --split status=5000", 1).stderr
    assert "names of days" in run("compare 1.jsonl --split weekday=s", 1).stderr


def test_equal_tables_do_not_differ_by_their_bins_or_their_spelling():
    people(0).to_csv("a.csv", index=False)
    people(1).to_parquet("b.parquet")
    people(2).to_csv("c.csv", index=False, sep=";", decimal=",")
    assert counts("a.csv b.parquet") == counts("a.csv c.csv") == counts("c.csv a.csv") == []
    people(1).eval("age = age + 9").to_csv("older.csv", index=False)
    assert {row[1] // 50 for row in counts("a.csv older.csv")} == {7}  # a quarter of a's rows


def test_checkpoints_do_not_differ_by_their_bins():
    for seed, name in enumerate("ab"):
        people(seed).to_csv(f"{name}.csv", index=False)
        run(f"mine {name}.csv --checkpoint {name}.incmine")
    assert counts("a.incmine b.incmine") == counts("a.csv b.incmine") == []
    assert "their bins differ: age" in run("compare a.incmine b.incmine").stderr


@pytest.mark.parametrize("order", ["a.csv b.csv", "b.csv a.csv"])
def test_a_column_that_one_table_lacks_is_left_out_of_both(order):
    people(0).assign(town=["north", "south"] * 750).to_csv("a.csv", index=False)
    people(1).to_csv("b.csv", index=False)
    assert counts(order) == []
    assert "since b.csv has no items from there: town" in run(f"compare {order}").stderr
    with pytest.warns(UserWarning, match="town"):
        assert not len(incmine.compare(*map(pd.read_csv, order.split())))


def test_a_product_or_a_field_on_one_side_is_a_difference():
    Path("a.csv").write_text("tea,jam,bun\n" + "1,0,1\n0,1,0\n" * 20)
    Path("b.csv").write_text("tea,jam\n" + "1,0\n0,1\n" * 20)
    assert counts("a.csv b.csv") == [("bun", 20, 0)]
    events = people(0, 100).to_dict("records")
    write_jsonl("a.jsonl", events)
    write_jsonl("b.jsonl", [event | {"error": "disk"} for event in events])
    assert counts("a.jsonl b.jsonl") == [("error=disk", 0, 100)]


def test_a_number_in_a_text_file_is_the_text_in_json():
    Path("a.dat").write_text("39 7\n39\n" * 30)
    write_jsonl("b.jsonl", [["39", "7"], ["39"]] * 30)
    assert counts("a.dat b.jsonl") == counts("b.jsonl a.dat") == []


def test_inputs_that_are_read_differently_are_refused_with_advice_that_works():
    rng = random.Random(0)
    for name, values in ("a", "01"), ("b", "012"):
        rows = (",".join(rng.choices(values, k=3)) + "\n" for _ in range(100))
        Path(f"{name}.csv").write_text("tea,jam,bun\n" + "".join(rows).replace("2", "many"))
    assert "give --format" in run("compare a.csv b.csv", 1).stderr
    assert "tea=many" in run("compare a.csv b.csv --format categorical").stdout
    assert "no item in common" in run("compare a.jsonl b.csv", 1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("a.jsonl", 2, "two inputs"),
        ("a.jsonl ./a.jsonl", 2, "twice"),
        ("- -", 2, "twice"),
        ("a.jsonl b.jsonl --to spmf", 2, "SPMF"),
        ("a.jsonl b.jsonl -o b.jsonl", 2, "overwrite"),
        ("a.jsonl --split tea --split-at 2024-01-01", 2, "not both"),
        ("a.jsonl b.jsonl -s 5", 1, "--min-support"),
        ("a.jsonl --split-at 10:30", 1, "needs a date"),
        ("a.jsonl --split-at 2024-01-01", 1, "have no times"),
        ("a.jsonl --split Tea", 1, "did you mean 'tea'"),
        ("a.jsonl b.jsonl --memory-limit 1k", 1, "memory limit"),
    ],
)
def test_misuse_is_named(arguments, status, message):
    assert message in run(f"compare {arguments}", status).stderr


def test_the_bakerys_weekends():
    bakery = f"'{data_file('BreadBasket_DMS.csv')}' --split weekday=sat,sun"
    found = counts(bakery)
    assert found[0] == ("Scone", 203, 124)
    assert ("Soup", 70, 256) in found
    assert "(3,332 transactions) and b: the rest (6,199" in run(f"compare {bakery}").stdout
