PYTHON ?= python3
BIN := .venv/bin
export WANDB_ERROR_REPORTING := false

.PHONY: demo test test-slow lock

demo: .venv/run
	$(BIN)/python train.py

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

test-slow: .venv/dev
	$(BIN)/pytest -m slow

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/run

# Pins what is installed now. A local suffix such as torch's +cpu would shut out other builds.
lock:
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools \
		| sed 's/+.*//' > constraints.txt
