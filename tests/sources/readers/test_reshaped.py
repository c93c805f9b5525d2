"""Baskets as people type them, and tables as pandas, R and survey tools reshape them."""

import json
import random

import pandas as pd
import pytest

import incmine
from reading import read, refusal, sets, text

RNG = random.Random(0)
BASKETS = [
    RNG.sample(["tea", "jam", "bun", "oat", "ice cream", "ham"], n % 4 + 1) for n in range(30)
]
EXPECTED = list(map(set, BASKETS))
SALES = pd.DataFrame(
    [(n + 100, item, RNG.randint(1, 4)) for n, basket in enumerate(BASKETS) for item in basket],
    columns=["Receipt", "Item", "Qty"],
)


def lines(form):
    return "".join(form(n, basket) + "\n" for n, basket in enumerate(BASKETS, 1))


@pytest.mark.parametrize(
    "form",
    [
        lambda n, basket: repr(basket),
        lambda n, basket: repr(set(basket)),
        lambda n, basket: repr(tuple(basket)),
        lambda n, basket: "{" + ", ".join(basket) + "}",
        lambda n, basket: f"T{n}: " + ", ".join(basket),
        lambda n, basket: f"T{n}\t" + ",".join(basket),
        lambda n, basket: f"{n};" + ",".join(basket),
    ],
)
def test_a_basket_is_not_mined_with_its_brackets_or_its_number(save, form):
    assert read(save(lines(form))) == EXPECTED


@pytest.mark.parametrize("label", [lambda n: f"2024-03-{n // 3 + 1:02}", lambda n: f"guest {n}x"])
def test_a_date_or_a_name_before_each_basket_is_asked_about(save, label):
    path = save(lines(lambda n, basket: ",".join([label(n), *basket])))
    assert "--ignore 1" in refusal(path)
    assert read(path, ignore=1) == EXPECTED


def test_a_short_header_is_the_first_row_and_no_title(save):
    path = save("Name,Bought\n" + lines(lambda n, basket: ",".join([f"guest {n}x", *basket])))
    assert refusal(path, header=True).endswith("Its columns: Name, Bought")
    assert read(path, header=True, format="baskets", ignore="Name") == EXPECTED


def test_slots_under_any_numbered_name(save):
    frame = pd.DataFrame(BASKETS, columns=[f"Symptom_{n}" for n in range(1, 5)])
    for source in (save(frame.to_csv(index=False)), frame):
        assert "as baskets" in refusal(source)
        assert read(source, format="baskets") == EXPECTED


def test_the_quotes_of_write_table_in_r(save):
    rows = (f'"{n + 1}" {key} "{item}" {qty}' for n, key, item, qty in SALES.itertuples())
    table = text(" / ".join(['"Receipt" "Item" "Qty"', *rows]))
    assert "--separator" in refusal(path := save(table, "sales.csv"))
    assert read(path, separator="space") == read(save(table)) == EXPECTED


def test_a_pivot_table_of_quantities_is_not_categorical(save):
    pivot = SALES.pivot_table(index="Receipt", columns="Item", values="Qty")
    for source in (save(pivot.to_csv()), pivot):
        assert "onehot" in refusal(source)
        assert read(source, format="onehot") == EXPECTED
    totals = save(pd.crosstab(SALES.Receipt, SALES.Item, margins=True).to_csv())
    assert "line 32: a row of totals" in refusal(totals, format="onehot")


@pytest.mark.parametrize("kind", [int, bool])
def test_some_columns_of_a_one_hot_table(save, kind):
    frame = pd.crosstab(SALES.Receipt, SALES.Item).astype(kind)
    for source in (save(frame.to_csv()), frame):
        assert read(source, item="tea,jam") == [basket & {"tea", "jam"} for basket in EXPECTED]


def test_a_survey_with_three_rows_of_header(save):
    rows = "".join(f"{20 + n},{n % 3},{'ab'[n % 2]}\n" for n in range(30))
    labels = text("Your age?,Your children?,Your plan? / id one,id two,id three")
    options = {"header": True, "format": "categorical"}
    reader = incmine.read_transactions(save(f"age,kids,plan\n{labels}{rows}"), **options)
    assert sets(reader) == read(save(f"age,kids,plan\n{rows}", "clean.csv"), **options)
    assert "without the labels on line 2 and 3" in reader.description


def test_several_answers_in_one_cell(save):
    frame = pd.DataFrame({"town": "north", "buys": map("; ".join, BASKETS)})
    expected = [{"town=north", *(f"buys={item}" for item in basket)} for basket in BASKETS]
    for source in (save(frame.to_csv(index=False), "answers.csv"), frame):
        assert read(source, format="categorical", separator=",", item_separator=";") == expected


@pytest.mark.parametrize(
    "document",
    [
        *(SALES.to_json(orient=orient) for orient in ("split", "index", "table")),
        json.dumps({"data": SALES.to_dict("records")}),
        json.dumps({f"T{n}": basket for n, basket in enumerate(BASKETS)}),
    ],
    ids=["split", "index", "table", "wrapped", "by id"],
)
def test_a_table_in_one_json_object_is_not_one_transaction(save, document):
    assert "orient='records'" in refusal(save(document), format="categorical")
