"""Plan how to read a table, and read it row by row or in groups of rows."""

from collections.abc import Callable, Iterator

from incmine.data.batch import Batch
from incmine.sources.readers.blocks import InputTable
from incmine.sources.readers.findings import TableUse
from incmine.sources.readers.guessing.planner import Planner
from incmine.sources.readers.guessing.plans import describe, listed
from incmine.sources.readers.items import until_fault
from incmine.sources.readers.marking import Marker
from incmine.sources.readers.options import Options
from incmine.sources.readers.returns import without_returns
from incmine.sources.readers.row_reader import RowReader
from incmine.sources.readers.streams import refuse_bad_cells


def read_table(table: InputTable, options: Options, say: Callable[[str], None]) -> Iterator[Batch]:
    if not len(table.sample) and not table.is_pipe and next(table.blocks(), None) is None:
        refuse_bad_cells(table.bad_cells)
        say(f"{table.kind}, no rows")
        return
    marker = Marker(options, table.name, table) if options.split else None
    plan = marker.plan(table) if marker else Planner(table, options).plan()
    consulted = {*plan.days, *plan.places, marker and marker.column}
    refuse_bad_cells(table.bad_cells, set(plan.unused(table)) - consulted)
    rows = RowReader(table, plan, options, marker)
    names, layout = list(map(str, table.names)), (plan.layout, plan.item_separator)
    used = [names[index] for index in plan.items]
    options.findings.tables.append(TableUse(table.name, layout, names, used, "JSON" in table.kind))
    description = f"{table.kind}, {describe(table, plan)}"
    description += f", and split by {options.split.item}" if options.split else ""
    if plan.key or options.group_by_time:
        from incmine.sources.readers.grouping import Grouper

        batches = Grouper(rows, options).baskets(lambda more: say(description + more))
    else:
        say(description)
        batches = until_fault(rows.blocks(), rows.read)

    def sales(batch: Batch) -> Batch:
        kept = batch if plan.quantity is None else without_returns(batch)
        options.findings.tally("receipts with nothing but returns", len(batch) - len(kept))
        return kept

    yield from marker.marked(map(sales, batches)) if marker else map(sales, batches)
    late = set(range(plan.n_planned, len(table.names))) - set(plan.late_columns(table, options))
    if late:
        names = [str(table.names[index]) for index in sorted(late)]
        options.findings.note(f"{table.name}: left out {listed(names)}, which came in later rows")
