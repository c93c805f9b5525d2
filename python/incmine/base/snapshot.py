"""The stored form of a miner: a zip of `.npy` arrays and a JSON header, with no pickle inside."""

import io
import json
import zipfile
from typing import Any, BinaryIO

import numpy as np

from incmine.base.errors import CheckpointError

FORMAT = "incmine-miner"
VERSION = 1

# Names mapped to numeric arrays or to values that JSON can hold.
State = dict[str, Any]


def write_state(file: BinaryIO, state: State) -> None:
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    values = {name: value for name, value in state.items() if name not in arrays}
    header = {"format": FORMAT, "version": VERSION, "arrays": list(arrays), "values": values}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(header))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_state(file: BinaryIO, name: str) -> State:
    """Read what `write_state` wrote. The zip's checksums show damage."""
    try:
        with zipfile.ZipFile(file) as archive:
            header = json.loads(archive.read("header.json"))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            version, state = header["version"], {}
            if version == VERSION:
                state = header["values"]
                for key in header["arrays"]:
                    state[key] = np.load(io.BytesIO(archive.read(f"{key}.npy")), allow_pickle=False)
    except Exception as error:  # zipfile, json and numpy each fail in many ways on damaged bytes
        raise CheckpointError(f"{name} is damaged, or is not a saved miner ({error})") from None
    if version != VERSION:
        raise CheckpointError(
            f"{name} has format version {version}, and this release reads version {VERSION}; "
            "upgrade incmine"
        )
    return state
