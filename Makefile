PYTHON ?= python3
BIN := .venv/bin
ENVIRONMENT := .venv/.installed
MAKEFLAGS += --no-print-directory
export DO_NOT_TRACK := 1
export DAGSTER_DISABLE_TELEMETRY := 1
# The tests start Python hundreds of times, and each start would compile Dagster again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup test test-all lint constraints
.PHONY: installers programs node-tools test-setup test-base test-tools lint-python lint-types lint-js

# The whole pipeline on the synthetic model. It needs no key.
demo: setup
	$(BIN)/agentlab demo

# System programs, .venv and the Node tools. `PROGRAMS=test` adds the servers that the tests start.
setup: installers
	@$(MAKE) -j2 programs node-tools
	@scripts/install-programs.sh browser

# Three workers keep two cores busy, since many tests wait for a server.
test: test-setup
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

# Adds the exhaustive sweeps, which take far longer.
test-all: test-setup
	$(BIN)/pytest -n 3 --dist worksteal -m "" $(ARGS)

lint: setup
	@$(MAKE) -j2 --keep-going --output-sync lint-types lint-python lint-js

# Pins what pyproject.toml has gained. `ARGS=--upgrade` moves the other pins too.
constraints: $(ENVIRONMENT)
	$(BIN)/uv pip compile --quiet --all-extras --python-version 3.11 --no-header --no-annotate $(ARGS) \
		pyproject.toml --output-file constraints.txt

installers:
	@scripts/install-programs.sh installers

programs:
	@scripts/install-programs.sh run $(PROGRAMS)

node-tools: $(ENVIRONMENT)
	@$(BIN)/agentlab setup

test-setup:
	@$(MAKE) setup PROGRAMS=test
	@$(MAKE) -j2 test-base test-tools

test-base:
	@$(BIN)/python -c 'from tests.support.images import debian_files; debian_files()'

test-tools:
	@$(BIN)/python -c 'from tests.support.runners import node_runners; node_runners()'
	@$(BIN)/python -c 'from tests.support.registry import installed_tools; installed_tools()'
	@$(BIN)/python -c 'from agentlab_pipeline.workspace.sandbox.runtime import runtime_folder; runtime_folder()'

$(ENVIRONMENT): pyproject.toml constraints.txt
	@PYTHON="$(PYTHON)" scripts/install-python-packages.sh
	@touch $@

lint-python:
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports

lint-types:
	$(BIN)/mypy

lint-js:
	$(BIN)/python scripts/lint_js.py
