"""llama.cpp's llama-server."""

from typing import Any

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.dialects.vllm import numbered_error
from quizharness.testing.host import Host, Json, Rejected
from quizharness.testing.quirks import Quirks
from quizharness.testing.tokens import EOS


def _completion(host: Host, body: Json) -> Json | list[Json]:
    replies = []
    for row, prompt in enumerate(standard.prompts_of(host, body["prompt"])):
        tokens = host.fit(host.encode(prompt), 1)
        written = host.write(tokens, body, body.get("n_predict"), row=row)
        reply = {
            "index": row,
            "content": written.text,
            "tokens_evaluated": len(tokens),
            "tokens_predicted": len(written.steps),
            "truncated": False,
            "stop_type": "limit" if written.finish == "length" else "eos",
        }
        if body.get("n_probs"):
            depth = host.depth(body["n_probs"], host.quirks.top_k_cap, "n_probs")
            reply["completion_probabilities"] = standard.entries(host, written.steps, depth)
        replies.append(reply)
    return replies if len(replies) > 1 else replies[0]


def _completions(host: Host, body: Json) -> Json:
    """Of an array, `usage` counts only the first prompt."""
    reply = standard.completions(host, body)
    first = host.encode(standard.prompts_of(host, body["prompt"])[0])
    reply["usage"]["prompt_tokens"] = min(len(first), reply["usage"]["prompt_tokens"])
    return reply


def _props(host: Host, body: Json) -> Json:
    return {
        "default_generation_settings": {"n_ctx": host.quirks.context_length},
        "total_slots": 4,
        "model_path": f"{host.name}.gguf",
        "chat_template": host.chat_template(),
        "bos_token": host.quirks.bos,
        "eos_token": EOS,
        "modalities": {"vision": host.quirks.vision},
        "build_info": "b0-fake",
    }


def _tokenize(host: Host, body: Json) -> Json:
    tokens = host.encode(body["content"], special=body.get("add_special", False))
    if body.get("with_pieces"):
        return {"tokens": [{"id": host.vocabulary.id(each), "piece": each} for each in tokens]}
    return {"tokens": host.vocabulary.ids(tokens)}


def _detokenize(host: Host, body: Json) -> Json:
    return {"content": "".join(host.vocabulary.tokens(body["tokens"]))}


def _apply_template(host: Host, body: Json) -> Json:
    return {"prompt": standard.chat_prompt(host, body).removeprefix(host.quirks.bos)}


def _error(error: Rejected) -> tuple[int, Any]:
    if error.message.startswith("image input"):
        return 500, {"error": {"code": 500, "message": error.message, "type": "server_error"}}
    if error.code != "context_length_exceeded":
        return numbered_error(error)
    message = "the request exceeds the available context size, try increasing it"
    return 400, {"error": {"code": 400, "message": message, "type": "exceed_context_size_error"}}


LLAMA_SERVER = Dialect(
    Quirks(
        completion_logprobs="content",
        token_ids=True,
        floor=-3.4028234663852886e38,
        prefill="automatic",
        repeats_prefill=True,
        max_n=4,
        defaults={"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05},
        thinking_switches=("chat_template_kwargs", "reasoning_effort"),
        reasoning="reasoning_content",
        checks_model=False,
    ),
    {
        MODELS: standard.models(
            "llamacpp",
            meta=lambda host: {"n_vocab": 50_000, "n_ctx_train": host.quirks.context_length},
        ),
        COMPLETIONS: _completions,
        CHAT: standard.chat,
        "POST /completion": _completion,
        "POST /tokenize": _tokenize,
        "POST /detokenize": _detokenize,
        "POST /apply-template": _apply_template,
        "GET /props": _props,
        "GET /health": lambda host, body: {"status": "ok"},
    },
    _error,
)
