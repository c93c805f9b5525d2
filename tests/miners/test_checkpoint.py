"""`incmine mine --checkpoint`: crashes, reruns and the next day's file."""

import gzip
import json
import random
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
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


def append(name, text):
    with Path(name).open("a") as file:
        file.write(text)


def counted(files, flags=""):
    """The count of each frequent itemset after a run, and what the run said."""
    run = mine(f"{files} {flags} --min-count 1 --show frequent --to jsonl --checkpoint state")
    assert run.exit_code == 0, run.stderr
    rows = map(json.loads, run.stdout.splitlines())
    return {" ".join(map(str, row["items"])): row["count"] for row in rows}, run.stderr


def test_the_last_receipt_may_grow():
    append("till.csv", "Receipt,Item\n1,bread\n1,jam\n2,tea\n3,bread\n")
    assert counted("till.csv")[0] == {"bread": 2, "jam": 1, "tea": 1, "bread jam": 1}
    append("till.csv", "3,jam\n")
    assert counted("till.csv")[0] == {"bread": 2, "jam": 2, "tea": 1, "bread jam": 2}
    assert incmine.load("state").n_seen == 3


@pytest.mark.parametrize(
    ("start", "end", "encoding"),
    [
        ("tea,jam\ntea,jam\ntea,bu", "n\n", "utf-8"),
        ("tea,jam\r\ntea,jam\r\ntea,bu", "n\r\n", "utf-16"),
        ('["tea", "jam"]\n["tea", "jam"]\n["tea", "bu', 'n"]\n', "utf-8"),
    ],
)
def test_a_half_written_line_is_learnt_once_it_is_whole(start, end, encoding):
    for text in start, start + end:
        Path("live.log").write_bytes(text.encode(encoding))
        found, _ = counted("live.log", f"--encoding {encoding}")
    assert found == {"tea": 3, "jam": 2, "bun": 1, "jam tea": 2, "bun tea": 1}


def test_a_last_line_with_no_end_may_belong_to_an_earlier_receipt():
    append("till.csv", "Receipt,Item\n1,bread\n2,tea\n3,tea\n1,jam")
    assert counted("till.csv")[0] == {"bread": 1, "jam": 1, "tea": 2, "bread jam": 1}


@pytest.mark.parametrize("files", ["app.log.1 app.log", "app.log app.log.1"])
def test_a_rotated_log_counts_once(files):
    append("app.log.1", day(1, 1000))
    append("app.log", day(2, 1000)[:-4])
    resume("app.log.1 app.log")
    append("app.log", day(2, 1000)[-4:])
    Path("app.log").replace("app.log.1")
    append("app.log", day(3, 1000))
    assert resume(files) == unbroken(day(1, 1000), day(2, 1000), day(3, 1000))


def test_an_input_is_known_by_its_content_and_not_by_its_name():
    for folder in "mon", "tue":
        Path(folder).mkdir()
        append(f"{folder}/sales.dat", day(folder))
        resume(f"{folder}/sales.dat")
    Path("packed").write_bytes(gzip.compress(day("mon").encode()))
    Path("windows.dat").write_bytes(day("mon").replace("\n", "\r\n").encode())
    assert "skipped" in mine(f"mon/sales.dat {FLAGS} --checkpoint state").stderr
    assert resume("mon/sales.dat packed windows.dat") == unbroken(day("mon"), day("tue"))
    assert resume("packed --as-new") == unbroken(day("mon"), day("tue"), day("mon"))


def test_a_compressed_file_that_is_cut_short_goes_on_once_it_is_whole():
    text = day(1, 1000) * 200
    packed = gzip.compress(text.encode(), 1)
    Path("a.gz").write_bytes(packed[:-500])
    assert "cut short" in mine("a.gz --checkpoint state").stderr
    assert 0 < incmine.load("state").n_seen < 200_000
    Path("a.gz").write_bytes(packed)
    append("b.dat", day(2))
    assert mine("b.dat a.gz --checkpoint state").exit_code == 0
    assert incmine.load("state").n_seen == 200_130


def test_equal_baskets_on_other_receipts_are_new():
    for first in 1, 201:
        rows = "".join(f"{receipt},tea\n" for receipt in range(first, first + 200))
        Path("till.csv").write_text(f"Receipt,Item\n{rows}")
        found, _ = counted("till.csv")
    assert found == {"tea": 400}


