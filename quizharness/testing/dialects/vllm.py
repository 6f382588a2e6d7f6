"""vLLM."""

from typing import Any

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.host import Host, Json, Rejected
from quizharness.testing.quirks import Quirks
from quizharness.testing.tokens import split


def _chat(host: Host, body: Json) -> Json:
    if body.get("continue_final_message") and body.get("add_generation_prompt", True):
        raise Rejected(
            "Cannot set both `continue_final_message` and `add_generation_prompt` to True."
        )
    return standard.chat(host, body)


def tokenize(host: Host, body: Json) -> Json:
    if "messages" in body:
        tokens = split(standard.chat_prompt(host, body))
    else:
        tokens = host.encode(body["prompt"], special=body.get("add_special_tokens", True))
    spelled = [token.replace(" ", "Ġ").replace("\n", "Ċ") for token in tokens]
    return {
        "tokens": host.vocabulary.ids(tokens),
        "count": len(tokens),
        "max_model_len": host.quirks.context_length,
        "token_strs": spelled if body.get("return_token_strs") else None,
    }


def detokenize(host: Host, body: Json) -> Json:
    return {"prompt": "".join(host.vocabulary.tokens(body["tokens"]))}


def numbered_error(error: Rejected) -> tuple[int, Any]:
    status, body = standard.openai_error(error)
    return status, {"error": body["error"] | {"code": status}}


VLLM = Dialect(
    Quirks(
        top_k_cap=20,
        prefill="continue_final_message",
        echo="logprobs",
        thinking_switches=("chat_template_kwargs",),
        reasoning="reasoning",
        understands=("logprob_token_ids", "return_tokens_as_token_ids", "add_special_tokens"),
    ),
    {
        MODELS: standard.models(
            "vllm",
            root=lambda host: host.name,
            max_model_len=lambda host: host.quirks.context_length,
        ),
        COMPLETIONS: standard.completions,
        CHAT: _chat,
        "POST /tokenize": tokenize,
        "POST /detokenize": detokenize,
        "GET /version": lambda host, body: {"version": "0.0.0"},
    },
    numbered_error,
)
