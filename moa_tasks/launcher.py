"""The `incmine-moa` command."""

import gc
import os
import sys
from importlib import import_module
from types import ModuleType

import click

from moa_tasks import jars
from moa_tasks.messages import as_command


def _host() -> ModuleType:
    """JPype has Python collect cycles whenever Java does, so what is imported is set aside."""
    from moa_tasks import host

    import_module("numba")
    gc.freeze()
    return host


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def commands() -> None:
    """Stock MOA with incmine's itemset miners. MOA_JAR names a moa.jar of your own."""


@commands.command(context_settings={"allow_interspersed_args": False})
@click.argument("task", nargs=-1, required=True)
def run(task: tuple[str, ...]) -> None:
    """Run a MOA task, such as "LearnModel -l IncMine -s (ZakiFileStream -f FILE)"."""
    with as_command():
        click.echo(_host().run_in_moa(" ".join(task)))


@commands.command()
def gui() -> None:
    """Open MOA's window. The miners are in the Classification tab."""
    with as_command():
        if sys.platform == "darwin":  # there a window needs the main thread of its process
            java = jars.java_tool("java")
            os.execv(java, [java, "-cp", jars.classpath(), "moa.gui.GUI"])
        _host().show_gui()


@commands.command()
def classpath() -> None:
    """Print IncMine.jar and moa.jar, for `java -cp`."""
    with as_command():
        click.echo(jars.classpath())


def main() -> None:
    try:
        commands()
    except SystemExit as end:
        # An orderly exit would wait for the JVM, and for a search that Ctrl-C has given up.
        sys.stderr.flush()
        os._exit(int(end.code or 0))
