PYTHON ?= python3
BIN := .venv/bin
# pip would compile the packages on one core. Some hold files for other versions of Python, which fail and do no harm.
INSTALL := $(BIN)/pip install -qq --no-compile -c constraints.txt -e
# Of the packages that only convert models, little is ever imported, so Python is left to compile that on first use.
SELDOM_IMPORTED := /(tests?|torch|transformers|sympy|scipy|sklearn|mypy|pip)/
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j 0 -x '$(SELDOM_IMPORTED)' .venv/lib bot ingestion rag_engine || true
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test mypy downloads pytest install

demo: install
	@$(BIN)/vouch demo

test: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	@$(MAKE) --no-print-directory -j 2 mypy pytest

mypy: .venv/dev.stamp
	$(BIN)/mypy

# Both cores are busy already, and these libraries' own threads would spin on them.
downloads pytest: export OMP_NUM_THREADS := 1
downloads pytest: export OPENBLAS_NUM_THREADS := 1

downloads: .venv/dev.stamp
	$(BIN)/python -m tests.support.downloads

# Many tests wait on a stand-in or a timer, so three workers keep two cores busy.
pytest: downloads
	$(BIN)/pytest -q -n 3 --dist worksteal

install: .venv/install.stamp

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Vouch needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@# The pip that comes with Python 3.11 takes a minute longer to resolve these packages.
	$(BIN)/pip install -qq --no-compile 'pip>=26'

.venv/install.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Vouch into .venv. This takes a few minutes, once."
	@sh install-torch.sh $(BIN)/pip
	$(INSTALL) .
	@$(COMPILE)
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@sh install-torch.sh $(BIN)/pip
	$(INSTALL) '.[dev]'
	@$(COMPILE)
	@touch $@ .venv/install.stamp
