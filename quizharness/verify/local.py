"""What only torch can tell of a model, asked of a process that ends with the answer."""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from quizharness.backends.base import Connection, Endpoint
from quizharness.errors import EndpointError, MissingExtra
from quizharness.prompts.prompt import Prompt
from quizharness.verify.endpoint import Probabilities, largest_gap, tolerance
from quizharness.verify.results import Check, at_most
from quizharness_server.options import is_installed


def estimate_memory(connection: Connection) -> int:
    """In bytes, from the model's configuration alone."""
    return int(_ask("footprint", connection))


def against_transformers(
    connection: Connection, endpoint: Endpoint, prompts: Sequence[Prompt], served: Probabilities
) -> Check:
    """This loads the model again, so its server must have stopped."""
    plain = _ask(
        "reference",
        connection,
        revision=endpoint.identity.get("revision"),
        dtype=endpoint.identity["dtype"],
        prompts=[{"text": prompt.text, "labels": prompt.labels} for prompt in prompts],
    )
    return at_most(
        "gap to plain transformers",
        largest_gap(served, plain),
        tolerance(endpoint),
        "The bundled server does not give what transformers gives for this model. Try --dtype "
        "float32; if the gap stays, it is a bug in quizharness, so serve the model another way.",
    )


def _ask(module: str, connection: Connection, **more: Any) -> Any:
    if not is_installed():
        raise MissingExtra("server")
    names = ("model", "revision", "device", "dtype", "trust_remote_code")
    request = {name: getattr(connection, name) for name in names} | more
    # -P keeps files in the user's folder from shadowing the modules that it imports.
    command = [sys.executable, "-P", "-m", f"quizharness_server.{module}"]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2] or "it stopped, perhaps for lack of memory"
        raise EndpointError(f"transformers cannot load {connection.model}: {said}")
    # A model's own code may print too.
    return json.loads(done.stdout.splitlines()[-1])
