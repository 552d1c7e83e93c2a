PYTHON ?= python3
BIN := .venv/bin
EXAMPLES := tests/test_docs.py tests/promises/test_examples.py
LOWEST := build/lowest
# Each dependency is used by some of these: the solvers, the readers, the writers and the pictures.
SHORT_TESTS := tests/promises/test_meanings.py tests/promises/test_saved_files.py \
	tests/solvers/milp tests/io/test_graph_formats.py tests/io/test_round_trips.py tests/report/test_page.py

.PHONY: demo test test-long test-lowest docs site notebooks lint setup

demo: .venv/.runtime
	$(BIN)/neotag demo

test: setup
	$(BIN)/pytest -n 2 --dist worksteal -m "not long" $(addprefix --ignore ,$(EXAMPLES))

test-long: setup
	$(BIN)/pytest -n 2 --dist worksteal -m long $(addprefix --ignore ,$(EXAMPLES))

# The oldest SCS is less accurate, so a few --no-bound covers that the releases proved are only feasible with it.
test-lowest: $(LOWEST)/.installed
	NUMBA_CACHE_DIR=$(LOWEST)/compiled $(LOWEST)/bin/pytest -m "not long" -k "not no-bound" $(SHORT_TESTS)

docs: site
	MPLBACKEND=agg $(BIN)/pytest -n 2 --dist worksteal --doctest-modules neotag $(EXAMPLES)

site: setup
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs/site docs build/site

notebooks: setup
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -n 2 --nbmake notebooks

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.dev

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,vendors]'
	touch $@ .venv/.runtime

$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/lowest-versions > $(LOWEST)/versions.txt
	$(LOWEST)/bin/python -m pip install --quiet --requirement $(LOWEST)/versions.txt --editable '.[vendors]' hypothesis pytest
	touch $@
