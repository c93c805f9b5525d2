"""Where a command's results and messages go."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from incmine.base.files import replacing


def say(message: str) -> None:
    """Tell the user something, on standard error."""
    click.echo(message, err=True)


def refuse_overwriting(inputs: Iterable[str], outputs: dict[str, str | None]) -> None:
    """No output, given by its flag, may be an input or another output."""
    taken = {Path(name).resolve() for name in inputs if name != "-"}
    for flag, name in outputs.items():
        if name:
            if Path(name).resolve() in taken:
                raise click.UsageError(f"{flag} would overwrite {name}, which this run reads")
            taken.add(Path(name).resolve())


@contextmanager
def output(path: str | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that is replaced only when the new one is whole."""
    if path is None or path == "-":
        yield sys.stdout.buffer
    else:
        with replacing(path) as file:
            yield file
