"""The experiments of chapter 5 of the thesis. Each module with a `run(lab)` is one."""
