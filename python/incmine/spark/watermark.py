"""Spark's watermark, as the clock of a key that has gone quiet."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from incmine.data.clock import DAY

if TYPE_CHECKING:
    from pyspark.sql import Column
    from pyspark.sql.streaming.state import GroupState
    from pyspark.sql.types import StructField

_DELAY = "spark.watermarkDelayMs"  # how `withWatermark` marks its column
_MILLISECOND = 1000


@dataclass(frozen=True)
class Watermark:
    """The watermark on a column. Its methods take and give times in microseconds."""

    delay_ms: int

    @classmethod
    def of(cls, field: "StructField") -> "Watermark | None":
        return cls(field.metadata[_DELAY]) if _DELAY in field.metadata else None

    def marker(self) -> "Column":
        """A column of nulls that takes the place of the marked one.

        Spark needs a marked column to wake a key, and silently drops the rows in which it is behind
        the watermark. A null is never behind, so those rows arrive, to be refused or counted.
        """
        from pyspark.sql import functions

        nulls = functions.lit(None).cast("timestamp")
        return nulls.alias("_watermark", metadata={_DELAY: self.delay_ms})

    def time(self, state: "GroupState") -> int | None:
        """How far the stream has come, or None if that is not known.

        One row with a mistyped year moves Spark's watermark for good. So the wall clock must agree
        with it, to within a day.
        """
        mark = state.getCurrentWatermarkMs() * _MILLISECOND
        latest = (state.getCurrentProcessingTimeMs() - self.delay_ms) * _MILLISECOND
        return min(mark, latest) if 0 < mark < latest + DAY else None

    def wake(self, state: "GroupState", time: int) -> None:
        """Have Spark call the key once the watermark has moved on, to `time` at least."""
        just_before = (time - 1) // _MILLISECOND
        state.setTimeoutTimestamp(max(just_before, state.getCurrentWatermarkMs(), 1))
