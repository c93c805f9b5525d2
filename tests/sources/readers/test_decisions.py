"""What is fixed about the columns of a stream is saved with its checkpoint."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import incmine
from helpers import mine
from released.cases import FILES, TABLE_FLAGS, TABLES

FLAGS = f"{TABLE_FLAGS} --checkpoint saved"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def learnt():
    result = incmine.load("saved").result()
    return {x.items[0]: x.count for x in result.frequent() if len(x.items) == 1}


def test_the_edges_of_the_first_day_hold_on_the_second():
    for name, ages in {"mon.csv": range(0, 80, 2), "tue.csv": range(100, 140, 2)}.items():
        Path(name).write_text("town,age\n" + "".join(f"a,{age}\n" for age in ages))
        mine(f"{name} --format categorical --bins 2 {FLAGS}")
    assert learnt() == {"town=a": 60, "age=(-inf, 40)": 20, "age=[40, inf)": 40}


def test_a_folder_of_parts_is_learnt_once():
    Path("sales").mkdir()
    for n, item in enumerate(["tea", "jam"]):
        pq.write_table(pa.table({"receipt": [1], "item": [item]}), f"sales/part-{n}.parquet")
    mine(f"sales/part-0.parquet sales/part-1.parquet {FLAGS}")
    mine(f"sales {FLAGS}")
    assert (incmine.load("saved").n_seen, learnt()) == (1, {"tea": 1, "jam": 1})


@pytest.mark.parametrize(
    ("name", "row", "expected"),
    [
        ("people.csv", "22.0,True", {"age=22.0": 2, "alone=True": 21}),
        ("walks.arff", "rain,yes,25", {"walk": 21, "degrees": 41, "sky=rain": 21}),
        ("returns.csv", "40,tea,1", {"tea": 21}),
    ],
)
def test_a_released_checkpoint_keeps_its_items(name, row, expected):
    """Each has learnt the 40 rows of its input."""
    shutil.copy(FILES / "checkpoints" / f"{name}.incmine", "saved")
    Path(name).write_text((FILES / "inputs" / name).read_text() + row + "\n")
    for _ in range(2):
        mine(f"{name} {TABLES[name][0]} {FLAGS}")
        assert incmine.load("saved").n_seen == 41
        assert learnt().items() >= expected.items()
