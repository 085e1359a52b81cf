# Each target sets up what it needs. See docs/development.md.

ifneq ($(shell uname -s),Linux)
$(error Jobs need Linux's confinement. Run the Docker Compose stack on a Linux machine, and send it jobs \
	with `scrubgate submit`: see docs/other-systems.md)
endif

# The distribution's build is optimized, which pyenv's is not, and Debian's is the one in the images.
PYTHON ?= $(or $(shell /usr/bin/python3 -c \
	'import ensurepip, sys; sys.version_info >= (3, 11) and print(sys.executable)' 2>/dev/null),python3)
VENV ?= .venv
GPU ?= $(if $(wildcard $(VENV)/torch-cuda),1,0)
WORKERS ?= 3
LEND ?= 1
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu

BIN := $(VENV)/bin
LOCK := constraints.txt
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint $(LOCK)
TORCH := $(shell sed -n 's/^torch==\([^ ]*\).*/\1/p' $(LOCK))
TORCH_BUILD := $(if $(filter 1,$(GPU)),cuda,cpu)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
PRESIDIO := $(VENV)/presidio
DEMO := build/demo
STUBS := build/stubs
BUF := $(or $(shell command -v buf),$(VENV)/buf/bin/buf)
MINIO := $(VENV)/minio/bin/minio
HELM := $(VENV)/helm/bin/helm
GRPCURL := $(VENV)/grpcurl/bin/grpcurl
CLAMD := $(or $(shell command -v clamd),/usr/sbin/clamd)
# Without one of these, the files that need it are held.
PROGRAMS := fonts-liberation2 libreoffice-calc libreoffice-impress libreoffice-writer pst-utils \
	tesseract-ocr-eng
TEST_PROGRAMS := $(PROGRAMS) age chromium espeak-ng ffmpeg git libreoffice-draw p7zip-full poppler-utils qpdf sqlite3 \
	tesseract-ocr xz-utils zstd
SERVERS := dovecot-imapd mariadb-client-core mariadb-server-core postgresql
DAEMON := tests/containers/daemon.sh
CLUSTER := tests/kubernetes/cluster.sh

protoc = $(BIN)/python -m grpc_tools.protoc -I protos --python_out=$(1) --grpc_python_out=$(1) \
	--mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) protos/scrubgate/v1/*.proto

has_packages = dpkg-query --show --showformat '$${db:Status-Status}\n' $(1) 2>/dev/null | \
	grep -cx installed | grep -qx $(words $(1))
apt_install = $(call has_packages,$(1)) || { $(SUDO) apt-get update && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $(1); }
on_debian = $(if $(shell command -v apt-get),$(call apt_install,$(1)),echo 'Install these yourself: $(1)')
need_micromamba = command -v micromamba >/dev/null || \
	{ echo 'This needs micromamba on the PATH: see https://mamba.readthedocs.io.'; exit 1; }
from_conda_forge = @$(need_micromamba); \
	micromamba create --yes --quiet --prefix $(abspath $(@D)/..) --channel conda-forge $(1)

# protoc looks for its plugins on the PATH.
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: help setup programs test-programs demo models images deploy bundle test test-containers lint fix protos lock bench \
	small-model test-faults test-kubernetes fuzz test-docs

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

setup: $(VENV)/installed ## Install everything into .venv; GPU=1 takes torch's CUDA build
	@$(BIN)/python -m compileall -q engine services  # A confined service cannot cache its own bytecode.

programs: ## Install LibreOffice and readpst for legacy files, and Tesseract's data for pictures
	@$(call on_debian,$(PROGRAMS))

test-programs: $(MINIO) $(HELM)
	@$(call on_debian,$(TEST_PROGRAMS))
	@$(call has_packages,$(SERVERS)) || $(SUDO) tests/pull/install-servers.sh $(SERVERS)

models: setup
	$(BIN)/scrubgate models fetch

demo: programs models ## Scrub the example company into build/demo, and verify the result
	rm -rf $(DEMO) && mkdir -p $(dir $(DEMO))
	$(BIN)/scrubgate scrub docs/example/company $(DEMO) --profile standard
	$(BIN)/scrubgate verify $(DEMO)

images: setup ## Build the images and their SBOMs; ONLY='parser signer' builds those
	$(BIN)/python -m images.build $(ONLY)

deploy: images models ## Prepare all that `docker compose up` needs; SIGNATURES=folder for no download
	deploy/compose/setup.sh "$$($(BIN)/python -c 'from scrubgate import model_store as m; print(m.default_folder())')" \
		$(if $(SIGNATURES),"$(SIGNATURES)")

bundle: images models ## Pack the images, the models and the stack for a site with no network
	$(BIN)/python -m images.bundle

test: test-programs setup $(CLAMD) ## Run the tests that need no Docker; ARGS goes to pytest
	$(BIN)/python -m pytest --numprocesses $(WORKERS) --dist loadfile $(if $(filter 1,$(LEND)),--lend-workers) $(ARGS)

test-docs: test-programs models $(GRPCURL) ## Run the commands and the Python that the README and docs/ show
	$(BIN)/python -m pytest tests/docs/walkthrough $(ARGS)

test-faults: setup test-programs $(CLAMD) ## Kill services, fill disks and spoil replies, in a real job each
	$(BIN)/python -m pytest --numprocesses $(WORKERS) tests/faults $(ARGS)

test-containers: setup test-programs ## As root: start a Docker daemon of its own, build the images and test them
	$(DAEMON) start
	eval "$$($(DAEMON) env)" && $(BIN)/python -m images.build
	$(DAEMON) run $(BIN)/python -m pytest $(or $(ARGS),tests/containers)

test-kubernetes: export SCRUBGATE_IMAGE_PREFIX = scrubgate/
test-kubernetes: setup test-programs ## As root: start a cluster of its own, install the chart and run jobs in it
	$(DAEMON) start
	eval "$$($(DAEMON) env)" && $(BIN)/python -m images.build && trap '$(CLUSTER) stop' EXIT && \
		$(CLUSTER) start && $(CLUSTER) load $$($(BIN)/python -c 'from images.build import *; print(*map(tag, NAMES))') && \
		$(CLUSTER) run $(BIN)/python -m pytest $(or $(ARGS),tests/kubernetes)

fuzz: setup ## Fuzz our own readers with atheris; ARGS='--seconds 60 mail pdf' runs those for longer
	$(INSTALL) --quiet --group fuzz
	$(BIN)/python -m tests.fuzz $(ARGS)

lint: setup $(BUF) ## Check style, types, import contracts, protos and generated stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	rm -rf $(STUBS) && mkdir -p $(STUBS) && $(call protoc,$(STUBS))
	diff -rq -x '__*' $(STUBS)/scrubgate/v1 services/scrubgate/v1 || { echo 'Run: make protos'; exit 1; }
	$(BUF) lint
	$(BUF) breaking --against protos/public.binpb
	$(BIN)/mypy

fix: setup ## Format, and apply ruff's safe fixes
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

protos: setup ## Generate the gRPC stubs from protos/
	rm -f services/scrubgate/v1/*_pb2*
	$(call protoc,services)

# Not after `setup`, which fails for as long as the lock and pyproject.toml disagree.
lock: $(VENV)/created ## Pin the dependencies of pyproject.toml; UPGRADE='a b' moves those pins
	$(INSTALL) --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --group fuzz --universal --python-version 3.11 \
		--system-certs --quiet --no-annotate --custom-compile-command 'make lock' --output-file $(LOCK) \
		$(addprefix --upgrade-package=,$(UPGRADE))

bench: models $(PRESIDIO)/model ## Compare recall, speed and memory with Presidio's; DATA=folder of labelled text
	$(BIN)/python -m tests.benchmarks.versus $(PRESIDIO) $(if $(DATA),--data $(DATA)) $(ARGS)

small-model: models ## Rebuild the packaged model from TRAIN=folder, keeping out the text in DATA=folder
	$(if $(and $(TRAIN),$(DATA)),,$(error Name both folders: make small-model TRAIN=folder DATA=folder))
	PYTHONHASHSEED=0 $(BIN)/python -m training $(TRAIN) $(DATA) $(ARGS)

# Apart from our own packages, whose pins it does not share. Its language model is not on PyPI.
$(PRESIDIO)/model: | $(VENV)/created
	@$(need_micromamba)
	$(PYTHON) -m venv $(PRESIDIO)
	$(PRESIDIO)/bin/python -m pip install --quiet presidio-analyzer==2.2.366 presidio-anonymizer==2.2.366
	micromamba create --yes --quiet --no-deps --prefix $(abspath $@) --channel conda-forge \
		spacy-model-en_core_web_lg=3.8.0

$(VENV)/created:
	$(PYTHON) -c 'import ctypes, ensurepip; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null || { \
		$(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive \
		apt-get install --yes --no-install-recommends ca-certificates libseccomp2 python3-venv; }
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Set PYTHON to Python 3.11 or later.")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --quiet --upgrade pip
	touch $@

# The malware tests start a clamd of their own, with a signature of their own.
/usr/sbin/clamd:
	$(SUDO) apt-get update
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends clamav-daemon

$(VENV)/buf/bin/buf: | $(VENV)/created
	$(call from_conda_forge,buf)

$(MINIO): | $(VENV)/created
	$(call from_conda_forge,minio-server)

$(HELM): | $(VENV)/created
	$(call from_conda_forge,kubernetes-helm)

$(GRPCURL): | $(VENV)/created
	$(call from_conda_forge,grpcurl)

# PyPI has only the CUDA build. pip's own sources come first, for a site that mirrors the CPU build.
$(VENV)/torch-cpu: $(VENV)/created $(LOCK)
	$(INSTALL) --no-deps 'torch==$(TORCH)+cpu' >/dev/null 2>&1 || \
		$(INSTALL) --no-deps 'torch==$(TORCH)+cpu' --index-url $(TORCH_CPU_INDEX)
	rm -f $(VENV)/torch-* && touch $@

# With == the CPU build would do.
$(VENV)/torch-cuda: $(VENV)/created $(LOCK)
	$(INSTALL) --no-deps 'torch===$(TORCH)'
	rm -f $(VENV)/torch-* && touch $@

$(VENV)/installed: $(VENV)/torch-$(TORCH_BUILD) pyproject.toml
	@echo 'Installing the locked dependencies; the first time takes a few minutes.'
	$(INSTALL) --quiet --build-constraint $(LOCK) --editable '.[all]' --group dev
	touch $@
