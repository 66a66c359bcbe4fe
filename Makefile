PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint-js

demo: .venv/installed
	$(BIN)/scmfa demo

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# To reformat: make lint-js PRETTIER=--write
PRETTIER ?= --check
lint-js:
	npx --yes prettier@3.6.2 $(PRETTIER) --log-level warn --print-width 120 'scmfa/web/static/**/*.js' eslint.config.mjs
	npx --yes --package eslint@9.39.1 --package globals@16.4.0 eslint scmfa/web/static

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@
