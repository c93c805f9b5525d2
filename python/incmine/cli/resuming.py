"""The flags for a run that goes on from a checkpoint, or follows a pipe that may pause."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import click

from incmine.cli.console import refuse_overwriting

_FLAGS = (
    click.option("--checkpoint", metavar="FILE", help="Keep the miner here, and go on from it."),
    click.option(
        "--as-new", is_flag=True, help="Learn the files even if the checkpoint knows them."
    ),
    click.option("--wall-clock", is_flag=True, help="End periods on time while a pipe is quiet."),
    click.option("--stamp", is_flag=True, help="Give a pipe's transactions their time of arrival."),
    click.option(
        "--skip-bad-rows", is_flag=True, help="Report and count them, in place of failing."
    ),
)


@dataclass(frozen=True)
class Resuming:
    checkpoint: str | None
    as_new: bool
    wall_clock: bool
    stamp: bool

    @property
    def needs_session(self) -> bool:
        return bool(self.checkpoint or self.wall_clock or self.stamp)


def resuming_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command that has `reading`, `mining` and `path`. It gets `resuming`."""

    @functools.wraps(command)
    def gather(skip_bad_rows: bool, **others: Any) -> Any:
        given = Resuming(*(others.pop(field.name) for field in fields(Resuming)))
        reading, path = others["reading"], others["path"]
        refuse_overwriting(reading.paths, {"--checkpoint": given.checkpoint, "-o": path})
        if given.as_new and not given.checkpoint:
            raise click.UsageError("--as-new goes with --checkpoint")
        if (given.wall_clock or given.stamp) and "segment_duration" not in others["mining"].given:
            raise click.UsageError("--wall-clock and --stamp go with --segment-duration")
        if given.stamp and reading.options.keys() & {"time", "group_by_time"}:
            raise click.UsageError(
                "--stamp gives the times, in place of --time and --group-by-time"
            )

        from incmine.cli.bad_rows import bad_rows

        with bad_rows(skip=skip_bad_rows):
            return command(resuming=given, **others)

    for add_flag in reversed(_FLAGS):
        add_flag(gather)
    return gather
