PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: clean-cache

# numba does not notice a change in a function that a kernel in another file calls.
clean-cache:
	find python -name '*.nb[ci]' -delete
