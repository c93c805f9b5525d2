"""What a type checker sees of `moa_tasks`, and how its modules depend on each other."""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import moa_tasks
from incmine.miners import MINERS
from moa_support import run
from moa_tasks.learners import all_learner_options

MISTAKES = {
    "moa_tasks.LearnModel(max_instanses=5)": "call-arg",
    "moa_tasks.LearnModel(learner=5)": "arg-type",
    "moa_tasks.LearnModel().run().minor": "attr-defined",
    "moa_tasks.Model(incmine.IncMine(), show='all')": "arg-type",
    "moa_tasks.CompareMiners(['IncMine']).run().to_panda()": "attr-defined",
    "moa_tasks.run_in_moa('LearnModel') + 1": "operator",
    "moa_tasks.LearnModle": "attr-defined",
}


def test_mypy_knows_every_name_and_rejects_mistakes(tmp_path):
    reveals = [f"reveal_type(moa_tasks.{name})" for name in moa_tasks.__all__]
    (tmp_path / "script.py").write_text(
        "\n".join(["import incmine, moa_tasks", *MISTAKES, *reveals])
    )
    said = run(sys.executable, "-m", "mypy", "--strict", "script.py", cwd=tmp_path).stdout
    assert re.findall(r"error: .*\[(.*)\]", said) == list(MISTAKES.values()), said
    assert len(re.findall(r'Revealed type is "(?!Any")', said)) == len(reveals)
    assert all(getattr(moa_tasks, name) for name in moa_tasks.__all__)


def test_there_is_no_circle():
    """Imports inside functions or behind `TYPE_CHECKING` count too."""
    pattern = re.compile(r"^\s*(?:from|import) moa_tasks(?:\.(\w+))?", re.MULTILINE)
    imports = {
        path.stem: {name or "__init__" for name in pattern.findall(path.read_text("utf-8"))}
        for path in Path(moa_tasks.__file__).parent.glob("*.py")
    }
    assert "handler" in imports["child"]
    TopologicalSorter(imports).prepare()


def test_the_learners_are_found_among_the_public_names():
    assert set(all_learner_options()) == set(MINERS)
    for path in Path(moa_tasks.__file__).parent.glob("*.py"):
        assert not re.search(r"(from|import) incmine\.", path.read_text("utf-8")), path


def test_help_loads_no_large_library():
    for command in (["-m", "moa_tasks"], ["-c", "from moa_tasks.launcher import main; main()"]):
        done = run(sys.executable, "-X", "importtime", *command, "--help")
        assert "Usage" in done.stdout and not re.search("numpy|numba|jpype", done.stderr)
