"""MOA's real window, under Xvfb. The screenshots stay in pytest's temporary folder."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from incmine.miners import MINERS
from moa_support import HERE, LAUNCHER, THESIS, mirror, needs_moa, run, steady
from moa_tasks import jars

pytestmark = needs_moa


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agent")
    run(jars.java_tool("javac"), "-d", folder, HERE / "Gui.java", check=True)
    with zipfile.ZipFile(folder / "agent.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nPremain-Class: Gui\n")
        for path in folder.glob("*.class"):
            jar.write(path, path.name)
    return folder / "agent.jar"


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.mark.parametrize("carrier", ["hosted", "plain java"])
def test_the_classification_tab(carrier, agent, display, t40, tmp_path):
    """As a new user meets it: a fresh JVM, auto refresh on, and the thesis's command first."""
    (tmp_path / "first.task").write_text(THESIS % t40)
    (tmp_path / "large.task").write_text(
        f"LearnModel -p 1000 -l (IncMine -s 0.01) -s (ZakiFileStream -f ({t40}))"
    )
    env = {"DISPLAY": display, "XDG_CACHE_HOME": tmp_path / "thé à la crème"}
    classpath = run(*LAUNCHER, "classpath", env=env, check=True).stdout.strip()
    plain = [jars.java_tool("java"), "-cp", classpath, "moa.gui.GUI"]
    # MOA remembers the last task among the user's preferences.
    env["JAVA_TOOL_OPTIONS"] = f"-Duser.home={tmp_path} -javaagent:{agent}={tmp_path}"
    done = run(*([*LAUNCHER, "gui"] if carrier == "hosted" else plain), env=env)
    assert done.returncode == 0, done.stderr
    assert not any(word in done.stderr for word in ("Exception", "Traceback", "JPype")), done.stderr
    assert set(done.stdout.split()) == {
        *(f"moa.classifiers.{name}" for name in MINERS),
        "moa.streams.TransactionFileStream",
        "moa.streams.ZakiFileStream",
        "moa.streams.generators.QuestGenerator",
        "moa.tasks.LearnEvaluateModel",
    }
    assert (tmp_path / "first.txt").read_text() == mirror(THESIS % t40)
    rest = "-l (IncMine -s 0.02) -s generators.QuestGenerator"
    assert (tmp_path / "model.txt").read_text() == mirror(f"LearnModel -m 20500 {rest}")
    curve = mirror(f"LearnEvaluateModel -i 88000 {rest}")
    assert steady((tmp_path / "curve.txt").read_text()) == steady(curve)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a window need a display")
def test_no_display_is_one_line():
    done = run(*LAUNCHER, "gui", env={"DISPLAY": ""})
    assert done.returncode == 1 and "Error: there is no display" in done.stderr
