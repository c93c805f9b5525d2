"""MOA's real window, under Xvfb. The screenshots stay in pytest's temporary folder."""

import shutil
import subprocess
import sys

import pytest

from incmine.miners import MINERS
from moa_support import HERE, LAUNCHER, java_program, mirror, needs_moa, run, steady
from moa_tasks import jars

pytestmark = needs_moa

HOSTED = """
import sys, threading, jpype, moa_tasks
from moa_tasks.launcher import main
moa_tasks.start_jvm()
jpype.addClassPath(sys.argv[1])
threading.Thread(target=jpype.JClass("Gui").drive, args=[sys.argv[1]]).start()
sys.argv[1:] = ["gui"]
main()
"""


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.mark.parametrize("carrier", ["hosted", "plain java"])
def test_the_classification_tab(carrier, display, tmp_path):
    command = java_program("Gui.java", tmp_path)
    if carrier == "hosted":
        run(
            jars.java_tool("javac"),
            "-proc:none",
            "-cp",
            jars.classpath(),
            "-d",
            tmp_path,
            HERE / "Gui.java",
            check=True,
        )
        command = [sys.executable, "-c", HOSTED, tmp_path]
    # MOA remembers the last task among the user's preferences.
    env = {"DISPLAY": display, "JAVA_TOOL_OPTIONS": f"-Duser.home={tmp_path}"}
    done = run(*command, env=env | {"XDG_CACHE_HOME": tmp_path / "thé à la crème"})
    assert done.returncode == 0, done.stderr
    assert not any(word in done.stderr for word in ("Exception", "Traceback", "JPype")), done.stderr
    assert set(done.stdout.split()) == {
        *(f"moa.classifiers.{name}" for name in MINERS),
        "moa.streams.TransactionFileStream",
        "moa.streams.ZakiFileStream",
        "moa.streams.generators.QuestGenerator",
        "moa.tasks.LearnEvaluateModel",
    }
    rest = "-l (IncMine -s 0.02) -s generators.QuestGenerator"
    assert (tmp_path / "model.txt").read_text() == mirror(f"LearnModel -m 20500 {rest}")
    curve = mirror(f"LearnEvaluateModel -i 100000 -f 2000 {rest}")
    assert steady((tmp_path / "curve.txt").read_text()) == steady(curve)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a window need a display")
def test_no_display_is_one_line():
    done = run(*LAUNCHER, "gui", env={"DISPLAY": ""})
    assert done.returncode == 1 and "Error: there is no display" in done.stderr
