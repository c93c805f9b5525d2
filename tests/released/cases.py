"""The streams and the miners behind the released files, for `make.py` and for the tests.

Each file holds the start of a stream, and a test goes on with the rest. So a case must not change
once its file is committed. Only documented names are used, since old releases run this module too.
"""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import incmine

FILES = Path(__file__).parent / "version-1"

NUMBERS = [0, 1, 2, 3, 5, 8, 13]
WORDS = ["tea", "jam", "bread", "crème", "rye flour", "007"]
AWKWARD = [1, "1", -5, 9_780_000_000_002, 2**62, -(2**70), "crème"]


def baskets(n, items, seed=0):
    """`n` baskets, in which each item is rarer than the one before it."""
    draw = random.Random(seed).random  # the one method whose values Python promises to keep
    return [[item for rank, item in enumerate(items) if draw() < 0.8 - rank / 10] for _ in range(n)]


def unsorted_times(n):
    """A time every 10 minutes, over the night in which Madrid's clocks go forward.

    Every seventh is 25 minutes behind, which is allowed, and every fortieth is 5 hours behind.
    """
    start = datetime(2024, 3, 30, 15, tzinfo=UTC)
    behind = [300 if i % 40 == 39 else 25 if i % 7 == 6 else 0 for i in range(n)]
    return [start + timedelta(minutes=10 * i - behind[i]) for i in range(n)]


class Case(NamedTuple):
    """A miner that was saved after the first `cut` transactions of a stream."""

    kind: str
    parameters: dict
    stream: list
    cut: int
    times: list | None = None

    def new_miner(self):
        return getattr(incmine, self.kind)(**self.parameters)

    def part(self, start, stop=None):
        """The arguments with which a miner learns these transactions."""
        return self.stream[start:stop], self.times and self.times[start:stop]


BY_SEGMENT = {"min_support": 0.2, "segment_length": 20, "window_size": 3}
BY_TRANSACTION = {"min_support": 0.2, "window_length": 50, "report_every": 20}
ADAPTIVE = {"min_support": 0.3, "segment_length": 100, "window_size": 4, "adaptive": True}
BY_TIME = {
    "min_support": 0.2,
    "window_size": 3,
    "segment_duration": "2h",
    "timezone": "Europe/Madrid",
    "allowed_lateness": "1h",
    "drop_late": True,
}

PLAIN, MIXED = baskets(170, NUMBERS), baskets(170, AWKWARD, seed=1)
# One drift comes before the cut, and another with the first slide after it.
DRIFTING = [*baskets(400, NUMBERS[:4]), *baskets(500, WORDS[:4], 1), *baskets(350, AWKWARD[:4], 2)]

MINERS = {
    "exact": Case("ExactMiner", BY_SEGMENT, PLAIN, 80),
    "exact-tail": Case("ExactMiner", BY_SEGMENT, MIXED, 93),
    "exact-max-length": Case("ExactMiner", BY_SEGMENT | {"max_length": 2}, MIXED, 93),
    "exact-min-count": Case("ExactMiner", {"min_count": 9, "segment_length": 20}, PLAIN, 93),
    "exact-adaptive": Case("ExactMiner", ADAPTIVE, DRIFTING, 930),
    "exact-time": Case("ExactMiner", BY_TIME, MIXED, 96, unsorted_times(170)),
    "incmine": Case("IncMine", BY_SEGMENT | {"relaxation_rate": 0.7}, PLAIN, 80),
    "incmine-unused": Case("IncMine", BY_SEGMENT | {"memory_limit": "64M"}, PLAIN, 0),
    "incmine-tail": Case("IncMine", BY_SEGMENT, MIXED, 93),
    "incmine-max-length": Case("IncMine", BY_SEGMENT | {"max_length": 2}, MIXED, 93),
    "incmine-adaptive": Case("IncMine", ADAPTIVE, DRIFTING, 930),
    "incmine-time": Case("IncMine", BY_TIME, MIXED, 96, unsorted_times(170)),
    "imcfi": Case("IMCFI", BY_TRANSACTION, MIXED, 93),
    "newmoment": Case("NewMoment", BY_TRANSACTION, PLAIN, 93),
    "moment": Case("Moment", BY_TRANSACTION, MIXED, 93),
    "moment-filling": Case("Moment", BY_TRANSACTION | {"max_length": 2}, PLAIN, 33),
    "clostream": Case("CloStream", BY_TRANSACTION, MIXED, 93),
    "claim": Case("Claim", BY_TRANSACTION | {"epsilon": 0.1}, MIXED, 93),
}
PICKLED = ["exact-time", "incmine-tail", "moment"]

