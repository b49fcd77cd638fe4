PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-live lint docs pins

setup: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirement requirements.txt --editable .
	touch $@

demo: setup
	$(BIN)/specloop demo

test: setup
	$(BIN)/python -m compileall -q api cli engine flows storage tasks
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-live: setup
	$(BIN)/pytest -m live --capture no

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports
	$(BIN)/python docs/tools/generate.py --check

docs: setup
	$(BIN)/python docs/tools/generate.py

pins:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.txt pyproject.toml
