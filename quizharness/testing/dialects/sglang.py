"""SGLang."""

from collections.abc import Sequence
from typing import Any

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.dialects.vllm import tokenize
from quizharness.testing.host import Host, Json, Rejected
from quizharness.testing.quirks import Quirks


def _chat(host: Host, body: Json) -> Json:
    *earlier, last = body["messages"]
    if last["role"] == "assistant" and not body.get("continue_final_message"):
        body = body | {"messages": [*earlier, last | {"role": "user"}]}
    return standard.chat(host, body)


def _completions(host: Host, body: Json) -> Json:
    if body.get("max_tokens") == 0:
        raise Rejected("max_tokens must be positive", param="max_tokens")
    reply = standard.completions(host, body)
    for choice in reply["choices"]:
        if lists := choice.get("logprobs"):
            lists["text_offset"] = [-1] * len(lists.get("tokens", ()))
    return reply


def _generate(host: Host, body: Json) -> Json | list[Json]:
    given = body["text"] if "text" in body else body["input_ids"]
    prompts = standard.prompts_of(host, given)
    replies = [_generate_one(host, body, prompt, row) for row, prompt in enumerate(prompts)]
    return replies if prompts is given else replies[0]


def _generate_one(host: Host, body: Json, prompt: Any, row: int) -> Json:
    def own(name: str, kind: type) -> Any:
        """A batch may give one value for all its prompts, or a list of one for each."""
        value = body.get(name)
        return value[row] if isinstance(value, list) and isinstance(value[0], kind) else value

    def triples(pairs: Sequence[tuple[str, float]]) -> list[list[Any]]:
        with_text = body.get("return_text_in_logprobs")
        return [[v, host.vocabulary.id(token), token if with_text else None] for token, v in pairs]

    options = own("sampling_params", dict) or {}
    limit = options.get("max_new_tokens", 128)
    tokens = host.fit(host.encode(prompt), limit)
    written = host.write(tokens, options, limit, row=row)
    steps = written.steps
    meta: Json = {
        "prompt_tokens": len(tokens),
        "completion_tokens": len(steps),
        "finish_reason": {"type": written.finish},
    }
    if body.get("return_logprob"):
        meta["output_token_logprobs"] = triples([(step.token, step.logprob) for step in steps])
        if depth := body.get("top_logprobs_num"):
            meta["output_top_logprobs"] = [triples(step.top[:depth]) for step in steps]
        if ids := own("token_ids_logprob", list):
            wanted = [standard.named(host, step, ids) for step in steps]
            meta["output_token_ids_logprobs"] = [triples(each) for each in wanted]
    return {"text": written.text, "meta_info": meta}


def _detokenize(host: Host, body: Json) -> Json:
    return {"text": "".join(host.vocabulary.tokens(body["tokens"]))}


def _error(error: Rejected) -> tuple[int, Any]:
    flat = {"object": "error", "message": error.message, "type": "BadRequestError"}
    return error.status, flat | {"param": error.param, "code": error.status}


SGLANG = Dialect(
    Quirks(
        post_sampling="temperature",
        prefill="continue_final_message",
        echo="logprobs",
        defaults={"temperature": 0.7},
        thinking_switches=("chat_template_kwargs", "reasoning_effort"),
        reasoning="reasoning_content",
        checks_model=False,
    ),
    {
        MODELS: standard.models("sglang", max_model_len=lambda host: host.quirks.context_length),
        COMPLETIONS: _completions,
        CHAT: _chat,
        "POST /generate": _generate,
        "POST /tokenize": tokenize,
        "POST /detokenize": _detokenize,
        "GET /get_model_info": lambda host, body: {"model_path": host.name, "is_generation": True},
    },
    _error,
)
