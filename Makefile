# Each target first builds .venv, from pinned versions, if it is missing or out of date.
PYTHON ?= python3
CORES ?= 16
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: study quotes test smoke lint install

study: install
	$(BIN)/snakemake --cores $(CORES)

quotes: install
	$(BIN)/python -m ngcs.study.quotes README.md docs/*.md

test: install
	$(BIN)/pytest -n 2

smoke: install
	$(BIN)/snakemake --cores 2 --configfile config/smoke.yaml

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
