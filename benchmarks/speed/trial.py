"""One contender on one workload: a fresh process, a warm-up, then the clock."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from benchmarks.speed.workloads import Answers, Workload

STARTUP_SECONDS = 900


@dataclass(frozen=True)
class Setup:
    model: str
    device: str
    dtype: str
    gguf: Path | None = None
    llama_server: Path | None = None
    ollama: Path | None = None


@dataclass(frozen=True)
class Trial:
    seconds: float
    answers: Answers
    # Of the host's memory; only Linux keeps this figure for other processes.
    peak_bytes: int | None


def time_trial(ask: Callable[[Workload], Answers], workload: Workload, pid: int) -> Trial:
    ask(workload.warm_up())
    start = time.perf_counter()
    answers = ask(workload)
    return Trial(time.perf_counter() - start, answers, _peak_bytes(pid))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[object], port: int, health: str, environment: Mapping[str, str] | None = None
) -> Iterator[tuple[httpx.Client, int]]:
    """A client for the server that `command` starts, and that server's process id."""
    words = list(map(str, command))
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            words, stdout=log, stderr=log, env=os.environ | dict(environment or {})
        ) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client,
    ):
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while not _is_up(client, health):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{words[0]} did not start:\n{log.read()[-2000:]}")
                time.sleep(0.1)
            yield client, process.pid
        finally:
            for member in _family(process.pid):
                member.kill()


def post(client: httpx.Client, path: str, **body: object) -> dict:
    response = client.post(path, json=body)
    if response.is_error:
        raise RuntimeError(f"{path} answered {response.status_code}: {response.text}")
    return response.json()


def _is_up(client: httpx.Client, health: str) -> bool:
    with suppress(httpx.TransportError):
        return client.get(health).is_success
    return False


def _family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]
    return []


def _peak_bytes(pid: int) -> int | None:
    if not psutil.LINUX:
        return None
    statuses = (Path(f"/proc/{member.pid}/status").read_text() for member in _family(pid))
    lines = (line for status in statuses for line in status.splitlines())
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))
