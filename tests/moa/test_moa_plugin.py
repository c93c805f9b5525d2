"""The classes as Java programs see them, and the places where the plugin has to work."""

import os
import re
import shutil
import sys
import sysconfig
import zipfile
from importlib.util import find_spec
from pathlib import Path

import jpype
import pytest

import incmine
import moa_tasks
from moa_support import LAUNCHER, java_program, mirror, needs_moa, quest, run, table, zaki_text
from moa_tasks import jars
from moa_tasks.curve import java_double
from moa_tasks.evaluation import EVALUATORS
from moa_tasks.learners import all_learner_options
from moa_tasks.sources import STREAM_OPTIONS
from moa_tasks.task_strings import TASKS
from moa_tasks.tasks import DEFAULT_STREAM
from released.cases import FILES

pytestmark = needs_moa

TASK = "LearnModel -l (IncMine -l 500) -s (ZakiFileStream -f (%s))"
CLASSES = {
    **{f"moa.classifiers.{name}": options for name, options in all_learner_options().items()},
    **{f"moa.streams.{name}": options for name, options in STREAM_OPTIONS.items()},
    **{f"moa.tasks.{name}": TASKS[name].options for name in ("LearnModel", "LearnEvaluateModel")},
    **{f"moa.evaluation.{name}": () for name in EVALUATORS},
}


@pytest.fixture
def java():
    moa_tasks.start_jvm()
    return jpype.JClass


@pytest.mark.parametrize("name", CLASSES)
def test_java_and_python_have_the_same_options(name, java):
    in_java = {
        (str(option.getName()), str(option.getCLIChar()), str(option.getDefaultCLIString() or ""))
        for option in java(name)().getOptions().getOptionArray()
    }
    in_python = {
        (option.name, option.letter, re.sub("^(None|False)$", "", str(option.default)))
        for option in CLASSES[name]
    }
    if name.startswith("moa.tasks."):  # MOA's default stream exists only in Java
        in_python ^= {
            ("stream", "s", DEFAULT_STREAM),
            ("stream", "s", "generators.RandomTreeGenerator"),
        }
    if name == "moa.tasks.LearnModel":  # MOA's own class: it learns a classifier, and has no -b
        in_python ^= {
            ("learner", "l", "IncMine"),
            ("learner", "l", "moa.classifiers.bayes.NaiveBayes"),
            ("maxMemory", "b", "-1"),
        }
    assert in_java == in_python


@pytest.mark.parametrize("name", TASKS)
def test_a_task_class_has_the_defaults_of_its_task_string(name):
    assert moa_tasks.parse_task(name) == TASKS[name]()


def test_numbers_are_written_as_java_writes_them(java):
    for value in (0.0, 1.0, 0.001, 0.00099, 1.5e-12, 9_999_999.0, 1e7, 123_456_789.0, 1 / 3):
        assert java_double(value) == java("java.lang.Double").toString(value)


def test_the_client_methods_of_2012(java, zaki):
    stream, learner = java("moa.streams.ZakiFileStream")(str(zaki)), java("moa.learners.IncMine")()
    learner.fixedSegmentLengthOption.setValue(500)
    learner.resetLearning()
    miner, before = incmine.IncMine(segment_length=500), {}
    for result in miner.slides(quest(2350)):
        while learner.trainingWeightSeenByModel() < result.stop:
            learner.trainOnInstance(stream.nextInstance())
        expected = miner.semi_fcis()
        assert learner.getNumFCIs() == len(expected)
        assert learner.getNAdded() == len(expected.keys() - before.keys())
        assert learner.getNRemoved() == len(before.keys() - expected.keys())
        assert learner.getUpdateTime() > 0
        before = expected
    rows = zip(learner.getApproximateFCIIterator(), expected.items(), strict=True)
    for semi_fci, (items, counts) in rows:
        assert (list(semi_fci.getItems()), semi_fci.size()) == (sorted(items), len(items))
        assert (tuple(semi_fci.getSupports()), semi_fci.currentSupport()) == (counts, counts[0])
        assert semi_fci.getApproximateSupport() == sum(counts)
        assert counts[semi_fci.getKValue()] and not any(counts[semi_fci.getKValue() + 1 :])
    get_frequent = java("moa.core.FrequentItemset").getFIset
    frequent = get_frequent(learner.getApproximateFCIIterator(), 0.1, 500)
    assert list(map(str, frequent)) == [f"{list(f.items)}:{f.count}" for f in result.frequent()]


