"""The server that comes with quizharness."""

import hashlib

from quizharness.testing.dialects import standard, vllm
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.dialects.webui import WEBUI
from quizharness.testing.host import Host, Json
from quizharness.testing.quirks import Quirks
from quizharness.testing.tokens import EOS, split


def _encode(host: Host, prompt: str | list[int] | Json, special: bool = True) -> list[str]:
    """This server never doubles a BOS that the text already has."""
    if isinstance(prompt, dict):
        prefill = prompt["messages"][-1]["role"] == "assistant"
        return split(host.render(prompt["messages"], prefill=prefill, thinking=False))
    opened = isinstance(prompt, str) and prompt.startswith(host.quirks.bos)
    return host.encode(prompt, special=special and not opened)


def _usage(tokens: int) -> Json:
    return {"prompt_tokens": tokens, "completion_tokens": 0, "total_tokens": tokens}


def _logits(host: Host, body: Json) -> Json:
    names = body.get("tokens", [])
    ids = host.vocabulary.ids(names)
    results: list[Json] = []
    for row, prompt in enumerate(standard.prompts_of(host, body["prompts"])):
        tokens = host.fit(_encode(host, prompt, body.get("add_special_tokens", True)), 0)
        step = host.write(tokens, {}, 1, row=row).steps[0]
        values = standard.named(host, step, ids)
        results.append(
            {
                "logprobs": [value if len(split(name)) == 1 else None for name, value in values],
                "top": step.top[: body.get("top", 0)],
                "prompt_tokens": len(tokens),
            }
        )
    return {"results": results, "usage": _usage(sum(each["prompt_tokens"] for each in results))}


def _likelihood(host: Host, item: Json) -> Json:
    given, moved = item["context"], ""
    if isinstance(given, str):
        given, moved = given.rstrip(), given[len(given.rstrip()) :]
    context = _encode(host, given) or [host.quirks.bos or EOS]
    endings = [
        host.encode(moved + each if isinstance(each, str) else each, special=False)
        for each in item["continuations"]
    ]
    scored = [host.score(host.fit(context + ending, 0), len(context)) for ending in endings]
    return {
        "logprobs": [sum(step.logprob for step in steps) for steps in scored],
        "tokens": [len(ending) for ending in endings],
        "prompt_tokens": len(context),
    }


def _likelihoods(host: Host, body: Json) -> Json:
    results = [_likelihood(host, item) for item in body["items"]]
    spent = sum(each["prompt_tokens"] + sum(each["tokens"]) for each in results)
    return {"results": results, "usage": _usage(spent)}


def _completions(host: Host, body: Json) -> Json:
    special = body.get("add_special_tokens", True)
    prompts = [_encode(host, each, special) for each in standard.prompts_of(host, body["prompt"])]
    return standard.completions(host, body | {"prompt": list(map(host.vocabulary.ids, prompts))})


def _tokenize(host: Host, body: Json) -> Json:
    tokens = _encode(host, body["prompt"], body.get("add_special_tokens", True))
    return {
        "tokens": host.vocabulary.ids(tokens),
        "count": len(tokens),
        "max_model_len": host.quirks.context_length,
        "pieces": tokens,
    }


def _tokenizer_info(host: Host, body: Json) -> Json:
    bos = host.quirks.bos
    return {
        "bos_token": bos or None,
        "eos_token": EOS,
        "pad_token": None,
        "chat_template": host.chat_template(),
        "adds_bos": bool(bos and host.quirks.adds_bos),
        "control_tokens": ["<|im_start|>", EOS, *([bos] if bos else [])],
    }


def _model_info(host: Host, body: Json) -> Json:
    return _tokenizer_info(host, body) | {
        "model_name": host.name.rpartition("/")[2],
        "lora_names": [],
        "loader": "Transformers",
        "name": host.name,
        "revision": None,
        "fingerprint": hashlib.sha256(host.name.encode()).hexdigest()[:16],
        "dtype": "float32",
        "device": "cpu",
        "parameters": 0,
        "context_length": host.quirks.context_length,
        "vocab_size": 50_000,
        "vision": host.quirks.vision,
        "versions": {},
        "max_prompts": host.quirks.max_prompts,
        "limits": {},
    }


QUIZHARNESS = Dialect(
    Quirks(
        prefill="continue_final_message",
        echo="logprobs",
        max_prompts=1024,
        thinking_switches=("chat_template_kwargs",),
        understands=("add_special_tokens",),
        checks_model=False,
    ),
    {
        **WEBUI.routes,
        MODELS: standard.models(
            "quizharness",
            root=lambda host: host.name,
            max_model_len=lambda host: host.quirks.context_length,
        ),
        COMPLETIONS: _completions,
        CHAT: standard.chat,
        "POST /v1/logits": _logits,
        "POST /v1/likelihoods": _likelihoods,
        "POST /tokenize": _tokenize,
        "POST /detokenize": vllm.detokenize,
        "GET /tokenizer_info": _tokenizer_info,
        "GET /v1/internal/model/info": _model_info,
        "GET /health": lambda host, body: {"status": "ok"},
    },
)
