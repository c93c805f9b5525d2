"""Baskets that are written in one cell."""

import pandas as pd
import pytest

from reading import counts, read, refusal, text


def test_a_lone_column_of_transactions(save):
    assert counts(read(save(text('Transaction / "tea,jam" / "tea,jam" / "tea,bun"'))))["tea"] == 3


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


def test_one_column_of_baskets_under_the_name_of_a_receipt(save):
    found = read(save(text('Order / "tea,jam" / tea / "bun,tea"')))
    assert found == [{"tea", "jam"}, {"tea"}, {"bun", "tea"}]


def test_most_cells_decide_whether_a_column_has_lists(save):
    lists = """id,item / 1,"['tea', 'jam']" / 2,NA / 3,"['bun', 'tea']\""""
    assert read(save(text(lists))) == [{"tea", "jam"}, set(), {"bun", "tea"}]
    names = 'Receipt,Item / 1,"rolls, buns" / 2,[none] / 3,"tea, green"'
    assert "--item-separator" in refusal(save(text(names)))
