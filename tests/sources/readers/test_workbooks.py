"""Excel workbooks."""

from datetime import datetime

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import incmine
from reading import read, refusal, sets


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


def test_a_receipt_number_in_merged_cells(tmp_path):
    frame = pd.DataFrame({"Receipt": [1, 1, 2], "Item": ["tea", "jam", "tea"], "Qty": 1})
    frame.set_index(["Receipt", "Item"]).to_excel(tmp_path / "till.xlsx")
    assert "fill the key down" in refusal(tmp_path / "till.xlsx")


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


@pytest.mark.parametrize("bad", ["=B2", "#REF!"])
def test_a_bad_cell_stops_the_run_only_in_a_column_that_is_used(tmp_path, bad):
    book, path = openpyxl.Workbook(), tmp_path / "till.xlsx"
    for row in (["Receipt", "Item", "Qty", "Price"], [1, "tea", 1, bad], [1, "jam", bad, 2]):
        book.active.append([None, *row])
    book.save(path)
    assert "cell D3" in refusal(path)
    assert "cell E2" in refusal(path, header=False, format="baskets")
    assert read(path, ignore="Qty") == [{"tea", "jam"}]


def test_a_workbook_without_formulas_is_opened_once(tmp_path, monkeypatch):
    book, opened, load = openpyxl.Workbook(), [], openpyxl.load_workbook
    book.active.append(["tea", "jam"])
    book.active["C1"].number_format = "0.00"  # empty, and yet stored
    book.save(tmp_path / "baskets.xlsx")
    monkeypatch.setattr(
        openpyxl, "load_workbook", lambda *a, **k: opened.append(a) or load(*a, **k)
    )
    assert (read(tmp_path / "baskets.xlsx"), len(opened)) == ([{"tea", "jam"}], 1)


@pytest.mark.parametrize("mark", ",;")
def test_a_text_file_that_stands_in_one_column(tmp_path, mark):
    rows = [row.replace(",", mark) for row in ("Receipt,Item", "1,ice cream", "1,jam", "2,tea")]
    pd.DataFrame(rows).to_excel(path := tmp_path / "till.xlsx", header=False, index=False)
    assert read(path) == read(path, separator=mark) == [{"ice cream", "jam"}, {"tea"}]
