"""What MOA prints: the same under both carriers and in the mirror, and right."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

import incmine
import moa_tasks
import naive
from helpers import data_file
from incmine.miners import MINERS
from moa_support import THESIS, columns, mirror, needs_moa, quest, steady, table, zaki_text

pytestmark = needs_moa

ZAKI = "-s (ZakiFileStream -f {zaki})"
QUEST = "-s (generators.QuestGenerator -n 1500 -t 5 -i 30 -p 20 -r 3)"
TASKS = [
    f"LearnModel -l IncMine {ZAKI}",
    f"LearnModel -m 1234 -p 2 -l (IncMine -w 4 -m 2 -s 0.05 -r 0.4 -l 100) {ZAKI}",
    f"LearnModel -m 0 -l IncMine {ZAKI}",
    f"LearnModel -l (moa.learners.IncMine -windowSize 1 -l 7 -s 0.5) {QUEST}",
    f"LearnModel -l (IncMine -a -l 100) {QUEST}",
    "LearnModel -l (ExactMiner -w 3 -l 500) -s (TransactionFileStream -f {zaki} -x 1,2)",
    f"LearnEvaluateModel -l (IncMine -w 4 -l 100 -r 0.9) -f 500 {ZAKI}",
    f"LearnEvaluateModel -l (IncMine -w 4 -l 300) -f 130 -i 1040 {ZAKI}",
    f"LearnEvaluateModel -l (ExactMiner -a -l 200) -e BasicItemsetEvaluator -f 750 {QUEST}",
    f"LearnEvaluateModel -l (IncMine -l 100) -f 200 -b 1 -q 300 {ZAKI}",
    f"LearnEvaluateModel -i 0 {ZAKI}",
    f"LearnEvaluateModel {QUEST}",
    *(f"LearnModel -m 450 -l ({name} -w 2 -l 100 -s 0.15) {ZAKI}" for name in MINERS),
    *(f"LearnEvaluateModel -i 450 -f 200 -l ({name} -w 2 -l 50) {ZAKI}" for name in MINERS),
]


@pytest.mark.parametrize("task", TASKS)
def test_both_carriers_and_the_mirror_agree(task, zaki, all_ways):
    hosted, plain, mirrored = (steady(way(task.format(zaki=zaki))) for way in all_ways)
    assert hosted == plain == mirrored


def test_the_command_of_the_thesis_gives_the_semi_fcis_of_the_python_class(in_moa):
    path = data_file("T40-quest.ascii.gz")
    text = in_moa(THESIS % path)
    miner = incmine.IncMine(0.05, 0.4, 5000, 20, 5)
    miner.learn_many(incmine.read_transactions(path))
    assert list(table(text).items()) == list(miner.semi_fcis().items()) != []


def test_the_model_text(tmp_path, all_ways):
    path = tmp_path / "small.ascii"
    path.write_text(zaki_text([[1, 2], [2, 1], [1, 2, 2], [3], [], [3, 4]]))
    for way in all_ways:
        text = way(f"LearnModel -l (IncMine -w 3 -l 3 -s 0.5 -r 0) -s (ZakiFileStream -f {path})")
        assert text.splitlines() == [
            "# IncMine: 6 transactions (1 to 6), count >= 3, approximate (counts are lower bounds)",
            "# Semi-FCIs, with their counts by segment, newest first: 3",
            "[1, 2]\t0,3,0",
            "# The frequent ones end here: 1",
            "[3]\t2,0,0",
            "[3, 4]\t1,0,0",
            "# The most frequent itemsets, with count and support:",
            "#   [1]  3  50.00%",
            "#   [2]  3  50.00%",
            "#   [1, 2]  3  50.00%",
            "# Semi-FCIs above: 3, of which 1 frequent",
            "# IncMine: 6 transactions (1 to 6), count >= 3, approximate (counts are lower bounds)",
        ]


def test_the_measures_follow_their_definitions():
    baskets, length, size = quest(630), 50, 3
    miner = incmine.IncMine(0.2, 1, length, size)
    curve = moa_tasks.LearnEvaluateModel(miner, baskets, sample_frequency=200).run().to_pandas()
    expected, before = {}, set()
    for result in incmine.IncMine(0.2, 1, length, size).slides(baskets):
        reported, closed = result.frequent().to_dict(), set(result.closed().to_dict())
        true = {
            items: count
            for items, count in naive.counts(baskets[result.start : result.stop]).items()
            if 5 * count >= result.n_transactions
        }
        error = sum(1 - count / true[items] for items, count in reported.items()) / len(reported)
        slide = len(reported) / len(true), error, len(closed - before), len(before - closed)
        expected.setdefault((result.stop - 1) // 200, []).append(slide)
        before = closed
    assert list(curve["learning evaluation instances"]) == [200, 400, 600, 630]
    for (_, row), slides in zip(curve.iterrows(), expected.values(), strict=True):
        recalls, errors, added, removed = zip(*slides, strict=True)
        assert row["precision (percent)"] == 100
        assert row["recall (percent)"] == pytest.approx(100 * sum(recalls) / len(slides))
        assert row["count error (percent)"] == pytest.approx(100 * sum(errors) / len(slides), 1e-4)
        assert (row["itemsets added"], row["itemsets removed"]) == (sum(added), sum(removed))
    assert curve["recall (percent)"].min() < 100
    assert row["frequent itemsets"] == len(reported)
    assert row["frequent closed itemsets"] == len(closed)
    assert row["number of approximate frequent closed itemsets"] == len(miner.semi_fcis())


def test_the_columns_stand_where_the_plot_looks_for_them(zaki, tmp_path, in_moa):
    dump = tmp_path / "curve.csv"
    text = in_moa(f"LearnEvaluateModel -f 500 -d {dump} {ZAKI.format(zaki=zaki)}")
    curve = columns(text)
    names = list(curve)
    assert text.startswith("learning evaluation instances,evaluation time (cpu seconds),")
    assert curve[names[4]][0] == "?" and names[4] == "recall (percent)"  # no slide yet
    assert set(curve[names[5]]) == {"?"}
    assert float(curve["model serialized size (bytes)"][-1]) > 8 * 1350
    assert 0 < float(curve["model time (cpu seconds)"][-1]) < float(curve[names[1]][-1])
    assert dump.read_text() == text + "\n"


def test_a_drift_shows_in_the_curve_and_shrinks_an_adaptive_window(in_moa):
    concept = "(generators.QuestGenerator -p 100 -r %d)"
    curve = columns(
        in_moa(
            "LearnEvaluateModel -i 16000 -f 4000 -l (IncMine -a -s 0.03) "
            f"-s (ConceptDriftStream -p 12000 -w 1 -s {concept % 1} -d {concept % 2})"
        )
    )
    assert curve["drifts"] == ("0.0", "0.0", "0.0", "1.0")
    assert float(curve["transactions in the window"][-1]) <= 4000


def test_a_time_limit_ends_an_endless_stream(all_ways):
    for way in all_ways:
        curve = columns(way("LearnEvaluateModel -t 0 -i -1 -s generators.QuestGenerator"))
        assert len(curve["learning evaluation instances"]) == 1


def test_a_saved_model_goes_on_exactly_under_the_other_carrier(tmp_path, all_ways):
    baskets, saved = quest(1000), tmp_path / "model.moa"
    for name, part in {"head": baskets[:437], "tail": baskets[437:], "all": baskets}.items():
        (tmp_path / name).write_text(zaki_text(part))
    learner, stream = "-l (IncMine -w 7 -l 100 -s 0.08)", f"-s (ZakiFileStream -f {tmp_path}/%s)"
    hosted, plain, _ = all_ways
    unbroken, curves = mirror(f"LearnModel {learner} {stream % 'all'}"), []
    for first, second in [(hosted, plain), (plain, hosted), (mirror, mirror)]:
        first(f"LearnModel {learner} {stream % 'head'} -O {saved}")
        assert second(f"LearnModel -l file:{saved} {stream % 'tail'}") == unbroken
        curves.append(steady(second(f"LearnEvaluateModel -l file:{saved} {stream % 'tail'}")))
    assert curves[0] == curves[1] == curves[2]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace(" ", " \t").replace("\n", " \n\n  ").rstrip().encode(),
        lambda text: text.encode("utf-8-sig"),
    ],
    ids=["gzip", "CRLF", "padded", "byte-order mark"],
)
def test_a_zaki_file_as_people_save_it(save, tmp_path, zaki):
    data = save(zaki.read_text())
    path = tmp_path / ("a (1).gz" if data.startswith(b"\x1f") else "a (1).txt")
    path.write_bytes(data)
    task = "LearnModel -l IncMine -s (ZakiFileStream -f (%s))"
    assert moa_tasks.run_in_moa(task % path) == mirror(task % zaki)


def test_odd_items_in_the_middle_of_a_long_zaki_file(tmp_path, in_moa):
    odd = [[9_780_000_000_002, 2**31 - 1, "007", 7], [7, "é", 2**70], list(range(20_000))]
    baskets, path = quest(9000) + odd[:2] * 500 + quest(300) + odd[2:], tmp_path / "odd.ascii"
    path.write_text(zaki_text(baskets))
    miner = incmine.IncMine(window_size=3)
    miner.learn_many(baskets)
    text = in_moa(f"LearnModel -l (IncMine -w 3) -s (ZakiFileStream -f {path})")
    assert text == str(moa_tasks.Model(miner))
    assert '[7, 2147483647, 9780000000002, "007"]' in text


def test_awkward_names_come_back_unmistakable(tmp_path, in_moa):
    path = tmp_path / "baskets.jsonl"
    path.write_text('[1, "1", "a, b", "thé vert", "x\\ty\\n", "q\\"\\\\", "🍎"]\n')
    text = in_moa(f"LearnModel -l ExactMiner -s (TransactionFileStream -f {path})")
    assert text.splitlines()[2:3] == ['[1, "1", "a, b", "q\\"\\\\", thé vert, "x\\ty\\n", 🍎]\t1']


ARFF = """@relation shop
@attribute tea {t}
@attribute jam {true,false}
@attribute 39 {No,Yes}
@attribute 'shop size' {small,large}
@attribute buns numeric
@data
"""


def test_the_supermarket(all_ways):
    task = f"-l (ExactMiner -s 0.3) -s (ArffFileStream -f ({data_file('supermarket.arff')}))"
    for way in all_ways:
        assert "[bread and cake, milk-cream]\t2337" in way(f"LearnModel {task}").splitlines()
        assert columns(way(f"LearnEvaluateModel {task}"))["frequent itemsets"][-1] == "114.0"


def test_the_first_segment_fixes_the_bins_however_the_model_is_read_or_saved(tmp_path, in_moa):
    path, rest = tmp_path / "shop.arff", tmp_path / "rest.arff"
    rows = ["t,?,?,?,2\n"] * 7 + ["t,?,?,?,0.5\n"] + ["t,?,?,?,3\n"] * 5
    path.write_text(ARFF + "".join(rows))
    stream = f"-s (ArffFileStream -f {path})"
    text = in_moa(f"LearnModel -l (IncMine -l 10 -w 1 -s 0.3) {stream}")
    assert table(text)[frozenset(["tea"])] == (13,)
    assert '\n["buns=[2, inf)", tea]\t12\n' in text
    curve = columns(in_moa(f"LearnEvaluateModel -l (IncMine -l 10 -w 1 -s 0.3) -f 3 {stream}"))
    assert curve["frequent itemsets"] == ("3.0",) * 5
    for cut in (4, 11):
        rest.write_text(ARFF + "".join(rows[cut:]))
        in_moa(f"LearnModel -l (IncMine -l 10 -w 1 -s 0.3) {stream} -m {cut} -O {tmp_path}/m.moa")
        assert in_moa(f"LearnModel -l file:{tmp_path}/m.moa -s (ArffFileStream -f {rest})") == text


def test_the_default_stream_and_stock_learners(in_moa):
    text = in_moa("LearnModel -m 3000 -l IncMine")
    assert sum(table(text)[frozenset([f"class=class{n}"])][0] for n in (1, 2)) == 1000
    assert "numeric1=(-inf, 0." in text
    assert "moa.classifiers.bayes.NaiveBayes" in in_moa("LearnModel -m 100")


def test_a_drift_between_numbered_and_named_items_ends_with_its_files(tmp_path, in_moa):
    (tmp_path / "a.ascii").write_text(zaki_text([[1, 2]] * 300))
    (tmp_path / "b.arff").write_text(ARFF + "t,?,?,?,?\n" * 200)
    text = in_moa(
        "LearnModel -m 2000 -l ExactMiner -s (ConceptDriftStream -p 250 -w 100 "
        f"-s (ZakiFileStream -f {tmp_path}/a.ascii) "
        f"-d (TransactionFileStream -f {tmp_path}/b.arff))"
    )
    counts = table(text)
    assert counts.pop(frozenset(["tea"])) == (200,)
    assert list(counts) == [frozenset([1, 2])] and 230 < counts[frozenset([1, 2])][0] < 270


@pytest.mark.parametrize(
    "stream",
    [
        "CacheShuffledStream -s (%s)",
        "PartitioningStream -s (%s)",
        "RecurrentConceptDriftStream -p 9000 -w 1 -y 9000 -s (%s) -d generators.QuestGenerator",
    ],
)
def test_streams_of_moa_that_pass_transactions_on(stream, tmp_path):
    (tmp_path / "a.csv").write_text("tea,jam\ntea\ntea,bun,jam\n" * 20)
    ours = f"TransactionFileStream -f {tmp_path}/a.csv -format baskets"
    task = "LearnModel -m 60 -l ExactMiner -s (%s)"
    assert moa_tasks.run_in_moa(task % (stream % ours)) == mirror(task % ours)


def test_two_learners_at_once(zaki, plain_java):

    tasks = [
        f"LearnModel -p 10 -l (IncMine -w {w} -l 50) {ZAKI.format(zaki=zaki)}" for w in (3, 17)
    ]
    expected = list(map(mirror, tasks))
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(moa_tasks.run_in_moa, tasks)) == expected
    plain_java.send("\n".join(tasks))
    assert {plain_java.receive(), plain_java.receive()} == set(expected)
