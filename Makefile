PYTHON ?= python3
VENV ?= .venv
# The folders of the public data sets and of MovieLens. Without them, data is generated.
DATA ?=
MOVIELENS ?=

BIN := $(VENV)/bin
DATA_FLAG := $(if $(DATA),--data "$(DATA)")

.PHONY: demo test test-spark lint bench bench-all experiments

demo: $(VENV)/has-moa
	$(BIN)/python examples/moa/demo.py

test: $(VENV)/has-dev
	$(BIN)/pytest --ignore tests/spark

test-spark: $(VENV)/has-dev $(VENV)/has-spark
	$(BIN)/pytest tests/spark

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks.grid $(DATA_FLAG)

experiments: $(VENV)/has-plot $(VENV)/has-bench
	$(BIN)/python -m experiments $(DATA_FLAG) $(if $(MOVIELENS),--movielens "$(MOVIELENS)")

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
