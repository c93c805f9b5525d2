"""The stored form of a miner: a zip of `.npy` arrays and a JSON header, with no pickle inside."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from incmine.base.errors import CheckpointError
from incmine.base.limits import plain_interrupts

FORMAT = "incmine-miner"
VERSION = 2

# Names mapped to values that JSON can hold, to numeric arrays, or to iterators of such arrays. An
# iterator is written an array at a time, so that saving needs little memory, and read as a list.
State = dict[str, Any]


def prefixed(name: str, state: State) -> State:
    return {f"{name}.{key}": value for key, value in state.items()}


def part_of(state: State, name: str) -> State:
    """Undo `prefixed`."""
    return {key.removeprefix(f"{name}."): state[key] for key in state if key.startswith(f"{name}.")}


def is_snapshot(path: str) -> bool:
    """Whether a file begins as a saved miner does, damaged or not."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(41)
    return start.startswith(b"PK") and start.endswith(b"header.json")  # a zip's first member


def write_state(file: BinaryIO, state: State) -> None:
    arrays = [name for name, value in state.items() if isinstance(value, np.ndarray)]
    series = [name for name, value in state.items() if isinstance(value, Iterator)]
    values = {name: value for name, value in state.items() if name not in arrays + series}
    header = {"format": FORMAT, "version": VERSION, "arrays": arrays, "series": series}
    with plain_interrupts(), zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(header | {"values": values}))
        for name in arrays + series:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                for array in state[name] if name in series else [state[name]]:
                    np.save(member, array, allow_pickle=False)


def _read_arrays(archive: zipfile.ZipFile, name: str) -> list[Any]:
    arrays = []
    with archive.open(f"{name}.npy") as member:
        while member.peek(1):  # type: ignore[attr-defined]
            arrays.append(np.lib.format.read_array(member, allow_pickle=False))
    return arrays


def read_state(file: BinaryIO, name: str) -> State:
    """Read what `write_state` wrote, with its `version`. The zip's checksums show damage."""
    try:
        with zipfile.ZipFile(file) as archive:
            header = json.loads(archive.read("header.json"))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            version, state = header["version"], {}
            if version in range(1, VERSION + 1):
                state = header["values"] | {"version": version}
                for key in header["arrays"]:
                    [state[key]] = _read_arrays(archive, key)
                for key in header.get("series", ()):
                    state[key] = _read_arrays(archive, key)
    except Exception as error:  # zipfile, json and numpy each fail in many ways on damaged bytes
        raise CheckpointError(f"{name} is damaged, or is not a saved miner ({error})") from None
    if not state:
        raise CheckpointError(
            f"{name} has format version {version}, and this release reads up to {VERSION}; "
            "upgrade incmine"
        )
    return state
