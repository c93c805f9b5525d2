"""Follow the top rule of a stream whose habits change halfway."""

import incmine

before, after = (incmine.generate(20_000, n_patterns=200, seed=seed) for seed in (1, 2))
stream = incmine.drift_stream(before, after, 10_000, n_transactions=20_000)

miner = incmine.ExactMiner(min_support=0.02, segment_length=2000, window_size=2)
for result in miner.slides(stream):
    for rule in result.rules(min_confidence=0.8).top(1):
        print(f"{result.describe()}: {rule.antecedent} -> {rule.consequent}, lift {rule.lift:.1f}")
