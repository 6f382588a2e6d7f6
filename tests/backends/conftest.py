"""Helpers that put one known question to a fake server through the backend."""

import asyncio
import math
from dataclasses import dataclass

import pytest

from quizharness.backends import retries
from quizharness.backends.base import Connection, Endpoint
from quizharness.backends.connect import connect
from quizharness.prompts.prompt import Message, Prompt
from quizharness.readings import Logprobs
from quizharness.testing import FakeEndpoint, fixed

OPINION = {"Cats": 0.5, "Dogs": 0.3, "Fish": 0.2}
# The probe's own question, so that a fake has a preference there too.
COLOURS = {"Red": 8, "Green": 4, "Blue": 2, "Yellow": 1}


@pytest.fixture(autouse=True)
def quick_and_keyless(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.0002)
    monkeypatch.setattr(retries, "LONGEST_WAIT", 0.001)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "QUIZHARNESS_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@dataclass
class Asked:
    endpoint: Endpoint
    results: list

    @property
    def reading(self):
        return self.results[0]

    @property
    def masses(self):
        assert isinstance(self.reading, Logprobs), self.reading
        return [None if value is None else math.exp(value) for value in self.reading.values]


class Bench:
    # What a fake's labels get with `OPINION`.
    truth = pytest.approx([0.99 * weight for weight in OPINION.values()], abs=1e-6)

    @staticmethod
    def fake(dialect, respondent=None, *faults, **quirks):
        return FakeEndpoint(dialect, respondent or fixed(OPINION | COLOURS), *faults, **quirks)

    @staticmethod
    def prompt(endpoint, question="Which pet?", options=OPINION, labels="ABC", system=None, bos=""):
        lines = [f"{label}. {option}" for label, option in zip(labels, options, strict=True)]
        messages = [Message("system", system)] if system else []
        messages.append(Message("user", "\n".join([question, *lines])))
        opening = "Answer:" if endpoint.prefill else ""
        turns = "".join(f"<|im_start|>{m.role}\n{m.content}<|im_end|>\n" for m in messages)
        text = f"{bos}{turns}<|im_start|>assistant\n{opening}" if endpoint.route == "raw" else None
        return Prompt(tuple(messages), opening, text, tuple(labels), ("<|im_end|>",))

    @staticmethod
    def using(url, work, images=False, sample=None, **connection):
        async def main():
            async with connect(
                Connection(api=url, **connection), images=images, sample=sample
            ) as backend:
                return await work(backend)

        return asyncio.run(main())

    def probe(self, url, **connection):
        async def endpoint(backend):
            return backend.endpoint

        return self.using(url, endpoint, **connection)

    def read(self, url, *wordings, **connection):
        """Each wording holds arguments of `prompt`."""

        async def work(backend):
            prompts = [self.prompt(backend.endpoint, **wording) for wording in wordings or [{}]]
            return Asked(backend.endpoint, await backend.read_labels(prompts))

        return self.using(url, work, **connection)

    def write(self, url, samples=None, max_tokens=30, **connection):
        async def work(backend):
            prompts = [self.prompt(backend.endpoint)]
            found = await backend.write(prompts, max_tokens=max_tokens, samples=samples)
            return Asked(backend.endpoint, found)

        return self.using(url, work, **connection)


@pytest.fixture
def bench():
    return Bench()
