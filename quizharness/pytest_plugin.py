"""The `fake_endpoint` fixture. pytest loads this on every run, so it imports nothing else."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from quizharness.testing import FakeEndpoint


@pytest.fixture
def fake_endpoint() -> Iterator[Callable[..., "FakeEndpoint"]]:
    """Starts fake model servers, from `FakeEndpoint`'s arguments, until the test ends."""
    from quizharness.testing import FakeEndpoint

    with ExitStack() as running:

        def start(*arguments: Any, **named: Any) -> FakeEndpoint:
            return running.enter_context(FakeEndpoint(*arguments, **named))

        yield start
