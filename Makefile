PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint install starters

serve: .venv/.serving
	$(BIN)/grantpath serve

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/.everything

# DATA is the folder that holds the corpora: see docs/accuracy.md.
starters: starter-csl starter-nsf

starter-%: install
	$(BIN)/grantpath train $(DATA)/$*/train.parquet --dev $(DATA)/$*/dev.parquet \
		--taxonomy $(DATA)/$*/taxonomy.csv --config training/starters/$*.toml --out model/grantpath/starters/$*

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[train,dev]"
	touch $@ .venv/.serving
