PYTHON ?= python3
KERNEL := $(wildcard src/hamwise/kernel/*.pyx src/hamwise/kernel/*.pxi)

.PHONY: test lint clean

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

clean:
	rm -rf .venv .venv-demo build dist src/*.egg-info src/hamwise/*.so
