"""After `incmine warm`, no run needs a kernel that it has not compiled."""

import subprocess
import sys

PROGRAM = """
import importlib, pkgutil, sys
from click.testing import CliRunner
from numba.core.dispatcher import Dispatcher
import incmine
from incmine.cli import main

def run(command):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output

def signatures():
    names = [module.name for module in pkgutil.walk_packages(incmine.__path__, "incmine.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    values = [value for module in modules for value in vars(module).values()]
    values += [getattr(value, "__wrapped__", None) for value in values]
    kernels = {x for x in values if isinstance(x, Dispatcher) and x.targetoptions.get("nogil")}
    return {kernel: list(kernel.signatures) for kernel in kernels}

run("warm")
warmed = signatures()
assert len(warmed) > 30
cold = [kernel for kernel in warmed if not warmed[kernel]]
assert not cold, cold

run("generate -n 30000 --n-patterns 300 -o a.dat")
run("generate -n 3000 --to zaki -o a.ascii")
with open("till.csv", "w") as file:
    file.writelines(["Receipt,Item\\n", *(f"{n // 3},item {n * n % 11}\\n" for n in range(900))])
for command in [
    "mine a.dat -s 0.1% --show rules -o rules.csv",
    "mine a.dat -s 1% -l 100 -w 100 --every-slide -o slides.parquet --checkpoint exact",
    "mine a.dat -s 1% -l 100 -w 100 --checkpoint exact",
    "mine a.dat -s 2% -a incmine -m 3 --checkpoint table --show maximal",
    "mine a.dat -s 2% -a incmine -m 3 --checkpoint table --show frequent",
    "mine a.ascii -s 5% -a claim",
    "mine till.csv",
    "report a.dat -s 2% -o page.html",
]:
    run(command)
later = {kernel: used for kernel, used in signatures().items() if used != warmed[kernel]}
assert not later, later
"""


def test_warm_compiles_all_that_runs_use(tmp_path):
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