def test_a_java_client_gets_the_names_of_items(java, tmp_path):
    (tmp_path / "a.jsonl").write_text('[7, "7", "a+b c", "é%"]\n')
    stream = java("moa.streams.TransactionFileStream")(str(tmp_path / "a.jsonl"))
    learner = java("moa.classifiers.ExactMiner")()
    learner.trainOnInstance(stream.nextInstance())
    (itemset,) = learner.getApproximateFCIIterator()
    assert list(itemset.getItemNames()) == ["7", "7", "a+b c", "é%"]
    with pytest.raises(java("moa.itemsets.MiningException"), match="use getItemNames"):
        itemset.getItems()
    get_frequent = java("moa.core.FrequentItemset").getFIset
    assert len(get_frequent(learner.getApproximateFCIIterator(), 1, 1000)) == 15


def sparse(java, items):
    return java("com.yahoo.labs.samoa.instances.SparseInstance")(1, [1.0] * len(items), items, 100)


def test_a_sparse_instance_with_no_header_is_its_indices(java):
    learner = java("moa.learners.IncMine")()
    for basket in quest(1200):
        learner.trainOnInstance(sparse(java, sorted(basket)))
    assert str(learner) == str(moa_tasks.LearnModel("IncMine", quest(1200)).run())
    with pytest.raises(java("moa.itemsets.MiningException"), match="-1 out of place"):
        learner.trainOnInstance(sparse(java, [-1]))


def test_a_client_gets_no_subset_beyond_the_maximum_length_from_a_long_set(java):
    learner = java("moa.learners.IncMine")()
    learner.maxItemsetLengthOption.setValue(4)
    for items in (range(50), range(6)):
        learner.trainOnInstance(sparse(java, list(items)))
    assert [x.size() for x in learner.getApproximateFCIIterator()] == [6, 50]
    assert learner.getNumFCIs() == 2
    get_frequent = java("moa.core.FrequentItemset").getFIset
    assert len(get_frequent(learner.getApproximateFCIIterator(), 1, 1000)) == 6 + 15 + 20 + 15
    with pytest.raises(java("moa.itemsets.MiningException"), match="is a share in"):
        get_frequent(learner.getApproximateFCIIterator(), 0, 1000)


def test_reading_from_a_second_thread_loses_nothing(tmp_path):
    (tmp_path / "a").write_text(zaki_text(quest(20_000)))
    done = run(*java_program("Polled.java", tmp_path / "a"))
    expected = moa_tasks.LearnModel("IncMine -w 20", quest(20_000)).run()
    assert (done.returncode, done.stdout) == (0, f"{expected}\n"), done.stderr


def test_a_released_model_gains_the_options_of_its_text(java):
    file = java("java.io.File")(str(FILES / "moa" / "incmine.moa"))
    learner = java("moa.core.SerializeUtils").readFromFile(file)
    assert "\n# Semi-FCIs, with" in str(learner)
    learner.getOptions().setViaCLIString("-o rules -c 0.25")
    assert "\n# Rules with a confidence of at least 0.25," in str(learner.copy())


@pytest.mark.parametrize(("given", "written"), [("lib/", "lib/IncMine.jar"), ("a.jar", "a.jar")])
def test_the_jar_goes_into_a_new_folder_or_takes_a_name(given, written, tmp_path):
    run(*LAUNCHER, "jar", given, cwd=tmp_path, check=True)
    assert zipfile.is_zipfile(tmp_path / written)


