"""Itemsets, rules and differences as a table, JSON Lines, CSV, Excel, a page, SPMF or Parquet."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from incmine.arrays.jit import Array
from incmine.arrays.rows import Rows
from incmine.base.errors import InputError
from incmine.results.differences import Differences
from incmine.results.display import item_text, plural
from incmine.results.itemsets import Itemsets, item_tuples
from incmine.results.result import Result
from incmine.results.rules import Rules

ItemsetsOrRules = Itemsets | Rules
Found = ItemsetsOrRules | Differences
Whole = Result | Differences  # what the entries that are written were chosen from


class Writer:
    """Writes one result or, with `every_slide`, many, each row with what its result covers."""

    def __init__(
        self, file: BinaryIO, every_slide: bool, title: str = "", notes: Sequence[str] = ()
    ) -> None:
        self.file, self.every_slide, self.n_written = file, every_slide, 0
        self.title, self.notes = title, notes  # for a page

    def write(self, result: Whole, found: Found) -> None:
        for text in self._texts(result, found):
            self.file.write(text.encode(errors="backslashreplace"))
        self.file.flush()
        self.n_written += 1

    def close(self) -> None:
        """End the output, leaving the file open."""

    def _texts(self, result: Whole, found: Found) -> Iterator[str]:
        raise NotImplementedError

    def _about(self, result: Whole) -> dict[str, Any]:
        """The fields that are the same in every row of a result."""
        if isinstance(result, Differences):
            return {}
        covers = covered_fields(result) if self.every_slide else {}
        return {"exact": result.is_exact, **covers}


def covered_fields(result: Result) -> dict[str, Any]:
    """What a slide covers, as the fields of an exported row."""
    fields: dict[str, Any] = {"start": result.start, "stop": result.stop}
    if result.period:
        fields["period_start"], fields["period_end"] = (t.isoformat() for t in result.period)
    return fields


def _columns(found: Found) -> tuple[dict[str, Rows], dict[str, Array]]:
    """The lists of items and the numbers that the text formats show."""
    if isinstance(found, Differences):
        return {"items": found.rows}, found.numbers()
    numbers = {"count": found.counts, "support": found.supports}
    if isinstance(found, Itemsets):
        return {"items": found.rows}, numbers
    sides = {"antecedent": found.antecedents, "consequent": found.consequents}
    numbers |= {"confidence": found.confidences, "lift": found.lifts}
    if found.is_tested:
        numbers |= {"leverage": found.leverages, "p_value": found.p_values}
    return sides, numbers


def _heading(result: Whole, found: Found) -> str:
    if isinstance(result, Differences):
        first = f"the first {len(found):,} of " * (len(found) < len(result))
        return f"{first}{plural(len(result), result.noun)} between {result.describe()}"
    return f"{plural(len(found), found.noun)} in {result.describe()}"


def _lines(
    found: Found, names: list[str], separator: str, template: str, infinity: str = "inf"
) -> Iterator[str]:
    """Fill `template` with each row's `_columns`, its items spelled as `names` has them."""
    spellings = np.array(names, object)
    for chunk in found.chunks():
        sides, numbers = _columns(chunk)
        fields = []
        for rows in sides.values():
            items, bounds = spellings.take(rows.items).tolist(), pairwise(rows.offsets.tolist())
            fields.append([separator.join(items[start:stop]) for start, stop in bounds])
        for column in numbers.values():  # few values are distinct, and floats are slow to spell
            values, which = np.unique(column, return_inverse=True)
            texts = np.array(list(map(repr, values.tolist())), object)
            texts[np.isinf(values)] = infinity
            fields.append(texts[which].tolist())
        yield "".join(map(template.format, *fields))


def _json_names(found: Found) -> list[str]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return [
        str(label) if isinstance(label, int) else encode(label) for label in found.labels.tolist()
    ]


class TableWriter(Writer):
    def _texts(self, result: Whole, found: Found) -> Iterator[str]:
        yield "\n" * bool(self.n_written)
        yield f"# {_heading(result, found)}\n"
        yield from found.text_table()


class JsonLinesWriter(Writer):
    def _texts(self, result: Whole, found: Found) -> Iterator[str]:
        sides, numbers = _columns(found)
        fields = [f'"{name}": [{{}}]' for name in sides] + [f'"{name}": {{}}' for name in numbers]
        fields += [f'"{name}": {json.dumps(value)}' for name, value in self._about(result).items()]
        return _lines(found, _json_names(found), ", ", "{{" + ", ".join(fields) + "}}\n", "null")


