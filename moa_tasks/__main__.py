"""`python -m moa_tasks "TASK"`."""

import signal

import click

from moa_tasks.messages import as_command


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("task", nargs=-1, required=True)
def main(task: tuple[str, ...]) -> None:
    """Run a task string in Python, with no JVM: LearnModel, LearnEvaluateModel or CompareMiners.

    \b
    python -m moa_tasks "LearnModel -l (IncMine -s 0.05) -s (ZakiFileStream -f FILE)"
    python -m moa_tasks "CompareMiners -l (IncMine -r 0.1,0.5) -l ExactMiner -s (...)"
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would wait for numba's compiler
    with as_command():
        from moa_tasks.task_strings import parse_task

        click.echo(str(parse_task(" ".join(task)).run()))


if __name__ == "__main__":
    main()
