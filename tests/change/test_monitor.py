"""`incmine report` as a monitor that stops and goes on, and the findings on its page."""

import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import incmine
from helpers import COMMAND, data_file
from incmine.cli import main
from incmine.output.reporting import ledger
from incmine.output.reporting.chronicle import Chronicle
from streams import CAUSE, MONDAY, events, segments


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, code=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stderr if code else result.stdout


def lines(text):
    return list(map(json.loads, text.splitlines()))


def incident():
    stream = events(0, 24_000, (12_000, 16_000))
    for event in stream[18_000::4]:
        event["f"] = 3
    return [json.dumps(x | {"time": MONDAY + 3 * n}) + "\n" for n, x in enumerate(stream)]


@pytest.mark.parametrize(
    "flags",
    [
        "--split status=500 --ignore time",
        "--split status=500 --segment-duration 50m --timezone Asia/Tokyo -a incmine",
        "-s 3% -l 100 -w 100 --ignore time --min-ratio 1.3",
    ],
)
def test_a_restarted_monitor_writes_what_an_unbroken_one_does(flags):
    rows, line = incident(), f"report log.jsonl --to jsonl {flags}"
    Path("log.jsonl").write_text("".join(rows))
    whole, parts = lines(run(line)), {}
    for stop in [*sorted(random.Random(0).sample(range(2000, len(rows)), 5)), len(rows)]:
        Path("log.jsonl").write_text("".join(rows[:stop]))
        *slides, tail = lines(run(f"{line} --checkpoint c"))
        assert stop == len(rows) or not tail["changed"]
        parts |= {x["stop"]: x for x in [*slides, *[tail] * (stop == len(rows))]}
    assert list(parts.values()) == whole
    assert any(x["changed"] for x in whole)
    assert [x["changed"] for x in lines(run(f"{line} --checkpoint c"))] == [[]]


def test_a_pipe_goes_on_in_the_same_file():
    rows = incident()
    line = "report - --split status=500 --ignore time -o alerts.jsonl --checkpoint c"
    for part in rows[:12_300], rows[12_300:]:
        subprocess.run([*COMMAND, *line.split()], input="".join(part).encode(), check=True)
    begins, ends = (x for line in lines(Path("alerts.jsonl").read_text()) for x in line["changed"])
    assert (tuple(begins["items"]), begins["at"], ends["at"]) == (CAUSE, 12_000, 16_000)
    assert begins["support_b"] == begins["count_b"] / begins["n_b"] > 0.2
    assert ends["ratio"] is None or ends["ratio"] > 5


def test_the_table_says_it_in_a_comment():
    Path("a.dat").write_text("1 2\n" * 1000 + "2\n" * 200)
    comments = [x for x in run("report a.dat -l 100").splitlines() if x.startswith("#")]
    assert [x.partition("; p")[0] for x in comments] == [
        "# 1 fell from 100.00% to 0.00% at transaction 1,000 (1,000 of 1,000, then 0 of 100"
    ]


def test_a_checkpoint_is_shared_with_mine_and_keeps_its_split():
    Path("a.dat").write_text("1 2\n" * 1000)
    run("mine a.dat -l 100 --checkpoint c")
    run("report a.dat -l 100 --checkpoint c --split 1")
    run("mine a.dat -l 100 --checkpoint c")
    assert "made with --split 1;" in run("report a.dat -l 100 --checkpoint c", 1)
    assert "whole stream" in run("report a.dat -l 100 --checkpoint c -o a.html", 2)


@pytest.mark.parametrize("more", ["", "--checkpoint c"])
def test_a_monitor_says_why_it_can_find_nothing(more):
    Path("a.csv").write_text("tea,jam\nbun,jam\n" * 300)
    for flags, words in [
        ("--split teaa --follow jamm", ["did you mean 'tea'", "did you mean 'jam'"]),
        ("--split 77", ["77 is in none of the last 600"]),
        ("", ["there are 6 so far"]),
    ]:
        said = CliRunner().invoke(main, f"report a.csv -l 100 {flags} {more}").stderr
        assert all(x in said for x in words), said
        Path("c").unlink(missing_ok=True)


