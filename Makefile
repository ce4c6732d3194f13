VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN = .venv/bin
VENV = .venv/is-$(VERSION)

.PHONY: demo test lint benchmark

demo: .venv/has-base
	$(BIN)/lookalike demo $(ARGS)

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	.ci/check-page

benchmark: .venv/has-cluster .venv/has-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV):
	@$(PYTHON) -V 2>/dev/null | grep -qF 'Python $(VERSION).' || { \
	    echo 'Python $(VERSION) is missing: get it from python.org or with `uv python install $(VERSION)`, or name it with PYTHON=PATH.' >&2; \
	    exit 1; }
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/has-base: pyproject.toml $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
