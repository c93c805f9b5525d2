"""How fast each reader is, on generated baskets at three sizes.

python -m benchmarks.reading [--sizes N N N] [--repeats N] [--only WORD]
"""

import argparse
import gzip
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

import incmine
from benchmarks.grid import print_head, print_row
from incmine.sources.inputs import batches

Baskets = list[list[int]]
N_ONE_HOT = 100  # columns; items are folded into them


def _names(baskets: Baskets) -> list[list[str]]:
    names = {item: f"product {item}" for item in set().union(*baskets)}
    return [[names[item] for item in basket] for basket in baskets]


def _lines(rows: Iterable[Iterable[Any]], separator: str, head: str = "") -> bytes:
    return (head + "".join(separator.join(map(str, row)) + "\n" for row in rows)).encode()


def _till(baskets: Baskets, *, scattered: bool = False) -> bytes:
    stamps = np.datetime_as_string(
        np.datetime64("2024-01-01") + np.arange(len(baskets), dtype="m8[s]")
    )
    rows = [
        f"{stamp},{number},{item},1"
        for number, (stamp, basket) in enumerate(zip(stamps.tolist(), _names(baskets), strict=True))
        for item in basket
    ]
    if scattered:
        np.random.default_rng(0).shuffle(rows)
    return _lines(zip(rows), "", "time,receipt,item,quantity\n")


def _one_hot(baskets: Baskets, marks: bytes, head: str) -> bytes:
    cells = np.full((len(baskets), N_ONE_HOT, 2), [marks[0], ord(",")], np.uint8)
    for row, basket in enumerate(baskets):
        cells[row, [item % N_ONE_HOT for item in basket], 0] = marks[1]
    cells[:, -1, 1] = ord("\n")
    return head.encode() + cells.tobytes()


def _parquet(baskets: Baskets) -> bytes:
    sink = pa.BufferOutputStream()
    pa.parquet.write_table(pa.table({"items": _names(baskets)}), sink)
    return sink.getvalue().to_pybytes()


def _events(n: int) -> list[dict[str, Any]]:
    """A service's log: a time, an identifier, a measurement, nested, listed and optional fields."""
    draws = np.random.default_rng(0).integers(2**62, size=n).tolist()
    return [
        {
            "ts": f"2024-03-01T10:{at // 60 % 60:02}:{at % 60:02}Z",
            "trace": f"{x:016x}",
            "level": ("info", "info", "warn")[x % 3],
            "service": f"service-{x % 11}",
            "http": {"status": (200, 200, 200, 404, 500)[x % 5], "method": ("GET", "PUT")[x % 2]},
            "latency": x % 99_991 / 100,
            "tags": ["beta", "eu", "mobile"][: x % 7 % 4],
            **({"error": "timeout"} if x % 13 == 0 else {}),
        }
        for at, x in enumerate(draws)
    ]


def _files(baskets: Baskets) -> Iterator[tuple[str, bytes, dict[str, Any]]]:
    columns = [f"p{n}" for n in range(N_ONE_HOT)]
    arff = "@relation r\n" + "".join(f"@attribute {name} {{t}}\n" for name in columns) + "@data\n"
    yield "FIMI", (fimi := _lines(baskets, " ")), {}
    yield "FIMI, gzip", gzip.compress(fimi, 1), {}
    yield "FIMI, 13 digits", _lines(([9_780_000_000_000 + i for i in b] for b in baskets), " "), {}
    yield "Zaki", _lines(([n, n, len(b), *b] for n, b in enumerate(baskets, 1)), " "), {}
    yield "CSV baskets of names", _lines(_names(baskets), ","), {}
    yield "Till", (till := _till(baskets)), {}
    yield "Till, with times", till, {"time": "time"}
    yield "Till, scattered", _till(baskets, scattered=True), {}
    yield "One-hot CSV", _one_hot(baskets, b"01", ",".join(columns) + "\n"), {}
    yield "ARFF", _one_hot(baskets, b"?t", arff), {}
    yield "JSON Lines", _lines(zip(map(json.dumps, _names(baskets))), ""), {}
    events = _events(len(baskets))
    yield "JSON events", _lines(zip(map(json.dumps, events)), ""), {"format": "categorical"}
    rows = ((e["level"], e["service"], *e["http"].values()) for e in events)
    yield "Categorical CSV", _lines(rows, ",", "level,service,status,method\n"), {}
    yield "Parquet lists", _parquet(baskets), {}


def _in_memory(baskets: Baskets) -> Iterator[tuple[str, Callable[[], Any]]]:
    names = _names(baskets)
    arrow = pa.array(names)
    yield "Lists of integers", lambda: baskets
    yield "Lists of names", lambda: names
    yield "Generator of names", lambda: iter(names)
    yield "Arrow lists of names", lambda: arrow


def _seconds(job: Callable[[], Any], repeats: int) -> float:
    """The best of several runs, after one that compiles and fills the page cache."""
    spans = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        job()
        spans.append(time.perf_counter() - start)
    return min(spans[1:])


def _drain(make: Callable[[], Any], n_baskets: int) -> None:
    if (n_read := sum(map(len, batches(make())))) != n_baskets:
        raise SystemExit(f"read {n_read:,} of {n_baskets:,} baskets")


def _pyarrow_csv(path: Path) -> None:
    """It takes no ragged rows, so it reads each line as one text, which is less work."""
    pa.csv.read_csv(path, pa.csv.ReadOptions(column_names=["line"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 500_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="Only the inputs with this in their names.")
    arguments = parser.parse_args()
    print_head("Input", "Baskets", "MB", "MB/s", "Baskets/s")
    for size in arguments.sizes:
        generated = batches(incmine.generate(size, seed=1))
        baskets = [basket for batch in generated for basket in batch.to_lists() if basket]

        def report(
            name: str, job: Callable[[], Any], n_bytes: int = 0, n: int = len(baskets)
        ) -> None:
            seconds, mb = _seconds(job, arguments.repeats), n_bytes / 1e6
            rates = (f"{mb:.1f}", f"{mb / seconds:,.0f}") if n_bytes else ("", "")
            print_row(name, f"{n:,}", *rates, f"{n / seconds:,.0f}")

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input")
            for name, content, options in _files(baskets):
                if arguments.only not in name:
                    continue
                path.write_bytes(content)
                reader = partial(incmine.read_transactions, path, **options)
                report(name, partial(_drain, reader, len(baskets)), len(content))
                if name == "FIMI":
                    report("pyarrow's CSV reader on it", partial(_pyarrow_csv, path), len(content))
                if name == "JSON events":
                    report(
                        "pyarrow's JSON reader on it",
                        partial(pa.json.read_json, path),
                        len(content),
                    )
        for name, make in _in_memory(baskets):
            if arguments.only in name:
                report(name, partial(_drain, make, len(baskets)))


if __name__ == "__main__":
    main()