def story(miner, stream, follow=(), split=None):
    chronicle = Chronicle(list(follow), "closed", split, 1.5)
    for change in incmine.changes(miner.slides(stream), split=split):
        chronicle.add(change)
    return chronicle.story()


@pytest.mark.parametrize("most", [8192, 60])
def test_the_page_has_true_counts_under_the_threshold(most, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_SEGMENTS", most)
    chances = [[0.3, 0.01, 0.5]] * 70 + [[0.02, 0.01, 0.5]] * 80
    stream = segments(np.random.default_rng(0), chances, 200)
    told, baskets = story(incmine.IncMine(0.1, 0.5, 200, 5), stream, [[1, 2]]), stream.to_lists()
    [(finding, line)] = told.findings
    for items, counts, _ in line, *told.followed:
        windows = (baskets[point.start : point.stop] for point in told.points)
        assert counts == [sum(set(items) <= set(x) for x in window) for window in windows]
    assert finding.at.transaction == 14_000 < 16_000 < finding.stop.transaction
    assert finding.count_b == sum(0 in x for x in baskets[14_000 : finding.stop.transaction])


def test_the_page_tells_a_slow_change_once():
    ramp = np.r_[[0.2] * 30, np.linspace(0.2, 0.03, 40), [0.03] * 30]
    told = story(incmine.ExactMiner(0.1), segments(np.random.default_rng(0), ramp[:, None], 1000))
    [(finding, _)] = told.findings
    assert [x.transaction for x in finding.span] == pytest.approx([30_000, 70_000], abs=4000)
    assert (told.n_findings, told.unwatched) == (1, "")


def test_the_page_joins_a_change_inside_a_segment_and_leaves_out_a_rhythm():
    halves = np.arange(202)
    chances = np.column_stack(
        (np.where(halves < 81, 0.3, 0.01), np.where(halves // 8 % 7 >= 5, 0.3, 0.1))
    )
    told = story(incmine.ExactMiner(0.05), segments(np.random.default_rng(0), chances, 500))
    assert [(x.items, x.support_b < 0.02) for x, _ in told.findings] == [((0,), True)]


def test_the_page_keeps_events_that_are_irregular_and_a_launch_with_a_rhythm():
    days = np.arange(110)
    stocked = np.repeat([0.25, 0, 0.25, 0, 0.25, 0, 0.25], [15, 20, 15, 2, 28, 10, 20])
    chances = np.column_stack((stocked, 0.2 * (days % 7 < 5) * (days >= 42)))
    miner = incmine.ExactMiner(0.05, segment_duration="1d", timezone="UTC")
    told = story(miner, segments(np.random.default_rng(0), chances, 500, 86_400))
    steps = sorted((*x.items, x.at.transaction // 500) for x, _ in told.findings)
    assert steps == [(0, 15), (0, 35), (0, 50), (0, 52), (0, 80), (0, 90), (1, 42)]


def test_the_last_window_has_true_counts_with_its_unfinished_segment():
    stream = [["tea"]] * 5 + [["jam"]] * 100 + [["tea"]] * 2
    for miner in incmine.ExactMiner(0.5, 10, 3), incmine.Moment(0.5, 32, report_every=5):
        assert story(miner, stream, [["tea"]]).followed[0].counts[-1] == 2


def test_the_page_of_a_split_has_shares_of_the_group():
    told = story(incmine.ExactMiner(), events(0), split="status=500")
    finding, line = told.findings[0]
    assert finding.items == CAUSE
    assert line.totals[-1] == sum(x["status"] == 500 for x in events(0)[30_000:])


def test_the_page_says_when_a_stream_is_too_short():
    assert "here it made 5" in story(incmine.ExactMiner(0.5, 2), [[1]] * 11).unwatched


def test_the_best_seller_leads_retails_page():
    told = story(incmine.ExactMiner(0.01), incmine.read_transactions(data_file("retail.dat")))
    assert [(x.items, x.at.transaction // 2000) for x, _ in told.findings[:2]] == [
        ((41,), 19),
        ((41,), 36),
    ]
