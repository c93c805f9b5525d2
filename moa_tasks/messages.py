"""Errors as a MOA user should read them."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from incmine import IncMineError

MENDABLE = (IncMineError, OSError, MemoryError)

# How a reader names an option: --date-order dmy (date_order='dmy')
_READER_FLAG = re.compile(r"--([a-z-]+)( '[^']*'| [^ (]+)? \([a-z_]+=[^)]*\)")


def _as_stream_option(flag: re.Match[str]) -> str:
    first, *rest = flag[1].split("-")
    return f"-{first}{''.join(map(str.title, rest))}{flag[2] or ''}"


def explain(error: BaseException) -> str:
    if isinstance(error, IncMineError):
        message = str(error).replace("(memory_limit, --memory-limit)", "(the learner's -M)")
        message, n_flags = _READER_FLAG.subn(_as_stream_option, message)
        return f"{message} (see the options of TransactionFileStream)" if n_flags else message
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return f"{type(error).__name__}: {error}"


@contextmanager
def as_command() -> Iterator[None]:
    """Turn what users can mend into one line and an exit status."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly
    except KeyboardInterrupt:
        sys.exit(130)
    except MENDABLE as error:
        raise click.ClickException(explain(error)) from None
