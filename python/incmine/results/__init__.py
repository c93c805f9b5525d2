"""What a miner answers: a result, its itemsets and its rules."""
