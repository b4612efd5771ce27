.PHONY: demo setup test lint
export PYTHON ?= python3.11

demo:
	@tools/setup.sh run
	@.venv/bin/with-ros python -m ir_perception.ros.demo

setup:
	@tools/setup.sh all

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

test: lint
	.venv/bin/with-ros python -m pytest -q
	tools/test-humble.sh
