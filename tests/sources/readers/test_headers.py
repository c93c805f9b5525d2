"""Headers, titles and questions: a row like the data is never skipped, and a flag is obeyed."""

import pandas as pd
import pytest

import incmine
from reading import counts, read, refusal, sets, text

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
    for units in ("kg,-,-", "-,-,-"):
        assert read(save(text(f"tea,jam,bun / {units} / 1,1,0 / 1,0,1 / 1,1,1"))) == sets(reader)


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


def test_the_advice_for_a_data_frame_works():
    frame = pd.DataFrame({"Kunde": ["anna", "anna"], "Ware": ["Brot", "Milch"]})
    with pytest.raises(incmine.InputError, match=r"item=.*read_transactions\(table"):
        incmine.mine(frame)
    result = incmine.mine(incmine.read_transactions(frame, key="Kunde", item="Ware"))
    assert result.count(["Brot", "Milch"]) == 1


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
