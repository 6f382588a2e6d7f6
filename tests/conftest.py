import asyncio
from contextlib import AsyncExitStack

import pytest

from quizharness.backends.local import local_server


@pytest.fixture(scope="session")
def smollm_url():
    """The bundled server with the 135M model, started once. Mark tests that use it `model`."""
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    stack = AsyncExitStack()
    # A loop of its own, which tests that call `asyncio.run` leave alone.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        yield runner.run(stack.enter_async_context(local_server(model, device="cpu")))
        runner.run(stack.aclose())
