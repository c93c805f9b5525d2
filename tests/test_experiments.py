"""The runner of the experiments, on a MovieLens folder of our own making."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("dat", "::")])
def test_movielens_names_the_films(suffix, separator, tmp_path):
    pytest.importorskip("matplotlib")
    pytest.importorskip("fim")
    films = [("movieId", "title", "genres"), *((n, f"Film {n} (2001)", "Drama") for n in range(5))]
    ratings = [("userId", "movieId", "rating", "timestamp")] + [
        (user, film, 4.5, 999_999_900 + 300 * moment + user)
        for user, film in enumerate((2, 3), 1)
        for moment in range(1500)
    ]
    for name, rows in ("movies", films), ("ratings", ratings):
        lines = (separator.join(map(str, row)) + "\n" for row in rows[suffix == "dat" :])
        (tmp_path / f"{name}.{suffix}").write_text("".join(lines))
    flags = ["--movielens", tmp_path, "--out", tmp_path / "out", "movielens"]
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, "-m", "experiments", *flags], cwd=root, check=True)
    table = (tmp_path / "out" / "movielens-top-2.md").read_text()
    assert "| 1,100 | 2001-09-12 | 1,000 | Film 2 (2001); Film 3 (2001) |" in table
    assert (tmp_path / "out" / "movielens.png").read_bytes().startswith(b"\x89PNG")
