"""`incmine generate`, `incmine report` and the page."""

import json
import random
import re
import shutil

import pytest
from click.testing import CliRunner

import incmine
from helpers import data_file
from incmine.cli import main
from incmine.output.reporting import chronicle

HOSTILE = "</title></svg><script>document.title='run'</script><img src=x>"
BROWSER_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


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


def shop(first="tea"):
    """3,000 baskets with `first` and jam, then 3,000 with coffee and cake; bread throughout."""
    rng = random.Random(0)
    return [
        ["bread"] * (rng.random() < 0.5) + pair * (rng.random() < 0.6) + [rng.randrange(40)]
        for pair in ([first, "jam"], ["coffee", "cake"])
        for _ in range(3000)
    ]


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


def test_the_bakery_by_day_in_one_command(tmp_path):
    run("report --segment-duration 1d -w 7 -s 2% -o r.html", data_file("BreadBasket_DMS.csv"))
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "9,531 transactions, 162 slides" in page
    assert "until 2016-12-25" in page
    assert "Bread, Coffee" in page


def test_a_long_stream_makes_a_page_of_bounded_size(monkeypatch):
    monkeypatch.setattr(chronicle, "MAX_POINTS", 8)
    page = incmine.report(incmine.ExactMiner(0.2, 100, 3).slides(shop())).html
    first_chart = page.split("</svg>")[0]
    stops = re.findall(r"up to transaction ([\d,]+)", first_chart)
    assert stops == [f"{stop:,}" for stop in [*range(800, 6000, 800), 6000]]
    assert first_chart.count('<path class="drift"') == 1
    assert "A point stands for 8 slides" in page


def test_pages_with_little_to_show():
    page = incmine.report(incmine.IncMine(0.9).slides([["a"], ["b"]])).html
    for words in "No itemset was ever frequent", "fits in one segment", "Approximate":
        assert words in page
    with pytest.raises(incmine.InputError, match="no transactions"):
        incmine.report([])


def test_the_page_in_a_browser(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on PATH")
    results = incmine.ExactMiner(0.2, 250, 4).slides(shop(HOSTILE))
    report = incmine.report(results, title=HOSTILE, notes=[HOSTILE], follow=[[HOSTILE, "jam"]])
    report.save(path := tmp_path / "report.html")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS).new_page()
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        assert events == [path.as_uri()]
        assert page.title() == page.inner_text("h1") == HOSTILE
        assert page.locator("script, img").count() == 0
        assert page.locator("svg").count() == page.locator("path.drift").count() == 5
        assert all(line.bounding_box()["width"] > 300 for line in page.locator(".line").all())
        assert "cake -> coffee" in page.inner_text("body")
