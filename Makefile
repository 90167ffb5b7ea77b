PYTHON ?= python3
BIN := .venv/bin

# The releases that the engine imitates, and where `make runtimes` installs them.
RELEASES ?= @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102
RUNTIMES ?= build/runtimes

usable = $(1) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null

.PHONY: lab test lint docs try bench runtimes differential recipes venv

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
	$(BIN)/python -c 'from website.playground.build import install_packages; install_packages()'
	npm run --silent --prefix website/playground lint

docs: .venv/.with-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

try: .venv/.with-docs
	$(BIN)/python -m website.playground

bench: .venv/.with-dev
	$(BIN)/python -m compileall -q workbench
	$(BIN)/python benchmarks/overhead.py
	$(BIN)/python benchmarks/long_commands.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/sandboxed_rows.py
	$(BIN)/python -m benchmarks.live_page

runtimes:
	npm install --silent --no-save --no-package-lock --prefix $(RUNTIMES) $(RELEASES)

differential: .venv/.with-dev
	RUNTIMES=$(RUNTIMES) $(BIN)/python tests/differential/run.py $(ARGS)

recipes: .venv/.with-dev
	PATH="$(abspath $(RUNTIMES))/node_modules/.bin:$$PATH" $(BIN)/python -m website.cookbook.real_runtimes $(ARGS)

# Installs the package with the extras of these names.
.venv/.with-%: pyproject.toml
	@$(call usable,$(BIN)/python) && test -x $(BIN)/pip || $(MAKE) --no-print-directory venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@

# Makes .venv anew. One that could not be finished is removed, so that the next run starts clean.
venv:
	@$(call usable,$(PYTHON)) || { \
	    echo "Hook Workbench needs Python 3.11 or later, and $(PYTHON) is: $$($(PYTHON) --version 2>&1)"; \
	    echo "Install a newer one and name it, as in: make lab PYTHON=python3.13"; \
	    exit 1; } >&2
	$(PYTHON) -m venv --clear .venv || { rm -rf .venv; exit 1; }
