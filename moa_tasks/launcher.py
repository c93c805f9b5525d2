"""The `incmine-moa` command."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import click

import incmine
from moa_tasks.jars import classpath, jars, java_tool
from moa_tasks.messages import as_command


def _host() -> ModuleType:
    """JPype has Python collect cycles whenever Java does, so what is imported is set aside."""
    host = import_module("moa_tasks.host")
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
            java = java_tool("java")
            os.execv(java, [java, "-cp", classpath(), "moa.gui.GUI"])
        _host().show_gui()


@commands.command("classpath")
def print_classpath() -> None:
    """Print IncMine.jar and moa.jar, for `java -cp`."""
    with as_command():
        click.echo(classpath())


@commands.command("jar")
@click.argument("path", default="IncMine.jar", type=click.Path(path_type=Path))
def write_jar(path: Path) -> None:
    """Write IncMine.jar into a folder or as a .jar file, for another MOA or another machine."""
    with as_command():
        data = jars()[0].read_bytes()
        target = path if path.suffix == ".jar" else path / "IncMine.jar"
        target.parent.mkdir(parents=True, exist_ok=True)
        with incmine.replacing(target) as file:
            file.write(data)


@commands.command(hidden=True)
def serve() -> None:
    """Mine for the IncMine.jar that has started this process."""
    from moa_tasks.child import main

    main()


def main() -> None:
    try:
        commands()
    except SystemExit as end:
        # An orderly exit would wait for the JVM, and for a search that Ctrl-C has given up.
        sys.stderr.flush()
        os._exit(int(end.code or 0))
