"""The three sigmoid drifts (thesis Figures 5.10 to 5.12)."""

import incmine
from experiments.concepts import SEGMENT_LENGTH, THESIS, reaction_time
from experiments.lab import Lab

WIDTHS = (5, 50, 200)  # in segments
WINDOWS = ((10, False), (100, False), (100, True))
MARGIN = 100  # segments on either side of a drift's width; the thesis centres each at 800


def run(lab: Lab) -> None:
    title, rows = f"Sigmoid drifts, {THESIS.name}", []
    n_real = {w: THESIS.n_real(w) for w, _ in WINDOWS}
    with lab.plot("sigmoid", title, len(WIDTHS)) as panels:
        for width, axes in zip(WIDTHS, panels, strict=True):
            centre = MARGIN + width
            stream = THESIS.drifting(*(n * SEGMENT_LENGTH for n in (centre, 2 * centre, width)))
            for w, adaptive in WINDOWS:
                changes = incmine.changes(
                    THESIS.miner(w, adaptive).slides(stream), "frequent", watch=False
                )
                counts, drifts = zip(*((len(c.itemsets), c.drift) for c in changes), strict=True)
                xs, name = range(1 - centre, centre + 1), "adaptive, " * adaptive + f"w = {w}"
                signals = [n for n, drift in enumerate(drifts) if drift]
                axes.plot(xs, counts, "-v", markevery=signals, linewidth=1, label=name)
                where = ", ".join(f"{xs[n]:+}" for n in signals) or "none"
                reached = reaction_time(counts[centre:], n_real[w])
                rows.append((width * SEGMENT_LENGTH, name, reached, where))
            axes.set(title=f"L = {width * SEGMENT_LENGTH:,}", xlabel="segments after the centre")
        panels[0].set(ylabel="frequent itemsets (▼ drift signal)")
    headings = "L", "window", "new concept reached", "drift signals"
    lab.table("sigmoid", f"{title}: in segments after the centre", headings, rows)