def test_the_jar_can_be_given_away(zaki, tmp_path):
    run(*LAUNCHER, "jar", tmp_path, check=True)
    with (
        zipfile.ZipFile(tmp_path / "IncMine.jar") as jar,
        zipfile.ZipFile(tmp_path / "other.jar", "w") as other,
    ):
        for name in jar.namelist():
            assert os.fsencode(sys.prefix) not in jar.read(name)
            other.writestr(name, bytes(8) if name.endswith("/version") else jar.read(name))
    without = tmp_path / "python"
    without.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@" 2>/dev/null\n')
    without.chmod(0o755)

    def do_task(jar, path, python):
        classpath = f"{tmp_path / jar}{os.pathsep}{jars.moa_jar()}"
        command = [jars.java_tool("java"), "-cp", classpath, "moa.DoTask", TASK % zaki, "-S"]
        done = run(*command, env={"PATH": path, "INCMINE_PYTHON": python}, cwd=tmp_path)
        return done.stdout + done.stderr

    scripts, expected = sysconfig.get_path("scripts"), mirror(TASK % zaki)
    assert expected in do_task("IncMine.jar", scripts, "")
    assert expected in do_task("IncMine.jar", tmp_path, sys.executable)
    for arguments, problem in [
        (("IncMine.jar", tmp_path, ""), "incmine-moa cannot be started"),
        (("IncMine.jar", scripts, without), "python does not have incmine"),
        (("other.jar", scripts, ""), "another version of incmine"),
    ]:
        output = do_task(*arguments)
        assert re.search(f"{problem}.* `pip install .* INCMINE_PYTHON", output), output
        assert "\tat " not in output


def test_a_copied_stream_goes_on_where_it_stood(java, zaki):
    stream = java("moa.streams.ZakiFileStream")(str(zaki))
    for _ in range(100):
        stream.nextInstance()
    instance = stream.copy().nextInstance().getData()
    assert [instance.index(i) for i in range(instance.numValues())] == quest(101)[100]


def test_the_example_client_compiles_and_runs(zaki):
    done = run(*java_program("../../examples/moa/Main.java", zaki))
    miner = incmine.IncMine(0.05, window_size=20)
    miner.learn_many(quest(2350))
    assert table(done.stdout) == miner.semi_fcis(), done.stderr


@pytest.mark.parametrize("variable", ["JAVA_HOME", "INCMINE_SECOND_JDK"])
def test_from_a_folder_with_spaces_and_accents(variable, zaki, tmp_path):
    if variable != "JAVA_HOME" and not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a second JDK")
    home = os.environ.get(variable) or Path(jars.java_tool("java")).resolve().parents[1]
    folder = tmp_path / "thé à la crème"
    folder.mkdir()
    shutil.copy(zaki, folder / "données 1.ascii")
    (folder / "moa.jar").symlink_to(jars.moa_jar())
    env = {"JAVA_HOME": home, "XDG_CACHE_HOME": folder, "MOA_JAR": folder / "moa.jar"}
    task, expected = TASK % "données 1.ascii", mirror(TASK % zaki) + "\n"
    done = run(*LAUNCHER, "run", task, env=env, cwd=folder)
    assert done.stdout == expected and "WARNING" not in done.stderr, done.stderr
    classpath = run(*LAUNCHER, "classpath", env=env).stdout.strip()
    done = run(f"{home}/bin/java", "-cp", classpath, "moa.DoTask", task, "-S", cwd=folder)
    assert done.stdout == expected, done.stderr


@pytest.mark.parametrize("first", ["import capymoa", "moa_tasks.start_jvm()"])
def test_in_one_process_with_capymoa(first, zaki, tmp_path):
    if not find_spec("capymoa"):
        pytest.skip("capymoa is not installed")
    script = f"""
import moa_tasks
{first}
import capymoa, jpype
print(moa_tasks.run_in_moa({TASK % zaki!r}))
jpype.JClass("moa.classifiers.bayes.NaiveBayes")().prepareForUse()
"""
    done = run(sys.executable, "-c", script, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, mirror(TASK % zaki) + "\n"), done.stderr


def test_the_mirror_needs_no_jvm(zaki):
    done = run(sys.executable, "-X", "importtime", "-m", "moa_tasks", TASK % zaki, env={"PATH": ""})
    assert done.stdout == mirror(TASK % zaki) + "\n"
    assert "jpype" not in done.stderr
