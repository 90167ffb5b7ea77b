PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test lint docs bench

lab: .venv/.with-lab,strands
	$(BIN)/workbench lab $(ARGS)

# Some cases depend on timing, so they have the machine to themselves.
test: .venv/.with-dev
	$(BIN)/python -m compileall -q workbench
	$(BIN)/pytest -q tests/conformance
	$(BIN)/pytest -q --ignore tests/conformance --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

docs: .venv/.with-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

bench: .venv/.with-lab
	$(BIN)/python -m compileall -q workbench
	$(BIN)/python benchmarks/overhead.py
	$(BIN)/python benchmarks/scale.py

# Installs the package with the extras of these names.
.venv/.with-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
