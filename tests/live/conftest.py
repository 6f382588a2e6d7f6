"""Real llama-server and Ollama on loopback, as `scripts/live` installs them."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

TOOLS = Path(__file__).parents[2] / ".tools"
WEIGHTS = TOOLS / "SmolLM2-135M-Instruct.gguf"
CONTEXT = 1024
START_SECONDS = 120


def program(name):
    path = TOOLS / name / "bin" / name
    if not (path.exists() and WEIGHTS.exists()):
        pytest.fail("Run the live tests with `make test-live`, which installs what they need.")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def running(command, ready_url, log, env=None):
    with (
        log.open("wb") as output,
        subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=env, start_new_session=True
        ) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not answers(ready_url):
                if process.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.1)
            yield
        finally:
            # The whole group, since Ollama runs the model in a child process.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serving_llama(folder, *options):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [program("llama-server"), "--model", WEIGHTS, "--ctx-size", CONTEXT]
    command += ["--host", "127.0.0.1", "--port", port, "--threads", 1, *options]
    with running(command, f"{url}/health", folder / "log"):
        yield url


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    with serving_llama(tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture
def llama_server_adding_bos(tmp_path):
    with serving_llama(tmp_path, "--override-kv", "tokenizer.ggml.add_bos_token=bool:true") as url:
        yield url


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    home, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    env = os.environ | {
        "HOME": str(home),
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT),
    }
    recipe = home / "Modelfile"
    recipe.write_text(f"FROM {WEIGHTS}\nPARAMETER num_thread 1\n")
    with running([program("ollama"), "serve"], f"http://{host}/api/version", home / "log", env):
        create = [program("ollama"), "create", WEIGHTS.stem, "--file", recipe]
        subprocess.run(create, env=env, check=True, capture_output=True)
        yield f"http://{host}"
