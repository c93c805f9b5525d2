"""Bad input, cancels, deaths and leaks."""

import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from statistics import median

import jpype
import pytest

import moa_tasks
from incmine import IncMineError
from moa_support import (
    ENDLESS,
    LAUNCHER,
    PlainJava,
    mirror,
    needs_moa,
    needs_proc,
    quest,
    run,
    stat,
    wait_for_work,
    wait_until,
    zaki_text,
)
from moa_tasks import jars
from moa_tasks.host import HANDLER
from moa_tasks.messages import explain

pytestmark = needs_moa

QUICK = "LearnModel -m 3000 -l (IncMine -s 0.02) -s generators.QuestGenerator"


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("-l (IncMine -s 0)", r"minSupport \(-s\) is a share in \(0, 1\]"),
        ("-l (IncMine -s 10)", r"minSupport \(-s\) is a share in \(0, 1\]"),
        ("-l (IncMine -r 2)", r"relaxationRate \(-r\) is a share in \[0, 1\]"),
        ("-l (IncMine -l 0)", r"fixedSegmentLength \(-l\) is a whole number from 1"),
        ("-l (IncMine -m 0)", r"maxItemsetLength \(-m\) is a whole number from 1"),
        ("-l (IncMine -c 80)", r"minConfidence \(-c\) is a share in \[0, 1\]"),
        ("-l (IncMine -M lots)", r"memoryLimit \(-M\) is a size"),
        ("-l (IncMine -M 1M -s 0.0001)", r"memory limit of 1 MiB .* threshold of 1\. .* -M"),
        ("-s (generators.QuestGenerator -c 7)", r"correlation \(-c\)"),
        ("-s ZakiFileStream", "needs a file: name one with -f"),
        ("-s (ZakiFileStream -f {folder}/absent)", "absent: .*[Nn]o such file"),
        ("-s (ZakiFileStream -f {folder}/wrong)", "wrong.* line 2,?351"),
        ("-s (TransactionFileStream -f {folder}/wrong -F xml)", "-format is one of"),
    ],
)
@pytest.mark.parametrize("name", ["LearnModel", "LearnEvaluateModel"])
def test_bad_input_has_one_message_everywhere(name, task, message, zaki, tmp_path, all_ways):
    (tmp_path / "wrong").write_text(zaki.read_text() + "9 9 3 1 2\n")
    task = f"{name} -l IncMine -s (ZakiFileStream -f {zaki}) {task.format(folder=tmp_path)}"
    hosted, plain, _ = all_ways
    for way in (hosted, plain):
        with pytest.raises(moa_tasks.MoaError, match=message):
            way(task)
    with pytest.raises((IncMineError, OSError)) as error:
        mirror(task)
    assert re.search(message, explain(error.value))


