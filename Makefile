PYTHON ?= python3
VENV ?= .venv
# The folders of the public data sets and of MovieLens. Without them, data is generated.
DATA ?=
MOVIELENS ?=

BIN := $(VENV)/bin
DATA_FLAG := $(if $(DATA),--data "$(DATA)")

SHORT := -m short --ignore tests/spark --ignore tests/moa -p no:cacheprovider
LOWEST := $(VENV)/lowest

.PHONY: demo test test-spark test-plain test-bounds test-lowest
.PHONY: lint bench bench-all experiments

demo: $(VENV)/has-moa
	$(BIN)/python examples/moa/demo.py

# The MOA tests start a JVM inside pytest, so they get a process of their own.
test: $(VENV)/has-dev
	$(BIN)/pytest --ignore tests/spark --ignore tests/moa
	$(BIN)/pytest tests/moa

test-spark: $(VENV)/has-dev $(VENV)/has-spark-connect
	$(BIN)/pytest tests/spark

test-plain: $(VENV)/has-dev
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest $(SHORT)

# These two keep caches of their own, so that the ordinary kernels need not be compiled again.
test-bounds: $(VENV)/has-dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(abspath $(VENV))/bounds-cache $(BIN)/pytest $(SHORT)

test-lowest: $(LOWEST)/is-ready
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/cache $(LOWEST)/bin/pytest $(SHORT)

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m moa_tasks.jars

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks.grid $(DATA_FLAG)
	$(BIN)/python -m benchmarks.files $(DATA_FLAG)

bench-all: bench $(VENV)/has-dev $(VENV)/has-spark
	$(BIN)/python -m benchmarks.interfaces $(DATA_FLAG)
	$(BIN)/python -m benchmarks.moa $(DATA_FLAG)
	$(BIN)/python -m benchmarks.transaction_miners $(DATA_FLAG) --rows "sparse 1" "sparse 4" "sparse 5"
	$(BIN)/python -m benchmarks.change $(DATA_FLAG)
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.rules $(DATA_FLAG)
	$(BIN)/python -m benchmarks.compare $(DATA_FLAG)
	$(BIN)/python -m benchmarks.spark

experiments: $(VENV)/has-plot $(VENV)/has-bench
	$(BIN)/python -m experiments $(DATA_FLAG) $(if $(MOVIELENS),--movielens "$(MOVIELENS)")

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# What only the tests import comes second, so that it is not held to its lowest version.
$(LOWEST)/is-ready: $(VENV)/has-dev
	$(BIN)/uv venv --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct --editable ".[pandas]"
	$(BIN)/uv pip install --python $(LOWEST) pytest polars xlsxwriter jedi
	touch $@
