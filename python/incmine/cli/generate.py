"""`incmine generate`: synthetic transactions, with drift if asked."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, BinaryIO

import click

import incmine
from incmine.base.errors import InputError, ParameterError
from incmine.cli.console import output, refuse_overwriting, say
from incmine.cli.mining import Share, flag_of

if TYPE_CHECKING:
    from incmine.data.batch import Batch

DEFAULT_TRANSACTIONS = 100_000
_PARAMETERS: dict[str, tuple[click.ParamType, str]] = {
    "mean_length": (click.FLOAT, "The mean items in a transaction.  [default: 10]"),
    "n_items": (click.INT, "The number of different items.  [default: 1000]"),
    "n_patterns": (click.INT, "The number of patterns.  [default: 10000]"),
    "pattern_length": (click.FLOAT, "The mean items in a pattern.  [default: 4]"),
    "correlation": (Share(), "What a pattern shares with the one before.  [default: 0.25]"),
    "confidence": (Share(), "The chance that a pattern comes whole.  [default: 0.75]"),
    "seed": (click.INT, "Decides patterns and transactions.  [default: 0]"),
}


class _BeforeAfter(click.ParamType):
    """One value, or two with a colon between them."""

    name = "A[:B]"

    def __init__(self, kind: click.ParamType) -> None:
        self.kind = kind

    def convert(self, value: Any, param: Any, ctx: Any) -> list[Any]:
        return [self.kind.convert(part, param, ctx) for part in value.split(":", 1)]


def _parameter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, (kind, text) in reversed(_PARAMETERS.items()):
        click.option(flag_of(name), type=_BeforeAfter(kind), help=text)(command)
    return command


@click.command()
@click.option(
    "-n",
    "--n-transactions",
    type=click.IntRange(0),
    metavar="N",
    help=f"How many in all.  [default: {DEFAULT_TRANSACTIONS}, or to the end of --after]",
)
@_parameter_options
@click.option("--drift-at", type=click.IntRange(0), metavar="T", help="Drift after T transactions.")
@click.option(
    "--drift-width",
    type=click.IntRange(0),
    metavar="L",
    help="Make the drift a sigmoid of width L.",
)
@click.option("--before", metavar="FILE", help="Drift from this file, not from generated data.")
@click.option("--after", metavar="FILE", help="Drift to this file, not to generated data.")
@click.option("--to", type=click.Choice(["fimi", "zaki"]), default="fimi", show_default=True)
@click.option("-o", "--output", "path", metavar="FILE", help="Write here, once all is made.")
def generate(
    n_transactions: int | None,
    drift_at: int | None,
    drift_width: int | None,
    before: str | None,
    after: str | None,
    to: str,
    path: str | None,
    **parameters: list[Any] | None,
) -> None:
    """Write seeded market baskets in the manner of IBM Quest.

    With --drift-at, the stream passes to a second one. A value such as 40:50 gives one to each;
    the second stream has the next seed unless you give two.
    """
    given = {name: values for name, values in parameters.items() if values}
    first = {name: values[0] for name, values in given.items()}
    second = {name: values[-1] for name, values in given.items()}
    if len(given.get("seed", ())) < 2:
        second["seed"] = first.get("seed", 0) + 1
    if n_transactions is None and not after:
        n_transactions = DEFAULT_TRANSACTIONS
    refuse_overwriting(filter(None, (before, after)), {"-o": path})
    if drift_at is None:
        if drift_width or before or after or any(len(values) > 1 for values in given.values()):
            raise click.UsageError("a second stream or a drift width needs --drift-at")
        stream = _generated(n_transactions, first)
    else:
        if n_transactions is not None and drift_at >= n_transactions:
            raise click.UsageError(
                f"the stream ends after {n_transactions:,} transactions, before the drift; raise -n"
            )
        stream = incmine.drift_stream(
            incmine.read_transactions(before) if before else _generated(None, first),
            incmine.read_transactions(after) if after else _generated(None, second),
            drift_at,
            drift_width or 0,
            n_transactions=n_transactions,
            seed=first.get("seed", 0),
        )
    n_written = 0
    with output(path) as file:
        for batch in stream:
            _write(file, batch, n_written, to)
            n_written += len(batch)
    say(f"wrote {n_written:,} transactions")


def _generated(n_transactions: int | None, parameters: dict[str, Any]) -> "Iterable[Batch]":
    try:
        return incmine.generate(n_transactions, **parameters)
    except ParameterError as error:
        message = str(error)
        for name in _PARAMETERS:
            message = message.replace(name, flag_of(name))
        raise ParameterError(message) from None


def _write(file: BinaryIO, batch: "Batch", n_before: int, to: str) -> None:
    """A line of Zaki's format begins with the transaction's number, twice, and its length."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    items = batch.values if batch.labels is None else batch.labels[batch.values]
    if items.dtype == object:
        for item in items.tolist():
            if isinstance(item, str) or abs(item) >= 2**63:
                raise InputError(
                    f"FIMI and Zaki files hold 64-bit integers, not {item!r}; to mix other items, "
                    "use incmine.drift_stream in Python"
                )
    items, offsets, lengths = items.astype(np.int64), batch.offsets, np.diff(batch.offsets)
    if to == "zaki":
        numbers = np.arange(len(batch)) + n_before + 1
        heads = np.stack([numbers, numbers, lengths], 1).ravel()
        items = np.insert(items, offsets[:-1].repeat(3), heads)
        offsets = offsets + 3 * np.arange(len(offsets), dtype=np.int32)
    elif not lengths.all():
        raise InputError("a FIMI file cannot hold an empty transaction; use --to zaki")
    texts = pc.cast(
        pa.Array.from_buffers(pa.int64(), len(items), [None, pa.py_buffer(items)]), pa.string()
    )
    # Each number's digits move right by one place for every number before it, to leave a gap.
    ends = np.frombuffer(texts.buffers()[1], np.int32, len(items) + 1)[1:]
    gaps = np.full(len(items), ord(" "), np.uint8)
    gaps[offsets[1:] - 1] = ord("\n")
    file.write(np.insert(np.frombuffer(texts.buffers()[2], np.uint8, ends[-1]), ends, gaps).data)
