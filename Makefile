PYTHON ?= python3
BIN := .venv/bin

.PHONY: reproduce test lint install

reproduce: install
	$(BIN)/suffrage reproduce thesis

test: install
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed .venv/kernels

# uv lives inside the environment that it fills, so Python is all that a clone needs.
.venv/installed: pyproject.toml uv.lock
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv sync --quiet --locked --inexact --python $(BIN)/python
	touch $@

# numba keeps a cached kernel when only a function that it calls from another file has changed.
.venv/kernels: $(shell grep -rl --include='*.py' -e @kernel -e @helper src) | .venv/installed
	find src -name '*.nb[ic]' -delete
	touch $@
