"""ARFF as Weka reads it."""

import pytest

import incmine
from reading import arff, read, refusal, sets, text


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


def test_the_description_of_an_arff_table_follows_the_flag(save):
    table = "@relation r / @attribute sky {sun,rain} / @attribute walk {yes,no} / @data / sun,yes"
    reader = incmine.read_transactions(save(text(table)), format="onehot")
    assert sets(reader) == [{"sky=sun", "walk"}]
    assert "a one-hot table" in reader.description
