"""Many streams: one miner for each key, kept in Spark's state store."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from incmine.base.errors import InputError, ParameterError
from incmine.base.parameters import duration, whole
from incmine.data.clock import span
from incmine.miners.base import Miner
from incmine.results.result import Result
from incmine.spark.columns import Order, column, transactions
from incmine.spark.frames import Answer, SlideRows
from incmine.spark.updates import STATE_SCHEMA, ByCount, ByTime, Update
from incmine.spark.watermark import Watermark

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def mine_by_key(
    stream: "DataFrame",
    miner: Miner,
    *,
    key: str | Sequence[str],
    items: str,
    order: str,
    answer: Answer = Result.closed,
    allowed_lateness: int | str | timedelta = 0,
    drop_late: bool = False,
    forget_after: str | timedelta | None = None,
) -> "DataFrame":
    """A stream of each key's itemsets or rules, slide by slide.

    A watermark on `order` ends the periods of quiet keys, and frees those whose window is empty.

    Args:
        stream: A streaming DataFrame with one transaction a row.
        miner: Each key starts with a copy of it.
        key: The column, or columns, that tell the streams apart.
        items: An array column of integers or strings.
        order: An integer or time column that orders a key's transactions.
        answer: What to show of a result, such as `lambda result: result.rules(0.6)`, or
            `incmine.BestRules()` for the best rules of an exact miner's window.
        allowed_lateness: Rows wait until their key's order has gone on by this much: a number for
            integers, a duration for times. A time window uses its own, and its own `drop_late`.
        drop_late: Drop later rows and count them in `n_dropped`, in place of failing.
        forget_after: In a window by count, free a key that has been quiet for this long by the
            watermark.
    """
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StructType

    if not stream.isStreaming:
        raise InputError("mine_by_key needs a streaming DataFrame, from spark.readStream")
    has_time = bool(miner.parameters.get("segment_duration"))
    columns, meaning = transactions(stream, items, order, has_time)
    watermark = Watermark.of(column(stream, "order", order)[1])
    if has_time and (allowed_lateness or drop_late):
        raise ParameterError("give allowed_lateness and drop_late to the miner of a time window")
    if forget_after is not None and (has_time or not watermark):
        raise ParameterError(
            f"forget_after needs a window by count, and withWatermark on column {order!r}; "
            "a time window needs only the watermark"
        )
    if not has_time and forget_after is None:
        watermark = None

    keys = [column(stream, "key", name)[0] for name in ([key] if isinstance(key, str) else key)]
    rows = stream.select(*keys, *columns, *([watermark.marker()] if watermark else []))
    key_fields = rows.schema.fields[: len(keys)]
    slide_rows = SlideRows(answer, miner, dict(rows.dtypes)["_items"], has_time)
    names = [field.name for field in key_fields]
    if clashes := {name.lower() for name in names} & set(slide_rows.schema.names):
        raise InputError(f"key: rename column {clashes.pop()!r}, since the output has one too")

    common = miner, names, meaning, slide_rows, watermark
    if has_time:
        update: Update = ByTime(*common)
    else:
        patience = 0 if forget_after is None else span("forget_after", forget_after)
        update = ByCount(*common, _allowance(allowed_lateness, meaning), drop_late, patience)
    schema = StructType([*key_fields, *from_arrow_schema(slide_rows.schema).fields])
    timeout = "EventTimeTimeout" if watermark else "NoTimeout"
    grouped = rows.groupBy(*(rows[i] for i in range(len(keys))))
    return grouped.applyInPandasWithState(
        lambda key, rows, state: update(key, rows, state), schema, STATE_SCHEMA, "append", timeout
    )


def _allowance(lateness: object, order: Order) -> int:
    if lateness == 0:
        return 0
    if order.is_time:
        return duration("with times as the order, allowed_lateness", lateness, zero=True)
    return whole("with integers as the order, allowed_lateness", lateness, 0, 2**62)
