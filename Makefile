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

starter-csl: MORE = build/chinaxiv/train.parquet --dev build/chinaxiv/dev.parquet
starter-csl: build/chinaxiv/train.parquet build/chinaxiv/dev.parquet

starter-csl starter-nsf: starter-%: install
	$(BIN)/grantpath train $(DATA)/$*/train.parquet --dev $(DATA)/$*/dev.parquet $(MORE) \
		--taxonomy $(DATA)/$*/taxonomy.csv --config training/starters/$*.toml --out model/grantpath/starters/$*

build/chinaxiv/%.parquet: training/starters/class_numbers.toml | install
	$(BIN)/python training/starters/recode_chinaxiv.py $(DATA)/chinaxiv/$*.parquet $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[train,dev]"
	touch $@ .venv/.serving
