"""Hosted services, which offer little but the chat route."""

from dataclasses import replace

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect, Route
from quizharness.testing.dialects.vllm import numbered_error
from quizharness.testing.host import Host, Json, Rejected
from quizharness.testing.quirks import Quirks

_OPENAI = Quirks(
    top_k_cap=20,
    completion_top_k_cap=5,
    echo="refused",
    max_stops=4,
    reasoning="hidden",
    refused=("top_k", "min_p", "chat_template_kwargs", "continue_final_message"),
)
_NOT_WHILE_REASONING = ("temperature", "top_p", "logprobs", "top_logprobs", "max_tokens", "stop")


def _routes(owned_by: str, chat: Route = standard.chat) -> dict[str, Route]:
    return {MODELS: standard.models(owned_by), CHAT: chat}


def _openai_completions(host: Host, body: Json) -> Json:
    if host.name not in ("gpt-3.5-turbo-instruct", "davinci-002", "babbage-002"):
        raise Rejected(
            "This is a chat model and not supported in the v1/completions endpoint.",
            404,
            param="model",
        )
    return standard.completions(host, body)


def _openrouter_chat(host: Host, body: Json) -> Json:
    """Unless told otherwise, it may pick a provider that drops the fields it lacks."""
    if not body.get("provider", {}).get("require_parameters"):
        body = body | {"logprobs": None, "top_logprobs": None}
    elif body.get("logprobs") and host.quirks.chat_logprobs in ("null", "absent"):
        raise Rejected("No endpoints found that can handle the requested parameters.", 404)
    return standard.chat(host, body)


def _together_chat(host: Host, body: Json) -> Json:
    """`logprobs` is the depth itself."""
    depth = int(body.get("logprobs") or 0)
    reply = standard.chat(host, body | {"logprobs": depth > 0, "top_logprobs": depth})
    for choice in reply["choices"]:
        if choice["finish_reason"] == "stop":
            choice["finish_reason"] = "eos"
    return reply


OPENAI = Dialect(_OPENAI, _routes("system") | {COMPLETIONS: _openai_completions})
OPENAI_REASONING = replace(
    OPENAI, quirks=replace(_OPENAI, thinks=True, refused=_OPENAI.refused + _NOT_WHILE_REASONING)
)
AZURE = Dialect(
    replace(_OPENAI, top_k_cap=5, checks_model=False),
    _routes("system"),
    base="/openai/v1",
    prefixes="/openai/v1|/openai/deployments/[^/]+",
    extras={"prompt_filter_results": [{"prompt_index": 0, "content_filter_results": {}}]},
)
OPENROUTER = Dialect(
    Quirks(top_k_cap=20, ignored=("n",), reasoning="reasoning"),
    {MODELS: standard.models("openrouter", top_provider=lambda host: {}), CHAT: _openrouter_chat},
    numbered_error,
    base="/api/v1",
    prefixes="/api/v1",
    extras={"provider": "Fake"},
)
TOGETHER = Dialect(
    Quirks(chat_logprobs="lists", top_k_cap=20),
    _routes("together", _together_chat) | {COMPLETIONS: standard.completions},
)
DEEPSEEK = Dialect(
    Quirks(
        top_k_cap=20,
        post_sampling="all",
        prefill="prefix",
        max_n=1,
        thinking_switches=("thinking",),
        reasoning="reasoning_content",
    ),
    _routes("deepseek"),
    base="/beta",
    prefixes="/beta|/v1|",
)
GEMINI = Dialect(
    Quirks(
        chat_logprobs="absent",
        refused=("logprobs", "top_logprobs", "seed", "top_k"),
        thinking_switches=("reasoning_effort",),
        reasoning="hidden",
    ),
    _routes("google"),
    base="/v1beta/openai",
    prefixes="/v1beta/openai",
)
ANTHROPIC = Dialect(
    Quirks(
        chat_logprobs="absent",
        ignored=("logprobs", "top_logprobs", "seed"),
        max_n=1,
        reasoning="hidden",
    ),
    _routes("anthropic"),
)
