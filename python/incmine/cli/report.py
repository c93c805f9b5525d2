"""`incmine report`: what changed in a stream, and when."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

import incmine
from incmine.base.parameters import PLAIN_INTEGER
from incmine.cli.answers import Alpha, min_ratio_option
from incmine.cli.console import output, say
from incmine.cli.given import given_files, given_flags
from incmine.cli.mining import Mining, Share, mining_options
from incmine.cli.progress import with_progress
from incmine.cli.reading import Reading, reading_options
from incmine.cli.resuming import Resuming, resuming_options
from incmine.cli.splitting import split_option, with_split
from incmine.data.nearest import Lookout
from incmine.output.formats import format_of
from incmine.results.display import item_text

if TYPE_CHECKING:
    from incmine.change.tracking import ChangeTracker
    from incmine.data.batch import Batch, Item
    from incmine.miners.base import Miner
    from incmine.miners.checkpoint import Checkpoint
    from incmine.output.change_lines import ChangeWriter
    from incmine.results.result import Result

FORMATS = ("html", "table", "jsonl")
_ITEM = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^,]*?)\s*(?:,|$)')


class _ItemsetFlag(click.ParamType):
    """Items as tables show them: commas between them, and quotes around one that could mislead."""

    name = "itemset"

    def convert(self, value: Any, param: Any, ctx: Any) -> "list[Item]":
        words = list(filter(None, _ITEM.findall(value)))
        try:
            items = [
                json.loads(w) if PLAIN_INTEGER.fullmatch(w) or re.fullmatch('".*"', w) else w
                for w in words
            ]
        except ValueError:
            items = []
        return items or self.fail(f"{value!r} is not a list such as 'bread,milk'", param, ctx)


@click.command()
@click.option("-o", "--output", "path", metavar="FILE", help="Write here, such as report.html.")
@click.option(
    "--to",
    type=click.Choice(FORMATS),
    help="[default: table; with -o, by the name, else html]",
)
@click.option(
    "--follow",
    type=_ItemsetFlag(),
    multiple=True,
    help="Show this itemset's support, such as 'bread,milk'. Repeatable.",
)
@click.option(
    "--show",
    type=click.Choice(["closed", "frequent", "maximal"]),
    default="closed",
    show_default=True,
    help="The itemsets to count and compare.",
)
@click.option(
    "--min-confidence", type=Share(), default=0.2, show_default=True, help="For the page's rules."
)
@click.option("--title", help="The page's heading.  [default: the names of the files]")
@split_option
@min_ratio_option
@click.option(
    "--alpha",
    type=Alpha(),
    help="The accepted chance of any false change in 100 slides.  [default: 0.05]",
)
@mining_options
@reading_options
@resuming_options
def report(
    reading: Reading,
    mining: Mining,
    resuming: Resuming,
    path: str | None,
    to: str | None,
    follow: "tuple[list[Item], ...]",
    show: str,
    min_confidence: float,
    title: str | None,
    split: str | None,
    **bar: float | None,
) -> None:
    """Slide a window over FILE..., and say what changed, when, and how sure that is.

    With -o report.html this makes one page that works offline. Otherwise it writes a line as each
    segment ends, and with --checkpoint a later run goes on where this one stopped.
    """
    from incmine.output.change_lines import CHANGE_WRITERS

    to = to or (format_of(path, FORMATS) or "html" if path else "table")
    reading, group = (reading, None) if split is None else with_split(reading, split)
    watching: dict[str, Any] = {name: value for name, value in bar.items() if value is not None}
    watching |= {"kind": show, "split": group}
    monitor = _Monitor(incmine.ChangeTracker(**watching), follow)
    if to == "html":
        if resuming.needs_session:
            raise click.UsageError(
                "a page needs the whole stream, so --checkpoint, --wall-clock and --stamp go "
                "with --to jsonl or --to table"
            )
        results, notes = (
            monitor.results(reading, mining, path),
            chain(given_flags(), monitor.remarks()),
        )
        watching |= {"follow": follow, "min_confidence": min_confidence}
        with output(path) as file:
            page = incmine.report(results, title=title or given_files(), notes=notes, **watching)
            file.write(page.to_bytes())
        last_word = f"wrote {path or 'the page'}: {page.summary}"
    else:
        new_writer = partial(CHANGE_WRITERS[to], followed=follow, split=group)
        if resuming.needs_session:
            from incmine.cli.session import Output, Session

            Session(reading, mining, resuming, monitor, Output(to, path, True, new_writer)).run()
        else:
            with output(path) as file:
                writer = new_writer(file)
                for result in monitor.results(reading, mining, path):
                    writer.write(monitor.tracker.update(result))
        last_word = monitor.tracker.why_blind()
    for line in filter(None, [*monitor.remarks(), last_word]):
        say(line)


class _Monitor:
    """Has the tracker, and notices what is followed and never comes."""

    def __init__(self, tracker: "ChangeTracker", followed: "Sequence[list[Item]]") -> None:
        self.tracker, self._unseen, self._n_dropped = tracker, list(followed), 0
        self._lookout, self._has_input = Lookout(chain(*followed)), False

    def results(self, reading: Reading, mining: Mining, path: str | None) -> "Iterator[Result]":
        """Those of a new miner, without a session."""
        miner, reader, result = mining.miner(reading), mining.open(reading), None
        for result in miner.slides(with_progress(reader, map(self.see, reader), bool(path))):
            yield self._noted(result)
        if result is None:
            raise incmine.InputError("there are no transactions to report on")
        self._n_dropped = getattr(miner, "n_dropped", 0)
        say(f"read {miner.n_seen:,} transactions; the last window has {result.describe()}")

    def begin(self, checkpoint: "Checkpoint") -> None:
        checkpoint.track(self.tracker)

    def see(self, batch: "Batch") -> "Batch":
        self._has_input = True
        return self._lookout.see(batch)

    def write(self, writer: "ChangeWriter", miner: "Miner", *, at_slide: bool) -> "Result":
        result = self._noted(miner.slide_result() if at_slide else miner.result())
        writer.write(self.tracker.update(result))
        return result

    def _noted(self, result: "Result") -> "Result":
        self._unseen = [itemset for itemset in self._unseen if result.count(itemset) is None]
        if self._lookout.unseen:  # a checkpoint's window may hold what this run's input lacks
            self._lookout.see_items(result.labels.tolist())
        return result

    def remarks(self) -> Iterator[str]:
        if self._n_dropped:
            yield f"dropped {self._n_dropped:,} late transactions"
        if self._has_input:
            yield from (f"--follow: {absent}" for absent in self._lookout.absences())
            for itemset in filter(self._lookout.unseen.isdisjoint, self._unseen):
                yield f"{item_text(itemset)} was never frequent"
