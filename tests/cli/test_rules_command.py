"""`incmine rules`, `incmine mine` with no support, and output for colleagues."""

import json
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import incmine
from helpers import run, write_jsonl
from incmine.output import workbook

OLD, NEW = [["tea", "milk"]] * 4 + [["Coffee"]] * 3, [["beer", "=1+1"]] * 2 + [["Coffee"], [7]]
RARE = [["pen", "ink", "pad"]] * 6
BASKETS = OLD * 20 + RARE + NEW * 25


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl("b.jsonl", BASKETS)


def records(command):
    return [json.loads(line) for line in run(f"{command} --to jsonl").stdout.splitlines()]


def fields(rules):
    return [
        rule._asdict()
        | {"antecedent": list(rule.antecedent), "consequent": list(rule.consequent)}
        | {"leverage": pytest.approx(rule.leverage), "p_value": rule.p_value, "exact": True}
        for rule in rules
    ]


def test_the_rules_of_a_file_a_window_and_a_checkpoint():
    assert records("rules b.jsonl") == fields(incmine.best_rules(BASKETS))
    assert records("rules b.jsonl --top 1 --consequent pen") == fields(
        incmine.best_rules(BASKETS, 1, "pen")
    )
    assert len(records("rules b.jsonl --containing ink --min-lift 5 --alpha 1% -m 2")) == 2
    last = fields(incmine.best_rules(BASKETS[-82:]))
    assert records("rules b.jsonl -l 41 -w 2") == last != []
    slides = records("rules b.jsonl -l 41 -w 2 --every-slide --top 1")
    assert [(row["stop"], row["antecedent"]) for row in slides][::5] == [
        (41, ["milk"]),
        (246, ["=1+1"]),
    ]
    run("mine b.jsonl -l 41 -w 2 --checkpoint c")
    stored = Path("c").read_bytes()
    assert records("rules c") == last
    assert Path("c").read_bytes() == stored
    assert "give it alone" in run("rules c -w 3", 2).stderr


def test_top_with_no_support_is_the_true_top():
    def first(flags, field="items"):
        return [row[field] for row in records(f"mine b.jsonl {flags}")]

    assert first("--top 1 --min-length 3") == [["ink", "pad", "pen"]]
    assert first("--top 1 --min-length 3 -s 10%") == []
    assert first("--top 2 --containing pen --show frequent") == [["pen"], ["ink", "pen"]]
    assert first("--top 5 --show rules", "count") == [80, 80, 50, 50, 6]
    assert first("--top 1 -l 123 -w 1 --every-slide", "count") == [72, 50]
    assert first("--top 9 --checkpoint c") == first("--min-count 1")
    assert records("show c --top 9") == records("mine b.jsonl --top 9")


def test_a_top_that_cannot_be_filled_names_a_threshold_that_works():
    write_jsonl(
        "wide.jsonl", [*BASKETS, *[[n, -n] for n in range(200, 230)] * 2, list(range(100, 150))]
    )
    command = "mine wide.jsonl --show rules --significant --top 20 --alpha 1e-9"
    error = run(command, 1).stderr
    assert "use incmine rules" in error
    found, flag = re.search(r"found (\d+) rules.*(--min-count \d+)", error).groups()
    assert len(records(f"{command} {flag}")) == int(found)


