"""IncMine through stock MOA's LearnModel on a Zaki file, beside Python and MOA's own ceiling.

Python learns Arrow data in memory. The ceiling is LearnModel on the same file with a learner that
does nothing. Each way ends with the model's text, and first runs once unmeasured, which leaves out
start-up and compilation.

    python -m benchmarks.moa [--data FOLDER] [--rows "sparse 1" ...]
"""

import gc
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa

import moa_tasks
from benchmarks.grid import GRID, Row, Speed, arguments, load, medians, print_head, print_row, timed
from moa_tasks import jars

SECONDS_A_RUN = 2.0
MOST_PASSES = 40

# Runs the task on each line of its input, and answers with an empty line.
IDLE_JAVA = """
public class Idle extends moa.classifiers.functions.NoChange {
    @Override
    public void trainOnInstance(com.yahoo.labs.samoa.instances.Instance instance) {
        last = instance; // or the JIT might not build it
    }

    static Object last;

    public static void main(String[] arguments) throws Exception {
        for (java.util.Scanner lines = new java.util.Scanner(System.in); lines.hasNextLine(); ) {
            moa.itemsets.Host host = new moa.itemsets.Host(lines.nextLine());
            host.endsWithin(0);
            String text = host.failure() == null ? host.text() : null;
            System.out.println(text != null ? "" : host.failure());
        }
    }
}
"""


@contextmanager
def _plain_java(folder: Path) -> Iterator[Callable[[str], None]]:
    (folder / "Idle.java").write_text(IDLE_JAVA)
    classpath = ["-cp", f"{jars.classpath()}{os.pathsep}{folder}"]
    javac = [jars.java_tool("javac"), "-proc:none", *classpath, str(folder / "Idle.java")]
    subprocess.run(javac, check=True)
    command = [jars.java_tool("java"), *classpath, "Idle"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as java:

        def run(task: str) -> None:
            print(task, file=java.stdin, flush=True)
            if (answer := java.stdout.readline()) != "\n":
                raise SystemExit(f"{task} failed: {answer}")

        yield run


def _rates(row: Row, data: Path | None, path: Path, in_java: Callable[[str], None]) -> list[Speed]:
    """Python, the ceiling, JPype and the child."""
    baskets = load(row.data, data)
    lines = (
        " ".join(map(str, [n, n, len(basket), *basket])) for n, basket in enumerate(baskets, 1)
    )
    path.write_text("\n".join(lines))
    stream = pa.array(baskets, pa.list_(pa.int32()))

    def in_python(n_passes: int) -> int:
        miner = row.incmine()
        for _ in range(n_passes):
            miner.learn_many(stream)
        str(moa_tasks.Model(miner))
        return n_passes * len(stream)

    def in_moa(run: Callable[[str], object], learner: str, n_passes: int) -> int:
        run(f"LearnModel -p {n_passes} -l ({learner}) -s (ZakiFileStream -f ({path}))")
        return n_passes * len(stream)

    learner = f"IncMine -s {row.support} -l {row.segment_length} -w {row.window_size}"
    ways = [
        in_python,
        partial(in_moa, in_java, "Idle"),
        partial(in_moa, moa_tasks.run_in_moa, learner),
        partial(in_moa, in_java, learner),
    ]
    for way in ways:
        way(2)
    gc.freeze()  # as `incmine-moa` does; JPype would have Python search all the baskets
    start = time.perf_counter()
    in_python(1)
    n_passes = min(1 + int(SECONDS_A_RUN / (time.perf_counter() - start)), MOST_PASSES)
    return medians([partial(timed, partial(way, n_passes)) for way in ways])


def main() -> None:
    options = arguments(__doc__)
    rows = GRID[:4] if len(options.rows) == len(GRID) else options.rows
    print_head("Row", "Python", "Ceiling", "JPype", "of the lower", "Child", "of JPype")
    with tempfile.TemporaryDirectory() as folder, _plain_java(Path(folder)) as in_java:
        for row in rows:
            speeds = _rates(row, options.data, Path(folder, "data.ascii"), in_java)
            python, ceiling, hosted, child = (speed.rate for speed in speeds)
            print_row(
                row.name,
                *(f"{rate:,.0f}" for rate in (python, ceiling, hosted)),
                f"{hosted / min(python, ceiling):.0%}",
                f"{child:,.0f}",
                f"{child / hosted:.0%}",
            )


if __name__ == "__main__":
    main()
