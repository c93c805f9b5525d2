"""The pages in Chromium. Every test also fails on a request, a console message or an error."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

import incmine
from incmine.output.reporting.page import page as stream_page
from stories import count, shop, story_of

HOSTILE = "</title></script><!--<script>alert()</script><img src=x>'%{y}{{7*7}}<b>&amp;"
UNSPELLABLE = "line\u2028break\ud800"
LONG = "endpoint=/api/v2/customers/subscriptions/PaymentOrchestrationGatewayService"
BASKETS = [
    [*basket, *[LONG] * ("cake" in basket), *["Crème brûlée"] * (7 in basket)]
    for basket in shop(HOSTILE)
]
BROWSER_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
SETTLED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
FAULTS = """() => {
  const faults = [], width = document.documentElement.clientWidth, range = new Range();
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; node = walker.nextNode();) {
    const parent = node.parentElement, style = getComputedStyle(parent);
    if (!parent.checkVisibility() || parent.closest("#js-plotly-tester")) continue;
    const frame = parent.closest("svg, .card, body").getBoundingClientRect();
    for (const word of node.data.matchAll(/[\\p{L}\\d]+/gu)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const boxes = [...range.getClientRects()];
      const isOut = boxes.some(box => box.left < frame.left || box.right > frame.right);
      if (new Set(boxes.map(box => box.top)).size > 1) faults.push(`broken: ${word}`);
      if (isOut && !parent.closest(".scroll")) faults.push(`outside: ${word}`);
      if (parseFloat(style.fontSize) < 12) faults.push(`small: ${word}`);
    }
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def reports():
    times = [datetime(2024, 3, 1, 12) + timedelta(n // 250) for n in range(len(BASKETS))]
    miner = incmine.ExactMiner(0.2, window_size=4, segment_duration="1d", timezone="Asia/Tokyo")
    sudden = [((item,), 11) for item in (HOSTILE, LONG, "jam", "cake")]
    changed = [*sudden, (("cake", "coffee", LONG), 12, 10, 15)]
    story = story_of(BASKETS, miner.slides(BASKETS, times), changed, [(HOSTILE, UNSPELLABLE)])
    story.findings[-1][1].counts[-1], story.findings[-1][1].totals[-1] = None, 0
    about = {"title": HOSTILE, "notes": [HOSTILE, UNSPELLABLE]}
    rules = incmine.mine(BASKETS, min_support=0.01, max_length=2).rules(0.4)
    differences = replace(incmine.compare(BASKETS[:3000], BASKETS[3000:]), names=(HOSTILE, LONG))
    return {
        "stream": incmine.Report(stream_page(story, **about, min_confidence=0.5), ""),
        "rules": incmine.report(rules, **about),
        "comparison": incmine.report(differences, **about),
    }


@pytest.fixture(scope="module")
def opened(reports, tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on PATH")
    folder = tmp_path_factory.mktemp("pages")
    for name, report in reports.items():
        report.save(folder / f"{name}.html")
    (folder / "notebook.html").write_text(
        f'<meta charset="utf-8">{reports["stream"]._repr_html_()}', "utf-8"
    )

    @contextmanager
    def open_page(name, **settings):
        address, events = (folder / f"{name}.html").as_uri(), []
        with browser.new_context(timezone_id="America/Lima", **settings) as context:
            page = context.new_page()
            page.on("request", lambda request: events.append(request.url))
            for kind in "console", "pageerror", "dialog":
                page.on(kind, lambda event: events.append(str(event)))
            page.goto(address)
            yield page
        assert events == [address]

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        yield open_page


def views(page):
    """Each width in both schemes."""
    for width in 320, 390, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        for scheme in "light", "dark":
            page.emulate_media(color_scheme=scheme)
            page.evaluate(SETTLED)
            yield width, scheme


def column(listing, n):
    return listing.locator(f"tbody tr > :nth-child({n})").all_text_contents()


@pytest.mark.parametrize("name", ["stream", "rules", "comparison"])
def test_text_stays_text_and_fits_every_screen(opened, name):
    with opened(name) as page:
        assert page.title() == page.text_content("h1") == HOSTILE
        assert page.locator(".notes li").all_text_contents() == [HOSTILE, "line\u2028break\\ud800"]
        assert {HOSTILE, LONG} <= set(page.locator(".item").all_text_contents())
        assert page.locator("img, .item b, .group b").count() == 0
        page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
        papers = set()
        for view in views(page):
            assert page.evaluate(FAULTS) == [], view
            papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(papers) == 2


def test_the_search_for_faults_finds_them(opened):
    with opened("comparison") as page:
        page.add_style_tag(content="h1 { width: 2em } footer { font-size: 9px; margin: 0 100vw }")
        kinds = {fault.partition(":")[0] for fault in page.evaluate(FAULTS)}
        assert kinds == {"broken", "small", "outside", "the page scrolls sideways"}


def test_rules_are_searched_and_sorted(opened):
    with opened("rules") as page:
        table, search = page.locator("#answers"), page.get_by_label("Search by item")
        by_count = table.get_by_role("button", name="Together")
        for view in views(page):
            search.fill("CREME brul")
            assert {"Crème brûlée →\xa07", "7 →\xa0Crème brûlée"} <= set(column(table, 1)), view
            assert all("Crème" in rule for rule in column(table, 1))
            search.fill("jam")
            for order in "descending", "ascending":
                by_count.click()
                counts = [int(text.replace(",", "")) for text in column(table, 2)]
                assert counts == sorted(counts, reverse=order == "descending") != counts[::-1]
                assert table.locator(f"[aria-sort={order}]").count() == 1
        search.fill("1, bread")
        assert column(table, 1) == ["1 →\xa0bread"]  # and not 10 or 21
        search.fill("caviar")
        assert column(table, 1) == []
        assert table.get_by_role("status").inner_text().startswith("0 of ")
        table.get_by_role("button", name="Clear").click()
        assert len(column(table, 1)) == 20
        table.get_by_role("button", name="Show more").click()
        assert table.get_by_role("status").inner_text() == f"{len(column(table, 1))} rules"


def test_choosing_an_item_in_the_picture_narrows_the_table(opened):
    with opened("rules") as page:
        page.locator(".network").get_by_role("button", name="cake").press("Enter")
        lit = page.locator(".network button.lit").all_text_contents()
        assert set(lit) == {"cake", "coffee", "bread", LONG}
        rules = column(page.locator("#answers"), 1)
        assert len(rules) == 5 and all("cake" in rule for rule in rules)


def test_chart_values_by_mouse_touch_and_keyboard(opened):
    def values(day):
        """Of jam, in the window that ends with that day of March."""
        n = count(BASKETS[250 * (day - 4) : 250 * day], ["jam"])
        share = f"{n / 1000:.1%}" if n else "0%"
        return f"{day - 3} to {day} March 2024", f"{n} of 1,000 ({share})"

    with opened("stream", has_touch=True) as page:
        chart = page.locator("article .chart").first
        plot, live = chart.locator(".plot"), chart.locator("[aria-live]")

        def shown():
            return live.locator(".window").inner_text(), live.locator(".value").nth(2).inner_text()

        for view in views(page):
            plot.scroll_into_view_if_needed()
            mark = chart.locator(".shapelayer path").bounding_box()  # where 12 March ends
            line = chart.locator(".js-line").first.bounding_box()
            x, y = mark["x"] + mark["width"] / 2, mark["y"] + 50
            page.mouse.move(x, y)
            assert shown() == values(12), view
            page.touchscreen.tap(x - 5 * line["width"] / 23, y)
            assert shown() == values(7), view
            plot.press("End")
            plot.press("ArrowLeft")
            assert shown() == values(23), view
        chart.get_by_label("Earlier").tap()
        assert shown() == values(22)
        markers = chart.locator(".trace .point:first-child")
        assert len(set(markers.evaluate_all("all => all.map(x => x.getAttribute('d'))"))) == 3


def test_a_chart_opens_at_its_newest_known_values(opened):
    with opened("stream") as page:
        chart = page.locator("article .chart").last
        assert chart.locator(".window").inner_text() == "20 to 23 March 2024"
        chart.locator(".plot").press("End")
        assert chart.locator(".value").inner_text() == "not known"


def test_every_change_can_be_reached_with_its_chart(opened):
    with opened("stream", viewport={"width": 320, "height": 700}) as page:
        table = page.locator("#changes")
        page.get_by_role("button", name="List all 4").click()
        assert column(table, 2) == ["around 13 March 2024"] * 4
        table.get_by_role("button", name="Chart").last.click()
        dialog = page.locator("dialog")
        dialog.locator(".js-line").wait_for()
        assert "cake rose from none" in dialog.inner_text()
        assert dialog.locator(".value").inner_text().startswith(f"{count(BASKETS[5000:], [LONG])} ")
        assert page.evaluate(FAULTS) == []
        dialog.get_by_role("button", name="Close").click()
        assert dialog.is_hidden()


def test_sentences_and_tables_read_without_scripts(opened):
    with opened("stream", java_script_enabled=False) as page:
        assert "jam fell from" in page.inner_text("#changed")
        assert page.locator("#changes tbody tr:visible").count() == 5
        assert page.locator("input:visible, .chart:visible").count() == 0


def test_a_notebook_runs_the_scripts_and_allows_nothing_else(opened):
    with opened("notebook") as page:
        assert page.get_attribute("iframe", "sandbox") == "allow-scripts"
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="What changed").click()
        frame.locator("article .js-line").first.wait_for()
        frame.locator("#changes").get_by_label("Search by item").fill("coffee")
        assert column(frame.locator("#changes"), 2) == ["gradually, from 12 to 16 March 2024"]
