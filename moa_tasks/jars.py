"""Find MOA and Java, and build IncMine.jar on first use."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import incmine

_GET_A_JDK = (
    "Install a JDK, 17 or later (`apt install default-jdk`, `brew install openjdk`), "
    "or point JAVA_HOME at one"
)
_OLDEST_MOA = "2024.07"  # before it, measureByteSize gave an int


class MoaError(incmine.IncMineError):
    """MOA cannot be started, or its task has failed."""


def moa_jar() -> Path:
    """The user's own jar, or else the one that MOA's makers ship in capymoa."""
    if given := os.environ.get("MOA_JAR"):
        if not zipfile.is_zipfile(given):
            raise MoaError(f"MOA_JAR is {given}, which is no jar file. Point it at moa.jar")
        return Path(given).absolute()
    spec = find_spec("capymoa")  # importing it would start a JVM
    if spec and spec.origin and (jar := Path(spec.origin).parent / "jar" / "moa.jar").is_file():
        return jar
    raise MoaError("MOA is not installed. Run `pip install capymoa`, or set MOA_JAR")


def java_tool(name: str) -> str:
    home = os.environ.get("JAVA_HOME")
    if tool := shutil.which(name, path=Path(home, "bin") if home else None):
        return tool
    place = f"under JAVA_HOME ({home})" if home else "on the PATH"
    raise MoaError(f"there is no `{name}` {place}. {_GET_A_JDK}")


def jars() -> list[Path]:
    """IncMine.jar and moa.jar."""
    moa = moa_jar()
    # The jar is compiled against one MOA, and a file beside it names this Python.
    key = hashlib.sha256(repr((sys.executable, moa, moa.stat().st_mtime_ns)).encode())
    key.update(sources_version())
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    jar = Path(cache or Path.home() / ".cache", "incmine", key.hexdigest()[:16], "IncMine.jar")
    if not jar.is_file():
        _build(jar)
    return [jar.absolute(), moa]


def classpath() -> str:
    return os.pathsep.join(map(str, jars()))


def sources_version() -> bytes:
    """Eight bytes by which a jar and a Python see that they belong together."""
    digest = hashlib.sha256()
    for source in _sources():
        digest.update(source.read_text("utf-8").encode())  # with the same line ends everywhere
    return digest.digest()[:8]


def _javac(folder: str, *flags: str) -> subprocess.CompletedProcess[str]:
    command = [java_tool("javac"), "-proc:none", "--release", "8", "-encoding", "UTF-8", *flags]
    command += ["-cp", str(moa_jar()), "-d", folder, *map(str, _sources())]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def _sources() -> list[Path]:
    """A wheel has them inside this package, a checkout beside it."""
    package = Path(__file__).parent
    root = package / "java" if (package / "java").is_dir() else package.parent / "java"
    return sorted(root.rglob("*.java"), key=Path.as_posix)


def _build(jar: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if (done := _javac(folder)).returncode:
            first_error = done.stderr.partition("error: ")[2] or done.stderr
            raise MoaError(
                f"IncMine.jar needs MOA {_OLDEST_MOA} or later and a JDK 17 or later, and does not "
                f"compile against {moa_jar()} (javac: {first_error.partition(chr(10))[0]})"
            )
        jar.parent.mkdir(parents=True, exist_ok=True)
        with incmine.replacing(jar.with_name("incmine-python.txt")) as file:
            file.write(os.fsencode(sys.executable))
        with incmine.replacing(jar) as file, zipfile.ZipFile(file, "w") as archive:
            for path in sorted(Path(folder).rglob("*")):
                archive.write(path, path.relative_to(folder))
            archive.writestr("moa/itemsets/version", sources_version())
    print(f"incmine: built {jar}", file=sys.stderr)


if __name__ == "__main__":  # the lint of the Java sources
    with tempfile.TemporaryDirectory() as scratch:
        # moa.jar names jars that are not there (path), and newer JDKs frown on release 8 (options).
        linted = _javac(scratch, "-Xlint:all,-path,-options", "-Werror")
    sys.exit(linted.stderr if linted.returncode else 0)
