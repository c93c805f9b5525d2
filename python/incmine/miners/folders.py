"""How a checkpoint knows the parts of a folder of Parquet files, whose names are in no order."""

import hashlib
from collections import Counter, defaultdict
from pathlib import Path

from incmine.miners.known import KnownInput
from incmine.sources.readers.growing import PinnedFile


def part_keys(folder: PinnedFile) -> dict[Path, str]:
    """Each part's digest, after the subfolders such as `day=mon` that add to its rows."""
    keys = {}
    for path in folder.files:
        with folder.explaining(), path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        columns = [name for name in path.relative_to(str(folder.path)).parts[:-1] if "=" in name]
        keys[path] = "/".join([*columns, digest])
    return keys


def parts_of(known: KnownInput) -> list[list[str]]:
    return known.parts or [[known.name, known.content]]


def parts_to_read(keys: dict[Path, str], inputs: list[KnownInput]) -> list[Path]:
    """The parts of the known input that these continue, in its order, and then the new ones."""
    by_key: dict[str, list[Path]] = defaultdict(list)
    for path, key in keys.items():
        by_key[key].append(path)
    learnt: Counter[str] = Counter()
    for known in inputs:
        if known.is_finished:
            learnt |= Counter(key for _, key in parts_of(known))
    named = {str(path.absolute()): path for path in keys}

    def found(known: KnownInput) -> list[Path]:
        """All its parts, or none. One that was written again stands for the old one."""
        paths: dict[Path, None] = {}
        for name, key in parts_of(known):
            same = next((path for path in by_key.get(key, ()) if path not in paths), None)
            if (path := same or named.get(name)) is None or path in paths:
                return []
            paths[path] = None
        is_related = any(key in by_key for _, key in parts_of(known))
        return list(paths) if is_related else []

    continued: list[Path] = max([[], *map(found, reversed(inputs))], key=len)
    order = dict.fromkeys(continued)
    learnt.subtract(keys[path] for path in order)
    for path, key in keys.items():
        if path not in order:
            learnt[key] -= 1
            if learnt[key] < 0:
                order[path] = None
    return list(order)
