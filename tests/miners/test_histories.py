"""Whatever happens to a live file and to the runs that follow it, each transaction counts once.

`INCMINE_HISTORIES=200` runs so many histories, in place of one for each layout.
"""

import bz2
import gzip
import json
import lzma
import os
import random
import signal
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from helpers import mine

WORDS = ["tea", "jam", "bread", "crème", "rye flour", "oat"]
LAYOUTS = ["fimi", "baskets", "jsonl", "till", "timed till"]
# The command, made to save as often as it can, so that a signal finds it between any two saves.
EAGER = (
    "from incmine.miners import checkpoint; checkpoint.SECONDS_BETWEEN_SAVES = 0\n"
    "from incmine.cli import main; main()"
)


def lines_of(layout, rng, number):
    basket = rng.sample(WORDS, rng.randint(2, 4))
    if layout == "fimi":
        return [" ".join(str(101 * WORDS.index(word)) for word in basket)]
    if layout == "baskets":
        return [",".join(basket)]
    if layout == "jsonl":
        return [json.dumps(basket, ensure_ascii=False)]
    if layout == "till":
        return [f"{number},{word}" for word in basket]
    moment = datetime(2024, 3, 1) + timedelta(minutes=11 * number)
    return [f"{number},{moment:%Y-%m-%d %H:%M},{word}" for word in basket]


class History:
    """A program writes `live.log` and rotates it, while runs of the command come and go."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.layout = LAYOUTS[seed % len(LAYOUTS)]
        cut = "--segment-duration 2h --timezone UTC" if self.layout == "timed till" else "-l 7"
        self.flags = f"{cut} -w {rng.choice([3, 1000])} -a {rng.choice(['exact', 'incmine'])} -s 5%"
        self.line_end = rng.choice(["\n", "\r\n"])
        self.chapters, self.rotated, self.n_done, self.n_transactions = [], [], 0, 0
        self.begin_file()

    def begin_file(self):
        start = self.n_transactions
        self.n_transactions += self.rng.choice([12, 60, 250])
        lines = {"till": ["Receipt,Item"], "timed till": ["Receipt,Time,Item"]}.get(self.layout, [])
        for number in range(start, self.n_transactions):
            lines += lines_of(self.layout, self.rng, number + 1)
        self.unwritten = (
            self.line_end.join(lines) + self.line_end * self.rng.randint(0, 1)
        ).encode()
        self.chapters.append(self.unwritten)
        Path("live.log").write_bytes(b"")

    def write(self, n_bytes):
        with Path("live.log").open("ab") as file:
            file.write(self.unwritten[:n_bytes])
        self.unwritten = self.unwritten[n_bytes:]

    def append(self):
        self.write(self.rng.randint(0, self.rng.choice([5, 40, len(self.unwritten)])))

    def rotate(self):
        self.write(len(self.unwritten))
        self.rotated.append(Path("live.log").rename(f"old-{len(self.chapters)}.log"))
        self.begin_file()

    def rename(self):
        """Each old file moves to the name of another."""
        names = [path.name for path in self.rotated]
        moved = [path.rename(f"moving-{path.name}") for path in self.rotated]
        self.rng.shuffle(names)
        self.rotated = [path.rename(name) for path, name in zip(moved, names, strict=True)]

    def compress(self):
        for at, path in enumerate(self.rotated):
            if path.read_bytes() == self.chapters[at] and self.rng.random() < 0.7:
                self.rotated[at] = path.with_name(f"{path.name}.z")
                module = self.rng.choice([gzip, bz2, lzma])
                self.rotated[at].write_bytes(module.compress(self.chapters[at]))
                path.unlink()

    def arguments(self):
        """The files that are still needed, in order, and any of the others anywhere among them."""
        files = [*map(str, self.rotated[self.n_done :]), "live.log"]
        for path in self.rotated[: self.n_done]:
            if self.rng.random() < 0.5:
                files.insert(self.rng.randint(0, len(files)), str(path))
        return f"{' '.join(files)} {self.flags} --checkpoint state"

    def run(self):
        run = mine(self.arguments())
        if run.exit_code == 0:
            self.n_done = len(self.rotated)
        else:  # only a file's first lines may be too few to tell its layout by
            assert Path("live.log").read_bytes().count(b"\n") < 8, run.stderr
            assert "Error: live.log" in run.stderr
        return run

    def start(self):
        """A process, once it has saved for the first time or has ended."""

        def stamp():
            return Path("state").exists() and Path("state").stat().st_mtime_ns

        before, command = stamp(), [sys.executable, "-c", EAGER, "mine", *self.arguments().split()]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while child.poll() is None and stamp() == before:
            time.sleep(0.001)
        return child

    def kill(self):
        self.rng.choice([self.append, self.rotate])()
        with self.start() as child:
            time.sleep(self.rng.uniform(0, 0.03))
            child.send_signal(self.rng.choice([signal.SIGTERM, signal.SIGKILL]))

    def race(self):
        self.rng.choice([self.append, self.rotate])()
        with self.start():
            self.append()
            run = mine(self.arguments())
        assert run.exit_code == 0 or "another run" in run.stderr or "Error: live.log" in run.stderr


@pytest.mark.parametrize("seed", range(int(os.environ.get("INCMINE_HISTORIES", len(LAYOUTS)))))
def test_a_history_ends_like_one_clean_run(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history = History(seed)
    events = history.rng.choices(
        ["append", "run", "rotate", "rename", "compress"], [8, 8, 2, 1, 1], k=30
    )
    for event in "kill", history.rng.choice(["kill", "race"]):
        events.insert(history.rng.randint(0, len(events)), event)
    for event in events:
        getattr(history, event)()
    history.write(len(history.unwritten))
    last = history.run()

    names = [f"clean-{number}.log" for number in range(len(history.chapters))]
    for name, chapter in zip(names, history.chapters, strict=True):
        Path(name).write_bytes(chapter)
    clean = mine(f"{' '.join(names)} {history.flags}")
    assert f" to {history.n_transactions:,})" in clean.stdout
    assert last.stdout == clean.stdout
