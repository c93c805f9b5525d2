"""Make the plan of a table. Flags come first, then names, then what the columns hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from incmine.sources.readers.attributes import column_rule
from incmine.sources.readers.blocks import InputTable, TextBlock
from incmine.sources.readers.columns import holds_lists
from incmine.sources.readers.guessing.names import Role, is_plural, plain, role
from incmine.sources.readers.guessing.plans import Plan, question, resolve
from incmine.sources.readers.guessing.profiles import Grid, Profile, repeats
from incmine.sources.readers.items import is_list_text, truth
from incmine.sources.readers.options import Options, flag

_WHICH_ITEMS = (
    f"it is not evident where the items are. For one item a row, give {flag('key')} and "
    f"{flag('item')}. Otherwise give {flag('format')} as baskets, onehot or categorical, "
    f"and {flag('ignore')} for a column that holds no items"
)
_WHICH_ROWS = (
    f"it is not evident which rows form a basket. Give the columns that they share with "
    f"{flag('key')}, or a period with {flag('group_by_time', '5m')}. If each row is a "
    f"transaction, give {flag('format', 'categorical')} for all its columns, or "
    f"{flag('format', 'baskets')} for its item alone"
)


class Planner:
    """`roles` has the columns that no flag names, each with what its name or its dates say."""

    def __init__(self, table: InputTable, options: Options) -> None:
        self.table, self.options, self.names = table, options, table.names
        self.column = cache(lambda index: Profile(table.values(index)))
        self.key, self.items, self.quantity, self.time, self.ignored = (
            resolve(table, option, getattr(options, option))
            for option in ("key", "item", "quantity", "time", "ignore")
        )
        binned = resolve(table, "bins", tuple(options.bins))
        self.bins = dict(zip(binned, options.bins.values(), strict=True))
        taken = {*self.key, *self.items, *self.quantity, *self.time, *self.ignored}
        self.roles = {i: self._role(i) for i in range(len(self.names)) if i not in taken}
        products = [i for i, found in self.roles.items() if found and self._is_product(i)]
        if products and self._are_mostly_flags([*self.roles]):
            self.roles |= dict.fromkeys(products)
        if options.wants_time and not self.time:
            self.time = self._find_time()
            self.roles = {i: found for i, found in self.roles.items() if i not in self.time}

    def plan(self) -> Plan:
        options, plan = self.options, self._layout()
        if not plan.items:
            raise question(self.table, f"no column is left for the items. Give {flag('item')}")
        if options.wants_bins and (plan.layout != "categorical" or {*self.bins} - {*plan.items}):
            problem = f"{flag('bins')} is for the items of {flag('format', 'categorical')}"
            raise question(self.table, problem)
        self.roles = {i: self.roles[i] for i in self.roles.keys() - set(plan.items)}
        has_receipts = plan.layout != "categorical" and self._repeats(self._with(Role.RECEIPT))
        is_grouped = (plan.layout == "long" or has_receipts) and not options.group_by_time
        key = self.key or (self._find_key() if is_grouped else [])
        is_sale = plan.layout == "long" or (plan.layout == "baskets" and len(self.items) > 1)
        quantity = self.quantity or (self._with(Role.QUANTITY) if is_sale else [])
        # A customer comes back on other days, and to other shops; a receipt does not.
        is_person = any(role(n := self.names[i]) is Role.OWNER and plain(n) != "id" for i in key)
        if key and not (options.merge_keys or options.group_by_time or is_person):
            times = (*self._with(Role.TIME), *self.time)
            days = [i for i in times if i not in key and not self._is_clock(i)]
            plan = replace(plan, days=days, places=self._with(Role.PLACE))
        return replace(
            plan,
            key=key,
            time=self.time,
            quantity=self._only("quantity", quantity)[0] if quantity else None,
            item_separator=options.item_separator or plan.item_separator,
            where=resolve(self.table, "where", tuple(test.column for test in options.where)),
            bins=self.bins,
            n_planned=len(self.names),
        )

    def _layout(self) -> Plan:
        """The layout that a flag gives, or else the only one that fits."""
        are_flags = len(self.items) > 1 and all(self.column(i).is_flags for i in self.items)
        wanted = self.options.format or ("categorical" if self.bins else are_flags and "onehot")
        if wanted == "categorical":
            return Plan(wanted, self.items or self._attributes())
        if wanted == "onehot":
            columns = [] if self.items else self._with(None, Role.SLOT, Role.ITEM, Role.QUANTITY)
            for name in (self.names[i] for i in columns if self.column(i).is_serial):
                raise question(self.table, f"{name} numbers the rows. Give {flag('ignore', name)}")
            return Plan(wanted, self.items or columns)
        if self.items:
            return self._in_cells(self.items)
        if (
            len(readings := list(self._readings(wanted if wanted in ("baskets", "long") else None)))
            != 1
        ):
            raise question(self.table, _WHICH_ITEMS)
        return readings[0]

    def _readings(self, wanted: str | None) -> Iterator[Plan]:
        """Each layout that fits. `wanted` is baskets or long, if a flag has narrowed the choice."""
        rest, slots = self._with(None, Role.SLOT), self._with(Role.SLOT)
        named, is_bare = self._with(Role.ITEM), not self.table.has_header
        lists = [i for i in self.roles if self._has_lists(i) and wanted != "long"]
        are_counts = not (wanted or named) and all(self.column(i).is_counts for i in rest)
        is_slotted = len(slots) > 1 and wanted != "long" and self._are_baskets(rest, are_counts)
        if lists:  # the basket itself, or an event's tags
            named = [i for i in lists if i in named or is_plural(self.names[i])]
            may_be_tags = not (wanted or named or self.options.findings.has_first_rules)
            if may_be_tags and any(self._is_attribute(i) for i in rest if i not in lists):
                yield Plan("categorical", self._attributes())
            else:
                yield self._in_cells(self._only("item", named or lists))
        elif is_bare and rest and wanted != "baskets" and (wanted or self._repeats(self.key)):
            yield self._in_cells(self._only("item", rest))
        elif is_bare or is_slotted or (wanted == "baskets" and len(named) != 1):
            yield Plan("baskets", slots or rest, is_ragged=True)
        else:
            others = [i for i, found in self.roles.items() if found is not Role.INDEX]
            lone = rest if len(rest) == 1 else others if len(others) == 1 else []
            if named or (lone and not self.column(lone[0]).is_boolean):
                yield self._in_cells(self._only("item", named or lone))
            if are_counts and self._are_mostly_flags(rest):
                yield Plan("onehot", rest)
            if not (wanted or named or len(slots) > 1) and self._is_categorical(rest):
                yield Plan("categorical", self._attributes())

    def _in_cells(self, items: Sequence[int]) -> Plan:
        """Cells that hold the items themselves: one for each row of a receipt, or whole baskets."""
        options, sample, index = self.options, self.table.sample, items[0]
        keys = self.key or self._with(Role.RECEIPT)
        if any(map(self._has_lists, items)):
            return Plan("baskets", items)
        if len(items) > 1:
            is_keyed = (keys or self._repeats(self._with(Role.OWNER))) and not options.format
            return Plan("long" if is_keyed or options.format == "long" else "baskets", items)
        unseen = {index, *(() if self.table.has_header else self.ignored)}
        is_alone = all(role(n) is Role.INDEX or i in unseen for i, n in enumerate(self.names))
        is_whole = is_alone or is_plural(self.names[index]) or options.format == "baskets"
        is_last = isinstance(sample, TextBlock) and index == len(self.names) - 1
        if is_whole and is_last and any(self.table.values(index + 1)):
            return Plan("baskets", items, is_ragged=True)
        is_keyed = not is_alone and self._repeats(keys or self._with(Role.OWNER))
        is_told = options.item_separator or options.group_by_time or options.format == "long"
        mark = options.item_separator if is_keyed or is_told else self._mark(index, is_whole)
        layout = "baskets" if mark or is_alone or options.format == "baskets" else "long"
        return Plan(layout, items, item_separator=mark, is_ragged=is_alone and is_last)

    def _mark(self, index: int, is_whole: bool) -> str | None:
        """What separates several items within the cells of a column."""
        cells = list(self.column(index).counts.elements())
        if 2 * sum(map(is_list_text, cells)) >= len(cells) > 0:
            return ","
        counts = {mark: sum(mark in cell for cell in cells) for mark in "|;,"}
        counts[" "] = sum(bool(re.fullmatch(r"\d+( +\d+)+", cell)) for cell in cells)
        if 3 * counts[mark := max(counts, key=counts.__getitem__)] < max(len(cells), 1):
            return None
        if is_whole:
            return mark
        raise question(
            self.table,
            f"{self.names[index]} may hold several items in a cell. If so, give "
            f"{flag('item_separator', mark)}; if not, {flag('format', 'long')}",
        )

    def _are_baskets(self, columns: list[int], are_counts: bool) -> bool:
        rows = Grid(list(map(list, zip(*(self.column(i).cells for i in columns), strict=False))))
        n_allowed = 0 if are_counts else max(len(rows.rows) / 2, 1)
        return rows.n_doubled <= n_allowed and not rows.cells <= {"true", "false", ""}

    def _is_categorical(self, columns: list[int]) -> bool:
        """Several attributes or measurements, and nothing that might be a receipt."""
        others = [i for i in columns if self.column(i).counts and not self._is_attribute(i)]
        if len(columns) < 3 + bool(others) or len(self.table.sample) < 4:
            return False
        uses = [column_rule(str(self.names[i]), self.column(i).counts).use for i in others]
        first, *later = map(self.column, columns)
        ends_in_padding = not later[-1].is_full and later[-1].counts & later[-2].counts
        # In a log of events, users come back and paths are many, and neither makes a basket.
        is_log = "JSON" in self.table.kind and len(columns) - len(others) > 3
        keys = self.key or self._with(Role.RECEIPT, *[Role.OWNER] * (not is_log))
        return not (
            ("text" in uses and not is_log)
            or (others == columns and "none" in uses)
            or 2 * sum(c.is_flags or c.is_sparse for c in (first, *later)) > len(columns)
            or (ends_in_padding and self._are_baskets(columns, are_counts=True))
            or self._with(Role.QUANTITY)
            or self._repeats(keys)
            or any(c.has_runs and c.rises and len(c.counts) > 3 for c in (first, *later))
            or (first.has_runs and any(c.is_attribute and not repeats([first, c]) for c in later))
        )

    def _attributes(self) -> list[int]:
        """The columns of a categorical table: all but its index, its times and its identifiers."""
        findings = self.options.findings

        def is_wanted(index: int) -> bool:
            if (found := self.roles[index]) is Role.TIME:  # such as `Monday`
                return not re.search(r"\d", next(iter(self.column(index).counts), ""))
            is_new = not findings.has_first_rules and found is not Role.INDEX
            is_key = found in (Role.INDEX, Role.RECEIPT, Role.OWNER)
            is_known = str(self.names[index]) in findings.columns
            return not is_key or is_known or (is_new and self._is_attribute(index))

        return [index for index in self.roles if index in self.bins or is_wanted(index)]

    def _find_key(self) -> list[int]:
        if receipts := self._with(Role.RECEIPT):
            return self._only("key", receipts)
        # An `id` may number the rows, and a customer with dates may mean a basket for each visit.
        owners = self._with(Role.OWNER)
        is_evident = self._repeats(owners) or len(self.table.sample) < 3
        if len(owners) == 1 and is_evident and not (self.time or self._with(Role.TIME)):
            return owners
        raise question(self.table, _WHICH_ROWS)

    def _find_time(self) -> list[int]:
        found = self._with(Role.TIME) + [i for i in self.key if role(self.names[i]) is Role.TIME]
        if len(found) == 1 or (len(found) == 2 and sum(map(self._is_clock, found)) == 1):
            return found
        raise question(self.table, f"it is not evident where the times are. Give {flag('time')}")

    def _role(self, index: int) -> Role | None:
        if not self.table.has_header:
            return None
        return role(self.names[index]) or (Role.TIME if self.column(index).kind == "time" else None)

    def _is_product(self, index: int) -> bool:
        """Whether a column that is called `date` or `cart` may be one of a one-hot table."""
        column, is_large = self.column(index), min(len(self.table.sample), len(self.names)) > 2
        is_marked = is_large and column.is_flags and not all(map(truth, column.cells))
        return self.roles[index] not in (Role.SLOT, Role.INDEX) and (column.is_boolean or is_marked)

    def _with(self, *roles: Role | None) -> list[int]:
        return sorted(index for index, found in self.roles.items() if found in roles)

    def _only(self, option: str, columns: list[int]) -> list[int]:
        if len(columns) > 1:
            choices = " or ".join(str(self.names[index]) for index in columns[:6])
            raise question(self.table, f"the {option} may be {choices}. Give {flag(option)}")
        return columns

    def _repeats(self, columns: Sequence[int]) -> bool:
        return repeats(map(self.column, columns))

    def _are_mostly_flags(self, columns: Sequence[int]) -> bool:
        return 2 * sum(self.column(index).is_flags for index in columns) > len(columns)

    def _is_attribute(self, index: int) -> bool:
        return "." in str(self.names[index]) or self.column(index).is_attribute  # or a nested field

    def _has_lists(self, index: int) -> bool:
        return holds_lists(self.table.sample.column(index))

    def _is_clock(self, index: int) -> bool:
        return bool(re.match(r"(0 days )?\d\d?:\d\d", next(iter(self.column(index).counts), "")))
