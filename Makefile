PYTHON ?= python3
VENV ?= .venv
WORKERS ?= auto
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
OLDEST ?= .venv-oldest
QUICK_TESTS := tests/cli tests/model tests/releases tests/fit/test_refine.py

.PHONY: install demo test lint english browser configs oldest

install: $(INSTALLED)

$(INSTALLED): setup.cfg pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/python -m spacy_c2f refine --shots 5

# A worker for each core, with one thread each. Files go out whole and in order: xdist's own order
# would leave those with a few long tests to the end. `make test WORKERS=0` uses no workers.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -ra --numprocesses $(WORKERS) --maxprocesses 4 \
		--dist loadfile --no-loadscope-reorder

lint: $(INSTALLED)
	$(BIN)/ruff check --no-cache .
	$(BIN)/ruff format --no-cache --check .
	$(BIN)/mypy spacy_c2f benchmarks examples recipes

# en_core_web_sm, without which its tests skip, or fail under .ci/run. conda-forge's build serves
# where micromamba exists.
english: $(INSTALLED)
	@if $(BIN)/python -m pip show --quiet en_core_web_sm 2>/dev/null; then :; \
	elif command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --no-deps --prefix "$(abspath $(VENV))/english" \
			--channel conda-forge spacy-model-en_core_web_sm && \
		cp -RL $(VENV)/english/en_core_web_sm* $(VENV)/lib/python*/site-packages/; \
	else $(BIN)/python -m spacy download en_core_web_sm; fi

# Chromium, without which the tests of the pages skip, or fail under .ci/run.
browser:
	@if command -v chromium >/dev/null || command -v chromium-browser >/dev/null; then :; \
	elif command -v apt-get >/dev/null; then \
		if [ "$$(id -u)" = 0 ]; then sudo=; else sudo=sudo; fi; \
		$$sudo apt-get update --quiet && \
		$$sudo env DEBIAN_FRONTEND=noninteractive \
			apt-get install --yes --quiet --no-install-recommends chromium; \
	else echo "Install Chromium, and put it on the PATH as chromium." >&2; exit 1; fi

configs: $(INSTALLED)
	for name in $(basename $(notdir $(wildcard spacy_c2f/tools/templates/*.cfg))); do \
		$(BIN)/python -m spacy_c2f init-config $$name configs/$$name.cfg || exit; done

# The quick tests, on the lowest version of each dependency that setup.cfg allows.
oldest:
	$(PYTHON) -m venv $(OLDEST)
	sed -nE 's/^ +([a-z-]+)>=([0-9.]+).*/\1==\2/p' setup.cfg | grep -v pytest | sort -s -u -t= -k1,1 > $(OLDEST)/lowest.txt
	$(OLDEST)/bin/python -m pip install --quiet --constraint $(OLDEST)/lowest.txt \
		--editable ".[parquet]" pytest hypothesis
	OMP_NUM_THREADS=1 $(OLDEST)/bin/python -m pytest -ra $(QUICK_TESTS)
