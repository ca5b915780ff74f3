# Every target sets up what it needs in .venv.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
PYTHON ?= python3
VENV ?= .venv
export BIN := $(VENV)/bin
# Idle threads that spin would take the cores from the other test processes.
PYTEST := OMP_WAIT_POLICY=passive $(BIN)/python -m pytest -q -n auto --dist worksteal
C_FILES := $(shell find csrc -name '*.[ch]')
ALL_C_FILES := $(C_FILES) $(wildcard tests/*/*.c)
FUZZ_SECONDS ?= 60
# Or a build would be compared with itself.
IMPORTS_FROM = $(BIN)/python -c 'import ascan._core as core; assert "build/$(1)/" in core.__file__'
# With QUICK=1, the checks of other builds leave out their slowest parts.
export QUICK ?=
DIGEST := build/digest$(if $(QUICK),-quick)
QUICKLY := $(if $(QUICK),$(CURDIR)/.ci/quick-cc)

.PHONY: demo test docs bench sweep lint typecheck format fuzz fuzz-sanitized sanitized-build sanitize \
	portability no-openmp clang aarch64 windows macos wheel workflows packaging oldest clean
.DELETE_ON_ERROR:

demo: $(VENV)/built
	$(BIN)/python -m ascan

test: $(VENV)/tools-dev
	$(PYTEST)

docs: $(VENV)/tools-docs
	$(BIN)/mkdocs build

bench: $(VENV)/tools-bench
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/calls.py
	$(BIN)/python benchmarks/groups.py
	$(BIN)/python benchmarks/totals.py
	$(BIN)/python benchmarks/steps.py
	$(BIN)/python benchmarks/windows.py
	$(BIN)/python benchmarks/orders.py
	$(BIN)/python benchmarks/lags.py
	$(BIN)/python benchmarks/feeds.py
	$(BIN)/python benchmarks/adapters.py
	$(BIN)/python benchmarks/crowd.py

sweep: $(VENV)/built
	$(BIN)/python benchmarks/sweep.py

# The C compiler is a linter too: .ci/build adds -Werror to -Wall -Wextra.
lint: $(VENV)/tools-dev no-openmp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(ALL_C_FILES)

typecheck: $(VENV)/tools-dev
	$(BIN)/mypy
	$(BIN)/mypy tests/project/typed_calls.py

format: $(VENV)/tools-dev
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(ALL_C_FILES)

FUZZ = ASCAN_FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/python -m pytest -s tests/kernels/test_fuzz.py
fuzz: $(VENV)/tools-dev
	$(FUZZ)

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED := LD_PRELOAD=$$(gcc -print-file-name=libasan.so):$$(g++ -print-file-name=libstdc++.so) \
	ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0 PYTHONPATH=build/sanitized
# The long lines of the model and numerics tests take too long here; the fuzzer covers their paths.
CORE_TESTS := $(filter-out %_model.py %_numerics.py,$(wildcard tests/kernels/test_*.py)) \
	tests/streams tests/inputs/test_types.py
sanitized-build: $(VENV)/tools-dev
	CC=$(CURDIR)/.ci/sanitizing-cc CFLAGS="-Werror $(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		.ci/build sanitized
	$(SANITIZED) $(call IMPORTS_FROM,sanitized)

fuzz-sanitized: sanitized-build
	$(SANITIZED) $(FUZZ)

sanitize: sanitized-build $(DIGEST)
	$(SANITIZED) $(BIN)/python tests/digest.py | diff $(DIGEST) -
	$(SANITIZED) $(PYTEST) -m 'not unsanitized' $(if $(QUICK),--one-in 10 -n 0) $(CORE_TESTS)

portability: no-openmp clang aarch64

no-openmp: $(VENV)/tools-dev $(DIGEST)
	ASCAN_OPENMP=0 .ci/build no-openmp
	PYTHONPATH=build/no-openmp $(BIN)/python -c 'import ascan; assert not ascan.info()["openmp"]'
	PYTHONPATH=build/no-openmp $(BIN)/python tests/digest.py | diff $(DIGEST) -

clang: $(VENV)/tools-dev $(DIGEST)
	CC="$(QUICKLY) clang" .ci/build clang
	PYTHONPATH=build/clang $(call IMPORTS_FROM,clang)
	PYTHONPATH=build/clang $(BIN)/python tests/digest.py | diff $(DIGEST) -
	PYTHONPATH=build/clang $(BIN)/python -m pytest -q tests/project/test_runtime.py -k threads

# Debian's Python.h includes a header of the target's own, which comes with the target's Python.
aarch64: $(VENV)/tools-dev $(DIGEST)
	.ci/aarch64-python -V
	CC="aarch64-linux-gnu-gcc -idirafter build/aarch64-root/usr/include" \
		LDSHARED="aarch64-linux-gnu-gcc -shared" .ci/build aarch64
	.ci/aarch64-python tests/digest.py | diff $(DIGEST) -
ifndef QUICK
	OMP_WAIT_POLICY=passive .ci/aarch64-python -m pytest -q tests/kernels/test_model.py -k 'wild and not complex64'
endif

$(DIGEST): $(VENV)/built tests/digest.py
	$(BIN)/python -c 'import ascan; print("instruction sets on this CPU:", *ascan.info()["isas"])'
	mkdir -p build
	$(BIN)/python tests/digest.py > $@

windows: $(DIGEST)
	.ci/windows $(DIGEST)

macos: $(VENV)/built
	.ci/macos

wheel: $(VENV)/tools-dev $(DIGEST)
	.ci/wheel $(DIGEST)

workflows: build/actionlint/bin/actionlint
	$< .github/workflows/*.yml

build/actionlint/bin/actionlint:
	micromamba create -q -y -p $(CURDIR)/build/actionlint -c conda-forge actionlint > /dev/null

packaging: $(DIGEST)
	.ci/check-packaging $(DIGEST)

# It takes the package from this tree, whose one build serves every NumPy 2.
oldest: $(VENV)/built build/oldest-venv/installed
	PYTHONPATH=python build/oldest-venv/bin/python -m pytest -q -p no:cacheprovider --noconftest \
		tests/project/test_libraries.py

# Those releases have no wheels for the newest Pythons.
build/oldest-venv/installed: requirements/oldest.txt
	rm -rf $(@D)
	micromamba create -q -y -p $(CURDIR)/$(@D) -c conda-forge python=3.10 pip > /dev/null
	$(@D)/bin/python -m pip install -q --no-compile --root-user-action ignore --only-binary :all: -r $<
	touch $@

clean:
	rm -rf build dist $(VENV)/built python/ascan/*.so python/*.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Without isolation the compiler's commands stay the same, so only what has changed is compiled.
$(VENV)/built: $(C_FILES) setup.py pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q 'setuptools>=77' 'numpy>=2.0'
	$(BIN)/pip install -q --no-build-isolation -e .
	touch $@

$(VENV)/tools-%: requirements/%.txt | $(VENV)/built
	$(BIN)/pip install -q -r $<
	touch $@
