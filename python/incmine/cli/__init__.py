"""The `incmine` command. Its modules import the engine only once a command runs."""

import atexit
import gc
import os
import sys
from importlib import import_module

import click

from incmine.base.errors import IncMineError
from incmine.cli.interrupts import INTERRUPTED, prompt_interrupts

COMMANDS = ("rules", "mine", "compare", "show", "report", "generate", "warm")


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
