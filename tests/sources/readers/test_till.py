"""Receipts, times and pipes."""

import csv
import os
import random
import subprocess
import sys
import tempfile
import threading
from datetime import UTC, datetime

import click
import pytest
from click.testing import CliRunner

import incmine
from helpers import data_file
from incmine.cli.reading import reading_options
from reading import read, sets, until_error


def times(*paths, **options):
    reader = incmine.read_transactions(*paths, **{"timezone": "UTC", "time": True, **options})
    return [time for batch in reader for time in batch.times.tolist()]


def micros(*fields):
    return round(datetime(*fields, tzinfo=UTC).timestamp() * 10**6)


@pytest.mark.short
@pytest.mark.parametrize("seed", range(12))
def test_receipts_equal_the_naive_grouping(save, tiny_chunks, seed):
    rng = random.Random(seed)
    items = ["a", "b", 1, 2**70, "bag", "'q", ""]
    rows = [
        (rng.choice("NS"), rng.randint(1, 25), rng.choice(items), rng.choice([-1, 0, 0.5, 1, 3]))
        for _ in range(rng.randint(1, 150))
    ]
    if seed % 3:
        rows.sort(key=lambda row: row[:2], reverse=seed % 3 == 2)
    expected = {}
    for shop, number, item, quantity in rows:
        expected.setdefault((shop, number), set()).update({item} if quantity > 0 else {None})
    expected = {
        key: items - {"bag", "", None} for key, items in expected.items() if items != {None}
    }
    path = save("shop,no,item,quantity\n" + "".join("{},{},{},{}\n".format(*row) for row in rows))
    reader = incmine.read_transactions(path, key=["shop", "no"], exclude=["bag"])
    assert sets(reader) == sets(reader) == list(expected.values())
    assert ("wherever they stand" in reader.description) == (seed % 3 == 0)


def test_grouping_can_be_cancelled_and_leaves_no_files(save, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def poll():
        if any(scratch.iterdir()):
            raise KeyboardInterrupt

    with incmine.cancellable(poll), pytest.raises(KeyboardInterrupt):
        read(save("order,item\n1,a\n2,b\n1,c\n"))
    assert not any(scratch.iterdir())


def test_files_are_grouped_one_by_one(save):
    paths = [save("order,item\n1,a\n2,b\n", "mon.csv"), save("item;order\nc;2\n", "tue.csv")]
    reader = incmine.read_transactions(*paths)
    assert sets(reader) == [{"a"}, {"b"}, {"c"}]
    assert len(reader.description.splitlines()) == 2
    assert reader.bytes_read == reader.total_bytes == sum(path.stat().st_size for path in paths)


@pytest.mark.parametrize(
    ("column", "one", "other"),
    [
        ("Date", "01/02/2024", "02/02/2024"),
        ("Store", "Leeds", "York"),
        ("timestamp", "2024-02-01 09:00", "2024-02-02 09:00"),
        ("timestamp", "1706778000", "1706864400"),
    ],
)
@pytest.mark.parametrize("between", ["", "{one},2,b\n"])
def test_receipt_numbers_that_restart(save, column, one, other, between):
    path = save(f"{column},Receipt,Item\n{one},1,a\n{between.format(one=one)}{other},1,c\n")
    for options in ({}, {"key": "receipt"}):
        with pytest.raises(incmine.InputError, match=f"Receipt 1 has {column} {other}, .*restart"):
            read(path, **options)
    assert read(path, key=f"{column},Receipt")[-1] == {"c"}
    assert read(path, merge_keys=True)[0] == {"a", "c"}


def test_a_receipt_may_take_a_while_and_a_customer_may_come_back(save):
    stamps = ["2024-02-01 23:58:10", "2024-02-01 23:59:50", "2024-02-02 00:00:05"]
    rows = "".join(f"{stamp},1,{item}\n" for stamp, item in zip(stamps, "abc", strict=True))
    assert read(save("time,receipt,item\n" + rows)) == [{"a", "b", "c"}]
    path = save("date,customer_id,item\n2024-02-01,1,a\n2024-03-01,1,b\n")
    assert read(path, key="customer_id") == [{"a", "b"}]


@pytest.mark.short
@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-21 18:30",
        "2024-03-21T18:30:00Z",
        "2024-03-21T19:30:00.000+01:00",
        "2024-03-21 13:30:00 -0500",
        "2024/3/21 18:30 UTC",
        "21/03/2024 18:30:00",
        "3/21/2024 6:30 PM",
        "21.03.2024, 18:30",
        "21-Mar-24 18:30",
        "March 21st, 2024 at 6:30 p.m.",
        "Thu, 21 Mar 2024 18:30:00 GMT",
        "Thu Mar 21 18:30:00 2024",
        "20240321T183000",
        "20240321183000",
        "1711045800",
        "1711045800.0",
        "1711045800000",
        "1711045800000000000",
    ],
)
def test_spellings_of_a_time(save, spelling):
    expected = micros(2024, 3, 21, 18, 30)
    assert times(save(f'order,time,item\n1,"{spelling}",a\n')) == [expected]
    mixed = f'order,time,item\n1,"{spelling}",a\n2,1 Jan 2025,b\n'
    assert times(save(mixed)) == [expected, micros(2025, 1, 1)]


