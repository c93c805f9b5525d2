"""`incmine report`: what changed in a stream, and when."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

import incmine
from incmine.base.parameters import PLAIN_INTEGER
from incmine.cli.console import output, refuse_overwriting, say
from incmine.cli.given import given_files, given_flags
from incmine.cli.mining import Mining, Share, mining_options
from incmine.cli.progress import with_progress
from incmine.cli.reading import Reading, reading_options
from incmine.data.nearest import Lookout
from incmine.output.formats import format_of
from incmine.results.display import item_text

if TYPE_CHECKING:
    from incmine.change.tracking import Change
    from incmine.data.batch import Item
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
    "--min-confidence", type=Share(), default=0.5, show_default=True, help="For the page's rules."
)
@click.option("--title", help="The page's heading.  [default: the names of the files]")
@mining_options
@reading_options
def report(
    reading: Reading,
    mining: Mining,
    path: str | None,
    to: str | None,
    follow: "tuple[list[Item], ...]",
    show: str,
    min_confidence: float,
    title: str | None,
) -> None:
    """Slide a window over FILE..., and show how its itemsets change and where they drift.

    With -o report.html this makes one page that works offline. Otherwise it writes a line as each
    segment ends.
    """
    refuse_overwriting(reading.paths, {"-o": path})
    to = to or (format_of(path, FORMATS) or "html" if path else "table")
    miner = mining.miner(reading)
    reader = mining.open(reading)
    unseen, lookout = list(follow), Lookout(item for itemset in follow for item in itemset)

    def results() -> "Iterator[Result]":
        result = None
        for result in miner.slides(
            with_progress(reader, map(lookout.see, reader), show_bar=bool(path))
        ):
            unseen[:] = [itemset for itemset in unseen if result.count(itemset) is None]
            yield result
        if result is None:
            raise incmine.InputError("there are no transactions to report on")
        say(f"read {miner.n_seen:,} transactions; the last window has {result.describe()}")

    def remarks() -> Iterator[str]:
        if n_dropped := getattr(miner, "n_dropped", 0):
            yield f"dropped {n_dropped:,} late transactions"
        yield from (f"--follow: {absent}" for absent in lookout.absences())
        for itemset in unseen:
            if lookout.unseen.isdisjoint(itemset):
                yield f"{item_text(itemset)} was never frequent"

    def notes() -> Iterator[str]:
        yield from given_flags()
        yield from remarks()

    with output(path) as file:
        if to == "html":
            page = incmine.report(
                results(),
                title=title or given_files(),
                notes=notes(),
                follow=follow,
                kind=show,
                min_confidence=min_confidence,
            )
            file.write(page.to_bytes())
        else:
            lines = _table if to == "table" else _json_lines
            for line in lines(incmine.changes(results(), show), follow):
                file.write(f"{line}\n".encode(errors="backslashreplace"))
                file.flush()
    for remark in remarks():
        say(remark)
    if to == "html":
        say(f"wrote {path or 'the page'}: {page.summary}")


def _table(changes: "Iterable[Change]", followed: "Iterable[list[Item]]") -> Iterator[str]:
    from incmine.data.clock import time_text

    headings = ["itemsets", "appeared", "vanished", "add rate", "remove rate"]
    headings += [*map(item_text, followed), "drift"]
    template = "{:>16}  {:>10}" + "".join(f"  {{:>{max(len(h), 7)}}}" for h in headings)
    for n, change in enumerate(changes):
        result = change.result
        if not n:
            yield from [] if result.is_exact else ["# approximate (counts are lower bounds)"]
            yield template.format("until" if result.period else "up to", "in window", *headings)
        counts = result.n_transactions, len(change.itemsets), change.n_appeared, change.n_vanished
        shares = change.add_rate, change.remove_rate, *map(result.support, followed)
        yield template.format(
            time_text(result.period[1]) if result.period else f"{result.stop:,}",
            *(f"{count:,}" for count in counts),
            *("-" if share is None else f"{share:.2%}" for share in shares),
            "drift" if change.drift else "",
        ).rstrip()


def _json_lines(changes: "Iterable[Change]", followed: "Iterable[list[Item]]") -> Iterator[str]:
    from incmine.output.writers import covered_fields

    for change in changes:
        result = change.result
        line = covered_fields(result) | {
            "exact": result.is_exact,
            "n_itemsets": len(change.itemsets),
            "add_rate": change.add_rate,
            "remove_rate": change.remove_rate,
            "drift": change.drift,
            "appeared": [itemset._asdict() for itemset in change.appeared],
            "vanished": [itemset._asdict() for itemset in change.vanished],
            "followed": [{"items": items, "support": result.support(items)} for items in followed],
        }
        yield json.dumps(line, ensure_ascii=False)
