"""Kernels are kept on disk, and nothing that happens to that cache breaks a run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import incmine

SOURCES = {
    "__init__": "",
    "rates": "RATE = 2",
    "steps": """
from incmine.arrays.jit import inline
from shop.rates import RATE

@inline
def scaled(x):
    return RATE * x
""",
    "till": """
from incmine.arrays.jit import lean_kernel
from shop.steps import scaled

@lean_kernel
def total(x):
    return scaled(x) + 1
""",
}
PROGRAM = """
from shop.till import total
print(total(10), "loaded" if total.stats.cache_hits else "compiled")
"""
# This stands for a release of numba in which one private name is different.
RENAME = """
import inspect
from numba.core import caching, ccallback, dispatcher
exec(inspect.getsource(caching).replace("{0}", "renamed"), vars(caching))
vars(caching).pop("{0}", None)
dispatcher.FunctionCache = getattr(caching, "FunctionCache", None) or caching.renamed
"""


@pytest.fixture
def shop(tmp_path):
    """A package with a kernel that calls into a second file, which reads a third."""
    (tmp_path / "shop").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "shop" / f"{name}.py").write_text(source)
    return tmp_path / "shop"


def run(shop, before="", **settings):
    environment = {name: os.environ[name] for name in os.environ if not name.startswith("NUMBA_")}
    done = subprocess.run(
        [sys.executable, "-B", "-c", before + PROGRAM],
        cwd=shop.parent,
        env=environment | {"XDG_CACHE_HOME": str(shop.parent / "cache")} | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_edited_callee_or_constant_is_compiled_again(shop):
    assert [run(shop), run(shop)] == ["21 compiled", "21 loaded"]
    (shop / "steps.py").write_text(SOURCES["steps"].replace("*", "+"))
    assert run(shop) == "13 compiled"
    (shop / "rates.py").write_text("RATE = 3")
    assert run(shop) == "14 compiled"


def test_bounds_checks_do_not_get_unchecked_code(shop):
    assert [run(shop), run(shop, NUMBA_BOUNDSCHECK="1")] == ["21 compiled"] * 2


@pytest.mark.parametrize("name", ["FunctionCache", "_source_stamp", "_load_overload"])
def test_other_private_names_leave_the_public_cache(shop, name):
    assert [run(shop, RENAME.format(name)) for _ in range(2)] == ["21 compiled", "21 loaded"]
    assert run(shop) == "21 compiled"  # so that was not our cache


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_is_emptied_or_cannot_be_written(shop, suffix):
    run(shop)
    [file] = shop.glob(f"__pycache__/*.{suffix}")
    file.write_bytes(b"")
    assert [run(shop), run(shop)] == ["21 compiled", "21 loaded"]
    file.unlink()
    file.mkdir()  # unlike a file's mode, this also stops root
    assert run(shop) == "21 compiled"


@pytest.mark.parametrize("suffix", [".zip", ".whl"])
def test_import_from_a_zip(shop, suffix):
    folder = shop.parent / "packed"
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(incmine.__file__).parent, folder / "incmine", ignore=unwanted)
    shutil.move(shop, folder)
    archive = Path(shutil.make_archive(str(folder), "zip", folder))
    archive = archive.rename(archive.with_suffix(suffix))
    check = f"import incmine.arrays.rows as rows; assert {archive.name!r} in rows.__file__"
    assert run(shop, check, PYTHONPATH=str(archive)) == "21 compiled"
