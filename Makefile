define USAGE
make demo                       train on data/demo, convert and report
make studio                     [DIR=dir]   the whole job, in a browser
make train TRG=dir [SRC=dir]    [MODEL=file] [CONFIG=preset] [SRC_LANGUAGE=ru] [TRG_LANGUAGE=de]
make convert IN=path            [MODEL=file] [OUT=dir or file] [FORMAT=mp3]
make live                       [MODEL=file] [INPUT=device] [OUTPUT=device]
make evaluate SRC=dir TRG=dir   [MODEL=file] [OUT=dir] [SRC_LANGUAGE=ru] [TRG_LANGUAGE=de]
make align CORPUS=dir OUT=dir   [MODEL=file] [LANGUAGE=ru]
make info                       [MODEL=file]
make check CORPUS=dir           [LANGUAGE=ru]
make export SRC=dir TRG=dir OUT=dir         [CONFIG=preset]
make experiment                 [SRC=dir TRG=dir] [OUT=dir]
make encoder CORPORA="dir ..."  [SOUNDS=dir] [OUT=dir]
make test | lint | quality | bench | clean

Without MODEL, train writes a new name under voices/, and the others use the newest.
OPTIONS="--overwrite --seed 1" passes any other option to the command.
endef

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
HMMVC := $(BIN)/hmmvc

# Paths reach the recipes through the environment, unexpanded, so any character is safe in them.
ARGUMENTS := DIR SRC TRG IN OUT FORMAT INPUT OUTPUT SOUNDS CORPUS MODEL CONFIG SCHEDULER LANGUAGE SRC_LANGUAGE TRG_LANGUAGE
$(foreach name,$(ARGUMENTS),$(eval export ARG_$(name) := $$(value $(name))))
ifneq ($(origin LANGUAGE),command line)  # in the environment it is the locale's
ARG_LANGUAGE :=
endif
unexport $(ARGUMENTS)
MAKEOVERRIDES :=
export USAGE

require = $(foreach name,$1,$(if $(ARG_$(name)),,$(error Give $(name)=...; `make help` shows how)))
option = $(if $(ARG_$2),--$1="$$ARG_$2")
LANGUAGES = $(call option,language,LANGUAGE) $(call option,src-language,SRC_LANGUAGE) \
	$(call option,trg-language,TRG_LANGUAGE)
