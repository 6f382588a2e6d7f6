"""The official client, checking every reply against its own schema."""

import math

import openai
import pytest

# The client marks the completions route, which lm-eval still needs, as deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated")

MESSAGES = [{"role": "user", "content": "The sky is"}]


def client_of(url, key="unused"):
    return openai.OpenAI(
        base_url=f"{url}/v1",
        api_key=key,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
    )


def conforming(reply):
    return type(reply).model_validate(reply.to_dict())


@pytest.fixture
def client(server):
    with client_of(server.url) as client:
        yield client


def test_models(client):
    [model] = map(conforming, client.models.list())
    assert (model.id, model.owned_by, model.max_model_len) == ("tiny", "quizharness", 256)
    assert client.models.retrieve("makers/tiny") == client.models.retrieve("tiny")
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("other")


def test_completions_whole_and_streamed(client):
    ask = {"model": "tiny", "prompt": ["one", "two"], "n": 2, "seed": 5, "logprobs": 2}
    whole = conforming(client.completions.create(**ask))
    *chunks, last = client.completions.create(
        **ask, stream=True, stream_options={"include_usage": True}
    )
    assert [choice.index for choice in whole.choices] == [0, 1, 2, 3]
    for choice in whole.choices:
        parts = [chunk.choices[0] for chunk in chunks if chunk.choices[0].index == choice.index]
        assert "".join(part.text for part in parts) == choice.text
        assert [t for part in parts for t in part.logprobs.tokens] == choice.logprobs.tokens
        assert parts[-1].finish_reason == choice.finish_reason
    assert (last.choices, last.usage) == ([], whole.usage)


def test_chat_whole_and_streamed(client):
    ask = {"model": "makers/tiny", "messages": MESSAGES, "n": 2, "seed": 5}
    ask |= {"max_completion_tokens": 8, "logprobs": True, "top_logprobs": 3}
    whole = conforming(client.chat.completions.create(**ask))
    chunks = [conforming(chunk) for chunk in client.chat.completions.create(**ask, stream=True)]
    assert len({chunk.id for chunk in chunks}) == 1
    with client.chat.completions.stream(**ask) as stream:
        assembled = stream.until_done().current_completion_snapshot
    for choice, streamed in zip(whole.choices, assembled.choices, strict=True):
        assert (streamed.message.role, streamed.finish_reason) == ("assistant", "length")
        assert streamed.message.content == choice.message.content
        entries = choice.logprobs.content
        assert [entry.token for entry in streamed.logprobs.content] == [e.token for e in entries]
        assert [len(entry.top_logprobs) for entry in entries] == [3] * 8
        spelt = bytes(byte for entry in entries for byte in entry.bytes)
        assert spelt.decode(errors="replace") == choice.message.content


def test_a_reply_can_be_sent_back_as_history(client):
    ask = {"model": "tiny", "max_tokens": 2}
    first = client.chat.completions.create(messages=MESSAGES, **ask)
    history = [*MESSAGES, first.choices[0].message.model_dump(), *MESSAGES]
    second = client.chat.completions.create(messages=history, **ask)
    assert second.usage.prompt_tokens > first.usage.prompt_tokens


def test_errors_become_the_client_s_exceptions(client, scripted):
    with pytest.raises(openai.BadRequestError) as caught:
        client.completions.create(model="tiny", prompt="one", max_tokens=999, stream=True)
    assert caught.value.code == "context_length_exceeded"
    with pytest.raises(openai.NotFoundError):
        client.completions.create(model="gpt-4", prompt="one")
    url = scripted(api_key="right").url
    assert client_of(url, "right").models.list().data
    with pytest.raises(openai.AuthenticationError):
        client_of(url, "wrong").models.list()


@pytest.mark.model
def test_a_real_model_continues_a_prefill(smollm_url):
    messages = [
        {"role": "user", "content": "What is the capital of France?"},
        {"role": "assistant", "content": "The capital of France is"},
    ]
    [choice] = (
        client_of(smollm_url)
        .chat.completions.create(
            model="SmolLM2-135M-Instruct", messages=messages, temperature=0, stop=".", logprobs=True
        )
        .choices
    )
    assert (choice.message.content, choice.finish_reason) == (" Paris", "stop")
    assert math.exp(choice.logprobs.content[0].logprob) > 0.5
