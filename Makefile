PYTHON ?= python3
BIN := .venv/bin
EXAMPLES := tests/test_docs.py tests/promises/test_examples.py

.PHONY: demo test test-long docs site notebooks lint setup

demo: .venv/.runtime
	$(BIN)/neotag demo

test: setup
	$(BIN)/pytest -n 2 --dist worksteal -m "not long" $(addprefix --ignore ,$(EXAMPLES))

test-long: setup
	$(BIN)/pytest -n 2 --dist worksteal -m long $(addprefix --ignore ,$(EXAMPLES))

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