# An input of `incmine mine`, and its flags. The checkpoint has learnt the file of that name.
CHECKPOINTS = {
    "numbers.dat": "-a incmine -s 20% -l 20 -w 3",
    "words.csv": "-a moment -s 20% -l 20 -w 3 --format baskets",
    "till.csv": "-s 20% -w 3 --segment-duration 2h --time Time --timezone UTC --exclude jam",
}

# Tables whose items today's rules would spell otherwise: the flags, the header and the rows.
TABLE_FLAGS = "--min-count 1 -l 100 -w 10"
TABLES = {
    "people.csv": ("--format categorical", "age,alone", [f"{n}.0,{n % 2 == 0}" for n in range(40)]),
    "walks.arff": (
        "",
        "@relation walks\n@attribute sky {sun,rain}\n@attribute walk {yes,no}\n"
        "@attribute degrees numeric\n@data",
        [f"{('sun,yes', 'rain,no')[n % 2]},{n + 1}" for n in range(40)],
    ),
    "returns.csv": ("", "Receipt,Item,Qty", [f"{n},tea,{(1, -1)[n % 2]}" for n in range(40)]),
}

# A MOA model: its learner, and the input that it has learnt.
MODELS = {
    "incmine": ("IncMine -s 0.2 -r 0.7 -l 20 -w 3", "numbers.ascii"),
    "incmine-words": ("IncMine -s 0.2 -l 20 -w 3 -m 2 -a", "words.csv"),
    "exact": ("ExactMiner -s 0.2 -l 20 -w 3", "words.csv"),
    "exact-arff": ("ExactMiner -s 0.2 -l 20 -w 3 -M 64M", "table.arff"),
    "imcfi": ("IMCFI -s 0.2 -l 20 -w 3", "numbers.ascii"),
    "newmoment": ("NewMoment -s 0.2 -l 20 -w 3", "numbers.ascii"),
    "moment": ("Moment -s 0.2 -l 20 -w 3", "words.csv"),
    "clostream": ("CloStream -s 0.2 -l 20 -w 3", "numbers.ascii"),
    "claim": ("Claim -s 0.2 -l 20 -w 3 -e 0.1", "numbers.ascii"),
}

# The inputs are streams of N_LINES transactions, of which the first N_LEARNT are committed.
N_LEARNT, N_LINES = 113, 150


def input_text(name, start=0, stop=N_LINES):
    """The file that holds these transactions of an input."""
    numbers = list(enumerate(baskets(N_LINES, NUMBERS, seed=3)))[start:stop]
    words = list(enumerate(baskets(N_LINES, WORDS, seed=4)))[start:stop]
    opening = datetime(2024, 3, 1, 6)
    lines = {
        "numbers.dat": [" ".join(map(str, [*basket, 21])) for _, basket in numbers],
        "numbers.ascii": [
            " ".join(map(str, [n, n, len(basket), *basket])) for n, basket in numbers
        ],
        "words.csv": [",".join([*basket, "bag"]) for _, basket in words],
        "till.csv": [
            "Receipt,Time,Item",
            *(
                f"{n},{opening + timedelta(minutes=7 * n):%Y-%m-%d %H:%M},{item}"
                for n, basket in words
                for item in ["bag", *basket]
            ),
        ],
        # The price has fractions, so a model remembers that it is no item.
        "table.arff": [
            "@relation shop",
            "@attribute price numeric",
            *(f"@attribute {item} {{no,yes}}" for item in WORDS[:3]),
            "@data",
            *(
                ",".join([str(n / 2), *("yes" if item in basket else "no" for item in WORDS[:3])])
                for n, basket in words
            ),
        ],
    }
    return "".join(f"{line}\n" for line in lines[name])


def moa_stream(path):
    streams = {".ascii": "ZakiFileStream", ".arff": "ArffFileStream"}
    return f"({streams.get(Path(path).suffix, 'TransactionFileStream')} -f ({path}))"
