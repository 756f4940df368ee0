PYTHON ?= python3
BIN := .venv/bin
# What the tests run, as PROGRAM or PROGRAM:PACKAGE.
PROGRAMS := caddy chromium git mount redis-server systemd-analyze:systemd unshare:util-linux
NONE_SKIPPED := ! grep -q '<skipped' .venv/tests.xml || { echo 'A test was skipped; every test must run.' >&2; exit 1; }

.PHONY: run install test test-conda lint pins

run: install
	$(BIN)/audimax serve --demo

install: .venv/installed

test: .venv/installed-dev
	@.ci/install-missing $(PROGRAMS)
	$(BIN)/pytest -n 2 --dist loadfile --junit-xml=.venv/tests.xml $(PYTEST_ARGS)
	@$(NONE_SKIPPED)

# The few tests that need a program from conda-forge, and so micromamba.
test-conda: .venv/installed-dev .venv/conda/bin/llama-server
	PATH="$$PATH:$(CURDIR)/.venv/conda/bin" $(BIN)/pytest -m conda --junit-xml=.venv/tests.xml $(PYTEST_ARGS)
	@$(NONE_SKIPPED)

.venv/conda/bin/llama-server: | $(BIN)/uv
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/conda --channel conda-forge 'llama.cpp>=9222=cpu*'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# After a change to the dependencies in pyproject.toml.
pins: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --group dev -c requirements.txt \
		-o tests/requirements.txt

# Debian's Python comes without the part that puts pip into an environment.
$(BIN)/uv:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/install-missing ensurepip:python3-venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt -e .
	touch $@

.venv/installed-dev: tests/requirements.txt .venv/installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r tests/requirements.txt
	touch $@
