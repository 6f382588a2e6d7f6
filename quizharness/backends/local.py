"""Start the bundled server for the length of a run."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict

from quizharness.errors import EndpointError, InputError, MissingExtra
from quizharness_server.options import ServerOptions, is_installed


@asynccontextmanager
async def local_server(
    model: str,
    *,
    device: str | None = None,
    dtype: str | None = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    max_pixels: int | None = None,
) -> AsyncIterator[str]:
    """Yields the URL of a server that has loaded `model`, and that dies with this process."""
    if not is_installed():
        raise MissingExtra("server")
    options = ServerOptions(
        model, revision, device, dtype, trust_remote_code, max_pixels=max_pixels
    )
    # -P keeps files in the user's folder from shadowing the modules that the server imports.
    command = [sys.executable, "-P", "-m", "quizharness_server.child"]
    with subprocess.Popen(
        [*command, str(os.getpid()), json.dumps(asdict(options))],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        # Ctrl-C is for the run to handle, and it may need the server while it winds down.
        start_new_session=True,
    ) as process:
        try:
            yield await asyncio.to_thread(_wait_for_url, process, model)
        finally:
            process.kill()  # It holds nothing worth saving.


def _wait_for_url(process: subprocess.Popen[bytes], model: str) -> str:
    assert process.stdout is not None
    line = process.stdout.readline()
    if not line:
        raise EndpointError(
            f"The server stopped with status {process.wait()} while loading {model}. "
            "If it gave no reason, memory probably ran out: choose a smaller model."
        )
    news: dict[str, str] = json.loads(line)
    if "error" in news:
        raise InputError(news["error"])
    return news["url"]
