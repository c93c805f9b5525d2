"""Files, pipes and tables as batches of transactions. `reader.py` is the way in."""
