"""The rows that go out of both adapters."""

from collections.abc import Callable

import pyarrow as pa

from incmine.miners.base import Miner
from incmine.results.best import BestRules
from incmine.results.itemsets import Itemsets
from incmine.results.result import Result
from incmine.results.rules import Rules

Answer = Callable[[Result], Itemsets | Rules] | BestRules


class SlideRows:
    """Turns each slide's result into rows of one fixed schema."""

    def __init__(self, answer: Answer, miner: Miner, item_type: str, has_time: bool) -> None:
        self.answer, self.has_time = answer, has_time
        items = pa.list_(pa.string() if item_type == "array<string>" else pa.int64())
        moment = pa.timestamp("us", "UTC")
        covers = [("start", pa.int64()), ("stop", pa.int64())]
        covers += [("period_start", moment), ("period_end", moment)] * has_time
        found = [
            (field.name, items if pa.types.is_list(field.type) else field.type)
            for field in self._answered(miner)[1].schema
        ]
        self.schema = pa.schema([*covers, *found, ("exact", pa.bool_()), ("n_dropped", pa.int64())])

    def _answered(self, miner: Miner, result: Result | None = None) -> tuple[Result, pa.Table]:
        if isinstance(self.answer, BestRules):
            window = miner.transactions(at_slide=True)
            return window.covered, self.answer.of(window).to_arrow()
        result = result or miner.slide_result()
        return result, self.answer(result).to_arrow()

    def __call__(self, miner: Miner, n_dropped: int, result: Result | None = None) -> pa.Table:
        """The rows of the miner's last slide, whose `result` may be at hand."""
        result, found = self._answered(miner, result)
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
