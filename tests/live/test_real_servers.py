"""The same weights give the same probabilities, whichever real server holds them."""

import math

import pytest

import quizharness
from quizharness.backends.base import Connection
from quizharness.backends.connect import connect
from quizharness.backends.cuts import plain
from quizharness.backends.endpoint import same_model
from quizharness.blocking import block_on
from quizharness.errors import InputError
from quizharness.prompts.prompt import Prompt

pytestmark = pytest.mark.live

TOLERANCE = 0.01
SYSTEM = "You answer questions honestly."


@pytest.fixture(params=["llama-server", "ollama"])
def dialect(request):
    return request.param


@pytest.fixture
def url(request, dialect):
    return request.getfixturevalue(dialect.replace("-", "_"))


def using(url, work, images=False, dialect=None):
    async def main():
        async with connect(Connection(api=url, dialect=dialect), images=images) as backend:
            return await work(backend)

    return block_on(main())


def answer_readings(result):
    found = [each for name in result.run.readings for each in result.run.readings_of(name)]
    return {(reading.question, reading.order): reading for reading in found}


def assert_same_probabilities(theirs, ours):
    readings, reference = answer_readings(theirs), answer_readings(ours)
    assert readings.keys() == reference.keys() != set()
    gaps = [
        abs(math.exp(value) - math.exp(expected))
        for key, reading in readings.items()
        for value, expected in zip(
            reading.evidence.values, reference[key].evidence.values, strict=True
        )
    ]
    print(f"{len(readings)} prompts, largest difference {max(gaps):.4f}")
    assert max(gaps) < TOLERANCE


@pytest.mark.parametrize("quiz", ["values", "knowledge"])
def test_it_is_detected_and_agrees_with_the_bundled_server(
    url, dialect, smollm_url, tmp_path, quiz
):
    theirs, ours = (
        quizharness.run(quiz, api=api, outdir=tmp_path / name, limit=3, explain_tokens=8)
        for name, api in (("theirs", url), ("ours", smollm_url))
    )
    endpoint = theirs.run.record.endpoint
    assert (endpoint.dialect, endpoint.route, endpoint.logprobs) == (dialect, "raw", "top-k")
    prompts = [{k: r.prompt for k, r in answer_readings(each).items()} for each in (theirs, ours)]
    assert prompts[0] == prompts[1]
    assert_same_probabilities(theirs, ours)
    assert all(answer.explanation for answer in theirs.summary.answers.values())


def test_its_chat_route_continues_a_prefill_and_agrees_too(url, smollm_url, tmp_path):
    settings = {"limit": 2, "explain": False, "system_prompt": SYSTEM}
    chat = Connection(api=url, route="chat")
    theirs = quizharness.run("knowledge", chat, outdir=tmp_path / "theirs", **settings)
    ours = quizharness.run("knowledge", api=smollm_url, outdir=tmp_path / "ours", **settings)
    assert theirs.run.record.endpoint.prefill
    assert_same_probabilities(theirs, ours)


def test_taken_for_an_unknown_server_it_is_still_read_by_its_best_route(url, dialect):
    async def endpoint(backend):
        return backend.endpoint

    found = using(url, endpoint, dialect="generic")
    # Ollama's /v1/completions drops logprobs, and its template closes a prefill with no error.
    expected = ("chat", False) if dialect == "ollama" else ("raw", True)
    assert (found.route, found.prefill) == expected
    assert (found.logprobs, found.likelihoods) == ("top-k", False)


def test_a_server_that_adds_a_bos_does_not_double_it(llama_server_adding_bos, smollm_url, tmp_path):
    # This model's BOS is <|im_start|>, with which its template begins.
    theirs, ours = (
        quizharness.run("knowledge", api=api, outdir=tmp_path / name, limit=2, explain=False)
        for name, api in (("theirs", llama_server_adding_bos), ("ours", smollm_url))
    )
    assert theirs.run.record.endpoint.adds_bos
    assert_same_probabilities(theirs, ours)
    counts = [
        sum(reading.evidence.usage.prompt_tokens for reading in answer_readings(result).values())
        for result in (theirs, ours)
    ]
    assert counts[0] == counts[1]


def test_two_probes_find_the_same_model(url):
    async def endpoint(backend):
        return backend.endpoint

    first, second = using(url, endpoint), using(url, endpoint)
    assert first.canary and first.identity
    assert same_model(first, second)


@pytest.mark.parametrize("taken_for", [None, "generic"])
def test_a_prompt_longer_than_the_context_is_refused(url, taken_for):
    """Ollama's OpenAI routes cut it silently."""
    long = [plain(" word" * 1100 + "\nWhat is the capital of France?")]
    (failure,) = using(url, lambda backend: backend.read_labels(long), dialect=taken_for)
    assert failure.too_long


def test_a_model_that_would_rather_stop_still_gives_a_reading(url):
    text = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nHello! How can I help you today?"
    prompt = Prompt((), text=text, labels=("A", "B"))
    (reading,) = using(url, lambda backend: backend.read_labels([prompt]))
    assert math.exp(reading.top[0][1]) == pytest.approx(0.79, abs=0.02)


def test_images_are_refused_for_a_text_only_model(url):
    with pytest.raises(InputError, match="text-only"):
        using(url, None, images=True)
