"""What a model shows, the default curve, and the comparison of miners."""

import csv
import io
import random
import sys

import pytest

import incmine
import moa_tasks
import naive
from moa_support import THESIS, columns, mirror, needs_moa, quest, run, table, zaki_text

BASKETS = [[1, 2], [1, 2, 3], [1, 2], [1], [4]]
SHOWN = {
    "closed": ["[1]\t4\t0.8", "[1, 2]\t3\t0.6"],
    "frequent": ["[1]\t4\t0.8", "[2]\t3\t0.6", "[1, 2]\t3\t0.6"],
    "maximal": ["[1, 2]\t3\t0.6"],
    "rules": ["[2] -> [1]\t3\t0.6\t1\t1.25"],
    "rules -c 0.75": ["[2] -> [1]\t3\t0.6\t1\t1.25", "[1] -> [2]\t3\t0.6\t0.75\t1.25"],
}


def body(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


@needs_moa
@pytest.mark.parametrize("show", SHOWN)
@pytest.mark.parametrize("miner", ["IncMine", "Moment"])
def test_an_option_chooses_what_the_model_shows(miner, show, tmp_path, all_ways):
    (tmp_path / "a").write_text(zaki_text(BASKETS))
    for way in all_ways:
        text = way(f"LearnModel -l ({miner} -s 0.5 -o {show}) -s (ZakiFileStream -f {tmp_path}/a)")
        assert body(text) == SHOWN[show]
        *_, first, _, _, total, last = text.splitlines()
        assert first == "#   [1]  4  80.00%" and total.endswith(f" above: {len(SHOWN[show])}")
        assert ("approximate" in last) == (miner == "IncMine")


@needs_moa
def test_the_model_shows_the_best_rules_of_an_exact_miner(tmp_path, all_ways):
    baskets = [[1, 2]] * 5 + [[3]] * 95
    (tmp_path / "a").write_text(zaki_text(baskets))
    for way in all_ways:
        text = way(f"LearnModel -l (ExactMiner -o best) -s (ZakiFileStream -f {tmp_path}/a)")
        assert body(text) == [f"[1] -> [2]\t5\t0.05\t1\t20\t0.0475\t{1 / 75_287_520:.6g}"]
    with pytest.raises(incmine.ParameterError, match="true counts"):
        moa_tasks.LearnModel("IncMine -o best", baskets).run()


def test_a_text_that_would_pass_the_memory_limit_is_refused():
    task = moa_tasks.LearnModel("ExactMiner -o frequent -M 20M", [list(range(16))])
    with pytest.raises(incmine.MemoryLimitError, match="65,535 lines"):
        str(task.run())


@needs_moa
def test_a_long_set_is_printed_for_its_many_subsets(tmp_path, all_ways):
    rng = random.Random(1)
    baskets = [rng.sample(range(1000), n) for n in (20, 45, 38, 41, 30)]
    (tmp_path / "five").write_text(zaki_text(baskets))
    closed = incmine.mine(baskets, min_count=1).closed().to_dict()
    for way in all_ways:
        for task in (THESIS, "LearnModel -l (ExactMiner -m 5) -s (ZakiFileStream -f %s)"):
            text = way(task % (tmp_path / "five"))
            assert "\n# A set of more than 5 items stands for its subsets of at most 5" in text
            assert {items: sum(counts) for items, counts in table(text).items()} == closed


def test_a_few_subsets_are_printed_themselves():
    text = str(moa_tasks.LearnModel("IncMine -m 2", [[1, 2, 3]]).run())
    assert set(table(text)) == set(map(frozenset, [(1, 2), (1, 3), (2, 3)]))
    assert "stands for" not in text


@needs_moa
@pytest.mark.parametrize("frequency", ["", "-f 0"])
def test_by_default_each_segment_has_a_row(frequency, all_ways):
    for way in all_ways:
        curve = columns(
            way(f"LearnEvaluateModel {frequency} -s (generators.QuestGenerator -n 88000)")
        )
        rows = list(map(float, curve["learning evaluation instances"]))
        assert rows == list(range(1000, 88_001, 1000))


def test_the_mirror_runs_on_its_default_stream():
    done = run(sys.executable, "-m", "moa_tasks", "LearnModel -l IncMine")
    assert done.returncode == 0 and len(table(done.stdout)) > 100, done.stderr


def test_one_table_compares_miners_and_parameters(zaki, tmp_path):
    text = mirror(
        "CompareMiners -l (IncMine -l 200 -s 0.1,0.2 -r 0.1,1) -l (Moment -l 200) "
        f"-l (ExactMiner -M 9K) -s (ZakiFileStream -f {zaki}) -i 2000 -O {tmp_path}/table.csv"
    )
    assert (tmp_path / "table.csv").read_text() == text + "\n"
    *rows, failed = csv.DictReader(io.StringIO(text))
    assert [row["learner"] for row in rows] == [
        *(f"IncMine -l 200 -s {s} -r {r}" for s in (0.1, 0.2) for r in (0.1, 1)),
        "Moment -l 200",
    ]
    assert "memory limit" in failed["failure"] and failed["recall (percent)"] == "?"
    for row in rows:
        alone = f"-l ({row['learner']}) -s (ZakiFileStream -f {zaki}) -i 2000"
        curve = columns(mirror(f"LearnEvaluateModel {alone}"))
        recalls = list(map(float, curve["recall (percent)"]))
        assert float(row["recall (percent)"]) == pytest.approx(sum(recalls) / 10)
        assert (row["frequent itemsets"], row["failure"]) == (curve["frequent itemsets"][-1], "")
    assert float(rows[1]["recall (percent)"]) < float(rows[0]["recall (percent)"])
    n_frequent = sum(count >= 200 for count in naive.counts(quest(2000)).values())
    assert float(rows[-1]["frequent itemsets"]) == n_frequent


@pytest.mark.parametrize("values", ["2, -1", "2 , -1", "(2, -1)", "2,-1,"])
def test_values_may_be_listed_as_people_type_them(values):
    table = moa_tasks.CompareMiners([f"IncMine -m {values} -a -M (1 G)"], BASKETS).run()
    assert table.learners == ["IncMine -m 2 -a -M (1 G)", "IncMine -m -1 -a -M (1 G)"]


def test_a_comparison_of_miner_objects():
    miners = [incmine.IncMine(0.5), incmine.ExactMiner(0.5)]
    comparison = moa_tasks.CompareMiners(miners, BASKETS).run()
    frame = comparison.to_pandas()
    assert list(frame["learner"]) == list(map(repr, miners))
    assert list(frame["frequent itemsets"]) == [3, 3]
    assert [row["learner"] for row in csv.DictReader(io.StringIO(str(comparison)))] == list(
        frame["learner"]
    )


def test_a_comparison_does_not_depend_on_the_one_before():
    miners = [incmine.ExactMiner(0.5)]
    moa_tasks.CompareMiners(miners, BASKETS).run()
    (row,) = moa_tasks.CompareMiners(miners, [[7]]).run().rows
    assert (row["frequent itemsets"], row["recall (percent)"]) == (1, 100)
    assert miners[0].n_seen == 0


class Pipe:
    def __init__(self):
        self.baskets = iter(BASKETS)

    def __iter__(self):
        return self.baskets


@pytest.mark.parametrize(
    ("learners", "stream", "message"),
    [
        ([], BASKETS, "needs learners"),
        (["IncMine", "IncMine -r 0.5,7"], None, r"relaxationRate \(-r\)"),
        (["IncMine -o all"], BASKETS, r"show \(-o\) is one of stored, closed"),
        (["IncMine", "Moment"], iter(BASKETS), "only once"),
        (["IncMine", "Moment"], Pipe(), "5 transactions for one learner and 0 for another"),
    ],
)
def test_a_comparison_that_cannot_be_made(learners, stream, message):
    with pytest.raises(incmine.IncMineError, match=message):
        moa_tasks.CompareMiners(learners, stream).run()


@pytest.mark.parametrize("name", ["LearnModel", "LearnEvaluateModel", "CompareMiners"])
def test_a_result_file_in_no_folder_is_refused_before_the_stream_is_read(name, tmp_path):
    task = moa_tasks.parse_task(f"{name} -l IncMine -O {tmp_path}/absent/result")
    task.stream = Pipe()
    with pytest.raises(incmine.ParameterError, match=r"there is no folder .*absent$"):
        task.run()
    assert list(task.stream) == BASKETS
