"""A preview is short, and neither fails nor changes its task. `Tasks.java` asks as the GUI does."""

import time
from itertools import count
from types import SimpleNamespace

import pytest

import incmine
import moa_tasks
from moa_support import THESIS, columns, mirror, needs_moa, quest, steady
from moa_tasks import model

pytestmark = needs_moa


def test_a_preview_that_is_asked_for_before_the_start(t40, plain_java):
    task = THESIS % t40
    text, previews = plain_java.previewed(task)
    assert text == moa_tasks.run_in_moa(task)
    assert previews[0] == "# Preview of IncMine: its first segment is not finished yet."
    assert "The most frequent itemsets" in previews[-1]


def test_the_preview_of_a_model_of_100000_lines_is_a_few_lines(t40, plain_java):
    task = f"LearnModel -m 4000 -l (IncMine -s 0.01) -s (ZakiFileStream -f ({t40}))"
    text, previews = plain_java.previewed(task)
    assert text.count("\n") > 100_000
    assert max(preview.count("\n") for preview in previews) == 9


@pytest.mark.parametrize("learner", ["IncMine", "IncMine -a", "ExactMiner", "Moment", "Claim"])
def test_previews_do_not_change_the_result(learner, zaki, plain_java):
    task = f"LearnModel -l ({learner} -l 100 -w 3) -s (ZakiFileStream -f {zaki})"
    text, previews = plain_java.previewed(task)
    assert text == mirror(task)
    assert f"# Preview of {learner.split()[0]}: " in previews[-1]


def test_previews_do_not_settle_which_attributes_have_fractions(plain_java):
    task = "LearnModel -m 1500 -l IncMine"
    assert plain_java.previewed(task)[0] == plain_java(task)


def test_a_long_curve_is_previewed_by_evenly_spaced_rows(zaki, plain_java):
    task = (
        f"LearnEvaluateModel -i 1100 -f 1 -l (IncMine -l 1 -w 1 -m 1) -s (ZakiFileStream -f {zaki})"
    )
    text, previews = plain_java.previewed(task)
    assert steady(text) == steady(mirror(task))
    assert max(preview.count("\n") for preview in previews) <= 500
    for preview in previews:
        rows = list(map(float, columns(preview)["learning evaluation instances"]))
        assert rows == [rows[0] * n for n in range(1, len(rows) + 1)]
    assert rows[-1] > 500


def test_a_preview_shows_the_finished_segments():
    miner = incmine.IncMine(0.5, segment_length=2)
    miner.learn_many([["tea", "jam"], ["tea"], ["egg"]])
    assert moa_tasks.Model(miner).preview().splitlines()[1:] == [
        "#   [tea]  2  100.00%",
        "#   [jam]  1  50.00%",
        "#   [jam, tea]  1  50.00%",
        "# Preview of IncMine: 2 transactions (1 to 2), count >= 1, approximate "
        "(counts are lower bounds)",
    ]


def test_a_preview_gives_up_on_a_search_that_is_too_large(monkeypatch):
    miner = incmine.ExactMiner(min_count=1)
    miner.learn_many(quest(1000))

    def endless():
        while True:
            incmine.mine(quest(100), min_count=1)  # a search looks for a cancel
            assert time.monotonic() < deadline, "the preview does not give up"

    deadline = time.monotonic() + 60
    for failure in (endless, lambda: incmine.mine(quest(1000), min_count=1, memory_limit=1000)):
        monkeypatch.setattr(miner, "slide_result", failure)
        assert "1,000 transactions so far" in moa_tasks.Model(miner).preview()


def test_previews_that_gave_up_leave_the_miner_right(monkeypatch):
    """The clock ticks once for each look at it, so the search is left at different points."""
    monkeypatch.setattr(model, "time", SimpleNamespace(monotonic=count().__next__))
    miner, baskets, n_given_up = incmine.ExactMiner(0.05, 50, 20), quest(1500), 0
    for stop in range(50, 1501, 50):
        miner.learn_many(baskets[stop - 50 : stop])
        monkeypatch.setattr(model, "_PREVIEW_SECONDS", stop // 50 % 4)
        n_given_up += "so far" in moa_tasks.Model(miner).preview()
        true = incmine.mine(baskets[:stop][-1000:], 0.05)
        assert miner.result().closed().to_dict() == true.closed().to_dict()
    assert n_given_up
