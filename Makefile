PYTHON ?= python3
BIN := .venv/bin

.PHONY: bytecode docs examples reproduce test test-all test-floors lint install

reproduce: install
	$(BIN)/suffrage reproduce thesis

# The tests start many processes. Where Python may not write bytecode, each would compile the source again.
bytecode: install
	$(BIN)/python -m compileall -q --invalidation-mode checked-hash src

test: bytecode
	$(BIN)/pytest -q -n auto --maxprocesses 4

# Also runs the exported SQL on PostgreSQL and MariaDB, which must be installed. The tests start them.
test-all: bytecode
	$(BIN)/pytest -q -n auto --maxprocesses 4 --database-servers

# In an environment of its own, and without touching uv.lock. A newer importlib-metadata would lift MLflow off its floor.
test-floors: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/floors
	$(BIN)/uv pip install --quiet --python .venv/floors --resolution lowest-direct --compile-bytecode -e . --group dev 'importlib-metadata<10'
	.venv/floors/bin/pytest -q -n auto --maxprocesses 4

# Runs the examples in the manual, and refreshes the outputs and pictures that it shows.
examples: install
	$(BIN)/python scripts/refresh_manual.py

# Builds the searchable manual in site/, and fails on a broken link.
docs: install
	$(BIN)/mkdocs build
	@echo 'The manual is site/index.html. Its search needs a server: run $(BIN)/mkdocs serve, and open the address that it prints.'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: .venv/installed

# uv lives inside the environment that it fills, so Python is all that a clone needs.
.venv/installed: pyproject.toml uv.lock
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv sync --quiet --locked --inexact --python $(BIN)/python
	touch $@