def test_the_filters_of_rules():
    found = records("mine b.jsonl -s 1% --show rules --significant --min-lift 10 --antecedent pen")
    assert [(row["antecedent"], row["consequent"]) for row in found] == [
        (["pen"], ["ink"]),
        (["pen"], ["pad"]),
    ]
    assert all(row["p_value"] < 1e-11 for row in found)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("mine b.jsonl -s 50%", 0, "no item is frequent; the best (Coffee) reaches 34.5%"),
        ("mine b.jsonl -s 33% --show rules", 0, "the best (milk, tea) reaches 32.5%"),
        ("mine b.jsonl -s 50% -a incmine", 0, "no item is frequent; try a lower -s"),
        ("mine b.jsonl --show rules --min-lift 9", 0, "the highest lift is 4.92"),
        ("mine b.jsonl --top 3 --min-length 4", 0, "no transaction holds a set of 4 items"),
        ("mine b.jsonl --show rules -m 1", 0, "-m 1 allows no pair"),
        ("mine b.jsonl --containing pen", 0, "'pen' is in no frequent itemset"),
        ("mine b.jsonl --top 2 --containing Pen", 0, "'Pen' does not occur; did you mean 'pen'?"),
        ("rules b.jsonl --consequent coffee", 1, "'coffee' never occurred; did you mean 'Coffee'?"),
        ("rules b.jsonl --consequent tea -l 41 -w 1", 0, "'tea' does not occur"),
        ("rules b.jsonl --consequent 7", 0, "no such pair of items"),
        ("report b.jsonl --follow coffee", 0, "'coffee' never occurred; did you mean 'Coffee'?"),
        ("report b.jsonl --follow pen", 0, "pen was never frequent"),
        ("mine b.jsonl -a incmine --show rules --significant", 1, "needs true counts"),
        ("mine b.jsonl --show rules --alpha 0.1", 2, "goes with --significant"),
        ("rules b.jsonl --alpha 5", 2, "above 0 and below 1"),
        ("rules b.jsonl --top 0", 2, "--top"),
        ("rules b.jsonl -o x.pdf", 1, "cannot write x.pdf as .pdf"),
        ("mine b.jsonl -o x.csv.gz", 1, "cannot write x.csv.gz as .gz"),
        ("report b.jsonl -o x.pdf", 1, "one of .html, .txt, .jsonl"),
        ("report b.jsonl -o x.csv", 1, "one of .html, .txt, .jsonl"),
    ],
)
def test_a_run_says_what_went_wrong_or_what_would_give_an_answer(command, status, message):
    assert message in run(command, status).stderr
    assert [path.name for path in Path().iterdir()] == ["b.jsonl"]


def test_the_checkpoint_of_an_approximate_miner_is_refused():
    run("mine b.jsonl -a incmine --checkpoint c")
    assert "needs true counts" in run("rules c", 1).stderr


def test_a_workbook_has_readable_cells_and_no_formula():
    run("rules b.jsonl -o r.xlsx")
    book, rule = openpyxl.load_workbook("r.xlsx"), incmine.best_rules(BASKETS)[1]
    headings, _, row, *_ = book["rules"].values
    assert headings[:2] + headings[-3:] == (
        "antecedent",
        "consequent",
        "leverage",
        "p_value",
        "exact",
    )
    assert row == pytest.approx(("=1+1", "beer", *rule[2:], rule.leverage, rule.p_value, True))
    assert book["rules"]["D2"].number_format == "0.00%"
    assert "246 transactions" in book["about"]["A1"].value

    write_jsonl(
        "odd.jsonl", [[item] for item in ["#N/A", "=A1", "@x", "a\x07", "a_x0041_", 10**18]]
    )
    run("mine odd.jsonl -l 3 -w 1 --every-slide -o odd.xlsx")
    cells = openpyxl.load_workbook("odd.xlsx")["itemsets"]["A"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    texts = [openpyxl.utils.escape.unescape(cell.value) for cell in cells]
    assert texts == ["#N/A", "=A1", "@x", str(10**18), '"a\\u0007"', "a_x0041_"]


def test_what_a_workbook_cannot_hold_is_refused(monkeypatch):
    write_jsonl("long.jsonl", [["x" * 40_000]])
    assert "32,767 characters" in run("mine long.jsonl -o x.xlsx", 1).stderr
    monkeypatch.setattr(workbook, "MOST_ROWS", 2)
    assert "an Excel sheet holds 2 rows" in run("mine b.jsonl -o x.xlsx", 1).stderr
    assert not Path("x.xlsx").exists()


def test_a_page_has_every_row_as_text():
    write_jsonl("many.jsonl", [[f"<b>{n}"] for n in range(50)])
    run("mine many.jsonl -s 1% -o x.html")
    page = Path("x.html").read_text()
    assert page.startswith("<!DOCTYPE html>") and page.endswith("</html>\n")
    assert page.count("&lt;b&gt;") == 50 and "<b>" not in page


def test_heavy_libraries_are_imported_only_where_they_are_needed():
    program = """
import sys
from incmine.cli import main
def loaded(command):
    main(command.split(), standalone_mode=False)
    return {"numpy", "scipy.special", "scipy.linalg", "openpyxl", "sklearn"} & set(sys.modules)
assert loaded("--help") == loaded("rules --help") == set()
assert loaded("mine b.jsonl --show rules --top 2") == {"numpy"}
"""
    run("mine b.jsonl --show rules --top 2")  # the compiler itself imports scipy
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
