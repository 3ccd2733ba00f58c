PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/.installed
VERSION_CHECK := -c "import sys; sys.exit(sys.version_info < (3, 15))"
# Vowpal Wabbit, a benchmark baseline, has no build for 3.15. PYENV_VERSION is for pyenv's shims.
VW_PYTHON ?= PYENV_VERSION=3.14 python3.14

SPLITS := train valid test
COURSE_INPUTS := handout/dict.txt $(SPLITS:%=handout/largedata/%_data.tsv)
ifeq ($(wildcard $(COURSE_INPUTS)),$(COURSE_INPUTS))
  DATA := handout/largedata
  DICT := handout/dict.txt
  DATA_DESCRIPTION := the course's large data
else
  DATA := handout/sample
  DICT := handout/sample/dict.txt
  DATA_DESCRIPTION := the synthetic sample; 'make handout' rebuilds the course data
endif

.PHONY: run help handout check plots homework4 cs229 model1 model2 rates errors order bench test lint clean

run: $(VENV) ## run feature.py and lr.py for both models, writing to build/ (default)
	@echo "Using $(DATA): $(DATA_DESCRIPTION)."
	@mkdir -p build
	@set -e; for model in 1 2; do \
	  features="$(SPLITS:%=build/model$${model}_formatted_%.tsv)"; \
	  $(BIN)/python feature.py $(SPLITS:%=$(DATA)/%_data.tsv) $(DICT) $$features $$model; \
	  $(BIN)/python lr.py $$features $(DICT) build/model$${model}_train_out.labels \
	    build/model$${model}_test_out.labels build/model$${model}_metrics_out.txt 60; \
	  echo "Model $$model, 60 epochs"; cat build/model$${model}_metrics_out.txt; \
	done

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

handout: $(VENV) ## rebuild the course's 31 files; FROM=PATH reads a local copy of the corpus
	@$(BIN)/python -m handout.rebuild $(if $(FROM),"$$FROM")

check: $(VENV) ## check your own feature.py and lr.py: make check SOLUTION=DIR [AUTOGRADER_PYTHON=PATH] [UNDIVIDED_STEP=1]
	@test -n "$$SOLUTION" || { echo "SOLUTION is not set; usage: make check SOLUTION=DIR" >&2; exit 1; }
	@$(BIN)/python -m handout.check "$$SOLUTION" $(if $(AUTOGRADER_PYTHON),--python "$$AUTOGRADER_PYTHON") \
	  $(if $(filter-out 0,$(UNDIVIDED_STEP)),--undivided-step)

plots: $(VENV) ## regenerate every figure and table
	@$(MAKE) --no-print-directory --jobs=2 homework4 cs229

homework4: $(VENV) ## regenerate Homework 4's figures and tables (the next five targets)
	@$(BIN)/python -m plots.draw
model1: ## plot Model 1's loss over 200 epochs
model2: ## plot Model 2's loss over 200 epochs
rates: ## plot the training loss at three learning rates
errors: ## tabulate the train and test error rates after 50 and 200 epochs
order: ## tabulate the effect of the order of the training examples
model1 model2 rates: $(VENV)
	@$(BIN)/python -m plots.draw $@.png
errors order: $(VENV)
	@$(BIN)/python -m plots.draw $@.md

cs229: $(VENV) ## run Problem Set 1 and draw its figures
	@$(BIN)/python -m cs229.experiments

bench: $(VENV) ## time every command against its baselines, and measure the text classifier's accuracy
	@test -d handout/largeoutput || { echo "The benchmarks need 'make handout' first."; exit 1; }
	@command -v fasttext > /dev/null || { echo "The benchmarks need Debian's fasttext."; exit 1; }
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	@if $(VW_PYTHON) -c "" 2> /dev/null; then \
	  $(VW_PYTHON) -m venv build/vw && \
	  build/vw/bin/python -m pip install --quiet "vowpalwabbit>=9.11.9"; \
	fi
	@$(BIN)/python -m benchmarks.speed
	@$(BIN)/python -m benchmarks.accuracy
	@$(BIN)/python -m benchmarks.planted
	@$(BIN)/python -m benchmarks.rounds
	@$(BIN)/python -m benchmarks.duplicates

test: $(VENV) ## run the tests in parallel
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=auto --dist=worksteal

lint: $(VENV) ## run ruff on all code and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean: ## remove build/
	rm -rf build

# Recreate .venv if its Python is missing or too old.
ifneq ($(shell test -f $(VENV) && $(BIN)/python $(VERSION_CHECK) 2> /dev/null && echo valid),valid)
.PHONY: new-venv
$(VENV): new-venv
new-venv:
	@$(PYTHON) $(VERSION_CHECK) || { \
	  echo "$(PYTHON) is not Python 3.15 or newer; set PYTHON, for example: make PYTHON=python3.15" >&2; \
	  exit 1; }
	$(PYTHON) -m venv --clear .venv
endif

$(VENV): pyproject.toml
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@
