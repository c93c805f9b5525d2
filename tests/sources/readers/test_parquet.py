"""Folders of Parquet parts, and Parquet on a pipe."""

import io
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reading import SCATTERED, read, refusal, text


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    table = pa.table(SCATTERED)
    for n, day in enumerate(["mon", "mon", "tue"]):
        (tmp_path / f"shift={day}").mkdir(exist_ok=True)
        pq.write_table(table[n : n + 1], tmp_path / f"shift={day}/part-0000{n}.snappy.parquet")
    (tmp_path / "_SUCCESS").touch()
    pq.write_table(table, tmp_path / ".draft.parquet")
    assert read(tmp_path) == read(*sorted(tmp_path.glob("*/part*"))) == [{"tea", "bun"}, {"jam"}]
    assert read(tmp_path, where={"shift": "mon"}) == [{"tea"}, {"jam"}]


def test_parquet_from_a_pipe_is_closed_before_it_is_opened_again(monkeypatch):
    """Windows lets only one handle have a temporary file."""
    file, opened, os_file = io.BytesIO(), [], pa.OSFile
    pq.write_table(pa.table(SCATTERED), file)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(file.getvalue())))
    monkeypatch.setattr("shutil.copyfileobj", lambda a, b: (b.write(a.read()), opened.append(b)))
    monkeypatch.setattr(pa, "OSFile", lambda path: os_file(path) if opened[0].closed else None)
    assert read("-") == [{"tea", "bun"}, {"jam"}]


@pytest.mark.parametrize("damage", [b"", b"\0" * 100])
def test_a_damaged_part_is_not_passed_over(tmp_path, damage):
    pq.write_table(pa.table({"Receipt": [1], "Item": ["tea"]}), tmp_path / "part-0.parquet")
    (tmp_path / "part-1.parquet").write_bytes(damage)
    assert "part-1.parquet" in refusal(tmp_path)


def test_a_subfolder_keeps_its_leading_zeros(tmp_path):
    frame = pd.DataFrame({"Receipt": [1, 2], "Item": [5, 7], "shop": ["01", "12"]})
    frame.to_parquet(tmp_path / "sales", partition_cols=["shop", "Item"])
    assert read(tmp_path / "sales", where="shop=01") == read(frame, where="shop=01") == [{5}]


def test_a_file_of_another_kind_among_the_parts_is_not_passed_over(tmp_path):
    pq.write_table(pa.table({"Receipt": [1], "Item": ["tea"]}), tmp_path / "part-0.parquet")
    for name in ("_SUCCESS", "part-0.parquet.crc", "README.md", "late.csv"):
        (tmp_path / name).write_text(text("Receipt,Item / 2,jam"))
    assert "late.csv is none" in refusal(tmp_path)
    (tmp_path / "late.csv").rename(tmp_path / "_late.csv")
    assert read(tmp_path) == [{"tea"}]


def test_polars_keeps_the_column_of_the_subfolders_in_the_parts_too(tmp_path):
    frame = pl.DataFrame({"Receipt": [1, 1, 2], "Item": ["a/b", "jam", "tea"]})
    frame.write_parquet(tmp_path / "sales", partition_by=["Receipt", "Item"])
    assert read(tmp_path / "sales") == read(frame) == [{"a/b", "jam"}, {"tea"}]