def test_a_bad_line_beyond_the_limit_is_not_read(zaki, tmp_path, all_ways):
    (tmp_path / "wrong").write_text(zaki.read_text() + "9 9 3 1 2\n")
    task = f"LearnModel -m 2350 -l IncMine -s (ZakiFileStream -f {tmp_path}/wrong)"
    assert all("2,350 transactions" in way(task) for way in all_ways)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("EvaluatePrequential -l IncMine", "Use LearnEvaluateModel"),
        ("LearnModel -l IncMine -s generators.HyperplaneGenerator -b 5", "Unknown option: -b"),
        ("LearnModel -l (IncMine -w ten)", "'IncMine'.*ten"),
        ("LearnModel -l Nothing", "Class not found: Nothing"),
        ("LearnEvaluateModel -l bayes.NaiveBayes", "not an instance of .*ItemsetMiner"),
        ("LearnEvaluateModel -e BasicClassificationPerformanceEvaluator", "ItemsetEvaluator"),
        ("LearnEvaluateModel -d {folder}/no/curve.csv", "cannot write the dump file"),
    ],
)
def test_moa_refuses_in_one_line(task, message, tmp_path):
    with pytest.raises(moa_tasks.MoaError, match=message) as error:
        moa_tasks.run_in_moa(task.format(folder=tmp_path))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({}, "absent.ascii"),
        ({"MOA_JAR": "nowhere.jar"}, "MOA_JAR is nowhere.jar"),
        ({"PATH": "", "JAVA_HOME": ""}, "no `java` on the PATH. Install a JDK"),
        ({"PATH": "", "JAVA_HOME": "", "XDG_CACHE_HOME": "cache"}, "no `javac` on the PATH"),
        ({"MOA_JAR": "", "PYTHONPATH": "."}, "pip install capymoa"),
    ],
)
def test_the_launcher_fails_with_one_line(env, message, tmp_path):
    if "PYTHONPATH" in env:
        (tmp_path / "capymoa.py").touch()  # hides the one that has the jar
    task = "LearnModel -l IncMine -s (ZakiFileStream -f absent.ascii)"
    done = run(*LAUNCHER, "run", task, env=env, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr and done.stderr.count("\n") == 1


OURS = ["ZakiFileStream -f {zaki}", "TransactionFileStream -f {named}", "generators.QuestGenerator"]
FILTERS = [
    "AddNoiseFilter",
    "HashingTrickFilter",
    "NormalisationFilter",
    "RandomProjectionFilter",
    "ReLUFilter",
    "RemoveDiscreteAttributeFilter",
    "ReplacingMissingValuesFilter",
    "StandardisationFilter",
]
READERS_OF_ATTRIBUTES = [
    "WriteStreamToARFFFile -m 99 -f {out} -s (%s)",
    "WriteStreamToARFFFile -m 99 -h -f {out} -s (%s)",
    "LearnModel -m 99 -l bayes.NaiveBayes -s (%s)",
    *(
        f"LearnModel -m 99 -l IncMine -s ({stream} -s (%s))"
        for stream in (
            "IrrelevantFeatureAppenderStream -c 2",
            "ConceptDriftRealStream",
            "ConceptDriftRealStream -d generators.QuestGenerator",
            "ImbalancedStream",
            "MultiFilteredStream -f AddNoiseFilter",
            *(f"FilteredStream -f {name}" for name in FILTERS),
        )
    ),
]


@pytest.mark.parametrize("task", READERS_OF_ATTRIBUTES)
def test_what_needs_attributes_refuses_transactions(task, zaki, tmp_path):
    named = tmp_path / "named.jsonl"
    named.write_text('["tea", "jam"]\n["bun"]\n')
    for stream in OURS:
        with pytest.raises(moa_tasks.MoaError, match="has items, not attributes"):
            moa_tasks.run_in_moa((task % stream).format(zaki=zaki, named=named, out=tmp_path / "a"))


def test_a_moa_that_is_too_old_is_one_line(tmp_path):
    """This jar has the one declaration that differs in 2023.04, and takes the rest from ours."""
    (tmp_path / "MOAObject.java").write_text(
        "package moa; public interface MOAObject extends java.io.Serializable {"
        "int measureByteSize(); MOAObject copy(); void getDescription(StringBuilder s, int i); }"
    )
    run(jars.java_tool("javac"), "--release", "8", "MOAObject.java", cwd=tmp_path, check=True)
    (tmp_path / "new.jar").symlink_to(jars.moa_jar())
    with zipfile.ZipFile(tmp_path / "old.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nClass-Path: new.jar\n")
        jar.write(tmp_path / "MOAObject.class", "moa/MOAObject.class")
    done = run(*LAUNCHER, "classpath", env={"MOA_JAR": tmp_path / "old.jar"})
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "needs MOA 2024.07 or later" in done.stderr and "measureByteSize" in done.stderr


def test_the_child_does_not_take_standard_input_for_an_empty_file(plain_java):
    with pytest.raises(moa_tasks.MoaError, match="use a named pipe"):
        plain_java("LearnModel -l IncMine -s (TransactionFileStream -f -)")


def test_nothing_is_lost_past_the_memory_limit(tmp_path):
    moa_tasks.start_jvm()
    (tmp_path / "a").write_text(zaki_text(quest(2000)))
    stream = jpype.JClass("moa.streams.ZakiFileStream")(str(tmp_path / "a"))
    learner = jpype.JClass("moa.learners.IncMine")()
    learner.getOptions().setViaCLIString("-l 300 -M 20K")
    n_failures = 0
    while stream.hasMoreInstances():
        try:
            learner.trainOnInstance(stream.nextInstance())
        except jpype.JClass("moa.itemsets.MiningException"):
            n_failures += 1
            learner = learner.copy()
            learner.memoryLimitOption.setValue("1G")
    assert n_failures == 1
    expected = mirror(f"LearnModel -l (IncMine -l 300) -s (ZakiFileStream -f {tmp_path}/a)")
    assert str(learner) == expected


def test_fifty_tasks_leave_nothing_in_python():
    for _ in range(25):
        moa_tasks.run_in_moa(QUICK)
        moa_tasks.run_in_moa("LearnEvaluateModel -i 2000 -s generators.QuestGenerator")
    wait_until(lambda: jpype.JClass("java.lang.System").gc() or not HANDLER.objects, 20)


@needs_proc
def test_fifty_tasks_leave_the_child_flat(plain_java):
    def resident_mib():
        (child,) = plain_java.children()
        pages = Path(f"/proc/{child}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGESIZE") / 2**20

    task = "LearnModel -m 20000 -l (ExactMiner -w 20) -s (generators.QuestGenerator -t 20)"
    sizes = [plain_java(task) and resident_mib() for _ in range(90)]
    # Medians, since models are freed in bunches, whenever Java collects them.
    before, after = median(sizes[20:40]), median(sizes[70:90])
    assert after - before < 40  # fifty of these models are 160 MiB


@needs_proc
@pytest.mark.parametrize("name", ["LearnModel", "LearnEvaluateModel"])
def test_cancel_acts_within_a_second_in_a_long_segment(name, plain_java):
    plain_java(QUICK)
    (child,) = plain_java.children()
    plain_java.send(f"{name} {ENDLESS}")
    wait_for_work(child, 1.5)
    assert plain_java(QUICK) == mirror(QUICK)  # a busy child still serves other tasks
    plain_java.send("cancel")
    start = time.monotonic()
    with pytest.raises(moa_tasks.MoaError, match="cancelled"):
        plain_java.receive()
    assert time.monotonic() - start < 1

    def is_idle():
        used = stat(child)[1]
        time.sleep(0.5)
        return stat(child)[1] == used

    wait_until(is_idle, 1)


@needs_proc
def test_either_process_may_die():
    java = PlainJava()
    java(QUICK)
    (child,) = java.children()
    java.send(f"LearnModel {ENDLESS}")
    wait_for_work(child, 0.5)
    os.kill(child, signal.SIGKILL)
    with pytest.raises(moa_tasks.MoaError, match=r"Python process .* ended \(exit code 137\)"):
        java.receive()
    assert java(QUICK) == mirror(QUICK)

    (child,) = java.children()
    java.send(f"LearnModel {ENDLESS}")
    wait_for_work(child, 1)
    java.close()
    wait_until(lambda: stat(child)[0] == "Z", 2)


@needs_proc
@pytest.mark.parametrize("command", [[*LAUNCHER, "run"], [sys.executable, "-m", "moa_tasks"]])
def test_ctrl_c_acts_within_a_second(command):
    mirror(QUICK)  # compiles
    with subprocess.Popen([*command, f"LearnModel {ENDLESS}"], stderr=subprocess.PIPE) as process:
        wait_for_work(process.pid, 4)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(1) in (130, -signal.SIGINT)
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
