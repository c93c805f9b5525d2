"""What each column of a table is for: the plan, how flags name columns, and how both are told."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from incmine.base.errors import InputError
from incmine.sources.readers.blocks import InputTable
from incmine.sources.readers.guessing.names import plain
from incmine.sources.readers.options import Bins, Columns, Options, flag

_MAX_LISTED = 1000


@dataclass(frozen=True)
class Plan:
    """`layout` is long (one item a row), baskets (one a row), onehot or categorical."""

    layout: str
    items: Sequence[int]
    key: Sequence[int] = ()
    time: Sequence[int] = ()
    quantity: int | None = None
    days: Sequence[int] = ()  # columns in which the rows of one receipt must agree
    places: Sequence[int] = ()
    item_separator: str | None = None
    is_ragged: bool = False  # a row may be short, or go on with items past the last column
    where: Sequence[int] = ()  # the column of each condition
    bins: dict[int, Bins] = field(default_factory=dict)
    n_planned: int = 0  # the columns that there were; JSON may bring more

    def unused(self, table: InputTable) -> list[int]:
        used = {*self.items, *self.key, *self.time, *self.where, self.quantity}
        return [index for index in range(len(table.names)) if index not in used]

    def late_columns(self, table: InputTable, options: Options) -> list[int]:
        """The fields that have come since the plan was made, and that give items."""
        if options.item or self.layout not in ("onehot", "categorical"):
            return []
        ignored = tuple(f"{word}." for name in options.ignore for word in str(name).split(","))
        late = range(self.n_planned, len(table.names))
        return [index for index in late if not f"{table.names[index]}.".startswith(ignored)]


def listed(names: Sequence[object], between: str = ", ") -> str:
    rest = f" and {len(names) - _MAX_LISTED:,} more" * (len(names) > _MAX_LISTED)
    return between.join(f"{name!s:.200}" for name in names[:_MAX_LISTED]) + rest


def resolve(table: InputTable, option: str, wanted: Columns) -> list[int]:
    """By exact name, by name in any case and spacing, by number, by outer field, or as `a,b`."""
    names, found = list(enumerate(table.names)), []
    for name in wanted:
        matches = [i for i, other in names if other == name and table.has_header]
        if not matches and plain(name) and table.has_header:
            matches = [i for i, other in names if plain(other) == plain(name)]
        if len(matches) > 1:
            raise question(
                table, f"several columns are called {name!r}; give {flag(option)} a number"
            )
        if not matches and str(name).isdecimal() and 1 <= int(name) <= len(names):
            matches = [int(name) - 1]
        if not matches and option not in ("where", "split", "bins"):
            matches = [i for i, other in names if str(other).startswith(f"{name}.")]
            if not matches and "," in str(name):
                matches = resolve(table, option, tuple(map(str.strip, str(name).split(","))))
        if not matches:
            raise question(table, f"there is no column {name!r} for {flag(option)}")
        found += matches
    return found if option in ("where", "bins") else list(dict.fromkeys(found))


def question(table: InputTable, message: str) -> InputError:
    names = [name if name != "" else f"(column {n})" for n, name in enumerate(table.names, 1)]
    return InputError(f"{table.name}: {message}. Its columns: {listed(names)}")


def describe(table: InputTable, plan: Plan) -> str:
    def names(columns: Sequence[int]) -> str:
        prefix = "" if table.has_header else "column "
        words = [(table.names[index], index + 1) for index in columns]
        return listed([f"{prefix}{x}" if x != "" else f"column {n}" for x, n in words], " + ")

    if plan.layout == "categorical":  # its rows have yet to show which columns give items
        parts = ["a categorical table"]
    elif plan.layout == "onehot":
        parts = [f"a one-hot table of {len(plan.items):,} column{'s' * (len(plan.items) != 1)}"]
    else:
        parts = ["one item a row" if plan.layout == "long" else "one basket a row"]
        parts += [f"items in {names(plan.items)}"] * (not plan.is_ragged)
    parts += [f"split at {plan.item_separator!r}"] * bool(plan.item_separator)
    parts += [f"grouped by {names(plan.key)}"] * bool(plan.key)
    if plan.quantity is not None:
        parts.append(f"only rows with {names([plan.quantity])} above 0")
    parts += [f"times in {names(plan.time)}"] * bool(plan.time)
    parts += [f"rows chosen by {names(list(dict.fromkeys(plan.where)))}"] * bool(plan.where)
    if unused := plan.unused(table):
        parts.append(f"without {names(unused)}")
    return ", ".join(parts)
