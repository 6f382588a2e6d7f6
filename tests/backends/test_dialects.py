"""Each known server is recognised, read in its best way, and gives the true numbers."""

import math
from collections import Counter

import pytest

from quizharness.backends.endpoint import describe, same_model
from quizharness.errors import EndpointError, InputError
from quizharness.prompts.prompt import Continuations
from quizharness.quiz.model import Option, Question, Quiz
from quizharness.readings import Failure, Reply
from quizharness.testing import knows

HOSTED = ["openai", "azure", "openrouter", "together", "deepseek", "gemini", "anthropic"]


@pytest.mark.parametrize(
    ("fake", "dialect", "route", "logprobs"),
    [
        ("quizharness", "quizharness", "raw", "exact"),
        ("vllm", "vllm", "raw", "exact"),
        ("sglang", "sglang", "raw", "exact"),
        ("webui", "webui", "raw", "top-k"),
        ("webui-2024", "webui", "raw", "top-k"),
        ("llama-server", "llama-server", "raw", "top-k"),
        ("ollama", "ollama", "raw", "top-k"),
        ("tgi", "tgi", "chat", "top-k"),
        ("openrouter", "openrouter", "chat", "top-k"),
        ("deepseek", "deepseek", "chat", "top-k"),
        # Away from their own hosts, these are strangers.
        ("openai", "generic", "chat", "top-k"),
        ("azure", "generic", "chat", "top-k"),
        ("together", "generic", "raw", "top-k"),
    ],
)
def test_a_server_is_recognised_and_read_truly(bench, fake, dialect, route, logprobs):
    with bench.fake(fake) as server:
        asked = bench.read(server.url)
    found = asked.endpoint
    assert (found.dialect, found.route, found.logprobs) == (dialect, route, logprobs)
    assert found.model == "fake-chatml"
    assert asked.masses == bench.truth


@pytest.mark.parametrize(
    "fake", ["quizharness", "vllm", "sglang", "llama-server", "ollama", "webui"]
)
def test_the_chat_route_gives_the_same_numbers_with_a_prefill(bench, fake):
    async def on_chat(backend):
        chat = await backend.on_chat_route()
        assert (chat.endpoint.route, chat.endpoint.prefill) == ("chat", True)
        prompts = [bench.prompt(chat.endpoint)]
        return await chat.read_labels(prompts), await chat.write(prompts, max_tokens=2)

    with bench.fake(fake) as server:
        (reading,), (written,) = bench.using(server.url, on_chat)
    assert [math.exp(value) for value in reading.values] == bench.truth
    assert written.replies == (Reply(" A.", "length"),)


def test_a_forced_raw_route_is_not_given_up_for_chat(bench):
    with bench.fake("vllm") as server:
        assert bench.using(server.url, lambda backend: backend.on_chat_route(), route="raw") is None


@pytest.mark.parametrize("service", HOSTED)
def test_probing_a_paid_service_is_cheap(bench, service):
    async def usage(backend):
        return backend.usage

    with bench.fake(service) as server:
        used = bench.using(server.url, usage, dialect=service, model="fake-chatml")
    assert len(server.requests) <= 6
    assert used.prompt_tokens + used.completion_tokens < 400
    assert all(request.path.endswith("/chat/completions") for request in server.requests)


@pytest.mark.parametrize("service", ["openai", "azure", "openrouter", "together", "deepseek"])
def test_a_paid_service_is_read_truly(bench, service):
    with bench.fake(service) as server:
        assert bench.read(server.url, dialect=service).masses == bench.truth


def test_openrouter_is_pinned_to_the_provider_that_was_probed(bench):
    with bench.fake("openrouter") as server:
        assert bench.read(server.url).endpoint.identity["provider"] == "Fake"
    pinned = {"require_parameters": True, "order": ["Fake"], "allow_fallbacks": False}
    assert server.requests[-1].json["provider"] == pinned


@pytest.mark.parametrize("fake", ["lm-studio", "gemini", "anthropic", "openai-reasoning"])
def test_without_logprobs_the_samples_follow_the_distribution(bench, fake):
    with bench.fake(fake) as server:
        asked = bench.write(server.url, samples=120, max_tokens=1 + 15 * ("reasoning" in fake))
    assert (asked.endpoint.logprobs, asked.endpoint.route) == (None, "chat")
    counts = Counter(reply.text[:1] for reply in asked.reading.replies)
    assert counts.total() == 120
    assert [counts[label] / 120 for label in "ABC"] == pytest.approx([0.5, 0.3, 0.2], abs=0.12)