def test_exports_that_each_hold_the_one_before():
    rows = [f"{n // 2},item{n % 13}\n" for n in range(200)]
    for n_rows in 7, 101, 200:
        append(f"upto-{n_rows:03}.csv", "".join(["Receipt,Item\n", *rows[:n_rows]]))
        found, _ = counted(" ".join(sorted(map(str, Path().glob("upto-*")))))
    assert incmine.load("state").n_seen == 100
    Path("state").unlink()
    assert found == counted("upto-200.csv")[0]


def test_a_parquet_file_that_is_written_again_with_more_rows():
    for n_rows in 3, 6:
        table = {"Receipt": [1, 1, 2, 2, 3, 3][:n_rows], "Item": ["tea", "jam"] * 3}
        pq.write_table(pa.table(table | {"Item": table["Item"][:n_rows]}), "till.parquet")
        found, _ = counted("till.parquet")
    assert found == {"tea": 3, "jam": 3, "jam tea": 3}


def write_part(name, seed):
    Path("sales", name).parent.mkdir(parents=True, exist_ok=True)
    baskets = [["all", f"p{seed}", f"x{seed}-{n % 10}"] for n in range(40)]
    pq.write_table(pa.table({"items": baskets}), Path("sales", name))


@pytest.mark.parametrize("is_named", [False, True], ids=["folder", "named"])
@pytest.mark.parametrize("n_kept", [2, 9])
def test_each_parquet_part_counts_once_whatever_its_name(is_named, n_kept):
    names = [f"part-0-{letter}.parquet" for letter in "mczah"]
    for n, name in enumerate(names, 1):
        write_part(name, n)
        if n > n_kept:
            Path("sales", names[n - n_kept - 1]).unlink()
        files = " ".join(map(str, sorted(Path("sales").iterdir()))) if is_named else "sales"
        for _ in range(2):
            found, said = counted(files)
            assert found["all"] == 40 * n
            assert [found[f"p{seed}"] for seed in range(1, n + 1)] == [40] * n
        assert "skipped" in said
    assert counted(f"sales/{names[-1]}")[0] == found


def test_a_part_with_the_rows_of_another_counts_too():
    for n, name in enumerate(["part-5.parquet", "part-3.parquet", "part-4.parquet"], 1):
        write_part(name, 1)
        assert counted("sales")[0]["all"] == 40 * n


def test_a_folder_with_an_edited_part_is_refused():
    write_part("part-1.parquet", 1)
    write_part("part-2.parquet", 2)
    counted("sales")
    write_part("part-2.parquet", 3)
    run = mine("sales --min-count 1 --checkpoint state")
    assert run.exit_code == 1 and "count twice" in run.stderr


def test_two_tills_that_grow_side_by_side():
    for rows in "Receipt,Item\n1,tea\n2,tea\n", "3,tea\n", "3,jam\n4,tea\n", "4,jam\n":
        append("a.csv", rows)
        append("b.csv", rows.replace("tea", "bun"))
        found, _ = counted("a.csv b.csv")
    assert found == {"tea": 4, "bun": 4, "jam": 4, "jam tea": 2, "bun jam": 2}


def test_a_receipt_that_grows_after_other_input_has_followed_counts_once():
    append("a.csv", "Receipt,Item\n1,tea\n2,tea\n")
    append("b.csv", "Receipt,Item\n7,bun\n8,bun\n")
    counted("a.csv b.csv")
    append("a.csv", "2,jam\n3,oat\n")
    found, said = counted("a.csv")
    assert found == {"tea": 2, "bun": 2, "oat": 1} and "counts once, as it was then" in said


@pytest.mark.parametrize(
    "edited",
    [day(1)[8:], "9\n" + day(1), day(1, 20), day(1)[400:] + day(2)],
    ids=["first row gone", "row put in front", "older copy", "overlapping export"],
)
@pytest.mark.parametrize("name", ["a.dat", "b.dat"])
def test_an_edited_file_is_not_taken_for_a_new_one(edited, name):
    append("a.dat", day(1))
    resume("a.dat")
    Path(name).write_text(edited)
    run = mine(f"{name} {FLAGS} --checkpoint state")
    assert run.exit_code == 1 and "would count twice" in run.stderr


def test_known_files_joined_into_one_are_refused():
    for name, text in {"a": day(1), "b": day(2), "both": day(1) + day(2)}.items():
        append(name, text)
    resume("a b")
    run = mine(f"both {FLAGS} --checkpoint state")
    assert run.exit_code == 1 and "would count twice" in run.stderr
    assert incmine.load("state").n_seen == 260


