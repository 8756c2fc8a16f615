PYTHON ?= python3
BIN := .venv/bin
PACKAGES := battlebayes learning sensors
SOURCES := $(shell find $(PACKAGES) -name '*.py')
BENCHMARKS := $(filter-out %_fit.py,$(shell grep -l __main__ benchmarks/*.py))

.PHONY: run test lint docs bench

run: .venv/installed .venv/kernels
	$(BIN)/battlebayes tournament

# Each worker keeps to one core, and to its own half of the tests, so that few kernels are compiled twice.
test: .venv/installed-test .venv/kernels
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

bench: .venv/installed-bench .venv/kernels
	for script in $(BENCHMARKS); do \
		$(BIN)/python $$script || exit 1; \
	done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# numba's cache misses an edit to a kernel that lives in another file, so any edit clears it.
.venv/kernels: $(SOURCES) | .venv/installed
	find $(PACKAGES) -name '*.nb[ci]' -delete
	touch $@
