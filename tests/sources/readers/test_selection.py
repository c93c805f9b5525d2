"""`--where` and `--exclude`."""

import pandas as pd
import pytest

import incmine
from reading import read, refusal, sets, text


def test_an_excluded_item_that_never_occurred_is_named(save):
    path = save(text("Bread,Coffee / Tea,Coffee,Bread / Tea"))
    reader = incmine.read_transactions(path, exclude=["Bread,Coffee", "tea"])
    list(reader)
    assert "give --exclude 'Bread' --exclude 'Coffee'" in reader.description
    assert "'tea' never occurred; did you mean 'Tea'?" in reader.description
    reader = incmine.read_transactions(path, exclude="Tea")
    assert (sets(reader)[2], reader.notes) == (set(), [])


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


@pytest.mark.parametrize("where", ["Date=2024-03-02", "Date==2024-03-02", "Date!=2024-03-01"])
def test_where_finds_a_day_in_a_frame_as_in_its_file(save, where):
    days = pd.to_datetime(["2024-03-01", "2024-03-02"])
    frame = pd.DataFrame({"Date": days, "Receipt": [1, 2], "Item": ["tea", "jam"]})
    assert read(frame, where=where) == read(save(frame.to_csv()), where=where) == [{"jam"}]


def test_the_advice_to_repeat_exclude_drops_no_item(save):
    reader = incmine.read_transactions(save(text("tea,jam / tea")), exclude="Tea,jam")
    assert sets(reader) == [{"tea", "jam"}, {"tea"}]
    assert "give --exclude 'Tea' --exclude 'jam'" in reader.description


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
