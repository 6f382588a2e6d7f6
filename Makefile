PYTHON ?= python3
QUIZ ?= values
MODEL ?= HuggingFaceTB/SmolLM2-360M-Instruct
BIN := .venv/bin
CPU_TORCH := torch==2.13.0+cpu

.PHONY: quiz test test-live test-gpu bench

quiz: .venv/.server
	$(BIN)/quizharness run $(QUIZ) --model $(MODEL) $(ARGS)

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest $(ARGS)

test-live: .venv/.dev
	scripts/live

test-gpu: .venv/.dev
	$(BIN)/pytest tests/engine/test_cuda.py
	$(BIN)/python -m benchmarks.gpu $(ARGS)

bench: .venv/.dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

.venv/.server .venv/.dev: .venv/.%: pyproject.toml .venv/.torch
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# On Linux, plain `torch` brings gigabytes of CUDA libraries. Without an NVIDIA GPU, take the CPU
# build first: from pip's own index if that has it, else from PyTorch's, else go on without.
.venv/.torch:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		echo "No NVIDIA GPU: installing the CPU build of torch."; \
		$(BIN)/pip install --quiet "$(CPU_TORCH)" 2>/dev/null \
		|| $(BIN)/pip install --quiet "$(CPU_TORCH)" --extra-index-url https://download.pytorch.org/whl/cpu \
		|| echo "The CPU build is not to be had; taking the usual one."; \
	fi
	touch $@
