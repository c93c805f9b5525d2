"""Decide what each column of a table is for, or say what must be asked.

A flag is always obeyed, and changes nothing that it does not name. A column is used, or the
description says that it is not. Where two readings remain, the error lists every column, and
whatever it suggests works.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, time
from itertools import groupby
from typing import Any

from incmine.base.errors import InputError
from incmine.data.fields import leaves, value_text
from incmine.sources.readers.attributes import column_rule
from incmine.sources.readers.blocks import InputTable, TextBlock
from incmine.sources.readers.columns import holds_lists, is_padding
from incmine.sources.readers.guessing.names import Role, is_moment, is_plural, plain, role
from incmine.sources.readers.items import amount, is_list_text, truth
from incmine.sources.readers.options import Bins, Columns, Options, flag

_LAYOUTS = ("onehot", "categorical")
_FEW = 30  # different texts in a column that is evidently an attribute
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

    def late_columns(self, table: InputTable, options: Options) -> list[int]:
        """The fields that have come since the plan was made, and that give items."""
        if options.item or self.layout not in _LAYOUTS:
            return []
        ignored = tuple(f"{word}." for name in options.ignore for word in str(name).split(","))
        late = range(self.n_planned, len(table.names))
        return [index for index in late if not f"{table.names[index]}.".startswith(ignored)]


def plan_for(table: InputTable, options: Options) -> Plan:
    return _Planner(table, options).plan()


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
            raise _error(
                table, f"several columns are called {name!r}; give {flag(option)} a number"
            )
        if not matches and str(name).isdecimal() and 1 <= int(name) <= len(names):
            matches = [int(name) - 1]
        if not matches and option not in ("where", "bins"):
            matches = [i for i, other in names if str(other).startswith(f"{name}.")]
            if not matches and "," in str(name):
                matches = resolve(table, option, tuple(map(str.strip, str(name).split(","))))
        if not matches:
            raise _error(table, f"there is no column {name!r} for {flag(option)}")
        found += matches
    return found if option in ("where", "bins") else list(dict.fromkeys(found))


def _error(table: InputTable, message: str) -> InputError:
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
    used = {*plan.items, *plan.key, *plan.time, *plan.where, plan.quantity}
    if unused := [index for index in range(len(table.names)) if index not in used]:
        parts.append(f"without {names(unused)}")
    return ", ".join(parts)


class _Planner:
    def __init__(self, table: InputTable, options: Options) -> None:
        self.table, self.options = table, options
        self.key, self.items, self.quantity, self.time, self.ignored = (
            resolve(table, option, getattr(options, option))
            for option in ("key", "item", "quantity", "time", "ignore")
        )
        self.where = resolve(table, "where", tuple(test.column for test in options.where))
        binned = resolve(table, "bins", tuple(options.bins))
        self.bins = dict(zip(binned, options.bins.values(), strict=True))
        self._values: dict[int, list[Any]] = {}
        taken = {*self.key, *self.items, *self.quantity, *self.time, *self.ignored}
        self.free = [index for index in range(len(table.names)) if index not in taken]
        self.roles = self._find_roles()

    def plan(self) -> Plan:
        options = self.options
        if options.wants_time and not self.time:
            self.time = self._find_time()
            self.free = [index for index in self.free if index not in self.time]
        plan = replace(self._layout(), key=self.key, time=self.time)
        plan = replace(plan, where=self.where, bins=self.bins, n_planned=len(self.table.names))
        if options.wants_bins and (
            plan.layout != "categorical" or set(self.bins) - set(plan.items)
        ):
            raise self._error(f"{flag('bins')} is for the items of {flag('format', 'categorical')}")
        receipts = [index for index in self._with(Role.RECEIPT) if index not in plan.items]
        has_receipts = plan.layout != "categorical" and self._repeats(receipts)
        if (plan.layout == "long" or has_receipts) and not (plan.key or options.group_by_time):
            plan = replace(plan, key=self._find_key(plan.items))
        is_sale = plan.layout == "long" or (plan.layout == "baskets" and len(self.items) > 1)
        quantity = self.quantity or (self._with(Role.QUANTITY) if is_sale else [])
        if len(quantity) > 1:
            raise self._error(f"give the one column of quantities with {flag('quantity')}")
        plan = replace(plan, quantity=quantity[0] if quantity else None)
        # A customer comes back on other days; a receipt does not.
        is_owner = any(self._is_person(index) for index in plan.key)
        if plan.key and not (options.merge_keys or options.group_by_time or is_owner):
            days = [*self._with(Role.TIME), *self.time]
            days = [i for i in days if i not in plan.key and not self._is_time_of_day(i)]
            plan = replace(plan, days=days, places=self._with(Role.PLACE))
        return plan

    def _layout(self) -> Plan:
        table, wanted = self.table, self.options.format or ("categorical" if self.bins else None)
        wanted = None if wanted == "jsonl" else wanted
        attributes = [i for i in self.free if self.roles[i] in (None, Role.SLOT)]
        rest = self.items or attributes
        if wanted == "categorical":
            return self._checked(Plan(wanted, self.items or self._attributes()))
        if wanted == "onehot":
            columns = self.items or sorted({*rest, *self._with(Role.ITEM, Role.QUANTITY)})
            self._refuse_serial_numbers([] if self.items else columns)
            return self._checked(Plan(wanted, columns))
        if self.items:
            return self._from_items(self.items)
        named = self._with(Role.ITEM)
        if wanted != "long":
            if lists := [i for i in self.free if holds_lists(table.sample.column(i))]:
                baskets = [i for i in lists if i in named or is_plural(table.names[i])]
                others = [i for i in attributes if i not in lists]
                is_open = not (wanted or baskets or self.options.findings.has_first_rules)
                if is_open and any(map(self._is_attribute, others)):
                    return Plan("categorical", self._attributes())  # events, with tags
                return self._from_items(self._only("item", baskets or lists))
            if wanted is None and not named and self._is_onehot(rest):
                return Plan("onehot", rest)
            slots = self._with(Role.SLOT) if table.has_header else rest
            if wanted == "baskets" and len(named) != 1:
                return self._checked(Plan("baskets", slots or rest, is_ragged=True))
            if len(slots) > 1 or (slots and not table.has_header):
                if not table.has_header and self._repeats(self.key):
                    return self._from_items(self._only("item", slots))
                return Plan("baskets", slots, is_ragged=True)
        if named:
            return self._from_items(self._only("item", named))
        others = [index for index in self.free if self.roles[index] is not Role.INDEX]
        if len(rest) == 1 or len(others) == 1:
            return self._from_items(rest or others)
        if wanted is None and self._is_categorical(attributes):
            return Plan("categorical", self._attributes())
        raise self._error(
            f"it is not evident where the items are. For one item a row, give {flag('key')} and "
            f"{flag('item')}. Otherwise give {flag('format')} as baskets, onehot or categorical, "
            f"and {flag('ignore')} for a column that holds no items"
        )

    def _from_items(self, items: Sequence[int]) -> Plan:
        table, separator = self.table, self.options.item_separator
        if any(holds_lists(table.sample.column(index)) for index in items):
            return Plan("baskets", items, item_separator=separator)
        if len(items) > 1:
            is_keyed = self.key or self._with(Role.RECEIPT) or self._repeats(self._with(Role.OWNER))
            is_long = self.options.format == "long" or (is_keyed and not self.options.format)
            return Plan("long" if is_long else "baskets", items, item_separator=separator)
        [index], sample = items, table.sample
        is_alone = all(
            role(name) is Role.INDEX or (i in self.ignored and not table.has_header)
            for i, name in enumerate(table.names)
            if i != index
        )
        is_whole = is_alone or is_plural(table.names[index]) or self.options.format == "baskets"
        if isinstance(sample, TextBlock) and is_whole and index == len(table.names) - 1:
            is_longer = sample.column(index + 1).null_count < len(sample)
            if is_alone or is_longer:
                separator = separator or (None if is_longer else self._list_mark(index))
                return Plan("baskets", items, item_separator=separator, is_ragged=True)
        keys = self.key or self._with(Role.RECEIPT) or self._with(Role.OWNER)
        if not separator and not self._repeats(keys) and not self.options.group_by_time:
            separator = self._list_mark(index)
            are_lists = 2 * sum(map(is_list_text, self._cells(index))) >= len(self._cells(index))
            if separator and not is_whole and not are_lists:
                raise self._error(
                    f"{table.names[index]} may hold several items in a cell. If so, give "
                    f"{flag('item_separator', separator)}; if not, {flag('format', 'long')}"
                )
        is_long = not (separator or is_alone or self.options.format == "baskets")
        return Plan("long" if is_long else "baskets", items, item_separator=separator)

    def _list_mark(self, index: int) -> str | None:
        """What seems to separate several items within the cells of a column."""
        cells = [cell for cell in self._cells(index) if isinstance(cell, str)]
        if self.options.format == "long" or not cells:
            return None
        if all(map(is_list_text, cells)):
            return ","
        counts = {mark: sum(mark in cell for cell in cells) for mark in "|;,"}
        counts[" "] = sum(bool(re.fullmatch(r"\d+( +\d+)+", cell)) for cell in cells)
        mark = max(counts, key=counts.__getitem__)
        return mark if 3 * counts[mark] >= len(cells) else None

    def _find_key(self, items: Sequence[int]) -> list[int]:
        if receipts := [index for index in self._with(Role.RECEIPT) if index not in items]:
            return self._only("key", receipts)
        # An `id` may number the rows, and a customer with dates may mean a basket for each visit.
        owners = [index for index in self._with(Role.OWNER) if index not in items]
        is_evident = self._repeats(owners) or len(self.table.sample) < 3
        if len(owners) == 1 and is_evident and not (self.time or self._with(Role.TIME)):
            return owners
        raise self._error(
            f"it is not evident which rows form a basket. Give the columns that they share with "
            f"{flag('key')}, or a period with {flag('group_by_time', '5m')}. If each row is a "
            f"transaction, give {flag('format', 'categorical')} for all its columns, or "
            f"{flag('format', 'baskets')} for its item alone"
        )

    def _find_time(self) -> list[int]:
        found = self._with(Role.TIME) + [
            i for i in self.key if role(self.table.names[i]) is Role.TIME
        ]
        if len(found) == 1 or (len(found) == 2 and sum(map(self._is_time_of_day, found)) == 1):
            return found
        raise self._error(f"it is not evident where the times are. Give {flag('time')}")

    def _find_roles(self) -> dict[int, Role | None]:
        if not self.table.has_header:
            return dict.fromkeys(self.free)
        roles = {index: role(self.table.names[index]) for index in self.free}
        for index, found in roles.items():
            first = self._cells(index)[:1] if found is None else []
            if any(isinstance(cell, date | time) or is_moment(cell) for cell in first):
                roles[index] = Role.TIME
        named = [index for index in roles if roles[index] not in (None, Role.SLOT, Role.INDEX)]
        products = [index for index in named if self._is_product(index)]
        is_long = self.items or any(roles[i] is Role.ITEM for i in named if i not in products)
        if products and not is_long and 2 * sum(map(self._is_flags, self.free)) > len(self.free):
            roles |= dict.fromkeys(products)
        return roles

    def _is_product(self, index: int) -> bool:
        """Whether a column that is called `date` or `cart` is just one of a one-hot table."""
        cells, n_rows = self._cells(index), len(self.table.sample)
        if cells and isinstance(cells[0], bool):
            return True
        if min(n_rows, len(self.table.names)) < 3 or not self._is_flags(index):
            return False
        return sum(map(bool, map(truth, cells))) < n_rows

    def _cells(self, index: int) -> list[Any]:
        if index not in self._values:
            cells = self.table.values(index)
            self._values[index] = [c for c in cells if type(c) is str or not is_padding(c)]
        return self._values[index]

    def _with(self, *roles: Role) -> list[int]:
        return [index for index in self.free if self.roles[index] in roles]

    def _attributes(self) -> list[int]:
        """The columns of a categorical table: all but its index, its times and its identifiers."""

        def is_wanted(index: int) -> bool:
            found = self.roles[index]
            if found is Role.TIME:  # such as `Monday`
                return index in self.bins or not re.search(r"\d", str(self._cells(index)[:1]))
            if found in (Role.INDEX, Role.RECEIPT, Role.OWNER):
                name, findings = str(self.table.names[index]), self.options.findings
                is_new = not findings.has_first_rules and found is not Role.INDEX
                is_known = index in self.bins or name in findings.columns
                return is_known or (is_new and self._is_attribute(index))
            return True

        return list(filter(is_wanted, self.free))

    def _counts(self, index: int) -> Counter[str]:
        texts = (value_text(value) for cell in self._cells(index) for _, value in leaves("", cell))
        return Counter(text for text in texts if text is not None)

    def _is_attribute(self, index: int) -> bool:
        """Whether a few values come again and again, or the column is a nested field."""
        counts, is_nested = self._counts(index), "." in str(self.table.names[index])
        return is_nested or 0 < len(counts) <= min(_FEW, counts.total() / 2)

    def _is_person(self, index: int) -> bool:
        name = self.table.names[index]
        return role(name) is Role.OWNER and plain(name) != "id"

    def _is_time_of_day(self, index: int) -> bool:
        cells = self._cells(index)[:1]
        return any(re.match(r"\d\d?:\d\d", str(cell).removeprefix("0 days ")) for cell in cells)

    def _is_flags(self, index: int) -> bool:
        """Marks, or counts of which most are 0."""
        cells = self._cells(index)
        if holds_lists(cells[:1]) or any(isinstance(cell, dict) for cell in cells[:1]):
            return False
        if any(truth(cell) is None for cell in set(cells)):
            return False
        if {"x", "y"} <= {str(cell).lower() for cell in set(cells)}:  # two labels, not one mark
            return False
        is_binary = all(amount(cell) in (None, 0, 1) for cell in set(cells))
        return is_binary or 2 * sum(map(bool, map(truth, cells))) <= len(cells)

    def _is_onehot(self, columns: Sequence[int]) -> bool:
        if not (columns and self.table.has_header):
            return False
        if all(self.roles[index] is Role.SLOT for index in columns) or len(columns) == 1:
            cells = [cell for index in columns for cell in self._cells(index)]
            is_full = len(columns) > 2 and len(cells) > 2 * len(self.table.sample)
            has_booleans = any(isinstance(cell, bool) for cell in cells)
            return (is_full or has_booleans) and all(map(self._is_flags, columns))
        popular = [index for index in columns if not self._is_flags(index)]
        return 2 * len(popular) < len(columns) and all(map(self._is_count, popular))

    def _is_count(self, index: int) -> bool:
        amounts = list(map(amount, self._cells(index)))
        is_small = all(number is not None and number < 100 for number in amounts)
        return is_small and 0 in amounts and not self._is_serial(index)

    def _is_categorical(self, columns: Sequence[int]) -> bool:
        """Several attributes or measurements, and nothing that might be a receipt."""
        keys = self.key or self._with(Role.RECEIPT, Role.OWNER)
        if len(columns) < 3 or self._repeats(keys) or self._with(Role.QUANTITY):
            return False
        if 2 * sum(map(self._is_flags, columns)) > len(columns) or len(self.table.sample) < 4:
            return False
        others = [i for i in columns if self._counts(i) and not self._is_attribute(i)]
        uses = [column_rule(str(self.table.names[i]), self._counts(i)).use for i in others]
        if "text" in uses or (others and len(columns) < 4) or not self.table.has_header:
            return False
        if len(others) == len(columns) and "none" in uses:
            return False
        if any(self._is_key_of(columns[0], i) for i in columns[1:] if self._is_attribute(i)):
            return False
        # A receipt number rises and repeats, wherever it stands.
        rising = [i for i in columns if self._is_serial(i, strictly=False)]
        return all(map(self._is_serial, rising))

    def _is_key_of(self, key: int, items: int) -> bool:
        """Whether one column comes in runs, within which the other never repeats."""
        runs = [cell for cell, _ in groupby(map(str, self.table.values(key)))]
        is_grouped = len(set(runs)) == len(runs) < len(self.table.sample)
        return is_grouped and not self._repeats([key, items])

    def _is_serial(self, index: int, *, strictly: bool = True) -> bool:
        numbers = [amount(cell) or 0 for cell in self._cells(index)]
        n_distinct = len(set(numbers))
        is_rising = n_distinct >= 4 and numbers == sorted(numbers)
        return is_rising and (n_distinct == len(numbers) or not strictly)

    def _refuse_serial_numbers(self, columns: Sequence[int]) -> None:
        for index in filter(self._is_serial, columns):
            name = self.table.names[index]
            raise self._error(f"{name} seems to number the rows. Give {flag('ignore', name)}")

    def _repeats(self, columns: Sequence[int]) -> bool:
        keys = list(zip(*(map(str, self.table.values(index)) for index in columns), strict=True))
        return len(set(keys)) < len(keys)

    def _checked(self, plan: Plan) -> Plan:
        if not plan.items:
            raise self._error(f"no column is left for the items. Give {flag('item')}")
        return replace(plan, item_separator=self.options.item_separator)

    def _only(self, option: str, columns: list[int]) -> list[int]:
        if len(columns) > 1:
            choices = " or ".join(str(self.table.names[index]) for index in columns[:6])
            raise self._error(f"the {option} may be {choices}. Give {flag(option)}")
        return columns

    def _error(self, message: str) -> InputError:
        return _error(self.table, message)
