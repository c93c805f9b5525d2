"""`incmine report`: what changed in a stream, and when."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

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
    from incmine.data.batch import Item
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
    if resuming.needs_session:
        from incmine.cli.session import Output, Session

        if to == "html":
            raise click.UsageError(
                "a page needs the whole stream, so --checkpoint, --wall-clock and --stamp go "
                "with --to jsonl or --to table"
            )
        out = Output(to, path, True, partial(CHANGE_WRITERS[to], followed=follow, split=group))
        Session(reading, mining, resuming, _Monitor(incmine.ChangeTracker(**watching)), out).run()
        return

    miner = mining.miner(reading)
    reader = mining.open(reading)
    unseen, lookout = list(follow), Lookout(item for itemset in follow for item in itemset)
    member = Lookout([] if group is None or "split" in reading.options else [group])

    def results() -> "Iterator[Result]":
        result, batches = None, map(member.see, map(lookout.see, reader))
        for result in miner.slides(with_progress(reader, batches, show_bar=bool(path))):
            unseen[:] = [itemset for itemset in unseen if result.count(itemset) is None]
            yield result
        if result is None:
            raise incmine.InputError("there are no transactions to report on")
        say(f"read {miner.n_seen:,} transactions; the last window has {result.describe()}")

    def remarks() -> Iterator[str]:
        if n_dropped := getattr(miner, "n_dropped", 0):
            yield f"dropped {n_dropped:,} late transactions"
        yield from (f"--split: {absent}" for absent in member.absences())
        yield from (f"--follow: {absent}" for absent in lookout.absences())
        for itemset in unseen:
            if lookout.unseen.isdisjoint(itemset):
                yield f"{item_text(itemset)} was never frequent"

    def notes() -> Iterator[str]:
        yield from given_flags()
        yield from remarks()

    with output(path) as file:
        if to == "html":
            watching |= {"follow": follow, "min_confidence": min_confidence}
            page = incmine.report(
                results(), title=title or given_files(), notes=notes(), **watching
            )
            file.write(page.to_bytes())
        else:
            writer = CHANGE_WRITERS[to](file, follow, group)
            for change in incmine.changes(results(), **watching):
                writer.write(change)
    for remark in remarks():
        say(remark)
    if to == "html":
        say(f"wrote {path or 'the page'}: {page.summary}")


class _Monitor(NamedTuple):
    """Writes the change of each slide, with a tracker that the checkpoint keeps."""

    tracker: "ChangeTracker"

    def begin(self, checkpoint: "Checkpoint") -> None:
        checkpoint.track(self.tracker)

    def write(self, writer: "ChangeWriter", miner: "Miner", *, at_slide: bool) -> "Result":
        result = miner.slide_result() if at_slide else miner.result()
        writer.write(self.tracker.update(result))
        return result
