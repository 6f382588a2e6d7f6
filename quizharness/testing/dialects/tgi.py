"""Hugging Face's Text Generation Inference."""

from itertools import accumulate
from typing import Any

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.host import Host, Json, Rejected
from quizharness.testing.quirks import Quirks


def _check(options: Json) -> None:
    if not 0 < options.get("top_p", 0.5) < 1:
        raise Rejected("`top_p` must be > 0.0 and < 1.0", param="top_p")


def _chat(host: Host, body: Json) -> Json:
    _check(body)
    return standard.chat(host, body)


def _generate(host: Host, body: Json) -> Json:
    def token(text: str, logprob: float) -> Json:
        spelled = host.spell(text)
        return {"id": host.vocabulary.id(text), "text": spelled, "logprob": logprob}

    options = body.get("parameters", {})
    _check(options)
    limit = options.get("max_new_tokens", 100)
    depth = host.depth(options.get("top_n_tokens", 0), host.quirks.top_k_cap, "top_n_tokens")
    greedy = {} if options.get("do_sample") else {"temperature": 0}
    written = host.write(host.fit(host.encode(body["inputs"]), limit), greedy | options, limit)
    details = {
        "finish_reason": "length" if written.finish == "length" else "eos_token",
        "generated_tokens": len(written.steps),
        "tokens": [token(step.token, step.logprob) for step in written.steps],
        "top_tokens": [[token(*each) for each in step.top[:depth]] for step in written.steps],
    }
    return {"generated_text": written.text, "details": details if options.get("details") else None}


def _tokenize(host: Host, body: Json) -> list[Json]:
    tokens = host.encode(body["inputs"])
    return [
        {"id": host.vocabulary.id(text), "text": text, "start": stop - len(text), "stop": stop}
        for text, stop in zip(tokens, accumulate(map(len, tokens)), strict=True)
    ]


def _info(host: Host, body: Json) -> Json:
    return {
        "model_id": host.name,
        "max_total_tokens": host.quirks.context_length,
        "max_client_batch_size": host.quirks.max_prompts,
        "router": "text-generation-router",
        "version": "3.3.0",
    }


def _error(error: Rejected) -> tuple[int, Any]:
    if error.status != 400:
        kind = "overloaded" if error.status == 429 else "generation"
        return error.status, {"error": error.message, "error_type": kind}
    too_long = "`inputs` tokens + `max_new_tokens` must be <= the maximum"
    message = too_long if error.code == "context_length_exceeded" else error.message
    return 422, {"error": f"Input validation error: {message}", "error_type": "validation"}


TGI = Dialect(
    Quirks(
        completion_logprobs="null",
        spelling="stripped",
        top_k_cap=5,
        post_sampling="temperature",
        prefill="automatic",
        max_prompts=4,
        max_stops=4,
        ignored=("n", "max_completion_tokens"),
        checks_model=False,
    ),
    {
        MODELS: standard.models(None),
        COMPLETIONS: standard.completions,
        CHAT: _chat,
        "POST /generate": _generate,
        "POST /tokenize": _tokenize,
        "GET /info": _info,
    },
    _error,
)
