PYTHON ?= python3
KERNEL := $(wildcard src/hamwise/kernel/*.pyx src/hamwise/kernel/*.pxi)

.PHONY: demo test lint clean

demo: .venv-demo/installed
	.venv-demo/bin/hamwise classify --spam examples/spam.mbox --ham examples/ham.mbox -- examples/inbox.mbox

test: .venv/installed
	.venv/bin/pytest

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

.venv/installed: pyproject.toml $(KERNEL)
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	touch $@

.venv-demo/installed: pyproject.toml $(KERNEL) $(shell find src -name '*.py')
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --disable-pip-version-check .
	touch $@

clean:
	rm -rf .venv .venv-demo build dist src/*.egg-info src/hamwise/*.so
