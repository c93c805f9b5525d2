"""What every experiment is handed: its data, and a place for tables and plots."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.grid import load


@dataclass(frozen=True)
class Lab:
    data: Path | None
    movielens: Path | None
    out: Path

    def baskets(self, name: str) -> list[list[int]]:
        """A data set of the speed grid or, without a data folder, generated data of its kind."""
        return load(name, self.data)

    def source(self, name: str) -> str:
        """What `baskets` gives, in words for a title."""
        return name if self.data else f"generated data like {name}"

    def table(
        self, name: str, title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]
    ) -> None:
        """Print a Markdown table, and write it to NAME.md."""
        lines = [headings, ["---"] * len(headings), *(map(_cell, row) for row in rows)]
        text = f"{title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
        (self.out / f"{name}.md").write_text(text, encoding="utf-8")
        print(text, flush=True)

    @contextmanager
    def plot(self, name: str, title: str, n_panels: int = 1) -> Iterator[Any]:
        """Matplotlib axes, or an array of them side by side, that end up in NAME.png."""
        figure = Figure(figsize=(3 + 4 * n_panels, 4.5), layout="constrained")
        figure.suptitle(title)
        yield figure.subplots(1, n_panels)
        for axes in figure.axes:
            axes.grid(alpha=0.3)
            if axes.get_legend_handles_labels()[0]:
                axes.legend()
        figure.savefig(self.out / f"{name}.png", dpi=110)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value).replace("|", "\\|")
