"""Peers that serve a GGUF file: llama-server and Ollama."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.speed.trial import Setup, Trial, free_port, post, serving, time_trial
from benchmarks.speed.workloads import Answers, Ask, Workload

TOP = 20
MAX_SLOTS = 72
THREADS = min(psutil.cpu_count(logical=False) or 1, psutil.cpu_count() or 1)

Top = Callable[[str], list[dict]]
Write = Callable[[str, int], str]


def llama_server(setup: Setup, workload: Workload) -> Trial:
    port, slots = free_port(), _slots(workload)
    command = [setup.llama_server, "--model", setup.gguf, "--port", port, "--threads", THREADS]
    command += ["--parallel", slots, "--ctx-size", slots * _context(workload)]
    # The fastest of the settings tried on a CPU; docs/performance.md lists them.
    command += ["--flash-attn", "on", "--cache-ram", 0]
    command += ["--backend-sampling"] if workload.continued else ["-ctk", "f32", "-ctv", "f32"]
    with serving(command, port, "/health") as (client, pid):

        def complete(prompt: str, **settings: object) -> dict:
            return post(
                client, "/completion", prompt=prompt, samplers=["top_k"], top_k=1, **settings
            )

        def top(prompt: str) -> list[dict]:
            reply = complete(prompt, n_predict=1, n_probs=TOP, id_slot=0)
            return reply["completion_probabilities"][0]["top_logprobs"]

        def write(prompt: str, new_tokens: int) -> str:
            return complete(prompt, n_predict=new_tokens, ignore_eos=True)["content"]

        return time_trial(lambda work: _ask(work, top, write), workload, pid)


def ollama(setup: Setup, workload: Workload) -> Trial:
    """It cannot ignore the end of a text, so it may write fewer tokens than the others."""
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "HOME": home,
            "OLLAMA_MODELS": home,
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_FLASH_ATTENTION": "1",
            "OLLAMA_NUM_PARALLEL": str(_slots(workload)),
            "OLLAMA_CONTEXT_LENGTH": str(_context(workload)),
        }
        with serving([setup.ollama, "serve"], port, "/api/version", environment) as (client, pid):
            modelfile = Path(home, "Modelfile")
            modelfile.write_text(f"FROM {Path(str(setup.gguf)).resolve()}\n")
            create = [str(setup.ollama), "create", "peer", "--file", str(modelfile)]
            subprocess.run(create, env=os.environ | environment, check=True, capture_output=True)

            def generate(prompt: str, new_tokens: int, **settings: object) -> dict:
                options = {"num_predict": new_tokens, "num_thread": THREADS}
                options |= {"temperature": 0, "repeat_penalty": 1}
                settings |= {"model": "peer", "raw": True, "stream": False, "options": options}
                return post(client, "/api/generate", prompt=prompt, **settings)

            def top(prompt: str) -> list[dict]:
                reply = generate(prompt, 1, logprobs=True, top_logprobs=TOP)
                return reply["logprobs"][0]["top_logprobs"] if "logprobs" in reply else []

            def write(prompt: str, new_tokens: int) -> str:
                return generate(prompt, new_tokens)["response"]

            return time_trial(lambda work: _ask(work, top, write), workload, pid)


def _slots(workload: Workload) -> int:
    return min(len(workload.continued), MAX_SLOTS) or 1


def _context(workload: Workload) -> int:
    """Room for the longest prompt, at two bytes a token."""
    texts = [*(ask.text for ask in workload.labelled), *workload.continued]
    return (max(len(text.encode()) for text in texts) // 2 + workload.new_tokens) // 256 * 256 + 256


def _ask(workload: Workload, top: Top, write: Write) -> Answers:
    """Labels are read in sorted order in one slot, so each prompt reuses most of the last."""
    asks = sorted(workload.labelled, key=lambda ask: ask.text)
    found = {ask: _labels(ask, top(ask.text)) for ask in asks}
    with ThreadPoolExecutor(_slots(workload)) as pool:
        texts = list(pool.map(lambda text: write(text, workload.new_tokens), workload.continued))
    return Answers([found[ask] for ask in workload.labelled], texts)


def _labels(ask: Ask, top: Sequence[dict]) -> list[float | None]:
    logprobs = {entry["token"]: entry["logprob"] for entry in top}
    return [logprobs.get(label) for label in ask.endings]
