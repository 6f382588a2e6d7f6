"""Ollama."""

import hashlib

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.host import Host, Json, Rejected
from quizharness.testing.quirks import Quirks
from quizharness.testing.tokens import EOS


def _templated(host: Host, body: Json) -> str:
    if not isinstance(body["prompt"], str):
        raise Rejected("json: cannot unmarshal array into Go struct field of type string")
    turn = {"role": "user", "content": body["prompt"]}
    return standard.chat_prompt(host, body | {"messages": [turn]}).removeprefix(host.quirks.bos)


def _completions(host: Host, body: Json) -> Json:
    return standard.completions(host, body | {"prompt": _templated(host, body), "logprobs": None})


def _generate(host: Host, body: Json) -> Json:
    options = body.get("options", {})
    depth = host.depth(body.get("top_logprobs", 0), host.quirks.top_k_cap)
    tokens = host.encode(body["prompt"] if body.get("raw") else _templated(host, body))
    fitted = host.fit(tokens, 0)
    if body.get("truncate") is False and fitted != tokens:
        raise Rejected("the input length exceeds the context length")
    written = host.write(fitted, options, options.get("num_predict"))
    reply = {
        "model": host.name,
        "response": written.text,
        "done": True,
        "done_reason": written.finish,
        "prompt_eval_count": len(fitted),
        "eval_count": len(written.steps),
    }
    # The token that ends the text gets no entry.
    steps = [step for step in written.steps if step.token != EOS]
    if steps and body.get("logprobs") and host.quirks.chat_logprobs == "content":
        reply["logprobs"] = standard.entries(host, steps, depth)
    return reply


def _render(host: Host, body: Json) -> Json:
    if not body.get("_debug_render_only"):
        raise Rejected("The fake's /api/chat only renders prompts.")
    markup = standard.chat_prompt(host, body)
    markup = markup.removeprefix(host.quirks.bos) if host.quirks.adds_bos else markup
    return {"model": host.name, "done": False, "_debug_info": {"rendered_template": markup}}


def _show(host: Host, body: Json) -> Json:
    abilities = {"completion": True, "vision": host.quirks.vision, "thinking": host.quirks.thinks}
    control = [host.quirks.bos or "<|im_start|>", EOS] if body.get("verbose") else None
    return {
        # A Go template, not Jinja.
        "template": "{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n"
        "{{ end }}<|im_start|>assistant\n",
        "details": {"format": "gguf", "family": "llama", "quantization_level": "F16"},
        "model_info": {
            "general.architecture": "llama",
            "llama.context_length": host.quirks.context_length,
            "tokenizer.ggml.add_bos_token": bool(host.quirks.bos and host.quirks.adds_bos),
            "tokenizer.ggml.bos_token_id": 0,
            "tokenizer.ggml.eos_token_id": 1,
            "tokenizer.ggml.tokens": control,
            "tokenizer.ggml.token_type": control and [3, 3],
        },
        "capabilities": [name for name, has in abilities.items() if has],
    }


def _tags(host: Host, body: Json) -> Json:
    digest = hashlib.sha256(host.name.encode()).hexdigest()
    return {"models": [{"name": host.name, "model": host.name, "digest": digest}]}


OLLAMA = Dialect(
    Quirks(
        completion_logprobs="absent",
        top_k_cap=20,
        overflow="cut",
        ignored=("max_completion_tokens", "n"),
        defaults={"temperature": 0.8, "top_k": 40, "top_p": 0.9},
        thinking_switches=("reasoning_effort", "think"),
        reasoning="reasoning",
    ),
    {
        MODELS: standard.models("library"),
        COMPLETIONS: _completions,
        CHAT: standard.chat,
        "POST /api/generate": _generate,
        "POST /api/chat": _render,
        "POST /api/show": _show,
        "GET /api/tags": _tags,
        "GET /api/version": lambda host, body: {"version": "0.24.0"},
    },
    extras={"system_fingerprint": "fp_ollama"},
)
