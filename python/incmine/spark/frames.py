"""What both adapters share: the columns that come in, and the rows that go out."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pyarrow as pa

from incmine.base.errors import InputError
from incmine.results.itemsets import Itemsets
from incmine.results.result import Result
from incmine.results.rules import Rules

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

Answer = Callable[[Result], Itemsets | Rules]
_INTEGERS = ("tinyint", "smallint", "int", "bigint")


def column(frame: "DataFrame", role: str, name: str) -> "tuple[Column, str]":
    """The column with this name in any letter case, and its type."""
    types = dict(frame.dtypes)
    names = [name] if name in types else [n for n in types if n.lower() == str(name).lower()]
    if len(names) != 1:
        raise InputError(f"{role}: there is no column {name!r} among {', '.join(types)}")
    return frame["`" + names[0].replace("`", "``") + "`"], types[names[0]]


def transactions(frame: "DataFrame", items: str, order: str, needs_time: bool) -> "list[Column]":
    """Checked columns `_items`, `_order` (times in microseconds) and `_tie`.

    `_tie` settles the order of rows with the same `_order`, so that a batch which Spark runs again
    comes out the same.
    """
    from pyspark.sql import functions

    baskets, kind = column(frame, "items", items)
    if kind not in [f"array<{element}>" for element in (*_INTEGERS, "string")]:
        raise InputError(f"items: column {items!r} is {kind}, not an array of integers or strings")
    positions, kind = column(frame, "order", order)
    if kind in ("timestamp", "timestamp_ntz", "date"):
        positions = functions.unix_micros(positions.cast("timestamp"))
    elif needs_time or kind not in _INTEGERS:
        wanted = "a timestamp, which a time window needs" if needs_time else "an integer or a time"
        raise InputError(f"order: column {order!r} is {kind}, not {wanted}")
    no_order = functions.raise_error(f"incmine: column {order!r} is null in a row")
    return [
        baskets.alias("_items"),
        functions.coalesce(positions.cast("long"), no_order).alias("_order"),
        functions.xxhash64(functions.array_sort(baskets)).alias("_tie"),
    ]


def late_error(position: int, reached: int) -> InputError:
    return InputError(
        f"a row with order {position} came after the stream had reached {reached}; "
        "pass drop_late=True to drop such rows and count them"
    )


class SlideRows:
    """Turns each slide's result into rows of one fixed schema."""

    def __init__(self, answer: Answer, empty: Result, item_type: str, has_time: bool) -> None:
        self.answer, self.has_time = answer, has_time
        items = pa.list_(pa.string() if item_type == "array<string>" else pa.int64())
        moment = pa.timestamp("us", "UTC")
        covers = [("start", pa.int64()), ("stop", pa.int64())]
        covers += [("period_start", moment), ("period_end", moment)] * has_time
        found = [
            (field.name, items if pa.types.is_list(field.type) else field.type)
            for field in answer(empty).to_arrow().schema
        ]
        self.schema = pa.schema([*covers, *found, ("exact", pa.bool_()), ("n_dropped", pa.int64())])

    def __call__(self, result: Result, n_dropped: int) -> pa.Table:
        found = self.answer(result).to_arrow()
        about = {"start": result.start, "stop": result.stop, "exact": result.is_exact}
        period = dict(zip(("period_start", "period_end"), result.period or (), strict=False))
        constants = about | period | {"n_dropped": n_dropped}
        columns = [
            pa.repeat(pa.scalar(constants[field.name], field.type), len(found))
            if field.name in constants
            else found[field.name].cast(field.type)
            for field in self.schema
        ]
        return pa.table(columns, schema=self.schema)
