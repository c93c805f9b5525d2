"""The miners on Spark, which does the distribution and the recovery. Needs the `spark` extra."""

from incmine.spark.heavy import mine_heavy_stream, parallel_slides
from incmine.spark.keyed import mine_by_key

__all__ = ["mine_by_key", "mine_heavy_stream", "parallel_slides"]