def test_a_file_of_few_different_transactions_is_known_by_their_order():
    monday, tuesday = (random.Random(d).choices(["1 2\n", "1 3\n"], k=200) for d in (1, 2))
    append("a.dat", "".join(monday))
    resume("a.dat")
    Path("windows.dat").write_bytes("".join(monday).replace("\n", "\r\n").encode())
    assert resume("windows.dat")[1] == 200
    for edited in [*monday[:99], "7\n", *monday[100:]], monday[1:]:
        Path("a.dat").write_text("".join(edited))
        assert "would count twice" in mine(f"a.dat {FLAGS} --checkpoint state").stderr
    Path("a.dat").write_text("".join(tuesday))
    assert resume("a.dat") == unbroken(*monday, *tuesday)


BY_DAY = "--segment-duration 1d -w 7 -s 0.2"


def dated(days):
    rows = (
        f"{5 * d + n},2024-03-{d:02} 1{n}:00,item{(d + n) % 3}\n" for d in days for n in range(5)
    )
    return "Receipt,Time,Item\n" + "".join(rows)


@pytest.mark.parametrize("n_after", [0, 1, 2, 4])
def test_a_mistyped_year_is_named_and_the_mended_file_goes_on(n_after):
    """With few rows after it, the faulty one is still provisional or held when the run ends."""
    append("week.csv", dated(range(1, 9)))
    append(
        "day9.csv", dated([9]).replace(f"2024-03-09 1{4 - n_after}", f"2042-03-09 1{4 - n_after}")
    )
    mine(f"week.csv {BY_DAY} --checkpoint state")
    run = mine(f"day9.csv {BY_DAY} --checkpoint state")
    if n_after:
        assert run.exit_code == 1 and "2042-03-09" in run.stderr
        assert f"transaction {45 - n_after} " in run.stderr
    assert incmine.load("state").result().n_transactions >= 31
    Path("day9.csv").write_text(dated([9]))
    append("all.csv", dated(range(1, 10)))
    assert mine(f"day9.csv {BY_DAY} --checkpoint state").stdout == mine(f"all.csv {BY_DAY}").stdout


@pytest.mark.parametrize(("flag", "n"), [("--drop-late", 3), ("--allowed-lateness 1d", 4)])
def test_the_advice_on_a_late_row_works_on_a_checkpoint(flag, n):
    rows = [f"{at},tea,2024-03-0{day}\n" for at, day in enumerate([1, 2, 1, 2])]
    command = "a.csv --segment-duration 1d --timezone UTC --checkpoint state"
    Path("a.csv").write_text("Receipt,Item,Date\n" + "".join(rows[:2]))
    assert mine(command).exit_code == 0
    Path("a.csv").write_text("Receipt,Item,Date\n" + "".join(rows))
    assert f"{n} transactions (1 to" in mine(f"{command} {flag}").stderr


def test_drop_late_drops_only_the_mistyped_year():
    append("a.csv", dated(range(1, 10)).replace("2024-03-09 11", "2042-03-09 11"))
    said = mine(f"a.csv {BY_DAY} --drop-late --checkpoint state").stderr
    assert "covered 34 transactions" in said and "dropped 1 " in said


def test_a_later_run_reads_times_in_the_checkpoints_zone():
    append("a.csv", dated(range(1, 4)))
    mine(f"a.csv {BY_DAY} --timezone Asia/Tokyo --checkpoint state")
    Path("a.csv").write_text(dated(range(1, 10)))
    expected = mine(f"a.csv {BY_DAY} --timezone Asia/Tokyo").stdout
    assert mine(f"a.csv {BY_DAY} --checkpoint state").stdout == expected != ""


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


def test_ten_kills_change_nothing():
    Path("a.dat").write_text(day(1, 20_000))
    flags = "a.dat -a incmine -l 2 -w 50 -s 0.2 --to jsonl"
    expected, rng, positions = mine(flags).stdout, random.Random(0), [0]
    command = [*COMMAND, "mine", *flags.split(), "--checkpoint", "state"]
    for _ in range(10):
        before = Path("state").stat().st_mtime_ns if positions[-1] else None
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and before == (
                Path("state").stat().st_mtime_ns if Path("state").exists() else None
            ):
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.3))
            run.kill()
        positions.append(incmine.load("state").n_seen)
    assert positions == sorted(positions) and len(set(positions)) > 5
    assert mine(f"{flags} --checkpoint state").stdout == expected
    assert incmine.load("state").n_seen == 20_000
    assert sorted(path.name for path in Path().iterdir()) == [".state.lock", "a.dat", "state"]
