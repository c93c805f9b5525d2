"""The `incmine` command. Its modules import the engine only once a command runs."""

import atexit
import gc
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import click

from incmine.base.errors import IncMineError
from incmine.base.files import replacing
from incmine.cli.interrupts import INTERRUPTED, prompt_interrupts

COMMANDS = ("mine", "report", "generate")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        """Turn what users can mend into one line and an exit status."""
        try:
            with prompt_interrupts():
                super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except IncMineError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException("the machine is out of memory") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="incmine")
def main() -> None:
    """Frequent itemsets and association rules from files and streams."""
    # Importing numba makes many objects that stay; searching them for cycles slows a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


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
