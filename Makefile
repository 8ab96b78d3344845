PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test install

demo: install
	@$(BIN)/vouch demo

test: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

install: .venv/install.stamp

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Vouch needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/install.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Vouch into .venv. This takes a few minutes, once."
	$(BIN)/pip install -qq -c constraints.txt -e .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -qq -c constraints.txt -e '.[dev]'
	@touch $@ .venv/install.stamp
