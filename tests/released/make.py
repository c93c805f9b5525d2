"""Write a small file in each stored format, with the release of incmine that is installed.

`version-1` was written by commit 3d3f1bc (release 0.1.0) on Spark 4.3, and is never made again:
its worth is that old code wrote it. For a new format version, run this in `tests`, with the
Python of an environment that has that release and its `moa` and `spark` extras:

    python -m released.make released/version-2
"""

import contextlib
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

import moa_tasks
from released import cases, queries


def write_miners():
    Path("miners").mkdir()
    for name, case in cases.MINERS.items():
        miner = case.new_miner()
        # `learn_one` puts transactions aside, and a saved miner holds those in another form.
        n_at_once = max(case.cut - 3, 0)
        miner.learn_many(*case.part(0, n_at_once))
        for n in range(n_at_once, case.cut):
            miner.learn_one(case.stream[n], case.times and case.times[n])
        miner.save(f"miners/{name}.incmine")
        if name in cases.PICKLED:
            Path(f"miners/{name}.pickle").write_bytes(pickle.dumps(miner))


def write_inputs():
    Path("inputs").mkdir()
    for name in {*cases.CHECKPOINTS, *(name for _, name in cases.MODELS.values())}:
        Path("inputs", name).write_text(cases.input_text(name, stop=cases.N_LEARNT), "utf-8")
    for name, (_, header, rows) in cases.TABLES.items():
        Path("inputs", name).write_text("\n".join([header, *rows, ""]), "utf-8")


def write_checkpoints():
    Path("checkpoints").mkdir()
    tables = {name: f"{table[0]} {cases.TABLE_FLAGS}" for name, table in cases.TABLES.items()}
    for name, flags in (cases.CHECKPOINTS | tables).items():
        arguments = f"mine inputs/{name} {flags} --checkpoint checkpoints/{name}.incmine"
        command = [sys.executable, "-m", "incmine", *shlex.split(arguments)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def write_models():
    Path("moa").mkdir()
    for name, (learner, source) in cases.MODELS.items():
        stream = cases.moa_stream(f"inputs/{source}")
        moa_tasks.run_in_moa(f"LearnModel -l ({learner}) -s {stream} -O moa/{name}.moa")


def write_spark_checkpoints():
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1"}
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    spark.conf.set("spark.sql.session.timeZone", queries.ZONE)
    for name, run in queries.QUERIES.items():
        with tempfile.TemporaryDirectory() as scratch:
            run(spark, Path(scratch, "checkpoint"), Path(scratch, "output"))
            shutil.make_archive(f"spark/{name}", "zip", Path(scratch, "checkpoint"))
    spark.stop()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()  # fails where it exists, so that no released file is replaced
    with contextlib.chdir(folder):  # every path that a file may remember is then relative
        write_miners()
        write_inputs()
        write_checkpoints()
        write_spark_checkpoints()
        write_models()
