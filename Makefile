PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test docs notebooks lint setup

demo: .venv/.runtime
	$(BIN)/neotag demo

test: setup
	$(BIN)/pytest -n 2 --dist worksteal --ignore tests/test_docs.py

docs: setup
	MPLBACKEND=agg $(BIN)/pytest -n 2 --dist worksteal --doctest-modules neotag tests/test_docs.py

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
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.runtime
