"""Small tools that several test files share."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from incmine.cli import main

DATA = Path(__file__).parents[2] / "shared" / "data"
COMMAND = [sys.executable, "-m", "incmine"]


def data_file(name):
    """The path of a public data set; skips the test where the data folder is absent."""
    if not (DATA / name).exists():
        pytest.skip(f"the public data set {name} is not in {DATA}")
    return DATA / name


def mine(arguments):
    """Run `incmine mine` in this process."""
    return CliRunner().invoke(main, f"mine {arguments}", catch_exceptions=False)


def run(command, status=0):
    """Run an `incmine` command in this process, which must end with this status."""
    done = CliRunner().invoke(main, command, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def write_jsonl(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def baskets(text):
    """'ab, c' as [['a', 'b'], ['c']]."""
    return [list(word.strip()) for word in text.split(",")]


def itemsets(text):
    """'ab:2 c:1' as {frozenset('ab'): 2, frozenset('c'): 1}."""
    return {frozenset(word.split(":")[0]): int(word.split(":")[1]) for word in text.split()}


def random_baskets(rng, n, items):
    """`n` baskets over `items`, dense or sparse as `rng` decides, some of them alike."""
    density = rng.choice([0.15, 0.4, 0.7, 0.9])
    chances = [min(1, density * rng.uniform(0.4, 1.5)) for _ in items]
    patterns = [rng.sample(items, rng.randint(0, len(items))) for _ in range(2)]
    return [
        list(rng.choice(patterns))
        if rng.random() < 0.25
        else [item for item, chance in zip(items, chances, strict=True) if rng.random() < chance]
        for _ in range(n)
    ]


def random_items(rng, most=7):
    """A few items: small integers, texts, or a mixture with awkward ones."""
    pool = rng.choice(
        [
            list(range(12)),
            list("abcdefghijkl"),
            [1, "1", -5, 0, 9_780_000_000_002, 2**62, -(2**70), "é", "a b", "", "007", "=1+1"],
        ]
    )
    return rng.sample(pool, rng.randint(1, most))
