"""Which rows make a receipt, in files and in tables of any kind."""

import subprocess
import sys

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import incmine
from reading import SCATTERED, read, refusal, sets, text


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


class Sales(pd.DataFrame):
    pass


def test_receipts_in_any_table_are_joined_as_in_a_file():
    table = pa.table(SCATTERED)
    relation, stream = duckdb.from_arrow(table), table.to_reader(1)
    for source in (relation, relation, stream, Sales(SCATTERED)):
        assert sets(incmine.batches(source)) == [{"tea", "bun"}, {"jam"}]
    assert "can be read only once" in refusal(stream)


@pytest.mark.parametrize("index", [["Receipt"], ["Receipt", "Item"]])
def test_receipts_in_the_index_of_a_frame(save, index):
    frame = pd.DataFrame({"Receipt": [1, 1, 2], "Item": ["tea", "jam", "tea"]}).set_index(index)
    assert read(frame) == read(save(frame.to_csv())) == [{"tea", "jam"}, {"tea"}]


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
