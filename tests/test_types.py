"""What a type checker and an editor see of the public names."""

import re
import subprocess
import sys

import jedi
import pytest

import incmine

CORRECT = """
from typing import assert_type
import incmine

reader = incmine.read_transactions("baskets.csv", key="receipt")
assert_type(reader, incmine.Reader)
miner = incmine.IncMine(min_support=0.1)
miner.learn_many(reader)
for itemset in miner.result().closed():
    assert_type(itemset, incmine.Itemset)
    assert_type(itemset.count, int)
    assert_type(itemset.items, tuple[incmine.Item, ...])
rules = incmine.mine([[1, 2]]).rules()
assert_type(rules[0], incmine.Rule)
assert_type(rules[rules.lifts.argmax()], incmine.Rule)
assert_type(rules[:2], incmine.Rules)
"""
MISTAKES = {
    "incmine.IncMine(min_suport=0.1)": "call-arg",
    "incmine.IncMine(min_support='x')": "arg-type",
    "incmine.Moment(window_lenght=5)": "call-arg",
    "incmine.ExactMiner().lern_one([1])": "attr-defined",
    "incmine.ExactMinor()": "attr-defined",
    "rules[0].confidense": "attr-defined",
    "reader.descripton": "attr-defined",
}
REVEALS = [f"reveal_type(incmine.{name})" for name in incmine.__all__]


@pytest.fixture(scope="module")
def mypy_says(tmp_path_factory):
    """The messages on a user's script, by the text of the line that they are about."""
    folder = tmp_path_factory.mktemp("user")
    lines = [*CORRECT.splitlines(), *MISTAKES, *REVEALS]
    (folder / "script.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "script.py"]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    messages = dict.fromkeys(lines, "")
    for number, message in re.findall(r"^script\.py:(\d+): (.*\n)", said, re.MULTILINE):
        messages[lines[int(number) - 1]] += message
    return messages


def test_mypy_rejects_the_mistakes_and_nothing_else(mypy_says):
    errors = {line: re.search(r"error: .*\[(.*)\]", said) for line, said in mypy_says.items()}
    assert {line: error[1] for line, error in errors.items() if error} == MISTAKES


def test_every_public_name_has_a_type(mypy_says):
    for line in REVEALS:
        assert re.match(r'note: Revealed type is "(?!Any")', mypy_says[line]), line


def completions(text):
    script = jedi.Script(f"import incmine\n{text}", environment=jedi.InterpreterEnvironment())
    return {completion.name for completion in script.complete()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("incmine.", incmine.__all__),
        ("incmine.ExactMiner().", ["learn_one", "result", "n_pending"]),
        ("incmine.IncMine(min_s", ["min_support="]),
        ("incmine.read_transactions('x').", ["description"]),
        ("incmine.mine([]).rules().", ["top", "to_pandas"]),
        ("incmine.mine([]).rules()[:2].", ["top", "to_pandas"]),
        ("incmine.mine([]).rules()[0].", ["confidence", "lift"]),
        ("for rule in incmine.mine([]).rules(): rule.", ["confidence", "lift"]),
    ],
)
def test_jedi_completes(text, expected):
    assert completions(text) >= set(expected)


def test_jedi_tells_a_rule_from_a_slice():
    assert "top" not in completions("incmine.mine([]).rules()[0].")


def test_every_public_name_can_be_imported():
    assert all(getattr(incmine, name) for name in incmine.__all__)
