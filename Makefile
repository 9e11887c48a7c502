# Everything is built in .venv and build/. PYTHON picks the interpreter, and CMAKE_ARGS passes options to CMake.
PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
CPP_FILES = $(shell find cpp/sparsight cpp/bindings bench tests cmake -name '*.cpp' -o -name '*.h')
CMAKE_FILES = CMakeLists.txt cpp/bindings/CMakeLists.txt

.PHONY: demo test lint format bench release-check clean

demo: $(VENV)/installed
	$(VENV)/bin/sparsight demo -o sparsight-demo --overwrite

test: $(VENV)/installed $(VENV)/extra-test
	$(VENV)/bin/cmake --build build/python --target cpp_tests
	$(VENV)/bin/ctest --test-dir build/python --output-on-failure
	$(VENV)/bin/python -m compileall -q python  # Or each of the many processes that the tests start might compile it.
	OPENBLAS_NUM_THREADS=1 $(VENV)/bin/pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/extra-lint
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/clang-format --dry-run --Werror $(CPP_FILES)

format: $(VENV)/extra-lint
	$(VENV)/bin/ruff format
	$(VENV)/bin/clang-format -i $(CPP_FILES)

bench: $(VENV)/installed $(VENV)/extra-test
	$(VENV)/bin/cmake --build build/python --target benchmarks
	$(VENV)/bin/python bench/solver.py --save-bands build/bands.bin
	build/python/bench/bench_solver build/bands.bin
	build/python/bench/bench_eigensolver
	$(VENV)/bin/python bench/tree.py
	build/python/bench/bench_tree

release-check: test $(VENV)/extra-release
	$(VENV)/bin/pytest -m slow
	bash .ci/release-check

clean:
	rm -rf $(VENV) build

$(VENV)/tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --upgrade 'pip>=25.1' scikit-build-core pybind11 cmake ninja
	touch $@

# Editable, in a build folder that stays, so that a change recompiles only what it touches.
$(VENV)/installed: $(VENV)/tools $(CMAKE_FILES) $(filter cpp/%,$(CPP_FILES))
	$(VENV)/bin/pip install --quiet --no-build-isolation -Cbuild-dir=build/python --editable .
	touch $@

$(VENV)/extra-%: $(VENV)/installed
	$(VENV)/bin/pip install --quiet --group $*
	$(if $(filter test,$*),$(VENV)/bin/pip install --quiet --no-deps --group unpinned)
	touch $@
