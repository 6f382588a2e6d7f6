"""text-generation-webui, as it is now and as it was in February 2024."""

import math
from dataclasses import replace

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.host import Host, Json
from quizharness.testing.quirks import Quirks


def logits(host: Host, body: Json) -> Json:
    """Despite the route's name these are probabilities, under raw vocabulary pieces."""
    top = host.write(host.encode(body["prompt"]), {"temperature": 1}, 1).steps[0].top
    return {
        token.replace(" ", "▁"): math.exp(value)
        for token, value in top[: body.get("top_logits", 50)]
    }


def _encode(host: Host, body: Json) -> Json:
    ids = host.vocabulary.ids(host.encode(body["text"]))
    return {"tokens": ids, "length": len(ids)}


def _decode(host: Host, body: Json) -> Json:
    return {"text": "".join(host.vocabulary.tokens(body["tokens"]))}


def _info(host: Host, body: Json) -> Json:
    return {"model_name": host.name, "lora_names": []}


def _dummy_models(host: Host, body: Json) -> Json:
    names = ("gpt-3.5-turbo", "text-embedding-ada-002")
    listed = [{"id": name, "object": "model", "created": 0, "owned_by": "user"} for name in names]
    return {"object": "list", "data": listed}


_ROUTES = {
    COMPLETIONS: standard.completions,
    CHAT: standard.chat,
    "POST /v1/internal/logits": logits,
    "POST /v1/internal/encode": _encode,
    "POST /v1/internal/decode": _decode,
}
_QUIRKS = Quirks(prefill="continue_", overflow="cut", checks_model=False)

WEBUI = Dialect(
    replace(
        _QUIRKS,
        echo="logprobs",
        thinking_switches=("enable_thinking",),
        reasoning="reasoning_content",
    ),
    {
        **_ROUTES,
        MODELS: standard.models("user"),
        "GET /v1/internal/model/info": lambda *call: _info(*call) | {"loader": "Transformers"},
        "GET /v1/internal/health": lambda host, body: {"status": "ok"},
        "POST /v1/internal/chat-prompt": lambda *call: {"prompt": standard.chat_prompt(*call)},
    },
)
WEBUI_2024 = Dialect(
    replace(_QUIRKS, completion_logprobs="null", chat_logprobs="absent"),
    {**_ROUTES, MODELS: _dummy_models, "GET /v1/internal/model/info": _info},
)
