"""The columns that come in: their checks, and the form in which they reach Python."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from incmine.arrays.jit import Array
from incmine.base.errors import InputError
from incmine.data.clock import SECOND

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame
    from pyspark.sql.types import StructField

FIRST = -(2**63)  # the order that a stream has reached before its first row
_INTEGERS = ("tinyint", "smallint", "int", "bigint")


def column(frame: "DataFrame", role: str, name: str) -> "tuple[Column, StructField]":
    """The column with this name in any letter case, and its field of the schema."""
    fields = {field.name: field for field in frame.schema}
    names = [name] if name in fields else [n for n in fields if n.lower() == str(name).lower()]
    if len(names) != 1:
        raise InputError(f"{role}: there is no column {name!r} among {', '.join(fields)}")
    return frame["`" + names[0].replace("`", "``") + "`"], fields[names[0]]


@dataclass(frozen=True)
class Order:
    """What the numbers in `_order` stand for: integers as given, or microseconds since 1970."""

    kind: str  # the column's type
    session_zone: str

    @property
    def is_time(self) -> bool:
        return self.kind not in _INTEGERS

    @property
    def is_wall_clock(self) -> bool:
        """Whether the times have no zone. They are then counted as if they were in UTC."""
        return self.kind in ("timestamp_ntz", "date")

    def from_version_1(self, orders: Array) -> Array:
        """State of format version 1 has the times of a wall clock as read in Spark's zone."""
        if not self.is_wall_clock:
            return orders
        zone = re.sub(r"^(GMT|UTC)(?=[+-])", "", self.session_zone)
        wall = pc.local_timestamp(pa.array(orders, pa.timestamp("us", zone)))
        return np.where(orders == FIRST, FIRST, wall.cast(pa.int64()).to_numpy())

    def late_error(self, position: int, reached: int) -> InputError:
        return InputError(
            f"a row with order {self._text(position)} came after the stream had reached "
            f"{self._text(reached)}; pass drop_late=True to drop such rows and count them"
        )

    def _text(self, position: int) -> str:
        if not self.is_time:
            return str(position)
        moment = np.datetime64(position, "us")
        return f"{np.datetime_as_string(moment, 'auto')}{'' if self.is_wall_clock else ' UTC'}"


def transactions(
    frame: "DataFrame", items: str, order: str, needs_time: bool
) -> "tuple[list[Column], Order]":
    """Checked columns `_items`, `_order` and `_tie`, and the meaning of `_order`.

    `_tie` settles the order of rows with the same `_order`, so that a batch which Spark runs again
    comes out the same.
    """
    from pyspark.sql import functions

    baskets, field = column(frame, "items", items)
    kind = field.dataType.simpleString()
    if kind not in [f"array<{element}>" for element in (*_INTEGERS, "string")]:
        raise InputError(f"items: column {items!r} is {kind}, not an array of integers or strings")
    positions, field = column(frame, "order", order)
    kind = field.dataType.simpleString()
    meaning = Order(kind, frame.sparkSession.conf.get("spark.sql.session.timeZone") or "UTC")
    if kind == "timestamp":
        positions = functions.unix_micros(positions)
    elif meaning.is_wall_clock:
        # An interval, since a cast or `timestamp_diff` would read the time in Spark's zone.
        since = positions.cast("timestamp_ntz") - functions.lit("1970-01-01").cast("timestamp_ntz")
        positions = since.cast("decimal(19, 6)") * SECOND
    elif needs_time or kind not in _INTEGERS:
        wanted = "a timestamp, which a time window needs" if needs_time else "an integer or a time"
        raise InputError(f"order: column {order!r} is {kind}, not {wanted}")
    no_order = functions.raise_error(f"incmine: column {order!r} is null in a row")
    return [
        # Nulls are padding. On the way through pandas, one would turn integers into floats.
        functions.array_compact(baskets).alias("_items"),
        functions.coalesce(positions.cast("long"), no_order).alias("_order"),
        functions.xxhash64(functions.array_sort(baskets)).alias("_tie"),
    ], meaning
