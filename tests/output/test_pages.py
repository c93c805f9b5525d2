"""What the pages say, read as a browser without scripts would show it."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta
from html import unescape
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner

import incmine
from helpers import data_file
from incmine.cli import main
from incmine.output.reporting import answers, chronicle, comparison, network, telling, wording
from incmine.output.reporting.page import moments, page
from stories import count, shop, story_of

SHOP = shop()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def words(html):
    html = re.sub(r"<(script|style|template)\b.*?</\1>", "", html, flags=re.DOTALL)
    html = re.sub(r"</(td|th|li|p|dt|h3)>", " ", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def chart_data(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html)[1])


def written(line, *more, baskets=SHOP):
    Path("shop.jsonl").write_text("".join(f"{json.dumps(basket)}\n" for basket in baskets))
    arguments = [*line.split(), *map(str, more), "-o", "page.html"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return Path("page.html").read_text("utf-8")


def told(*changed, **others):
    return story_of(SHOP, incmine.ExactMiner(0.2, 250, 4).slides(SHOP), changed, **others)


@pytest.mark.parametrize(
    ("start", "end", "text"),
    [
        ("2017-04-03", "2017-04-10", "3 to 9 April 2017"),
        ("2017-04-30", "2017-05-01", "30 April 2017"),
        ("2017-03-25", "2017-04-02", "25 March to 1 April 2017"),
        ("2016-12-26", "2017-01-01", "26 to 31 December 2016"),
        ("2016-12-26", "2017-01-02", "26 December 2016 to 1 January 2017"),
        ("2017-04-09 23:00", "2017-04-10", "23:00 to 24:00 on 9 April 2017"),
        ("2017-04-09", "2017-04-09 00:01:30", "00:00 to 00:01:30 on 9 April 2017"),
        ("2017-04-08 22:00", "2017-04-09 02:00", "22:00 on 8 April 2017 to 02:00 on 9 April 2017"),
        ("2017-10-29 01:00", "2017-10-29 03:00", "01:00 CEST to 03:00 CET on 29 October 2017"),
    ],
)
def test_a_period_is_told_up_to_its_last_day(start, end, text):
    zone = ZoneInfo("Europe/Madrid")
    period = tuple(datetime.fromisoformat(x).replace(tzinfo=zone) for x in (start, end))
    assert wording.window(0, 5, period) == text


def test_rounding_never_overstates():
    shares = [0, 1e-5, 0.0042, 0.25, 0.99999, 1]
    assert " ".join(map(wording.percent, shares)) == "0% 0.0010% 0.42% 25.0% 99.9% 100%"
    tries = [wording.odds(p).split(" in ")[1] for p in (0, 2e-9, 1e-6, 0.002)]
    assert tries == ["a billion tries", "a million tries", "100,000 tries", "100 tries"]


def test_changes_are_told_with_their_counts_before_the_miners_figures():
    story = told((("jam", "tea"), 11), (("coffee",), 11, 9, 13))._replace(n_findings=70)
    text = words(page(story, "Shop", [], 0.5))
    before, after = count(SHOP, ["tea"]), count(SHOP, ["coffee"])
    parts = [
        f"cake + coffee go together most often now: in {count(SHOP[5000:], ['cake'])} of 1,000",
        f"jam + tea together fell from {before / 3000:.1%} of transactions to none around "
        "transaction 3,000. Now it is at 0%.",
        "These rules have passed a test against chance.",
        f"Before: {before:,} of 3,000 (transactions 1 to 3,000). After: 0 of 3,000 (transactions "
        "3,001 to 6,000). We are sure: the usual ups and downs would give such figures less than "
        "once in a million tries.",
        f"coffee rose from none to {after / 3000:.1%} of transactions gradually, over "
        "transactions 2,501 to 3,500.",
        "This table is cut: it has 2 of 70 changes",
        "add rate",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_a_window_from_before_a_change_says_nothing_of_how_it_lasted():
    assert "Now it is at 0%" in words(page(told((("tea",), 19)), "", [], 0.5))
    for change in (("tea",), 20), (("tea",), 18, 16, 20):
        assert "it is at" not in words(page(told(change), "", [], 0.5))


def test_a_share_that_is_not_known_now_is_told_for_the_window_before():
    story = told((("tea",), 11))
    story.findings[0][1].counts[-1] = None
    assert "Lately it was at 0% (transactions 4,751 to 5,750)." in words(page(story, "", [], 0.5))


def test_changes_of_one_time_are_grouped_and_a_split_names_its_group():
    changed = [(("tea",), 11), (("bread",), 11), ((7,), 3), (("jam",), 11)]
    slow = [((1,), 6, 4, 9), ((2,), 7, 5, 10), ((3,), 15, 4, 20)]
    story = told(*changed, *slow, split="bread")
    groups = [[finding.items[0] for finding, _ in group] for group in moments(story)]
    assert groups == [["tea", "jam"], ["bread"], [7], [1, 2], [3]]
    text = words(page(story, "", [], 0.5))
    share = count(SHOP, ["tea", "bread"]) / count(SHOP[:3000], ["bread"])
    assert f"tea fell from {share:.1%} to none among the transactions with bread around" in text
    assert re.search(r"bread (rose|fell) from [\d.]+% of transactions to [\d.]+% around", text)


def test_the_summary_says_when_much_changed_at_once():
    story = told(*(((item,), 11) for item in ("tea", "jam", "cake", "coffee")))
    summary = words(page(story, "", ["A note"], 0.5)).partition("A note")[0]
    assert "3,000, along with at least 3 other changes. Now it is at 0%." in summary


def test_a_change_in_a_time_window_has_its_date():
    times = [datetime(2024, 3, 1, 12) + timedelta(n // 500) for n in range(len(SHOP))]
    miner = incmine.ExactMiner(0.2, window_size=2, segment_duration="1d", timezone="Asia/Tokyo")
    story = story_of(SHOP, miner.slides(SHOP, times), [(("tea",), 5), (("cake",), 5, 3, 7)])
    html = page(story, "", [], 0.5)
    for part in "to none around 7 March 2024.", "gradually, from 5 to 8 March 2024.":
        assert part in words(html)
    assert chart_data(html)["windows"][-1] == "11 to 12 March 2024"


def test_the_bakery_by_day_in_one_command():
    line = "report --segment-duration 1d -w 7 -s 2%"
    text = words(written(line, data_file("BreadBasket_DMS.csv")))
    assert "9,531 transactions, 30 October 2016 to 9 April 2017" in text
    assert "where it stopped: 3 to 9 April 2017" in text
    assert "no rule that holds at least 20% of the time passed a strict test" in text
    assert "17 of the 20 transactions with Toast also" in text
    assert "The window moves in steps of 1 day" in text
    assert re.search(r"Puff fell from 1[234].\d% of transactions to 5.\d% around 1\d January", text)
    assert re.search(r"Medialuna fell [^:]* 2017. (Now it is|Lately it was) at [12].\d%", text)


def test_a_long_stream_makes_a_page_of_bounded_size(monkeypatch):
    monkeypatch.setattr(chronicle, "MAX_POINTS", 8)
    html = incmine.report(incmine.ExactMiner(0.2, 100, 3).slides(SHOP)).html
    assert chart_data(html)["x"] == [*range(800, 6000, 800), 6000]
    assert "one window in 8 is drawn" in words(html)


def test_pages_with_little_to_show():
    html = incmine.report(incmine.IncMine(0.9).slides([["a"], ["b"]])).html
    for part in "No two items are together", "No change was found. It takes 8 steps", "Approximate":
        assert part in words(html)
    assert "Shares always go up and down" not in words(html)
    assert len(html) < 50_000  # with no chart, it needs no chart library
    with pytest.raises(incmine.InputError, match="no transactions"):
        incmine.report([])
    rules = incmine.mine(SHOP, min_support=0.1).rules(0.5, consequent="bread").filter(min_lift=9)
    assert "There are no rules: the highest lift is" in words(incmine.report(rules).html)
    assert "Nothing was found" in words(incmine.report(incmine.compare(SHOP, SHOP[:])).html)


def test_rules_from_approximate_counts_are_only_hints():
    text = words(incmine.report(incmine.IncMine(0.2, 0.5, 500, 2).slides(SHOP)).html)
    assert "rules from approximate counts cannot be tested" in text
    assert "passed a test" not in text


def test_dense_data_gets_shorter_rules_in_place_of_an_explosion():
    result = incmine.mine([list(range(60))] * 30 + [[99]] * 30, min_support=0.2)
    found = telling.telling_rules(result, 0.5)
    assert (found.max_items, found.is_tested, found.answer.n_rows) == (2, True, 60 * 59 // 2)
    starved = replace(result, memory_limit=result.stored.nbytes + 1000)
    assert telling.telling_rules(starved, 0.5).max_items == 1


def test_very_many_itemsets_raise_the_threshold_of_the_rules(monkeypatch):
    monkeypatch.setattr(telling, "MAX_STORED", 1)
    baskets = [["a", "b"]] * 50 + [["c", "d"]] * 40 + [["e", "f"]] * 30
    found = telling.telling_rules(incmine.mine(baskets, min_support=0.1), 0.5)
    assert (found.min_count, [rule.count for rule in found.answer.rows]) == (40, [50, 40])


def test_a_rule_that_barely_raises_a_share_is_no_hint():
    result = incmine.mine([["a", "b"]] * 26 + [["a"], ["b"], []] * 24, min_support=0.1)
    assert 1 < result.rules(0.5)[0].lift < 1.1
    assert telling.telling_rules(result, 0.5).answer.rows == []


def test_a_page_names_its_file_and_its_filters():
    rows = [{"shop": "ab"[n % 2], "items": basket} for n, basket in enumerate(SHOP)]
    line = "rules shop.jsonl --item items --where shop=a --exclude bread --min-confidence 30%"
    text = words(written(line, baskets=rows))
    assert text.startswith("shop.jsonl shop.jsonl 2 rules from 3,000 transactions.")
    for part in (
        "Only the first 20 (--top, by default)",
        "Only rows where shop=a (--where)",
        "Without the item bread (--exclude)",
        "Only rules that hold at least 30% of the time (--min-confidence)",
    ):
        assert part in text
    assert "--output" not in text
    text = words(written("mine shop.jsonl --show rules"))
    assert "hold at least 80% of the time (--min-confidence, by default)" in text


def test_a_report_names_the_limits_that_held_by_default():
    text = words(written("report shop.jsonl"))
    assert "reached a share of 10% at some time (--min-support, by default)" in text
    assert "Only changes by a factor of at least 1.5 (--min-ratio, by default)" in text
    assert "--min-support" not in words(written("report shop.jsonl --min-count 500"))


def test_untested_rules_say_so_and_lead_with_those_that_matter():
    baskets = [["a", "b"]] * 40 + [["a"], ["b"]] * 25 + [["x", "y"]] * 10
    text = words(written("mine shop.jsonl --show rules --min-confidence 0.5", baskets=baskets))
    assert "may be a coincidence. All 10 transactions with x also have y. That is 10 times" in text
    assert "transactions with a also" not in text  # b is less common there than usual
    assert "what it goes with. x y See its rules" in text
    assert "a → b 40 40.0% 61.5% 0.95 -2" in text


def test_a_cut_table_says_so(monkeypatch):
    for module in answers, comparison:
        monkeypatch.setattr(module, "MAX_ROWS", 3)
    itemsets = incmine.mine(SHOP, min_support=0.01).closed()
    html = incmine.report(itemsets).html
    assert f"it has 3 of {len(itemsets)} combinations" in words(html)
    assert html.count('scope="row"') == 3
    differences = incmine.compare(SHOP[:3000], SHOP[3000:])
    assert f"it has 3 of {len(differences)} differences" in words(incmine.report(differences).html)


def test_every_slide_keeps_the_newest_windows(monkeypatch):
    monkeypatch.setattr(answers, "MAX_ROWS", 3 * answers.ROWS_A_SLIDE)
    text = words(written("rules shop.jsonl -l 1000 -w 1 --every-slide"))
    assert "from 1,000 transactions (transactions 5,001 to 6,000)" in text
    assert f"jam → tea transactions 2,001 to 3,000 {count(SHOP[2000:3000], ['tea'])}" in text
    assert "leaves out 2 older windows" in text and "1,001 to 2,000" not in text


def test_a_comparison_gives_both_counts():
    a = [["scone"]] * 60 + [["soup"]] * 20 + [[5]] * 20
    b = [["scone"]] * 40 + [["soup"]] * 160
    differences = replace(incmine.compare(a, b), names=("weekends", "weekdays"))
    text = words(incmine.report(differences).html)
    for part in (
        "scone is 3.0 times as common in weekends as in weekdays. In 60 of 100 transactions "
        "(60.0%), against 40 of 200 (20.0%).",
        "soup is 4.0 times as common in weekdays as in weekends. In 160 of 200",
        "Item 5 is in weekends, and never in weekdays.",
    ):
        assert part in text


def test_the_command_compare_writes_the_page():
    text = words(written("compare shop.jsonl --split tea"))
    assert f"In {count(SHOP, ['jam']):,} of {count(SHOP, ['tea']):,} transactions (100%)" in text
    assert "by a factor of at least 1.5 (--min-ratio, by default)" in text


def test_the_times_before_and_after_are_named_in_whole_sentences():
    rows = [{"at": f"2024-03-0{1 + n // 3000}", "items": x} for n, x in enumerate(SHOP)]
    line = "compare shop.jsonl --item items --time at --split-at 2024-03-02"
    text = words(written(line, baskets=rows))
    day = "2024\u201103\u201102"  # which no line break splits
    assert f"in the time since {day}, and never in the time before {day}." in text


def test_the_picture_joins_the_first_links_that_fit(monkeypatch):
    monkeypatch.setattr(network, "MAX_ITEMS", 5)
    links = [("a", "b", 8), ("x", "y", 4), ("b", "a", 2), ("p", "q", 9), ("c", "a", 2)]
    places, arcs, is_cut = network.network(links)
    items = list(places)
    drawn = {frozenset([items[top], items[bottom]]): weight for top, bottom, weight in arcs}
    assert drawn == {frozenset("ab"): 1, frozenset("xy"): 0.5, frozenset("ac"): 0.25}
    assert is_cut and items[1] == "a" and set(items[3:]) == {"x", "y"}
