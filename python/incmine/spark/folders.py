"""The two folders of a heavy stream, and the proof that they belong together."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from incmine.base.errors import CheckpointError, ParameterError
from incmine.base.files import replacing


def mounted(role: str, folder: str | os.PathLike[str]) -> Path:
    """The folder that Spark means by this path. Like Hadoop, it reads no escapes in a URI."""
    text = os.fspath(folder)
    if local := re.fullmatch(r"file:(?://)?(/(?!/).*)", text):
        text = local[1]
    elif re.match(r"[A-Za-z][\w+.-]+:/", text):
        raise ParameterError(f"{role}: {text} is not a folder that the driver has mounted")
    return Path(text).resolve()


@dataclass(frozen=True)
class Folders:
    """The output names the query that writes it, in a file that readers of Parquet pass over."""

    output: Path
    checkpoint: Path

    @property
    def miner(self) -> Path:
        return self.checkpoint / "miner"

    @property
    def spark(self) -> Path:
        return self.checkpoint / "spark"

    @property
    def _owner(self) -> Path:
        return self.output / "_query"

    def slides(self, batch: int) -> Path:
        return self.output / f"slides-{batch:010}.parquet"

    def query(self) -> str | None:
        """The id that Spark gave the query when it first started."""
        metadata = self.spark / "metadata"
        return json.loads(metadata.read_bytes())["id"] if metadata.exists() else None

    def check_output(self, n_batches: int) -> None:
        """Refuse the output of another query than this one, which has learnt so many batches."""
        if self._owner.exists():
            is_foreign = self._owner.read_text() != self.query()
        else:  # release 0.1.0 named no owner; a killed run may have written one file ahead
            last = max(self.output.glob("slides-*.parquet"), default=None)
            is_foreign = last is not None and (not n_batches or last > self.slides(n_batches))
        if is_foreign:
            raise CheckpointError(
                f"{self.output} is the output of a query with another checkpoint than "
                f"{self.checkpoint}; give that checkpoint, or an empty output folder"
            )

    def claim_output(self) -> None:
        if not self._owner.exists():
            self.output.mkdir(parents=True, exist_ok=True)
            with replacing(self._owner) as file:
                file.write(str(self.query()).encode())
