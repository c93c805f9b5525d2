"""Where batches come from: Python objects, files and generated streams."""
