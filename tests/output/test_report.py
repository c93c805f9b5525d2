"""`incmine generate`, and the lines of `incmine report`."""

import json

import pytest
from click.testing import CliRunner

import incmine
from incmine.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, *more, fails=False):
    result = CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


def lists(stream):
    return [basket for batch in stream for basket in batch.to_lists()]


def numbers(text):
    return [list(map(int, line.split(" "))) for line in text.splitlines()]


def test_generate_writes_what_python_generates():
    flags = "--mean-length 7 --n-items 90 --n-patterns 30 --pattern-length 2.5 --correlation 50%"
    settings = {"mean_length": 7, "n_items": 90, "n_patterns": 30, "pattern_length": 2.5}
    expected = lists(incmine.generate(20_000, **settings, correlation=0.5, confidence=0.9, seed=3))
    line = f"generate -n 20000 {flags} --confidence 0.9 --seed 3"
    assert numbers(run(line)) == expected
    assert numbers(run(line, "--to", "zaki")) == [
        [n, n, len(basket), *basket] for n, basket in enumerate(expected, 1)
    ]


def test_generate_drifts_between_generated_streams_and_files(tmp_path):
    before, after = incmine.generate(None, mean_length=4), incmine.generate(None, seed=1)
    expected = lists(incmine.drift_stream(before, after, 300, 100, n_transactions=600))
    line = "generate -n 600 --mean-length 4:10 --drift-at 300 --drift-width 100"
    assert numbers(run(line)) == expected
    (tmp_path / "a.dat").write_text("1 2\n3\n4\n")
    (tmp_path / "b.dat").write_text("9780000000002\n6 7\n")
    output = run("generate --before a.dat --after b.dat --drift-at 2")
    assert output == "1 2\n3\n9780000000002\n6 7\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate --mean-length 2000", "--mean-length is a number from 1 to --n-items"),
        ("generate --seed 1:2", "needs --drift-at"),
        ("generate -n 5 --drift-at 5", "raise -n"),
        ("generate --drift-at 9 --before a.dat -o old", "ends after 1 transactions"),
        ("generate --drift-at 1 --after a.dat -o a.dat", "would overwrite"),
        ("report a.dat -o a.dat", "would overwrite"),
        ("report missing.dat -o old", "missing.dat"),
        ("report a.dat --follow ,", "is not a list"),
        ("report a.dat --min-confidence 3 -o old", "is a share"),
        ("report a.dat --segment-duration 1d -o old", "time"),
    ],
)
def test_mistakes_are_named_and_cost_no_file(line, message, tmp_path):
    files = {"a.dat": "1 2\n", "old": "kept"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert message in run(line, fails=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_report_lines_say_what_python_says():
    run("generate -n 9000 --n-patterns 40 --mean-length 4 --drift-at 5000 -o s.dat")
    results = list(incmine.IncMine(0.05, 0.5, 500, 3).slides(incmine.read_transactions("s.dat")))
    items = next(iter(results[0].closed().filter(min_length=2))).items
    line = f"report s.dat -a incmine -s 5% -l 500 -w 3 --follow {','.join(map(str, items))}"
    lines = list(map(json.loads, run(line, "--to", "jsonl").splitlines()))
    for got, change in zip(lines, incmine.changes(results), strict=True):
        assert (got["stop"], got["exact"]) == (change.result.stop, False)
        assert (got["add_rate"], got["remove_rate"]) == (change.add_rate, change.remove_rate)
        for side in "appeared", "vanished":
            found = {frozenset(x["items"]): x["count"] for x in got[side]}
            assert found == getattr(change, side).to_dict()
        assert got["followed"] == [{"items": list(items), "support": change.result.support(items)}]
    assert [got["stop"] for got in lines if got["drift"]] == [5500]
    note, _, *rows = run(line).splitlines()
    assert "approximate" in note
    assert [row.split()[0] for row in rows if row.endswith("drift")] == ["5,500"]
