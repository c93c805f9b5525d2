"""One rule turns attributes into items, whoever reads the file."""

import json
import sys
from importlib.util import find_spec

import pytest

import incmine
import moa_tasks
from arff_cases import CASES, SEGMENT_LENGTH
from moa_support import mirror, needs_moa, quest, run, steady, zaki_text

pytestmark = needs_moa

LEARNER = f"ExactMiner -s 0.01 -l {SEGMENT_LENGTH}"


def check(case, outcome):
    lines = outcome.splitlines()
    if case.left_out:
        assert lines.pop(1) == f"# Attributes that give no items: {case.left_out}."
    assert lines == str(moa_tasks.LearnModel(LEARNER, case.transactions).run()).splitlines()


@pytest.mark.parametrize("class_index", [-1, 0])
@pytest.mark.parametrize("name", CASES)
def test_in_moa_and_in_the_mirror(name, class_index, tmp_path, all_ways):
    path = tmp_path / "case.arff"
    path.write_text(CASES[name].text())
    for way in all_ways:
        try:
            outcome = way(
                f"LearnModel -l ({LEARNER}) -s (ArffFileStream -f {path} -c {class_index})"
            )
        except incmine.IncMineError as error:
            outcome = str(error)
        check(CASES[name], outcome)


CAPYMOA = """
import json, sys
import incmine, moa_tasks
moa_tasks.start_jvm()
import jpype, numpy
from capymoa.stream import ARFFStream, MOAStream, NumpyStream, generator

def outcome(task):
    try:
        return str(task.run())
    except incmine.IncMineError as error:
        return str(error)

learner, zaki, *paths = sys.argv[1:]
trees = generator.RandomTreeGenerator()
next(trees)
matrix = NumpyStream(numpy.array([[1, 0], [1, 2]]), numpy.array([0, 1]), feature_names=["a", "b"])
ours = MOAStream(jpype.JClass("moa.streams.ZakiFileStream")(zaki))
tasks = {
    **{path: moa_tasks.LearnModel(learner, ARFFStream(path)) for path in paths},
    "model": moa_tasks.LearnModel("IncMine", trees, max_instances=1200, num_passes=2),
    "curve": moa_tasks.LearnEvaluateModel("IncMine -l 200", trees, instance_limit=500),
    "table": moa_tasks.CompareMiners(["IncMine -r 0.1,0.9"], trees, instance_limit=300),
    "numpy": moa_tasks.LearnModel(learner, matrix),
    "ours": moa_tasks.LearnModel("IncMine", ours),
}
print(json.dumps({name: outcome(task) for name, task in tasks.items()}))
"""


def test_in_the_streams_of_capymoa(tmp_path):
    if not find_spec("capymoa"):
        pytest.skip("capymoa is not installed")
    for name, case in CASES.items():
        (tmp_path / name).write_text(case.text())
    (tmp_path / "zaki").write_text(zaki_text(quest(300)))
    done = run(sys.executable, "-c", CAPYMOA, LEARNER, "zaki", *CASES, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    for name, case in CASES.items():
        check(case, outcomes[name])
    assert outcomes["model"] == moa_tasks.run_in_moa("LearnModel -l IncMine -m 1200 -p 2")
    curve = moa_tasks.run_in_moa("LearnEvaluateModel -l (IncMine -l 200) -i 500")
    assert steady(outcomes["curve"]) == steady(curve)
    assert [line.split(",")[1] for line in outcomes["table"].splitlines()[1:]] == ["300.0"] * 2
    assert "\n[a, b, target]\t1\n" in outcomes["numpy"]
    assert outcomes["ours"] == mirror(f"LearnModel -s (ZakiFileStream -f {tmp_path}/zaki)")
