"""A process on a pipe: what is on disk, the wall clock, bad rows, and `incmine show`."""

import csv
import json
import signal
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import incmine
from helpers import COMMAND, mine
from incmine.cli import main

TILL = "Receipt,Item\n1,bread\n1,jam\n2,tea\n3,bread\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(arguments, text=None):
    return CliRunner().invoke(main, arguments, input=text, catch_exceptions=False)


def counts(output):
    return {
        " ".join(map(str, r["items"])): r["count"] for r in map(json.loads, output.splitlines())
    }


def shown():
    return counts(command("show state --to jsonl").stdout)


@contextmanager
def listening(flags, text):
    """A process that has been sent `text`, on a pipe that stays open."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    arguments = [*COMMAND, "mine", "-", "--checkpoint", "state", *flags.split()]
    with subprocess.Popen(arguments, **pipes, bufsize=0) as child:
        try:
            child.stdin.write(text.encode())
            yield child
        finally:
            child.kill()


def wait_until(is_done):
    deadline = time.monotonic() + 120
    while not (Path("state").exists() and is_done()):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for(n_seen):
    wait_until(lambda: incmine.load("state").n_seen == n_seen)


def test_a_quiet_pipe_is_on_disk_can_be_shown_and_has_one_writer():
    Path("more.dat").write_text("7 8\n")
    with listening("", "1 2\n" * 2500):
        wait_for(2500)
        assert shown() == {"1 2": 2500}
        second = mine("more.dat --checkpoint state")
        assert second.exit_code == 1 and "another run is writing state" in second.stderr
    assert incmine.load("state").n_seen == 2500
    assert "covered 2,501" in mine("more.dat --checkpoint state").stderr


def test_show_takes_the_flags_for_results_and_writes_nothing():
    Path("till.csv").write_text(TILL)
    mine("till.csv --checkpoint state -l 2")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    flags = "--show rules --min-confidence 0.9 --to csv"
    assert command(f"show state {flags}").stdout == mine(f"till.csv {flags}").stdout
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    for arguments, message in [("till.csv", "not a saved miner"), ("state -o state", "overwrite")]:
        run = command(f"show {arguments}")
        assert run.exit_code and message in run.stderr


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_open_receipt_and_the_slides_outlive_a_signal(ending):
    flags = "-l 2 --every-slide -o slides.csv"
    with listening(flags, TILL + "3,oat\n4,t") as child:
        wait_until(lambda: "bread oat" in shown() and "tea" in Path("slides.csv").read_text())
        child.send_signal(ending)
        assert child.wait() == (130 if ending == signal.SIGTERM else -ending)
    command(f"mine - --checkpoint state {flags}", "Receipt,Item\n3,jam\n4,tea\n")
    assert shown() == {"bread jam": 2, "tea": 2, "bread jam oat": 1}
    with Path("slides.csv").open() as file:
        assert sorted({row["stop"] for row in csv.DictReader(file)}) == ["2", "4"]


def measurements(numbers, kind):
    if kind == "csv":
        return "level,ms\n" + "".join(f"warn,{n * 37 % 101}.5\n" for n in numbers)
    return "".join(f'{{"level": "warn", "ms": {n * 37 % 101}.5}}\n' for n in numbers)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_rows_that_wait_for_their_bins_outlive_sigkill(kind):
    flags = "--format categorical"
    with listening(flags, measurements(range(50), kind) + measurements([7], kind)[-9:-3]):
        wait_for(50)
    command(f"mine - --checkpoint state {flags}", measurements(range(50, 80), kind))
    for numbers in range(50), range(50, 80):
        command(f"mine - --checkpoint calm {flags}", measurements(numbers, kind))
    assert shown() == counts(command("show calm --to jsonl").stdout)
    assert shown()["level=warn"] == 80 and len(shown()) > 1


def test_rows_that_wait_for_their_bins_keep_their_stamps_and_count_once():
    flags = "--stamp --wall-clock --segment-duration 1s -w 1000 --every-slide --to jsonl"
    with listening(f"{flags} --format categorical", measurements(range(30), "jsonl")) as child:
        wait_for(30)
        child.stdin.write(measurements(range(30, 50), "jsonl").encode())
        wait_for(50)
        time.sleep(2.1)
        output, _ = child.communicate(measurements(range(50, 120), "jsonl").encode())
    assert 50 in {json.loads(line)["stop"] for line in output.splitlines()}
    whole = command("mine - --format categorical --to jsonl", measurements(range(120), "jsonl"))
    assert shown() == counts(whole.stdout) and shown()["level=warn"] == 120


def test_sigterm_keeps_the_rows_that_wait_their_turn():
    with listening("-l 1 -w 50 --every-slide", "1 2\n" * 4000) as child:
        child.stdout.readline()
        child.terminate()
        assert child.communicate()[0].count(b"#") < 3000
    assert incmine.load("state").n_seen == 4000


@pytest.mark.parametrize("name", ["slides.jsonl", "slides.parquet"])
def test_a_bad_line_loses_nothing_before_it(name):
    run = command(f"mine - -l 2 --every-slide -o {name} --checkpoint state", "[1]\n" * 5 + "[\n")
    assert run.exit_code == 1 and "line 6" in run.stderr
    assert incmine.load("state").n_seen == 5
    if name.endswith("parquet"):
        assert pq.read_table(name)["stop"].to_pylist() == [2, 4]
    else:
        assert [json.loads(line)["stop"] for line in Path(name).read_text().splitlines()] == [2, 4]


def test_a_memory_error_loses_nothing_that_was_read():
    run = command("mine - -l 50 -w 99 --checkpoint state --memory-limit 4K", "1 2 3\n" * 600)
    assert run.exit_code == 1 and "memory limit" in run.stderr
    assert "covered 600" in command("show state --memory-limit 1G").stderr
    assert "covered 601" in command("mine - -l 50 -w 99 --checkpoint state", "1 2\n").stderr


def test_process_substitution_is_a_pipe_like_standard_input():
    line = f"{' '.join(COMMAND)} mine <(printf '1 2\\n1 3\\n') --checkpoint state"
    subprocess.run(["bash", "-ec", f"{line}; {line}"], check=True, capture_output=True)
    assert shown() == {"1": 4, "1 2": 2, "1 3": 2}


def test_the_wall_clock_ends_the_periods_of_stamped_receipts():
    began = datetime.now(UTC)
    flags = "--stamp --wall-clock --segment-duration 1s -w 1000 --every-slide --to jsonl"
    with listening(flags, TILL) as child:
        while (slide := json.loads(child.stdout.readline()))["stop"] < 3:
            pass
        assert began < datetime.fromisoformat(slide["period_end"]) <= datetime.now(UTC)
        child.stdin.write(b"4,tea\n")
        assert b"Error" not in child.communicate()[1]
    assert shown() == {"bread": 2, "tea": 2, "bread jam": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("- --wall-clock", "go with --segment-duration"),
        ("- --stamp --segment-duration 1h --time When", "in place of --time"),
        ("till.csv --stamp --segment-duration 1h", "for a pipe"),
        ("till.csv --as-new", "goes with --checkpoint"),
    ],
)
def test_flags_that_do_not_go_together(arguments, message):
    Path("till.csv").write_text(TILL)
    run = mine(arguments)
    assert run.exit_code == 2 and message in run.stderr


@pytest.mark.parametrize("source", ["-", "rows", "rows --checkpoint state"])
@pytest.mark.parametrize(
    ("flags", "header", "good", "bad"),
    [
        ("", b"", b'["tea", %d]', [b'["tea", ', b"{}", b"[1.5]", b'["\xff"]', b"\0\0"]),
        ("--item items", b"", b'{"items": ["tea", %d]}', [b"[1]", b'{"items": [1.5]}', b"{"]),
        ("--format zaki", b"", b"1 %d 1 7", [b"1 2 3 4", b"tea"]),
        ("--format baskets", b"", b"tea,%d", [b'"jam" and,tea', b"caf\xe9"]),
        ("--key Receipt --item Item", b"Receipt,Item\n", b"%d,tea", [b"5", b"5,tea,jam"]),
    ],
    ids=["lists", "objects", "zaki", "baskets", "till"],
)
def test_bad_rows_are_skipped_named_and_counted(source, flags, header, good, bad):
    lines = [good % number for number in range(40)]
    Path("clean").write_bytes(header + b"\n".join(lines) + b"\n")
    for at, line in enumerate(bad):
        lines.insert(10 + 3 * at, line)
    text = header + b"\n".join(lines) + b"\n"
    Path("rows").write_bytes(text)
    assert command(f"mine {source.split()[0]} {flags}", text).exit_code == 1
    run = command(f"mine {source} {flags} --min-count 1 --skip-bad-rows", text)
    assert run.stdout == mine(f"clean {flags} --min-count 1").stdout != ""
    assert f"skipped {len(bad)} bad rows" in run.stderr
    assert f"line {11 + bool(header)}: " in run.stderr
