"""`incmine mine --checkpoint`: crashes, reruns and the next day's file."""

import random
import subprocess
import time
from pathlib import Path

import pytest

import incmine
from helpers import COMMAND, mine

FLAGS = "-l 40 -w 3 -s 0.2 --to jsonl"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def day(seed, n=130):
    rng = random.Random(seed)
    return "".join(" ".join(map(str, rng.sample(range(1, 9), 4))) + "\n" for _ in range(n))


def resume(files):
    run = mine(f"{files} {FLAGS} --checkpoint state")
    assert run.exit_code == 0, run.stderr
    return run.stdout, incmine.load("state").n_seen


def unbroken(*days):
    Path("all.dat").write_text("".join(days))
    return mine(f"all.dat {FLAGS}").stdout, "".join(days).count("\n")


@pytest.mark.parametrize(
    "runs",
    [
        ["a", "a", "b", "b", "c"],
        ["a", "a b", "a b c", "a b c"],
        ["a", "b", "a b c"],
        ["a", "b", "b c"],
        ["a", "b", "c", "a"],
    ],
)
def test_no_file_is_learnt_twice(runs):
    for name in "abc":
        Path(f"{name}.dat").write_text(day(name))
    for files in runs:
        last = resume(" ".join(f"{name}.dat" for name in files.split()))
    assert last == unbroken(*map(day, "abc"))


@pytest.mark.parametrize("tomorrow", [day(1) + day(2), day(2)], ids=["grown", "replaced"])
def test_tomorrows_file_may_have_todays_name(tomorrow):
    for text in day(1), tomorrow, tomorrow:
        Path("till.dat").write_text(text)
        last = resume("till.dat")
    assert last == unbroken(day(1), day(2))


def test_a_mended_file_goes_on_from_its_bad_row():
    good = "".join(f"{n} {n} 4 {line}\n" for n, line in enumerate(day(1).splitlines(), 1))
    Path("till.ascii").write_text(good.replace("\n90 90 4", "\n90 90 5"))
    assert "line 90" in mine(f"till.ascii --format zaki {FLAGS} --checkpoint state").stderr
    assert incmine.load("state").n_seen == 89
    Path("till.ascii").write_text(good)
    assert resume("till.ascii --format zaki") == unbroken(day(1))


def test_the_memory_limit_can_be_raised_on_resuming():
    Path("a.dat").write_text(day(1))
    assert "memory limit" in mine(f"a.dat {FLAGS} --checkpoint state --memory-limit 4K").stderr
    assert resume("a.dat") == unbroken(day(1))


def test_what_does_not_fit_is_refused_and_nothing_changes():
    Path("a.dat").write_text(day(1))
    resume("a.dat")
    saved = Path("state").read_bytes()
    Path("damaged").write_bytes(saved[:-30])
    Path("a.dat").write_text(day(1, 120) + day(2))
    for flags, message in [
        ("--checkpoint state", "does not begin with them"),
        ("--checkpoint state -w 4", "window_size = 3, not 4"),
        ("--checkpoint state -a incmine", "ExactMiner, not IncMine"),
        ("--checkpoint damaged", "damaged is damaged"),
    ]:
        run = mine(f"a.dat {FLAGS} {flags}")
        assert run.exit_code == 1 and message in run.stderr
    assert Path("state").read_bytes() == saved


def test_other_reading_flags_do_not_make_a_known_file_new():
    Path("a.dat").write_text(day(1))
    resume("a.dat")
    run = mine(f"a.dat {FLAGS} --checkpoint state --exclude 3")
    assert run.exit_code == 1 and "reading flags" in run.stderr
    assert incmine.load("state").n_seen == 130


def test_a_rerun_keeps_the_file_of_every_slide():
    Path("a.dat").write_text(day(1))
    resume("a.dat --every-slide -o slides")
    slides = Path("slides").read_text()
    resume("a.dat --every-slide -o slides")
    assert '"stop": 40' in slides and Path("slides").read_text() == slides


def test_twenty_kills_change_nothing():
    Path("a.dat").write_text(day(1, 40_000))
    flags = "a.dat -a incmine -l 2 -w 50 -s 0.2 --to jsonl"
    expected, rng, positions = mine(flags).stdout, random.Random(0), [0]
    command = [*COMMAND, "mine", *flags.split(), "--checkpoint", "state"]
    for _ in range(20):
        before = Path("state").stat().st_mtime_ns if positions[-1] else None
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and before == (
                Path("state").stat().st_mtime_ns if Path("state").exists() else None
            ):
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.3))
            run.kill()
        positions.append(incmine.load("state").n_seen)
    assert positions == sorted(positions) and len(set(positions)) > 10
    assert mine(f"{flags} --checkpoint state").stdout == expected
    assert incmine.load("state").n_seen == 40_000
    assert sorted(path.name for path in Path().iterdir()) == ["a.dat", "state"]
