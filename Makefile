PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-slow test-overfit lint bench

demo: .venv/installed
	$(BIN)/tubergrade demo

test: .venv/installed
	$(PYTEST) -m 'not slow and not overfit'

test-slow: .venv/installed
	$(PYTEST) -m slow

test-overfit: .venv/installed
	$(PYTEST) -m overfit

# The two folders that ship inside the package are only there in a built tree, so mypy and the import linter read one.
lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	rm -rf build dist
	$(BIN)/python -m build --quiet --wheel --no-isolation
	cd build/lib && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p tubergrade
	cd build/lib && ../../$(BIN)/lint-imports --no-cache ../../pyproject.toml

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	# Alone, since it asks for the OpenCV that needs a display's libraries.
	$(BIN)/pip install --quiet --constraint constraints.txt --no-deps libreyolo
	touch $@