def test_a_date_and_a_time_of_day_in_a_zone(save):
    path = save("Time,Date,Order,Item\n12:00:00.25,2024-01-15,1,a\n12:00,2024-07-15,2,b\n")
    expected = [micros(2024, 1, 15, 11, 0, 0, 250_000), micros(2024, 7, 15, 10)]
    assert times(path, timezone="Europe/Madrid") == expected
    assert times(path, timezone="Europe/Madrid", time=["date", "time"]) == expected
    assert times(path, timezone=None)[1] == datetime(2024, 7, 15, 12).timestamp() * 10**6
    with pytest.raises(incmine.InputError, match="line 2: a time needs one date"):
        times(path, time="time")


def test_the_order_of_day_and_month_is_never_guessed(save, tiny_chunks):
    text = "date,order,item\n" + "".join(f"01/02/2024,{n},a\n" for n in range(50))
    with pytest.raises(incmine.InputError, match=r"line 2: .*ambiguous.*--date-order dmy"):
        times(save(text))
    assert times(save(text), date_order="mdy")[0] == micros(2024, 1, 2)
    assert times(save(text + "13/02/2024,50,a\n"))[0] == micros(2024, 2, 1)
    assert times(save(text + "02/13/2024,50,a\n"))[0] == micros(2024, 1, 2)
    with pytest.raises(incmine.InputError, match=r"line 53: .*does not fit the order dmy"):
        times(save(text + "13/02/2024,50,a\n02/14/2024,51,a\n"))


@pytest.mark.parametrize("bad", ["", "soon", "2024-02-30", "2024-01-01 25:00", "nan", "45372"])
def test_a_bad_time(save, bad):
    with pytest.raises(incmine.InputError, match="line 3: "):
        times(save(f"order,date,item\n1,2024-01-01,a\n2,{bad},b\n"))


