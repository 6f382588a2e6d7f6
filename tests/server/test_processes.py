"""The server as a process: how it starts, and how it ends."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
import typer
from typer.testing import CliRunner

from quizharness.backends.local import local_server
from quizharness.cli.serve import serve
from quizharness.errors import InputError, MissingExtra
from quizharness_server.options import API_KEY_VARIABLE
from quizharness_server.serving import listen

PARENT = """
import asyncio, sys
from quizharness.backends.local import local_server

async def main():
    async with local_server(sys.argv[1]) as url:
        print(url, flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


@contextmanager
def python(*arguments, **settings):
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **settings
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def serve_failure(*arguments):
    app = typer.Typer()
    app.command()(serve)
    return CliRunner().invoke(app, arguments, env={API_KEY_VARIABLE: None}).exception


def test_a_local_server_is_quiet_ignores_its_surroundings_and_dies_with_its_parent(
    tiny_folder, tmp_path, eventually
):
    (tmp_path / "fastapi.py").write_text("raise SystemExit('the wrong module')")
    environment = os.environ | {API_KEY_VARIABLE: "for another server"}
    settings = {"cwd": tmp_path, "env": environment, "stderr": subprocess.PIPE}
    with python("-P", "-c", PARENT, tiny_folder, **settings) as parent:
        url = parent.stdout.readline().strip()
        [model] = httpx.get(f"{url}/v1/models", trust_env=False).json()["data"]
        assert model["id"] == "tiny-model"
        [child] = psutil.Process(parent.pid).children()
        parent.kill()
        eventually(lambda: has_ended(child))
        assert parent.stderr.read() == ""


def test_it_dies_with_its_parent_while_loading_too(tiny_folder, eventually):
    with python("-c", PARENT, tiny_folder) as parent:
        eventually(psutil.Process(parent.pid).children)
        [child] = psutil.Process(parent.pid).children()
    eventually(lambda: has_ended(child))


async def enter(model):
    async with local_server(str(model)):
        pytest.fail("it should not have started")


def test_cancelling_while_it_loads_stops_it(tiny_folder):
    before = psutil.Process().children()
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(enter(tiny_folder), 0.05))
    assert psutil.Process().children() == before


def test_a_load_failure_is_one_line(tmp_path, capfd):
    with pytest.raises(InputError) as caught:
        asyncio.run(enter(tmp_path))
    [line] = str(caught.value).splitlines()
    assert str(tmp_path) in line
    assert capfd.readouterr() == ("", "")


def test_sigterm_finishes_the_requests_in_progress(tiny_folder):
    with python("-m", "quizharness_server", tiny_folder, "--port", "0") as process:
        url = process.stdout.readline().split()[-1]
        body = {"prompt": "one", "max_tokens": 250, "ignore_eos": True, "stream": True}
        with httpx.stream(
            "POST", f"{url}/v1/completions", json=body, trust_env=False, timeout=60
        ) as response:
            process.send_signal(signal.SIGTERM)
            assert response.read().endswith(b'"finish_reason":"length"}]}\n\ndata: [DONE]\n\n')
        assert process.wait(60) == 0


def test_listening_beyond_loopback_needs_a_key():
    error = serve_failure("any", "--host", "0.0.0.0")
    assert isinstance(error, InputError)
    assert API_KEY_VARIABLE in str(error)
    assert "not empty" in str(serve_failure("any", "--api-key", ""))


def test_a_port_in_use_is_reported_before_any_loading():
    with listen("127.0.0.1", 0, None) as taken:
        assert "--port" in str(serve_failure("any", "--port", str(taken.getsockname()[1])))


def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert isinstance(serve_failure("any"), MissingExtra)
    with pytest.raises(MissingExtra, match="pip install"):
        asyncio.run(enter("any"))
