PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow lint types

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[cluster,dev]'
	touch $@

demo: install
	$(BIN)/python -m sweep projection=2dpca,2dfda classifier=knn,svm tune.trials=10 -m

test: install
	$(BIN)/pytest -m 'not slow'

test-slow: install
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not read package-dir in pyproject.toml, so it gets the installed layout as links.
types: install
	mkdir -p build/types/sweep && find build/types/sweep -type l -delete
	ln -s "$(CURDIR)"/sweep/* "$(CURDIR)"/core "$(CURDIR)"/tracking build/types/sweep
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p sweep
