PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
FLOORS := .venv/floors
INSTALLED := .venv/installed

.PHONY: demo test test-floors wheel test-wheel lint clean

# `make demo BIN=FOLDER READY=` tries a mirkit that is installed elsewhere.
demo: $(READY)
	@printf '\n1. A pass: the coalescer removes two copies, and its result is checked and proved.\n\n'
	$(BIN)/mirkit run-pass register-coalescer examples/pair.mir -simplify-mir --validate --check
	@printf '\n2. A proof: (a & b) + ((a ^ b) >> 1) is the average of a and b, for all inputs.\n\n'
	$(BIN)/mirkit validate -mtriple=riscv64 examples/average.mir examples/average-right.mir
	@printf '\n3. A refutation: (a + b) >> 1 is not. mirkit gives an input, and exits with 1.\n\n'
	$(BIN)/mirkit validate -mtriple=riscv64 examples/average.mir examples/average-wrong.mir; test $$? = 1

test: $(READY)
	$(BIN)/pytest -q -n auto

# The tests again, with the oldest version of each dependency that pyproject.toml allows.
test-floors:
	$(PYTHON) -m venv --clear $(FLOORS)
	$(FLOORS)/bin/pip install --quiet --disable-pip-version-check --editable . filecheck pytest-xdist \
		$$(sed -nE 's/^ +"([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml)
	$(FLOORS)/bin/pytest -q -n auto $(TESTS)

# The compiled wheel, in dist/. It needs a C compiler. setuptools would pack what is left in build/.
wheel: $(READY)
	rm -rf build dist
	MIRKIT_COMPILE=1 $(BIN)/pip wheel --disable-pip-version-check --no-deps --wheel-dir dist .

# The demo and the tests again, with that wheel installed.
test-wheel: wheel
	$(PYTHON) -m venv --clear $(INSTALLED)
	$(INSTALLED)/bin/pip install --quiet --disable-pip-version-check dist/*.whl filecheck pytest-xdist
	$(MAKE) demo BIN=$(INSTALLED)/bin READY=
	PYTHONSAFEPATH=1 $(INSTALLED)/bin/pytest -q -n auto $(TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict mirkit passes targets
	$(BIN)/lint-imports --no-cache

clean:
	rm -rf .venv build dist *.egg-info

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
