# `make run` and `make test` set up everything that they need in .venv.
# TORCH picks PyTorch's build: empty for pip's default on your platform, cpu, or a CUDA build such as cu130.
PYTHON ?= python3
TORCH ?=
TORCH_VERSION := 2.13.0
VENV := .venv
BIN := $(VENV)/bin

# A local version such as +cpu makes pip replace another build of the same release.
TORCH_PIN := $(if $(TORCH),torch==$(TORCH_VERSION)+$(TORCH) --index-url https://download.pytorch.org/whl/$(TORCH),torch==$(TORCH_VERSION))
TORCH_STAMP := $(VENV)/.torch-$(TORCH_VERSION)-$(or $(TORCH),default)

.PHONY: run test lint benchmark gpu wheels gpu-offline

run: $(VENV)/.runtime
	$(BIN)/python -m lpcd.train +experiment=lpgse_karate $(ARGS)

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.dev
	$(BIN)/python -m experiments.benchmark $(ARGS)

gpu: $(VENV)/.dev
	$(call on_gpu,$(BIN)/python)

# For a GPU machine with its own PyTorch and no network: run `make wheels` elsewhere, then `make gpu-offline` there.
wheels: $(VENV)/.runtime
	$(BIN)/pip wheel --no-deps --wheel-dir wheels . antlr4-python3-runtime==4.9.3
	$(DOWNLOAD) --no-deps $(OFFLINE)
	$(DOWNLOAD) pydantic wandb

gpu-offline:
	$(PYTHON) -m pip install --no-index --no-deps --upgrade --target build/offline wheels/*.whl
	$(call on_gpu,PYTHONPATH=build/offline $(PYTHON))

GPU_PYTHON ?= 3.12
DOWNLOAD := $(BIN)/pip download --dest wheels --only-binary :all: --python-version $(GPU_PYTHON) \
	--platform manylinux2014_x86_64 --platform manylinux_2_28_x86_64
OFFLINE := "hydra-core<1.4" "omegaconf<2.4" igraph texttable pooch gensim smart_open wrapt infomap \
	networkit partition-igraph tabulate xlsxwriter openpyxl et-xmlfile

define on_gpu
	$(1) -c "import sys, torch; sys.exit(0 if torch.cuda.is_available() else 'PyTorch finds no CUDA GPU.')"
	$(1) -m pytest -m cuda $$(grep -rl --include="*.py" mark.cuda tests)
	$(1) -m experiments.benchmark --device cuda $(ARGS)
endef

$(TORCH_STAMP):
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH_PIN)
	rm -f $(VENV)/.torch-*
	touch $@

$(VENV)/.runtime: pyproject.toml | $(TORCH_STAMP)
	$(BIN)/pip install --quiet --editable . torch==$(TORCH_VERSION)
	touch $@

$(VENV)/.dev: pyproject.toml | $(TORCH_STAMP)
	$(BIN)/pip install --quiet --editable ".[dev]" torch==$(TORCH_VERSION)
	touch $@
