# Paths are relative, so that the project's own path may hold spaces.
PYTHON ?= python3
# Optional parts, as in `make install EXTRAS=dask,tomotopy,pretrained`.
EXTRAS ?=
PORT ?= 5000
BIN := .venv/bin

.PHONY: install run test test-slow lint ui

# An environment that was moved has to be made again. uv is quick; pip steps in where only it is set up
# to reach a package index.
install:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info[:2] <= (3, 13) else \
		"textsmm needs Python 3.11 to 3.13: name one, as in make install PYTHON=python3.13")' \
		|| test -x $(BIN)/python
	@if [ -f .venv/folder ] && [ "$$(cat .venv/folder)" != "$$(pwd -P)" ]; then rm -rf .venv; fi
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@pwd -P > .venv/folder
	@sum="$$(cat pyproject.toml constraints.txt | cksum)"; wanted="$$sum [$(EXTRAS)]"; \
	grep -qsF "$$sum" .venv/installed || rm -f .venv/installed; \
	if ! grep -qsxF "$$wanted" .venv/installed; then \
		$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv \
		&& { $(BIN)/uv pip install --python $(BIN)/python --compile-bytecode -c constraints.txt -e ".[$(EXTRAS)]" \
			|| $(BIN)/python -m pip install -c constraints.txt -e ".$(if $(EXTRAS),[$(EXTRAS)])"; } \
		&& echo "$$wanted" >> .venv/installed; \
	fi

# DVC has to be told when there is no Git, as in a source archive. It reads params.yaml before any
# stage does and explains some mistakes badly, so they are looked for first.
run: install
	@if git rev-parse --git-dir >/dev/null 2>&1; then \
		! grep -qs no_scm .dvc/config.local || $(BIN)/dvc config --local --unset core.no_scm; \
	else $(BIN)/dvc config --local core.no_scm true; fi
	@sh stage.sh check
	$(BIN)/dvc repro

test test-slow lint: override EXTRAS := dev$(if $(EXTRAS),$(shell echo ,)$(EXTRAS))

test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -m slow

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

ui: install
	$(BIN)/textsmm ui --port $(PORT)