def naive_periods(events, seconds, cap=10**9):
    periods = {}
    for time, key, item in sorted(events, key=lambda event: event[0]):
        periods.setdefault((time // seconds, key), {})[item] = None
    for items in map(list, periods.values()):
        n = -(-len(items) // cap)
        for part in range(n):
            yield set(items[len(items) * part // n : len(items) * (part + 1) // n])


@pytest.mark.short
@pytest.mark.parametrize("seed", range(6))
def test_events_equal_the_naive_grouping_by_time(save, tiny_chunks, seed):
    rng = random.Random(seed)
    length, seconds = [("5m", 300), ("1d", 86_400)][seed % 2]
    events = [
        (10**9 + rng.randrange(10 * seconds), rng.randrange(3) * (seed > 3), rng.randrange(30))
        for _ in range(120)
    ]
    if seed < 2:
        events.sort(key=lambda event: event[0])
    path = save("timestamp,user,page\n" + "".join("{},{},{}\n".format(*e) for e in events))
    options = {"group_by_time": length, "timezone": "UTC", "key": "user" if seed > 3 else None}
    assert read(path, max_items=4, **options) == list(naive_periods(events, seconds, 4))
    stamps = times(path, **options)
    assert stamps == sorted(stamps)
    assert stamps[0] == min(events)[0] * 10**6


def test_movielens_as_in_the_thesis():
    path = data_file("movielens/ratings.csv")
    with path.open() as file:
        events = [(int(row[3]), 0, int(row[1])) for row in list(csv.reader(file))[1:]]
    assert read(path, group_by_time="5m", max_items=50) == list(naive_periods(events, 300, 50))


@pytest.fixture
def pipe(monkeypatch):
    """Standard input as a live pipe. One that is waited on for too long ends, and fails a test."""
    source, sink = os.pipe()
    with open(source) as stdin, open(sink, "wb", buffering=0) as writer:  # noqa: PTH123
        monkeypatch.setattr(sys, "stdin", stdin)
        timer = threading.Timer(60, writer.close)
        timer.start()
        yield writer
        timer.cancel()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (b"5\n", b"6 7\n"),
        (b"1 1 1 5\n2 2", b" 2 6 7\n"),
        (b"[5]\n", b"[6, 7]\n"),
        (b'{"order": 1, "items": [5]}\n', b'{"order": 2, "items": [6, 7]}\n'),
        (b"order,item\n1,5\n2,6\n", b"2,7\n1,8\n"),
        (b"id,5,6,7\n1,1,0,0\n", b"2,0,1,1\n"),
        (
            b"@relation r\n@attribute 5 {t}\n@attribute 6 {t}\n@attribute 7 {t}\n@data\nt,?,?\n",
            b"?,t,t\n",
        ),
    ],
)
def test_a_live_pipe_hands_over_what_has_arrived(pipe, first, second):
    reader = incmine.read_transactions("-")
    batches = iter(reader)
    pipe.write(first)
    assert sets([next(batches)]) == [{5}]
    pipe.write(second)
    assert sets([next(batches)]) == [{6, 7}]
    assert not pipe.closed
    assert reader.total_bytes is None
    assert reader.description.startswith("standard input: ")
    with pytest.raises(incmine.InputError, match="only once"):
        list(reader)


def test_a_slow_pipe_does_not_fix_its_bins_on_its_first_rows(pipe):
    rows = [b'{"ms": %d.5}\n' % n for n in range(100)]
    pipe.write(b"".join(rows[:2]))
    threading.Timer(0.6, pipe.write, [b"".join(rows[2:])]).start()
    reader = incmine.read_transactions("-", format="categorical", bins=2)
    assert sets([next(iter(reader))])[0] == {"ms=(-inf, 50)"}
    assert not pipe.closed


def test_a_pipe_must_be_in_order_of_time(pipe):
    pipe.write(b"time,item\n0,a\n10,b\n400,c\n20,d\n")
    before, message = until_error(incmine.read_transactions("-", group_by_time="5m"))
    assert before == [{"a", "b"}]
    assert "line 5: its time is in a period that has ended" in message


def test_the_flags_reach_the_reader(save):
    @click.command()
    @reading_options
    def command(reading):
        click.echo(sorted(reading.options))
        click.echo([sorted(basket) for basket in sets(reading.open())])

    path = save("x;7;1\nx;8;1\nx;9;1\ny;7;0\n")
    flags = ["--key", "1", "--item", "2", "--quantity", "3", "--exclude", "8", "--no-header"]
    assert CliRunner().invoke(command, [str(path), *flags]).output.splitlines() == [
        "['exclude', 'header', 'item', 'key', 'quantity']",
        "[[7, 9]]",
    ]


def test_heavy_libraries_are_loaded_only_when_needed(save):
    paths = [str(save("1 2\n", "a.dat")), str(save("order,item\n1,a\n2,b\n", "b.csv"))]
    script = f"""
import sys, incmine, incmine.cli.reading
def loaded():
    print(*(name for name in ("numba", "pyarrow", "pandas", "duckdb") if name in sys.modules))
loaded()
for path in {paths!r}:
    list(incmine.read_transactions(path))
    loaded()
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert output.splitlines() == ["", "numba", "numba pyarrow"]
