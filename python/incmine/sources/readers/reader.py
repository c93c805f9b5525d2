"""`read_transactions`, and the reader that it returns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import timedelta, tzinfo
from typing import Any

from incmine.base.errors import ParameterError
from incmine.base.parameters import duration, whole, zone
from incmine.data.batch import Batch, Item, as_transaction
from incmine.sources.readers import options as checks
from incmine.sources.readers.attributes import N_BINS
from incmine.sources.readers.exclusion import Exclusions
from incmine.sources.readers.findings import Findings, TableUse
from incmine.sources.readers.layouts import read
from incmine.sources.readers.options import DATE_ORDERS, FORMATS, Options, flag, several
from incmine.sources.readers.parts import with_parts_joined
from incmine.sources.readers.streams import Input

Names = str | int | Iterable[str | int] | None


class Reader:
    """The transactions of some inputs, one input after another, as batches.

    Unless an input is a pipe, it can be iterated again, and gives the same transactions.
    """

    def __init__(self, sources: Iterable[Any], options: Options) -> None:
        sources = with_parts_joined(sources)
        self._sources = [Input(s) if isinstance(s, str | os.PathLike) else s for s in sources]
        self.options = options
        self._descriptions: list[str] = []

    @property
    def description(self) -> str:
        """A line for each input that has been begun, on how it is read, and then the notes."""
        return "\n".join(self._descriptions + self.notes)

    @property
    def notes(self) -> list[str]:
        """What has been cut into bins, left out or not found, so far."""
        return list(self.options.findings.notes)

    @property
    def decisions(self) -> Any:
        """What has been fixed about the columns, as a JSON value for `decisions=`."""
        return self.options.findings.decisions

    @property
    def tables(self) -> list[TableUse]:
        """How the columns of each table that has been begun are used."""
        return list(self.options.findings.tables)

    def with_rules_of(self, other: "Reader") -> "Reader":
        """A reader of the same inputs. Whichever first meets a column fixes its rule for both."""
        findings = Findings(other.decisions)
        findings.columns = other.options.findings.columns
        return Reader(self._sources, replace(self.options, findings=findings))

    @property
    def bytes_read(self) -> int:
        begun = self._sources[: len(self._descriptions)]
        return sum(source.bytes_read for source in begun if isinstance(source, Input))

    @property
    def total_bytes(self) -> int | None:
        """The size of the files as they are stored; None with a pipe or a table in memory."""
        sizes = [source.size if isinstance(source, Input) else None for source in self._sources]
        return None if None in sizes else sum(filter(None, sizes))

    def __iter__(self) -> Iterator[Batch]:
        self._descriptions = []
        options, exclusions = self.options, Exclusions(self.options.exclude)
        options.findings.restart()
        for source in self._sources:
            yield from filter(len, read(source, options, self._descriptions.append, exclusions.see))
        for note in exclusions.notes():
            options.findings.note(note)


def read_transactions(
    *paths: Any,
    format: str | None = None,
    key: Names = None,
    item: Names = None,
    quantity: str | int | None = None,
    ignore: Names = None,
    exclude: Item | Iterable[Item] = (),
    merge_keys: bool = False,
    time: Names | bool = None,
    date_order: str | None = None,
    timezone: str | tzinfo | None = None,
    group_by_time: str | timedelta | None = None,
    max_items: int | None = None,
    separator: str | None = None,
    item_separator: str | None = None,
    header: bool | None = None,
    skip_lines: int | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    where: Mapping[Any, Any] | str | Iterable[str] | None = None,
    split: str | None = None,
    bins: int | Mapping[Any, int | Iterable[float]] | str | Iterable[str] | None = None,
    sample_rows: int | None = None,
    decisions: Any = None,
) -> Reader:
    """Read files, standard input (`-`) or tables in memory, in chunks, for any miner.

    An evident layout needs no option, and `.description` says how each input was read. A column is
    given by its name, in any letter case, or by its number from 1.

    Args:
        format: fimi, spmf, zaki, baskets, long, onehot, categorical, jsonl or arff.
        key: The columns of the receipt. Rows that share them form one basket.
        item: The columns that hold the items.
        quantity: A column in which zero or less means that the item was not bought.
        ignore: Columns to leave out.
        exclude: Items to leave out.
        merge_keys: Let one key span several days or shops, which is otherwise an error.
        time: The column of the timestamp, or those of a date and a time of day. True finds them.
        date_order: dmy, mdy or ymd, for dates that do not show it.
        timezone: The zone of the times that name none; by default the machine's.
        group_by_time: Make one transaction of the rows in each period, such as `5m`.
        max_items: Split a longer transaction into parts of even length.
        separator: The mark between cells.
        item_separator: The mark between the items within one cell.
        header: Whether the first row names the columns.
        skip_lines: Lines to pass over at the top of each file.
        encoding: That of text files. UTF-8 may have a byte-order mark.
        sheet: The sheet of a workbook, by name or by its number from 1.
        where: Keep only some rows: `{"status": [500, 503]}`, `"status=500"` or `"customer!="`.
        split: A condition as for `where`, or `"weekday=sat,sun"`. The transactions that meet it get
            this text as an item, and its column gives no other. It is the `split` for `compare`.
        bins: How many bins a measurement has, or by column a number or edges: `{"age": [18, 30]}`.
        sample_rows: How many of the first rows fix the bins, and which columns are left out.
        decisions: The `.decisions` of an earlier reader, whose items this one is to keep.
    """
    if not paths:
        raise ParameterError("read_transactions needs a path, '-' or a table")
    binned = checks.bins_by_column(bins)
    wants_bins = bool(binned)
    n_bins = binned.pop(None, N_BINS)
    options = Options(
        format=checks.one_of("format", format, FORMATS),
        key=several(key),
        item=several(item),
        quantity=several(quantity),
        ignore=several(ignore),
        exclude=frozenset(as_transaction(several(exclude))),
        merge_keys=merge_keys,
        time=() if isinstance(time, bool) else several(time),
        wants_time=bool(time or group_by_time),
        date_order=checks.one_of("date_order", date_order, DATE_ORDERS),
        timezone=zone(timezone),
        group_by_time=(
            None if group_by_time is None else duration(flag("group_by_time"), group_by_time)
        ),
        max_items=None if max_items is None else whole(flag("max_items"), max_items),
        separator=checks.mark("separator", separator),
        item_separator=checks.mark("item_separator", item_separator),
        header=header,
        skip_lines=None if skip_lines is None else whole(flag("skip_lines"), skip_lines, 0),
        encoding=checks.codec(encoding),
        where=checks.conditions(where),
        split=checks.splitting(split),
        bins=binned,
        n_bins=n_bins if isinstance(n_bins, int) else N_BINS,
        wants_bins=wants_bins,
        sample_rows=None if sample_rows is None else whole(flag("sample_rows"), sample_rows),
        sheet=sheet,
        findings=Findings(decisions),
    )
    return Reader(paths, options)
