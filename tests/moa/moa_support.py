"""Three ways to run a task string, and small tools for the MOA tests."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import incmine
import moa_tasks
from moa_tasks import jars

HERE = Path(__file__).parent
LAUNCHER = [sys.executable, "-c", "from moa_tasks.launcher import main; main()"]
UNSTEADY = ("cpu seconds", "RAM-Hours", "(bytes)", "(Megabytes)", "per second")
THESIS = (
    "LearnModel -m 100000 -l (IncMine -w 20 -m 5 -s 0.05 -r 0.4 -l 5000) "
    "-s (ZakiFileStream -f (%s))"
)
# One segment whose search runs for minutes, in little memory.
ENDLESS = (
    "-l (IncMine -s 0.008 -l 200000 -M 8G) "
    "-s (generators.QuestGenerator -t 40 -i 120 -p 50000 -l 2)"
)

try:
    jars.moa_jar(), jars.java_tool("javac")
    MISSING = ""
except moa_tasks.MoaError as error:
    MISSING = str(error)
needs_moa = pytest.mark.skipif(bool(MISSING), reason=MISSING)
needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="it looks into /proc")


def run(*command, env=None, **options):
    env = os.environ | {name: str(value) for name, value in (env or {}).items()}
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=300, **options)


def java_program(name, *arguments, flags=()):
    """The command that runs a Java source file of this folder with nothing but our class path."""
    return [jars.java_tool("java"), *flags, "-cp", jars.classpath(), str(HERE / name), *arguments]


class PlainJava:
    """One plain JVM that runs task after task, so that the tests start few JVMs."""

    def __init__(self):
        self.process = subprocess.Popen(
            java_program("Tasks.java", flags=["-Dfile.encoding=UTF-8"]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def receive(self):
        status, *lines = iter(self.process.stdout.readline, ".\n")
        text = "".join(lines).removesuffix("\n")
        if status != "completed\n":
            raise moa_tasks.MoaError(f"{status.strip()}: {text}")
        return text

    def __call__(self, task):
        self.send(task)
        return self.receive()

    def previewed(self, task):
        """The task's result, and every preview that it gave."""
        text, *previews = self(f"preview {task}").split("\f")
        return text, previews

    def children(self):
        """By their parent: a thread's list of children misses one while that thread ends."""
        pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
        return [pid for pid in pids if _status(pid)[1:2] == [str(self.process.pid)]]

    def close(self):
        self.process.kill()
        self.process.communicate()


def mirror(task):
    return str(moa_tasks.parse_task(task).run())


def _status(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return []


def stat(pid):
    """The state of a process and its CPU seconds; 'Z' once it has ended."""
    if not (fields := _status(pid)):
        return "Z", 0
    return fields[0], (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def wait_for_work(pid, seconds):
    start = stat(pid)[1]
    wait_until(lambda: stat(pid)[1] > start + seconds)


def quest(n, seed=0):
    stream = incmine.generate(n, mean_length=6, n_items=40, n_patterns=30, seed=seed)
    return [basket for batch in stream for basket in batch.to_lists()]


def zaki_text(baskets):
    lines = ([n, n, len(basket), *basket] for n, basket in enumerate(baskets, 1))
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)


def table(text):
    """The rows of a model text whose items need no quotes."""
    rows = (line.split("\t") for line in text.splitlines() if not line.startswith("#"))
    return {
        frozenset(int(i) if i.isdigit() else i for i in items[1:-1].split(", ")): tuple(
            map(int, counts.split(","))
        )
        for items, counts in rows
    }


def columns(text):
    names, *rows = (line.split(",") for line in text.splitlines())
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def steady(text):
    """A result without its times and sizes."""
    if text.startswith("#"):
        return text
    return [(n, cells) for n, cells in columns(text).items() if not any(w in n for w in UNSTEADY)]