@pytest.mark.parametrize(
    "quirks", [{"understands": ("return_tokens_as_token_ids",)}, {"understands": ()}]
)
def test_a_vllm_that_ignores_named_tokens_is_not_called_exact(bench, quirks):
    with bench.fake("vllm", **quirks) as server:
        asked = bench.read(server.url)
    assert (asked.endpoint.logprobs, asked.endpoint.top_k) == ("top-k", 20)
    assert asked.masses == bench.truth


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "sglang"])
def test_exact_servers_give_all_26_labels(bench, fake):
    labels = [chr(65 + slot) for slot in range(26)]
    with bench.fake(fake, lambda shown: [0.5**slot for slot in range(26)]) as server:
        masses = bench.read(server.url, {"options": labels, "labels": labels}).masses
    assert masses == pytest.approx([0.495 * 0.5**slot for slot in range(26)], rel=1e-3)


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "sglang", "together"])
def test_arrays_are_used_and_one_long_prompt_fails_alone(bench, fake):
    wordings = [{"question": "Which pet? " * (200 if place == 5 else 1)} for place in range(8)]
    with bench.fake(fake, context_length=300) as server:
        results = bench.read(server.url, *wordings).results
    failed = [(place, r.too_long) for place, r in enumerate(results) if isinstance(r, Failure)]
    assert failed == [(5, True)]
    sent = [r.json.get(key) for r in server.requests for key in ("prompt", "prompts", "text")]
    assert any(isinstance(prompts, list) and len(prompts) == 8 for prompts in sent)


def test_several_models_need_a_name(bench):
    with bench.fake("vllm", other_models=("second",)) as server:
        with pytest.raises(InputError, match="--model: fake-chatml, second"):
            bench.probe(server.url)
        assert bench.probe(server.url, model="second").model == "second"


def test_a_name_that_the_server_would_ignore_is_refused(bench):
    with bench.fake("llama-server", model="/models/small.gguf") as server:
        assert bench.probe(server.url, model="small").model == "/models/small.gguf"
        with pytest.raises(InputError, match='no single model "large"'):
            bench.probe(server.url, model="large")


def test_an_unknown_model_stops_the_run(bench):
    with bench.fake("openai") as server, pytest.raises(EndpointError, match="--model"):
        bench.probe(server.url, dialect="openai", model="absent")


def test_only_a_jinja_template_is_reported(bench):
    with bench.fake("llama-server") as server:
        assert "{% for m in messages %}" in bench.probe(server.url).chat_template
    with bench.fake("ollama") as server:
        assert bench.probe(server.url).chat_template is None


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "llama-server", "ollama", "webui", "tgi"])
def test_another_model_behind_the_same_name_is_noticed(bench, fake):
    def probe(**quirks):
        with bench.fake(fake, **quirks) as server:
            return bench.probe(server.url)

    assert same_model(probe(), probe())
    assert not same_model(probe(), probe(checkpoint="other"))


def test_readings_of_two_routes_are_never_mixed(bench):
    with bench.fake("vllm") as server:
        raw, chat = bench.probe(server.url), bench.probe(server.url, route="chat")
    assert not same_model(raw, chat)
    assert describe(raw) == f"fake-chatml on vLLM at {server.url}: exact logprobs, raw prompts"


SKY = Quiz(
    "sky", (Question("sky", "The sky is", (Option("deep blue"), Option("green")), keys=(0,)),)
)


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "sglang", "webui"])
def test_likelihoods_cover_just_the_options_text(bench, fake):
    items = [Continuations("<s>The sky is", (" deep blue", " green"))]
    with bench.fake(fake, knows(SKY), bos="<s>") as server:
        (scored,) = bench.using(server.url, lambda backend: backend.score_texts(items))
    assert scored.tokens == (2, 1)
    assert scored.values[0] == pytest.approx(2 * math.log(0.999), abs=1e-6)
    assert scored.values[1] < -20


def test_an_option_that_merges_with_its_context_is_refused(bench):
    items = [Continuations("The sky is bl", ("ue", "ack"))]
    with bench.fake("vllm") as server:
        (scored,) = bench.using(server.url, lambda backend: backend.score_texts(items))
    assert "token boundary" in scored.message


@pytest.mark.parametrize("echo", ["ignored", "refused"])
def test_an_echo_that_does_not_work_is_not_believed(bench, echo):
    with bench.fake("vllm", echo=echo) as server:
        assert not bench.probe(server.url).likelihoods
