"""`incmine mine`, as a user runs it."""

import csv
import io
import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from helpers import COMMAND, data_file, mine

TABLE_2_1 = "a b d e\nb c e\na b d e\na b c e\na b c d e\nb c d\n"
AWKWARD = ["=1+1", "<b>", 'a "b", c', "crème; brûlée", "007", 7]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.dat").write_text(TABLE_2_1.translate(str.maketrans("abcde", "12345")))
    (tmp_path / "odd.jsonl").write_text((json.dumps(AWKWARD) + "\n") * 2)


def records(run):
    assert run.exit_code == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def test_the_table_says_what_it_covers():
    run = mine("t.dat -s 50% --show maximal")
    assert run.stdout.splitlines() == [
        "# 2 itemsets in 6 transactions (1 to 6), count >= 3, exact",
        "count  support  items",
        "    3   50.00%  2, 3, 5",
        "    3   50.00%  1, 2, 4, 5",
    ]
    assert "covered 6 transactions" in run.stderr


def test_filters_and_top():
    run = mine(
        "t.dat --min-count 3 --show frequent --containing 1 --min-length 2 --top 2 --to jsonl"
    )
    assert [(r["items"], r["count"]) for r in records(run)] == [([1, 2], 4), ([1, 5], 4)]


def test_rules():
    flags = "--show rules --min-confidence 75% --consequent 1 --non-redundant --sort lift"
    assert records(mine(f"t.dat -s 0.5 {flags} --top 1 --to jsonl")) == [
        {
            "antecedent": [4, 5],
            "consequent": [1],
            "count": 3,
            "support": 0.5,
            "confidence": 1.0,
            "lift": 1.5,
            "exact": True,
        }
    ]


def test_groceries_has_15_rules():
    run = mine(f"'{data_file('groceries.csv')}' -s 1% --show rules --min-confidence 0.5")
    assert len([line for line in run.stdout.splitlines() if " -> " in line]) == 15


@pytest.mark.short
def test_items_are_the_same_after_every_export():
    expected = [7, *sorted(AWKWARD[:-1])]
    assert records(mine("odd.jsonl --to jsonl"))[0]["items"] == expected
    text = mine("odd.jsonl --to csv").stdout
    assert json.loads(next(csv.DictReader(io.StringIO(text)))["items"]) == expected
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
    assert mine("odd.jsonl -o out.parquet").exit_code == 0
    assert pq.read_table("out.parquet")["items"].to_pylist() == [list(map(str, expected))]
    names = [f"@ITEM={n}={item}" for n, item in enumerate(expected, 1)]
    assert mine("odd.jsonl --to spmf").stdout.splitlines() == [*names, "1 2 3 4 5 6 #SUP: 2"]


def test_spmf_rules():
    run = mine("t.dat -s 80% --show rules --to spmf")
    assert run.stdout.splitlines() == [
        "5 ==> 2 #SUP: 5 #CONF: 1.0",
        f"2 ==> 5 #SUP: 5 #CONF: {5 / 6}",
    ]


@pytest.mark.parametrize("show", ["closed", "rules"])
@pytest.mark.parametrize(
    ("to", "sign"),
    [
        ("table", "approximate"),
        ("spmf", "approximate"),
        ("jsonl", '"exact": false'),
        ("csv", ",false"),
    ],
)
def test_an_approximate_result_says_so(show, to, sign):
    assert sign in mine(f"t.dat -a incmine --show {show} --to {to}").stdout


def test_every_slide_and_the_tail():
    flags = "t.dat -l 4 -w 1 -s 1 --every-slide"
    expected = [([2, 5], 0, 4), ([2], 0, 6)]
    assert [
        (r["items"], r["start"], r["stop"]) for r in records(mine(f"{flags} --to jsonl"))
    ] == expected
    assert len(mine(f"{flags} --to csv").stdout.splitlines()) == 3
    mine(f"{flags} -o slides.parquet")
    assert pq.read_table("slides.parquet")["stop"].to_pylist() == [4, 6]


@pytest.mark.short
def test_a_time_window_finds_the_times_and_names_its_periods(tmp_path):
    rows = ["Date,Receipt,Item", "2024-03-01,1,tea", "2024-03-01,1,jam", "2024-03-02,2,tea"]
    (tmp_path / "till.csv").write_text("\n".join(rows))
    run = mine("till.csv --segment-duration 1d -w 1 --timezone UTC --every-slide --to jsonl")
    first = records(run)[0]
    assert (first["items"], first["period_end"]) == (["jam", "tea"], "2024-03-02T00:00:00+00:00")


def test_a_file_is_mined_whole_unless_a_window_is_asked_for(tmp_path):
    (tmp_path / "long.dat").write_text("1 2\n" * 12_000)
    assert "covered 12,000" in mine("long.dat").stderr
    assert "covered 10,000" in mine("long.dat -a exact").stderr


@pytest.mark.short
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t.dat -s 10", "--min-support is a share in (0, 1]"),
        ("t.dat -s lots", "not a share"),
        ("t.dat -w 0", "--window-size is a whole number"),
        ("t.dat -r 0.3", "ExactMiner has no --relaxation-rate"),
        ("t.dat -a apriori", "no miner named 'apriori'"),
        ("t.dat --min-confidence 0.5", "goes with --show rules"),
        ("t.dat --memory-limit 100", "count threshold of 1"),
        ("t.dat -o t.dat", "would overwrite"),
        ("t.dat -o nowhere/out.csv", "nowhere/out.csv: No such file"),
        ("missing.dat", "missing.dat"),
    ],
)
def test_bad_input_is_named(arguments, message):
    run = mine(arguments)
    assert run.exit_code != 0 and message in run.stderr and not run.stdout


def test_a_failed_run_leaves_the_output_as_it_was(tmp_path):
    (tmp_path / "bad.ascii").write_text("1 1 2 5 6\n2 2 2 5 6\n3 3 9 5 6\n")
    (tmp_path / "out.csv").write_text("yesterday")
    run = mine("bad.ascii --format zaki -l 1 --every-slide -o out.csv")
    assert run.exit_code == 1 and "line 3" in run.stderr
    assert (tmp_path / "out.csv").read_text() == "yesterday"
    assert not list(tmp_path.glob(".*"))


def test_a_live_pipe_gets_each_result_as_its_segment_ends():
    flags = ["mine", "-", "-l", "2", "-w", "1", "--every-slide", "--to", "jsonl"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *flags], **pipes, bufsize=0) as child:
        for item in 5, 6:
            child.stdin.write(b"%d 9\n" % item * 2)
            assert json.loads(child.stdout.readline())["items"] == [item, 9]
        child.stdout.close()
        child.stdin.write(b"7 9\n" * 2)
        child.stdin.close()
        assert b"Error" not in child.stderr.read()
    assert child.returncode == 0


@pytest.mark.parametrize("command", ["", "mine", "report", "generate"])
def test_help_loads_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], *command.split(), "--help"]
    run = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Usage" in run.stdout and "click" in run.stderr
    assert not any(name in run.stderr for name in ("numba", "pyarrow", "jpype"))
