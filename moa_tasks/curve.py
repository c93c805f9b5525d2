"""A learning curve, and its text as MOA writes it."""

import math
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Row = dict[str, float]  # NaN where a measure has no value


class Curve(NamedTuple):
    """What LearnEvaluateModel gives. `str` of it is MOA's CSV."""

    rows: list[Row]

    def __str__(self) -> str:
        return "\n".join([",".join(self.rows[0]), *map(csv_line, self.rows)])

    def to_arrow(self) -> "pa.Table":
        """One float column for each measure, with null for `?`."""
        import pyarrow as pa

        columns = {name: [row[name] for row in self.rows] for name in self.rows[0]}
        return pa.table(
            {
                name: pa.array(cells, pa.float64(), from_pandas=True)
                for name, cells in columns.items()
            }
        )

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()


def csv_line(row: Row) -> str:
    return ",".join(map(csv_cell, row.values()))


def csv_cell(value: float) -> str:
    return "?" if math.isnan(value) else java_double(value)


def java_double(value: float) -> str:
    """As Java prints a double, and reads it back."""
    if math.isnan(value):
        return "NaN"
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, exponent = f"{Decimal(repr(value)).normalize():E}".split("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"
