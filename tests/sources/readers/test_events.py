"""JSON events and arrays."""

import json
import random

import pandas as pd
import polars as pl
import pytest

import incmine
from reading import SCATTERED, read, refusal, sets


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_fields_come_and_go(request, save, is_chunked):
    if is_chunked:
        request.getfixturevalue("tiny_chunks")
    events = [{"level": "info", "host": "ab"[n % 2], "day": "Mon", "ok": True} for n in range(400)]
    events += [{"level": "warn", "error": {"kind": "timeout"}}, {"level": 3, "host": None}]
    path = save(lines(events))
    found = read(path, format="categorical")
    assert found[0] == {"level=info", "host=a", "day=Mon", "ok=true"}
    assert found[400:] == [{"level=warn", "error.kind=timeout"}, {"level=3"}]
    assert found == read(path) == read(events) == sets(incmine.batches(events))
    assert read(path, format="categorical", ignore="error")[400] == {"level=warn"}
    assert read(path, format="categorical", where="error.kind=timeout") == [found[400]]


def test_a_late_field_that_is_not_used_is_named(save):
    reader = incmine.read_transactions(save(lines([{"items": ["a"]}] * 400 + [{"itms": ["b"]}])))
    assert sets(reader)[400] == set()
    assert "left out itms" in reader.description


def test_nested_fields_and_lists(save):
    event = {
        "http": {"status": 500},
        "tags": ["beta", "eu"],
        "to": [{"at": "2024-01-01 x"}],
        "n": 2**64,
    }
    expected = {"http.status=500", "tags=beta", "tags=eu", "to.at=2024-01-01 x", f"n={2**64}"}
    assert read(save(lines([event])), format="categorical") == [expected]
    del event["n"]
    expected.remove(f"n={2**64}")
    for source in (save(lines([event])), pd.DataFrame([event]), pl.DataFrame([event])):
        assert read(source) == read(source, format="categorical") == [expected]
    miner = incmine.ExactMiner(min_count=1)
    miner.learn_one(event)
    assert miner.result().count(expected) == 1
    assert read(save(lines([{"items": ["2024-01-01"]}]))) == [{"2024-01-01"}]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array(save, indent):
    assert read(save(json.dumps([["a", "b"], [], [1]], indent=indent))) == [{"a", "b"}, set(), {1}]
    assert read(save(json.dumps([{"items": ["a"]}, {"items": ["b"]}], indent=indent))) == [
        {"a"},
        {"b"},
    ]
    assert "orient='records'" in refusal(save(pd.DataFrame(SCATTERED).to_json()))


@pytest.mark.parametrize("write", [json.dumps, lines])
@pytest.mark.parametrize("row", [lambda item: [item], lambda item: {"items": [item]}])
def test_accents_are_composed_as_in_any_text(save, write, row):
    path = save(write([row("cafe\u0301"), row("caf\u00e9")]))
    assert read(path) == [{"caf\u00e9"}] * 2
    assert read(path, decisions={"version": 1}) == [{"cafe\u0301"}, {"caf\u00e9"}]


def test_a_log_with_users_and_paths_needs_no_flag(save):
    rng = random.Random(0)
    events = [
        {name: rng.choice("xyz") + name for name in ("os", "app", "region", "plan")}
        | {"user": f"u{rng.randrange(90)}", "path": f"/p/{rng.randrange(80)}", "status": 200}
        for _ in range(400)
    ]
    path = save(lines(events))
    assert read(path) == read(path, format="categorical")
    assert f"path={events[0]['path']}" in read(path)[0]
