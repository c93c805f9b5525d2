"""Miners and checkpoints that a release wrote still open, and go on as if they had not stopped."""

import gzip
import pickle
import shutil
from pathlib import Path

import pytest

import incmine
import naive
from helpers import mine
from incmine.miners.base import load_with_notes
from released.cases import CHECKPOINTS, FILES, MINERS, N_LEARNT, N_LINES, PICKLED, input_text

SAVED = [f"{name}.incmine" for name in MINERS] + [f"{name}.pickle" for name in PICKLED]


def opened(file):
    """The miner in a file, and the case that it was made from."""
    path = FILES / "miners" / file
    miner = pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else incmine.load(path)
    return miner, MINERS[path.stem]


def shown(result):
    return result.describe(), result.n_segments, result.n_drifts, list(result.closed())


def standing(miner):
    counters = [getattr(miner, name, None) for name in ("n_seen", "n_dropped", "n_drifts")]
    return repr(miner), counters, shown(miner.result())


@pytest.mark.parametrize("file", SAVED)
def test_a_saved_miner_goes_on_like_one_that_never_stopped(file):
    miner, case = opened(file)
    unbroken = case.new_miner()
    unbroken.learn_many(*case.part(0, case.cut))
    assert standing(miner) == standing(unbroken)

    slides = [shown(result) for result in miner.slides(*case.part(case.cut))]
    assert slides == [shown(result) for result in unbroken.slides(*case.part(case.cut))]
    assert standing(miner) == standing(unbroken)
    assert len(slides) > 2
    assert len(miner.result().closed()) > 2


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, case in MINERS.items()
        if case.kind not in ("IncMine", "Claim") and not case.times
    ],
)
def test_a_saved_exact_miner_gives_the_true_counts(name):
    miner, case = opened(f"{name}.incmine")
    for result in [miner.result(), *miner.slides(case.stream[case.cut :])]:
        window = case.stream[result.start : result.stop]
        expected = naive.frequent(window, result.min_count, case.parameters.get("max_length"))
        assert result.frequent().to_dict() == expected


@pytest.mark.parametrize("name", ["incmine", "incmine-tail", "incmine-max-length"])
def test_a_saved_incmine_has_the_table_of_the_definition(name):
    miner, case = opened(f"{name}.incmine")
    length = miner.segment_length
    stop = (case.cut // length + 1) * length  # one slide, so that saved counts are in the table
    miner.learn_many(case.stream[case.cut : stop])
    segments = [case.stream[start : start + length] for start in range(0, stop, length)]
    parameters = miner.min_support, miner.relaxation_rate, miner.window_size, miner.max_length
    assert miner.semi_fcis() == naive.closed(naive.incmine_vectors(segments, *parameters))


@pytest.mark.parametrize("kind", ["exact", "incmine"])
def test_a_saved_adaptive_window_notices_a_drift_at_its_next_slide(kind):
    miner, case = opened(f"{kind}-adaptive.incmine")
    assert miner.n_drifts == 1
    result = next(miner.slides(case.stream[case.cut :]))
    assert (miner.n_drifts, result.n_segments) == (2, 1)


@pytest.mark.parametrize("kind", ["exact", "incmine"])
def test_a_saved_time_window_has_its_waiting_and_dropped_rows(kind):
    miner, case = opened(f"{kind}-time.incmine")
    assert miner.n_dropped == 2
    assert miner.result().stop == case.cut - miner.n_dropped
    miner.end_segment()
    assert miner.slide_result().stop < miner.result().stop


@pytest.fixture(params=CHECKPOINTS)
def learnt(request, tmp_path, monkeypatch):
    """The name of an input. The current folder has a copy of it, and its checkpoint as `saved`."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(FILES / "inputs" / request.param, tmp_path)
    shutil.copy(FILES / "checkpoints" / f"{request.param}.incmine", "saved")
    return request.param


def assert_ends_like_one_run(name, given):
    """Resuming on the files `given` prints what one run over the whole input does."""
    flags = f"{CHECKPOINTS[name]} --to jsonl"
    Path(f"whole-{name}").write_text(input_text(name), "utf-8")
    resumed, unbroken = mine(f"{given} {flags} --checkpoint saved"), mine(f"whole-{name} {flags}")
    assert f"going on after {N_LEARNT} transactions" in resumed.stderr
    assert resumed.stdout == unbroken.stdout != ""
    assert incmine.load("saved").n_seen == N_LINES


def test_a_checkpoint_goes_on_in_a_file_that_has_grown(learnt):
    Path(learnt).write_text(input_text(learnt), "utf-8")
    assert_ends_like_one_run(learnt, learnt)


def test_a_checkpoint_skips_the_known_file_and_learns_the_next(learnt):
    Path(f"next-{learnt}").write_text(input_text(learnt, N_LEARNT), "utf-8")
    assert_ends_like_one_run(learnt, f"{learnt} next-{learnt}")


def test_a_checkpoint_knows_its_file_after_a_rotation(learnt):
    Path(f"{learnt}.1.gz").write_bytes(gzip.compress(Path(learnt).read_bytes()))
    Path(learnt).write_text(input_text(learnt, N_LEARNT), "utf-8")
    assert_ends_like_one_run(learnt, f"{learnt}.1.gz {learnt}")


def test_a_checkpoint_that_read_two_files_in_one_run_knows_each(learnt):
    """Its one entry has both names, and a digest of their transactions one after another."""
    miner, notes = load_with_notes("saved")
    notes["inputs"][0]["names"] = [f"1-{learnt}", f"2-{learnt}"]
    miner.save("saved", notes)
    Path(f"1-{learnt}").write_text(input_text(learnt, 0, 50), "utf-8")
    Path(f"2-{learnt}").write_text(input_text(learnt, 50), "utf-8")
    assert mine(f"2-{learnt} {CHECKPOINTS[learnt]} --checkpoint saved").exit_code == 1
    assert_ends_like_one_run(learnt, f"1-{learnt} 2-{learnt}")
    assert mine(f"2-{learnt} {CHECKPOINTS[learnt]} --checkpoint saved").exit_code == 0
    assert incmine.load("saved").n_seen == N_LINES


def test_a_checkpoint_asks_once_whether_other_content_under_the_known_name_is_new(learnt):
    """It could also be the old content, read by other rules than those of its release."""
    Path(learnt).write_text(input_text(learnt, N_LEARNT), "utf-8")
    run = mine(f"{learnt} {CHECKPOINTS[learnt]} --checkpoint saved")
    assert run.exit_code == 1 and "--as-new" in run.stderr
    assert incmine.load("saved").n_seen == N_LEARNT
    assert_ends_like_one_run(learnt, f"{learnt} --as-new")
    assert mine(f"{learnt} {CHECKPOINTS[learnt]} --checkpoint saved").exit_code == 0
    assert incmine.load("saved").n_seen == N_LINES


def test_a_checkpoint_whose_last_transaction_has_grown_counts_it_once(learnt):
    text = Path(learnt).read_text("utf-8")
    more = {"numbers.dat": "0 99", "words.csv": "el,oat"}
    more["till.csv"] = "\n" + text.splitlines()[-1].rpartition(",")[0] + ",oat"
    Path(learnt).write_text(f"{text.rstrip()}{more[learnt]}\n", "utf-8")
    run = mine(f"{learnt} {CHECKPOINTS[learnt]} --checkpoint saved")
    assert run.exit_code == 0 and "It counts once" in run.stderr
    assert incmine.load("saved").n_seen == N_LEARNT
