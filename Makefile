PYTHON ?= python$(shell cat .python-version)
PORT ?= 8000
BIN = .venv/bin

.PHONY: demo run evaluate benchmark test test-browser test-processes lint

demo: .venv/requirements.txt
	@$(BIN)/python manage.py up --demo --port $(PORT)

run: .venv/requirements.txt
	@$(BIN)/python manage.py up --port $(PORT)

evaluate: .venv/requirements.txt .venv/requirements-rivals.txt
	@$(BIN)/python manage.py migrate --verbosity 0
	@$(BIN)/python manage.py evaluate $(DATA) $(ARGS)

benchmark: .venv/requirements.txt .venv/tests/requirements.txt .venv/benchmarks/requirements.txt
	@TQDM_DISABLE=1 $(BIN)/python -W ignore -m benchmarks $(DATA) $(ARGS)

test: .venv/requirements.txt .venv/tests/requirements.txt
	$(BIN)/pytest --numprocesses auto --dist loadfile --ignore tests/e2e --ignore tests/processes $(ARGS)

test-browser: .venv/requirements.txt .venv/tests/requirements.txt
	$(BIN)/pytest tests/e2e $(ARGS)

test-processes: .venv/requirements.txt .venv/tests/requirements.txt
	$(BIN)/pytest tests/processes $(ARGS)

lint: .venv/requirements.txt .venv/tests/requirements.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@command -v $(PYTHON) >/dev/null || { echo "Recsite needs $(PYTHON). Install it, or give its path: make PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv

# A copy of each list inside the environment records what has been installed.
.venv/%.txt: %.txt | $(BIN)/python
	@echo "Installing $< ..."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -r $<
	@mkdir -p $(@D) && cp $< $@
