"""Tell from the first lines of a text how it is laid out, or say what must be asked."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from incmine.sources.readers.guessing import headers
from incmine.sources.readers.guessing.headers import MAX_TITLE_ROWS, AmbiguityError
from incmine.sources.readers.guessing.names import is_receipt_number, plain, stem
from incmine.sources.readers.guessing.profiles import Grid, Profile, Row, counts_up, filled, kind_of
from incmine.sources.readers.items import is_list_text
from incmine.sources.readers.options import Options, flag
from incmine.sources.readers.streams import Chunk
from incmine.sources.readers.tokens import Dialect, dialect, split_cells

SEPARATORS = {"\t": "tab", ";": "semicolon", "::": "::", ",": "comma", "|": "bar", " ": "space"}
LINE_FORMATS = ("fimi", "spmf", "zaki")
SAMPLE_ROWS = 300
_COMMENTS = "#%@"
_MAX_COLUMNS = 100_000
_OTHER_SPMF = {
    "utilities": r"[\d ]+: ?-?[\d.]+ ?:[-\d. ]+(:\d+)?",
    "sequences": r".* -1 (.* )?-2( +SUtility:\d+)?",
}
_TITLE_TRAITS = (r"\b\d{4}\b", ":", "^[A-Z][a-z]", r"( \S+){3}")  # such as a year, or many words


class Shape(NamedTuple):
    """`kind` is fimi, zaki, baskets, numbered (baskets after a receipt number) or table."""

    kind: str
    separator: str
    first_line: int  # of the data
    header: Row | None = None
    header_line: int = 0
    item_separator: str | None = None
    label_lines: tuple[int, ...] = ()  # further lines of the header, such as one of units


def line_dialect(separator: str) -> Dialect:
    return dialect(separator, quotes="", comments=_COMMENTS)


def sniff(sample: Chunk, name: str, options: Options, may_grow: bool) -> Shape:
    """With `may_grow`, the caller can wait for more lines after an `AmbiguityError`."""
    separator, wanted = options.separator, options.format
    if told := re.match(rb'"?sep=(.)"?[,;\t]*\n', sample.data):  # Excel's convention
        separator, sample = separator or told[1].decode(), sample.after(told.end())
    texts = filled([line.strip(" ") for line in sample.data.decode().split("\n", SAMPLE_ROWS)[:-1]])
    may_be_lists = texts and wanted in (None, "baskets") and not (separator or options.columns)
    if may_be_lists and all(map(is_list_text, texts)):
        return Shape("baskets", "\t", sample.line, item_separator=",")
    separator = separator or _separator([text[:10_000] for text in texts], name, options)
    is_spaced = separator == " " and not (options.columns or wanted or sample.data[:1] == b'"')
    cells = line_dialect if is_spaced or wanted in LINE_FORMATS else dialect
    tokens = split_cells(sample.data, cells(separator))
    lines = [sample.line_at(start) for start in tokens.starts[: MAX_TITLE_ROWS + 3]]
    rows = tokens.to_lists(SAMPLE_ROWS)
    for kind, pattern in _OTHER_SPMF.items() if is_spaced or wanted == "spmf" else ():
        if 2 * sum(bool(re.fullmatch(pattern, " ".join(row))) for row in rows) > len(rows):
            raise _doubt(f"this is SPMF's format for {kind}. Keep only the items", " ")
    if wanted in LINE_FORMATS:
        kind = "zaki" if wanted == "zaki" else "fimi"
        return Shape(kind, separator, lines[0] + 1 if options.header and lines else sample.line)
    is_plain = wanted == "baskets" and not options.columns
    if np.diff(tokens.offsets).max(initial=0) > _MAX_COLUMNS:
        if is_plain:
            return Shape("baskets", separator, sample.line)
        raise _doubt(f"a table has at most {_MAX_COLUMNS:,} columns", separator)

    top = headers.header_row(rows, lines, options)
    is_basket = is_plain or options.header is False or Grid(rows[:1]).are_integers
    if may_grow and (not rows or top == len(rows) - 1 or (len(rows) == 1 and not is_basket)):
        raise AmbiguityError
    if top is not None:
        return _table(rows[top:], lines[top:], separator, options)
    if is_plain or not rows or (options.wants_time and not options.columns):
        return Shape("fimi" if is_spaced else "baskets", separator, sample.line)
    if wanted or options.columns:
        return Shape("table", separator, sample.line)
    is_told = options.header is False or options.skip_lines is not None
    top = 0 if is_told else _n_title_rows(rows, lines, separator)
    shape = _headerless(rows[top:], lines[top] if top else sample.line, separator, options)
    return shape._replace(kind="fimi") if is_spaced and shape.kind == "baskets" else shape


def _doubt(other_reading: str, separator: str) -> AmbiguityError:
    as_items = flag("format", "fimi" if separator == " " else "baskets")
    return AmbiguityError(f"{other_reading}. If each line is a basket as it is, give {as_items}")


def _separator(lines: list[str], name: str, options: Options) -> str:
    """The mark that the most lines hold outside quotes. Spaces come last, as names hold them."""
    if any(line.startswith(("@ITEM=", "@CONVERTED_FROM")) for line in lines):  # SPMF
        return " "
    lines = [re.sub('"[^"]*"', '"', line) for line in lines if line[0] not in _COMMENTS] or lines
    if options.format in LINE_FORMATS and not re.fullmatch(r"[\d,; ]*", "".join(lines)):
        return " "
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS if mark != " "}
    best = max(counts, key=counts.__getitem__)
    numeric = [line for line in lines if re.fullmatch(r"[0-9]+([ \t]+[0-9]+)+[ \t]*", line)]
    if any(" " in line for line in numeric) and len(numeric) >= counts[best]:
        return " "
    if counts[best]:  # textbooks write `T1: bread, milk`
        return ":" if all(re.match(r"[A-Za-z]*\d+: ", line) for line in lines) else best
    is_csv = re.search(r"(?i)\.([ct]sv|xlsx)", name) or options.format == "baskets" or '"' in lines
    return "," if is_csv and options.format not in LINE_FORMATS else " "


def _table(rows: list[Row], lines: list[int], separator: str, options: Options) -> Shape:
    """`rows` begin with the header."""
    header = headers.widened(rows[0], rows[1:])
    n_labels = headers.n_label_rows(header, rows[1:])
    may_be_header = n_labels and len(set(filled(rows[1]))) >= max(len(filled(header)), 2)
    if may_be_header and not (options.header or options.columns):
        raise AmbiguityError(
            f"line {lines[0]} or line {lines[1]} may name the columns. Give "
            f"{flag('header', True)} for the first, or {flag('skip_lines', lines[1] - 1)}"
        )
    after = lines[n_labels] + 1 + sum(cell.count("\n") for cell in rows[n_labels])
    return Shape("table", separator, after, header, lines[0], None, tuple(lines[1 : n_labels + 1]))


def _n_title_rows(rows: list[Row], lines: list[int], separator: str) -> int:
    """Comments are a title, and so are words above integers. Other odd rows might be baskets."""
    tops = range(min(len(rows), MAX_TITLE_ROWS))
    if top := next((top for top in tops if not rows[top][0].startswith("# ")), 0):
        return top
    gaps = [at + 1 for at, (a, b) in enumerate(pairwise(lines)) if b > a + 1]
    top = next((top for top in tops if Grid([rows[top]]).are_integers), 0)
    if not (is_evident := top > 0 and Grid(rows[top:]).are_integers):
        top = gaps[0] if len(gaps) == 1 else 1
    above, below = [cell for row in rows[:top] for cell in filled(row)], Grid(rows[top:]).cells
    kinds = list(map(kind_of, above))
    if len(rows) - top < max(5, 4 * top) or 2 * kinds.count("text") < max(len(above), 1):
        return 0
    if is_evident:
        return top
    traits = [trait for trait in _TITLE_TRAITS if re.search(trait, above[0])]
    is_odd = top in gaps or any(not any(re.search(t, cell) for cell in below) for t in traits)
    is_short = len(above) <= 2 * top and len(filled(rows[0])) <= top
    if is_short and is_odd and set(map(plain, below)).isdisjoint(map(plain, above)):
        skip = flag("skip_lines", lines[top] - 1)
        raise _doubt(f"{above[0]!r:.60} may be a title. If so, give {skip}", separator)
    return 0


def _headerless(rows: list[Row], line: int, separator: str, options: Options) -> Shape:
    """Each line is a basket, unless the lines show a pattern that baskets would not."""
    grid, rows = Grid(rows), [filled(row) for row in rows if any(row)] or [[""]]
    if rows[0][0].startswith("```"):
        raise AmbiguityError("it begins with a Markdown code fence; remove the fences")
    if _is_zaki(rows):
        return Shape("zaki", separator, line)
    n_rows, width, cells = len(rows), len(grid.used), grid.cells - {""}
    kinds = {column.kind for column in grid.used if column.is_full}
    firsts, rest = Profile([row[0] for row in rows]), [cell for row in rows for cell in row[1:]]
    is_keyed = n_rows > 2 and rest and firsts.rises and all(map(is_receipt_number, firsts.cells))
    stand_out = 10 * list(map(stem, rest)).count(stem(rows[0][0])) <= len(rest)
    is_numbered = bool(is_keyed and stand_out and firsts.is_unique and "time" not in kinds)
    has_one_cell = separator != " " and max(map(len, rows)) == 1 + is_numbered
    mark = "," if has_one_cell and 2 * sum("," in row[-1] for row in rows) > n_rows else None
    if is_numbered or mark:
        return Shape("numbered" if is_numbered else "baskets", separator, line, item_separator=mark)
    is_label = firsts.is_unique and 2 * len({*rest}) < len(rest) and not {*firsts.cells} & {*rest}
    is_varied = n_rows > 5 and len(firsts.counts) > 2 and len({*map(tuple, rows)}) > 0.7 * n_rows
    is_narrow = 1 < width < 4 or separator == "::"
    # Columns of two kinds; flags; values twice in a row; numbered rows; receipts in runs; labels.
    if (
        (n_rows > 2 and width > 1 and ("time" in kinds or kinds == {"number", "text"}))
        or (n_rows > 1 and width > 2 and cells <= {"0", "1"})
        or (n_rows > 3 and width > 2 and separator != " " and 2 * grid.n_doubled > n_rows)
        or (n_rows > 4 and is_keyed and separator != " " and counts_up(firsts.cells))
        or (is_keyed and firsts.has_runs and is_narrow and (stand_out or is_varied))
        or (n_rows > 5 and rest and (is_label or firsts.kind == "time"))
    ):
        raise _doubt(
            f"it looks like a table. If its first row names the columns, give "
            f"{flag('header', True)}. If not, give them by number, such as {flag('key', 1)} and, "
            f"for one item a row, {flag('item', 2)}; or give {flag('format')} as onehot or "
            f"categorical, with {flag('header', False)}; or drop a column with {flag('ignore', 1)}",
            separator,
        )
    twins = [cell for cell in sorted(cells - {"0", "1"}) if f"{cell}.0" in cells]
    if twins and "" in grid.cells and all(re.fullmatch(r"\d+(\.0)?", cell) for cell in cells):
        problem = f"it has both {twins[0]} and {twins[0]}.0, which are different items"
        raise _doubt(f"{problem}. To pad integers in pandas, make them Int64", separator)
    is_split = rest or options.separator or options.item_separator
    if not is_split and 2 * sum(" " in cell for [cell] in rows) > n_rows > 2:
        raise _doubt(f"if spaces separate the items, give {flag('separator', 'space')}", separator)
    return Shape("baskets", separator, line)


def _is_zaki(rows: list[Row]) -> bool:
    """Lines are `customer transaction n item…`. A few wrong ones get their own message."""
    keys = [tuple(row[:2]) for row in rows if len(row) > 2 and all(map(str.isdecimal, row[:3]))]
    if len(keys) < 0.6 * len(rows) or len(set(keys)) < 0.9 * len(keys):
        return False
    n_right = sum(row[2:3] == [str(len(row) - 3)] for row in rows)
    if all(a == b for a, b in keys) and (len(keys) > 1 or len(rows[0]) > 3):
        return True
    if 2 * n_right >= len(rows) and (n_right >= 5 or not Grid(rows).are_integers):
        return True
    if n_right > 0.7 * len(rows):
        raise _doubt(f"if its lines begin with a Zaki prefix, give {flag('format', 'zaki')}", " ")
    return False