COMMON = $(call option,scheduler,SCHEDULER) $(OPTIONS)
NEW_NAME = $$(date +%Y-%m-%d-%H%M%S)
FIND_VOICE = voice=$${ARG_MODEL:-$$(ls -t voices/*.voice 2>/dev/null | head -n 1)}; \
	[ -n "$$voice" ] || { echo "No voice under voices/: train one, or give MODEL=file." >&2; exit 1; }; \
	name=$$(basename -- "$$voice" .voice)
INSTALLED := $(VENV)/installed $(if $(findstring neural,$(ARG_CONFIG)),$(VENV)/installed-neural) \
	$(if $(ARG_SCHEDULER),$(VENV)/installed-cluster)

.PHONY: help demo studio train convert live evaluate align check info export experiment encoder \
	test lint quality bench clean
.NOTPARALLEL:
.SILENT:

help:
	echo "$$USAGE"

demo: $(INSTALLED)
	set -e; name=demo-$(NEW_NAME); \
	$(HMMVC) train data/demo/john/train data/demo/ljspeech/train -o voices/$$name.voice \
		$(call option,config,CONFIG); echo; \
	$(HMMVC) convert voices/$$name.voice data/demo/john/test -o out/$$name/converted; echo; \
	$(HMMVC) convert voices/$$name.voice data/demo/cori/test -o out/$$name/stranger; echo; \
	$(HMMVC) evaluate voices/$$name.voice data/demo/john/test data/demo/ljspeech/test \
		-o out/$$name/evaluation; echo; \
	echo "Listen to the converted speech:  out/$$name/converted"; \
	echo "From a speaker it never heard:   out/$$name/stranger"; \
	echo "Beside the source and target:    out/$$name/evaluation/index.html"; \
	echo "Training report:                 voices/$$name.report/index.html"

studio: $(INSTALLED)
	exec $(HMMVC) studio $(OPTIONS) -- $(if $(ARG_DIR),"$$ARG_DIR")

train: $(INSTALLED)
	$(call require,TRG)
	$(HMMVC) train -o "$${ARG_MODEL:-voices/$(NEW_NAME).voice}" $(call option,config,CONFIG) \
		$(LANGUAGES) $(COMMON) -- $(if $(ARG_SRC),"$$ARG_SRC") "$$ARG_TRG"

convert: $(INSTALLED)
	$(call require,IN)
	$(FIND_VOICE); \
	$(HMMVC) convert -o "$${ARG_OUT:-out/$$name/converted}" $(call option,format,FORMAT) $(COMMON) \
		-- "$$voice" "$$ARG_IN"

live: $(INSTALLED)
	$(FIND_VOICE); \
	exec $(HMMVC) live $(call option,input,INPUT) $(call option,output,OUTPUT) $(OPTIONS) -- "$$voice"

evaluate: $(INSTALLED)
	$(call require,SRC TRG)
	$(FIND_VOICE); \
	$(HMMVC) evaluate -o "$${ARG_OUT:-out/$$name/evaluation}" $(call option,config,CONFIG) \
		$(LANGUAGES) $(COMMON) -- "$$voice" "$$ARG_SRC" "$$ARG_TRG"

align: $(INSTALLED)
	$(call require,CORPUS OUT)
	$(HMMVC) align -o "$$ARG_OUT" $(call option,model,MODEL) $(LANGUAGES) $(COMMON) -- "$$ARG_CORPUS"

check: $(INSTALLED)
	$(call require,CORPUS)
	$(HMMVC) check $(LANGUAGES) $(OPTIONS) -- "$$ARG_CORPUS"

info: $(INSTALLED)
	$(FIND_VOICE); $(HMMVC) info $(OPTIONS) -- "$$voice"

export: $(INSTALLED)
	$(call require,SRC TRG OUT)
	$(HMMVC) export -o "$$ARG_OUT" $(call option,config,CONFIG) $(LANGUAGES) $(COMMON) \
		-- "$$ARG_SRC" "$$ARG_TRG"

experiment: $(VENV)/installed-plots
	$(BIN)/python -m pipeline.experiment -o "$${ARG_OUT:-out/experiment-$(NEW_NAME)}" $(LANGUAGES) \
		$(OPTIONS) -- $(if $(ARG_SRC),"$$ARG_SRC") $(if $(ARG_TRG),"$$ARG_TRG")

encoder: $(VENV)/installed-encoder
	$(if $(CORPORA),,$(error Give CORPORA="dir ..."; docs/encoder.md shows how))
	$(BIN)/python -m recipes.encoder --work "$${ARG_OUT:-out/encoder}" $(call option,sounds,SOUNDS) \
		$(OPTIONS) -- $(CORPORA)

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(OPTIONS)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quality: $(INSTALLED)
	$(BIN)/python -m benchmarks.quality $(OPTIONS)

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(OPTIONS)

# Only what tools leave behind: voices/, out/ and the environment stay.
clean:
	rm -rf .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find pipeline hmmabn recipes tests benchmarks -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# pip leaves an editable install uncompiled. Under PYTHONDONTWRITEBYTECODE, every start would pay.
install = $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable "$1" && \
	$(BIN)/python -m compileall -q pipeline hmmabn

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	echo "Installing hmmvc into $(VENV) ..."
	$(call install,.)
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	echo "Installing hmmvc[$*] into $(VENV) ..."
	$(call install,.[$*])
	touch $@ $(VENV)/installed
