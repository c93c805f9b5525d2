"""The reaction to a sudden drift against w (thesis Figures 5.8 and 5.9)."""

from experiments.concepts import SEGMENT_LENGTH, THESIS, n_frequent, reaction_time
from experiments.lab import Lab

N_BEFORE, N_AFTER = 110, 110  # segments; the thesis has 800 before the drift
WINDOW_SIZES = (10, 20, 30, 50, 70, 100)


def run(lab: Lab) -> None:
    stream = THESIS.drifting(N_BEFORE * SEGMENT_LENGTH, (N_BEFORE + N_AFTER) * SEGMENT_LENGTH)
    title = f"Sudden drift after {N_BEFORE} segments of 1,000 (thesis: 800), {THESIS.name}"
    rows = []
    with lab.plot("reaction", title, 2) as (left, right):
        for w in WINDOW_SIZES:
            fixed, adaptive = (n_frequent(THESIS.miner(w, a).slides(stream)) for a in (False, True))
            n_real = THESIS.n_real(w)
            rows.append((w, *(reaction_time(c[N_BEFORE:], n_real) for c in (fixed, adaptive))))
            left.plot(range(1, len(fixed) + 1), fixed, label=f"w = {w}")
        left.plot(range(1, len(adaptive) + 1), adaptive, "k:", label=f"adaptive, w = {w}")
        left.set(xlabel="segment", ylabel="frequent itemsets")
        headings = "w", "fixed window", "adaptive window"
        for n in 1, 2:
            right.plot(WINDOW_SIZES, [row[n] for row in rows], "o-", label=headings[n])
        right.set(xlabel="w", ylabel="reaction time, in segments", ylim=(0, None))
    lab.table("reaction", f"{title}: reaction time in segments", headings, rows)
