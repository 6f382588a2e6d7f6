"""Choose the workloads and contenders, run each pair, and print the tables."""

import importlib.util
import multiprocessing
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

import torch
import transformers
import typer

from benchmarks.speed import libraries, ours, servers, workloads
from benchmarks.speed.limit import best_matmul_rate, workload_flops
from benchmarks.speed.table import OURS, REFERENCE, table
from benchmarks.speed.trial import Setup, Trial
from benchmarks.speed.workloads import Workload
from quizharness_server.engine.loading import choose_device, choose_dtype

Contender = Callable[[Setup, Workload], Trial]
WORKLOADS = ("A", "A-default", "B", "C", "whole", "likelihood", "clients")
CONTENDERS = (OURS, REFERENCE, "batched", "lm-eval", "llama-server", "ollama")


def compare(
    model: Annotated[
        str, typer.Option(help="A hub name or a folder.")
    ] = "HuggingFaceTB/SmolLM2-135M-Instruct",
    quiz: Annotated[str, typer.Option(help="For A, A-default, C, whole and clients.")] = "values",
    keyed: Annotated[str, typer.Option(help="A quiz with right answers, for B.")] = "knowledge",
    shots_file: Annotated[str | None, typer.Option(help="B's examples.")] = None,
    likelihood: Annotated[
        list[str] | None, typer.Option(help="A quiz to score by option text; repeatable.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Questions in each workload.")] = None,
    only: Annotated[str, typer.Option(help="Workloads to run.")] = ",".join(WORKLOADS),
    contenders: Annotated[str, typer.Option(help="Those present are run.")] = ",".join(CONTENDERS),
    repeats: Annotated[int, typer.Option(min=1, help="Rounds; the median is shown.")] = 1,
    device: str | None = None,
    dtype: str | None = None,
    gguf: Annotated[
        Path | None,
        typer.Option(exists=True, help="The same weights, for llama-server and Ollama."),
    ] = None,
    llama_server: Annotated[Path | None, typer.Option(exists=True, help="If not on PATH.")] = None,
    ollama: Annotated[Path | None, typer.Option(exists=True, help="If not on PATH.")] = None,
) -> None:
    """Time the bundled server beside its peers, on the same prompts and weights."""
    kinds, names = _choose(only, WORKLOADS), _choose(contenders, CONTENDERS)
    device = choose_device(device)
    dtype = str(choose_dtype(dtype, device)).removeprefix("torch.")
    programs = (llama_server or shutil.which("llama-server"), ollama or shutil.which("ollama"))
    setup = Setup(model, device, dtype, gguf, *(Path(path) if path else None for path in programs))
    present = {name: run for name, run in _present(setup).items() if name in names}
    chosen = workloads.questionnaire_workloads(model, quiz, limit)
    chosen = [workload for workload in chosen if workload.name in kinds]
    if "B" in kinds:
        chosen.append(workloads.few_shot_workload(model, keyed, shots_file, limit))
    if "likelihood" in kinds:
        chosen += [workloads.likelihood_workload(model, f, limit) for f in likelihood or [keyed]]

    print(f"{model}, {dtype} on {device}, {torch.get_num_threads()} threads")
    print(f"torch {torch.__version__}, transformers {transformers.__version__}")
    if absent := [name for name in names if name not in present]:
        print(f"Not present: {', '.join(absent)} (see docs/performance.md)")
    for workload, (tokens, distinct, flops) in zip(
        chosen, workload_flops(model, chosen), strict=True
    ):
        # Just before our trial, since a shared machine's speed drifts.
        rate = best_matmul_rate(setup)
        trials: dict[str, list[Trial]] = {name: [] for name in present if _takes(name, workload)}
        for name in [*trials] * repeats:
            print(f"{workload.name}: {name}", file=sys.stderr)
            trials[name].append(present[name](setup, workload))
        print(
            f"\n{workload.name}: {tokens:,} prompt tokens, {distinct:,} distinct; "
            f"limit {flops / rate:.2f} s at {rate / 1e9:,.0f} GFLOP/s\n"
        )
        print(table(workload, trials, flops / rate), flush=True)


def _choose(given: str, known: tuple[str, ...]) -> list[str]:
    if unknown := set(given.split(",")) - set(known):
        raise typer.BadParameter(f"{', '.join(unknown)}: choose from {','.join(known)}")
    return given.split(",")


def _present(setup: Setup) -> dict[str, Contender]:
    found: dict[str, Contender] = {
        OURS: ours.quizharness,
        REFERENCE: partial(_apart, libraries.one_at_a_time),
        "batched": partial(_apart, libraries.batched),
    }
    if importlib.util.find_spec("lm_eval"):
        found["lm-eval"] = partial(_apart, libraries.lm_eval)
    if setup.gguf and setup.llama_server:
        found["llama-server"] = servers.llama_server
    if setup.gguf and setup.ollama:
        found["ollama"] = servers.ollama
    return found


def _takes(name: str, workload: Workload) -> bool:
    if workload.clients:
        return name == OURS
    if name == "lm-eval":
        return not workload.continued  # It continues prompts with `generate`, as "batched" does.
    if name == "batched":
        return bool(workload.continued)
    return name in (OURS, REFERENCE) or not workload.worded


def _apart(contender: Contender, setup: Setup, workload: Workload) -> Trial:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(contender, setup, workload).result()
