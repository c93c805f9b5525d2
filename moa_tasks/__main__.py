"""`python -m moa_tasks "TASK"`."""

import signal

import click

from moa_tasks.messages import as_command


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("task", nargs=-1, required=True)
def main(task: tuple[str, ...]) -> None:
    """Run a MOA task string, LearnModel or LearnEvaluateModel, in Python with no JVM."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would wait for numba's compiler
    with as_command():
        from moa_tasks.tasks import parse_task

        click.echo(str(parse_task(" ".join(task)).run()))


if __name__ == "__main__":
    main()
