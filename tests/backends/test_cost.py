"""Token estimates, real usage and the budget."""

import threading

import pytest
import tiktoken

from quizharness.backends import tokens
from quizharness.backends.tokens import count_tokens
from quizharness.blocking import all_of, block_on
from quizharness.errors import BudgetSpent
from quizharness.readings import Logprobs, Usage

TEXTS = ["one two three"] * 1000


class Encoding:
    encode_ordinary = staticmethod(list)


def count(bench, fake, **connection):
    with bench.fake(fake, model="gpt-4o") as server:
        return bench.using(server.url, lambda backend: count_tokens(backend, TEXTS), **connection)


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "llama-server", "webui", "tgi"])
def test_a_servers_own_tokenizer_is_used_whatever_the_model_is_called(bench, monkeypatch, fake):
    monkeypatch.setattr(tokens, "SAMPLE_SIZE", 5)
    assert count(bench, fake) == (3000, "the server's tokenizer, scaled up from 5 prompts")


def test_tiktoken_is_for_openais_models_alone(bench, monkeypatch):
    monkeypatch.setattr(tiktoken, "encoding_for_model", lambda model: Encoding)
    assert count(bench, "openai", dialect="openai") == (
        13000,
        "tiktoken, scaled up from 200 prompts",
    )
    assert count(bench, "ollama") == (3250, "4 characters a token")
    assert block_on(count_tokens(None, TEXTS)) == (3250, "4 characters a token")


@pytest.mark.parametrize("hangs", [True, False])
def test_a_tiktoken_download_that_hangs_or_fails_is_left_behind(bench, monkeypatch, hangs):
    released = threading.Event()

    def download(model):
        if hangs:
            released.wait()
        raise OSError("offline")

    monkeypatch.setattr(tiktoken, "encoding_for_model", download)
    monkeypatch.setattr(tokens, "TIKTOKEN_SECONDS", 0.05)
    assert count(bench, "openai", dialect="openai") == (3250, "4 characters a token")
    released.set()


def test_an_arrays_usage_is_shared_out_whole(bench):
    async def work(backend):
        before = backend.usage
        prompts = [bench.prompt(backend.endpoint, "Pet? " * size) for size in (1, 9, 40)]
        readings = await backend.read_labels(prompts)
        assert sum((reading.usage for reading in readings), before) == backend.usage
        assert before != Usage() and backend.usage != before

    with bench.fake("vllm") as server:
        bench.using(server.url, work)


@pytest.mark.parametrize("fake", ["vllm", "openai", "webui"])
def test_a_budget_stops_within_one_prompt_and_drops_no_reply(bench, fake):
    async def work(backend):
        async def ask(number):
            try:
                return await backend.read_labels([bench.prompt(backend.endpoint, f"Pet {number}?")])
            except BudgetSpent:
                return []

        found = await all_of(map(ask, range(100, 400)))
        return [reading for some in found for reading in some], backend.usage

    with bench.fake(fake) as server:
        readings, used = bench.using(server.url, work, token_budget=1500)
    assert 10 < len(readings) < 100
    assert all(isinstance(reading, Logprobs) for reading in readings)
    assert len(readings) == sum("Pet " in str(request.json) for request in server.requests)
    # webui's logits route reports no usage, so there the budget goes by estimates.
    assert fake == "webui" or 1500 <= used.prompt_tokens + used.completion_tokens < 1560
