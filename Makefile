# Every target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
C_FILES := $(shell find csrc -name '*.[ch]')

.PHONY: demo test bench sweep lint typecheck format sanitize portability packaging clean

demo: $(VENV)/built
	$(BIN)/python -m ascan

test: $(VENV)/built $(VENV)/extra-dev
	$(BIN)/python -m pytest -q -n auto

bench: $(VENV)/built $(VENV)/extra-bench
	$(BIN)/python benchmarks/run.py

sweep: $(VENV)/built
	$(BIN)/python benchmarks/sweep.py

lint: $(VENV)/extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)

typecheck: $(VENV)/extra-dev
	$(BIN)/mypy

format: $(VENV)/extra-dev
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_FILES)

clean:
	rm -rf build dist $(VENV)/built python/ascan/*.so python/*.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: $(C_FILES) setup.py pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@
