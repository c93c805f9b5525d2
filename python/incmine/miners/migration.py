"""Brings the state of a miner that an earlier release saved up to the present format."""

import json
from itertools import pairwise

import numpy as np

from incmine.arrays.packed import stored_parts
from incmine.arrays.rows import Rows, offsets_of
from incmine.base.snapshot import State


def from_version_1(state: State) -> State:
    """Version 1 held rows and labels whole, an exact window newest first, and no held time."""
    state = dict(state)

    def rows(name: str) -> Rows:
        return Rows(state.pop(f"{name}.offsets"), state.pop(f"{name}.items"))

    state["labels"] = [np.frombuffer(json.dumps(state["labels"]).encode(), np.uint8)]
    times = state.pop("loose_times") or [None] * len(state["loose"])
    state["loose"] = list(zip(state["loose"], times, strict=True))
    if state["miner"] == "ExactMiner":
        window, sizes = rows("window"), state["window.sizes"]
        spans = reversed(list(pairwise(offsets_of(sizes))))
        state["window.rows"] = list(stored_parts(window.take(np.arange(*span)) for span in spans))
        state["window.sizes"] = sizes[::-1]
    for name in "newest", "pending", "time":
        if f"{name}.offsets" in state:
            part = rows(name)
            state[f"{name}.rows"], state[f"{name}.size"] = list(stored_parts([part])), part.n_rows
    return state | {"time.start": None, "time.held": None, "time.first": None}
