"""The direction of imports. Those inside functions or behind `TYPE_CHECKING` count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import incmine

PACKAGE = Path(incmine.__file__).parent
# Each imports only from those before it. "" is `incmine/__init__.py`, with the public names.
LAYERS = (
    *("base", "arrays", "data", "search", "sources", "results", "change", "miners", "output"),
    *("", "sklearn", "spark", "cli", "__main__"),
)
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_by(module):
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


IMPORTS = {module: set(imported_by(module)) for module in FILES}


def layer(module):
    return LAYERS.index(f"{module}.".split(".")[1])


def test_a_folder_imports_only_from_those_before_it():
    pairs = [(module, other) for module in FILES for other in IMPORTS[module] & FILES.keys()]
    assert ("incmine.miners.base", "incmine.results.result") in pairs
    assert [(module, other) for module, other in pairs if layer(other) > layer(module)] == []


def test_there_is_no_circle():
    TopologicalSorter(IMPORTS).prepare()  # the error names the circle


def test_the_engine_knows_nothing_of_moa():
    packages = {name.partition(".")[0] for names in IMPORTS.values() for name in names}
    assert not packages & {"moa_tasks", "jpype", "capymoa"}
