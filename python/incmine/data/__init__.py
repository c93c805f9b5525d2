"""Transactions on their way to a miner: batches, the keys of their items, and their times."""
