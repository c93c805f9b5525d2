"""Run the thesis's command in stock MOA on generated data, and check it against Python."""

import sys
import tempfile
from pathlib import Path

import incmine
import moa_tasks

N_LINES = 12


def main() -> None:
    stream = incmine.generate(100_000, mean_length=40, n_patterns=2000, pattern_length=10)
    baskets = (basket for batch in stream for basket in batch.to_lists())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "T40I10D100K.ascii")
        with path.open("w") as file:
            for number, basket in enumerate(baskets, 1):
                file.write(" ".join(map(str, [number, number, len(basket), *basket])) + "\n")
        task = (
            "LearnModel -m 100000 -l (IncMine -w 20 -m 5 -s 0.05 -r 0.4 -l 5000) "
            f"-s (ZakiFileStream -f ({path}))"
        )
        print(f'incmine-moa run "{task}"\n', flush=True)
        text = moa_tasks.run_in_moa(task)
    lines = text.splitlines()
    print(*lines[:N_LINES], f"... and {len(lines) - N_LINES:,} more lines\n", sep="\n")

    miner = incmine.IncMine(0.05, 0.4, segment_length=5000, window_size=20, max_length=5)
    miner.learn_many(stream)
    if text != str(moa_tasks.Model(miner)):
        sys.exit("MOA and incmine.IncMine disagree")
    print("incmine.IncMine, with no JVM, has the same semi-FCIs.")


if __name__ == "__main__":
    try:
        main()
    except incmine.IncMineError as error:
        sys.exit(f"Error: {error}")