class CsvWriter(Writer):
    """A cell of items is a JSON list: nothing in it is lost, and no spreadsheet runs it."""

    def _texts(self, result: Whole, found: Found) -> Iterator[str]:
        (sides, numbers), about = _columns(found), self._about(result)
        if not self.n_written:
            yield ",".join([*sides, *numbers, *about]) + "\n"
        constants = [json.dumps(value).strip('"') for value in about.values()]
        template = ",".join(['"[{}]"'] * len(sides) + ["{}"] * len(numbers) + constants) + "\n"
        # Where the list separator is a semicolon, a spreadsheet would start a cell at one.
        names = [name.replace('"', '""').replace(";", r"\u003b") for name in _json_names(found)]
        yield from _lines(found, names, ", ", template)


class XlsxWriter(Writer):
    """Items stand as tables show them, in cells that are texts and never formulas."""

    _sheet: Any = None

    def write(self, result: Whole, found: Found) -> None:
        from incmine.output.workbook import Sheet, check_fit

        about = self._about(result)
        if not self._sheet:
            sides, numbers = _columns(found[:200])
            widths = {
                name: min(max(map(len, _cell_texts(rows, found)), default=0) + 2, 70)
                for name, rows in sides.items()
            }
            others = {name: 26 * name.startswith("period") for name in [*numbers, *about]}
            self._sheet = Sheet(f"{found.noun}s", widths | others)
        check_fit(self._sheet.n_rows + len(found))
        for chunk in found.chunks():
            sides, numbers = _columns(chunk)
            texts = [_cell_texts(rows, found) for rows in sides.values()]
            rows = zip(*texts, *(column.tolist() for column in numbers.values()), strict=True)
            self._sheet.add((*row, *about.values()) for row in rows)
        last = "The last slide: " * self.every_slide
        self._notes = [last + _heading(result, found), *[found.why_empty] * (not len(found))]
        self.n_written += 1

    def close(self) -> None:
        if self._sheet:
            self._sheet.save(self.file, self._notes if self.n_written else [])


def _cell_texts(rows: Rows, found: Found) -> list[str]:
    return list(map(item_text, item_tuples(rows, found.labels)))


class HtmlWriter(Writer):
    """One page, which is written at the end."""

    _answers: Any = None
    _report: Any = None  # makes the page from the title and the notes

    def write(self, result: Whole, found: Found) -> None:
        from incmine.output.reporting.answers import AnswerPage
        from incmine.output.reporting.comparison import comparison_page

        if isinstance(found, Differences):
            self._report = partial(comparison_page, found)
        elif isinstance(result, Result):
            self._answers = self._answers or AnswerPage()
            self._answers.add(result, found)
            self._report = self._answers.report
        self.n_written += 1

    def close(self) -> None:
        if self._report:
            self.file.write(self._report(self.title, self.notes).to_bytes())


class SpmfWriter(Writer):
    """SPMF's items are numbers, so texts are numbered and named on `@ITEM` lines."""

    def _texts(self, result: Whole, found: Found) -> Iterator[str]:
        if self.every_slide or not result.is_exact:
            yield f"# {result.describe()}\n"
        names = list(map(str, found.labels.tolist()))
        if found.labels.dtype == object:
            for number, name in enumerate(names, 1):
                if name.splitlines() not in ([name], []):
                    raise InputError(f"SPMF cannot hold the line break in {name!r}; use jsonl")
                yield f"@ITEM={number}={name}\n"
            names = [str(number) for number in range(1, len(names) + 1)]
        is_rules = isinstance(found, Rules)
        template = "{0} ==> {1} #SUP: {2} #CONF: {4}\n" if is_rules else "{0} #SUP: {1}\n"
        yield from _lines(found, names, " ", template)


class ParquetWriter(Writer):
    """With `every_slide` the items are texts, since a later slide may bring the first text."""

    _parquet: Any = None

    def write(self, result: Whole, found: Found) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        table = found.to_arrow()
        for name, value in self._about(result).items():
            table = table.append_column(name, pa.repeat(value, len(found)))
        if self.every_slide:
            texts = pa.list_(pa.string())
            fields = [f.with_type(texts) if pa.types.is_list(f.type) else f for f in table.schema]
            table = table.cast(pa.schema(fields))
        self._parquet = self._parquet or pq.ParquetWriter(self.file, table.schema)
        self._parquet.write_table(table)
        self.n_written += 1

    def close(self) -> None:
        if self._parquet:
            self._parquet.close()


WRITERS: dict[str, type[Writer]] = {
    "table": TableWriter,
    "jsonl": JsonLinesWriter,
    "csv": CsvWriter,
    "xlsx": XlsxWriter,
    "html": HtmlWriter,
    "spmf": SpmfWriter,
    "parquet": ParquetWriter,
}
