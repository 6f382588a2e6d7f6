"""The OpenAI routes, as each server bends them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from quizharness.testing.host import Host, Json, Rejected, Step, Written
from quizharness.testing.quirks import Quirks, Shape
from quizharness.testing.tokens import split

Route = Callable[[Host, Json], Any]


def openai_error(error: Rejected) -> tuple[int, Any]:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    body = {"message": error.message, "type": kind, "param": error.param, "code": error.code}
    return error.status, {"error": body}


@dataclass(frozen=True)
class Dialect:
    quirks: Quirks
    # By "METHOD /path", with whatever stands for /v1 written as /v1.
    routes: Mapping[str, Route]
    error: Callable[[Rejected], tuple[int, Any]] = openai_error
    # The path of the address that users are given, and a pattern for all that stands for /v1.
    base: str = "/v1"
    prefixes: str = "/v1"
    # Fields that every reply of the two OpenAI routes has.
    extras: Mapping[str, Any] = field(default_factory=dict)


def models(owned_by: str | None, **more: Callable[[Host], Any]) -> Route:
    def route(host: Host, body: Json) -> Json:
        entries = [
            {"id": name, "object": "model", "created": 0, "owned_by": owned_by or name}
            | {key: value(host) for key, value in more.items()}
            for name in (host.name, *host.quirks.other_models)
        ]
        return {"object": "list", "data": entries}

    return route


def entry(host: Host, token: str, logprob: float) -> Json:
    text = host.spell(token)
    identified = {"id": host.vocabulary.id(token)} if host.quirks.token_ids else {}
    return {**identified, "token": text, "logprob": logprob, "bytes": list(text.encode())}


def entries(host: Host, steps: Sequence[Step], depth: int) -> list[Json]:
    return [
        entry(host, step.token, step.logprob)
        | {"top_logprobs": [entry(host, *each) for each in step.top[:depth]]}
        for step in steps
    ]


def named(host: Host, step: Step, ids: Sequence[int]) -> list[tuple[str, float]]:
    listed = dict(step.top)
    tokens = host.vocabulary.tokens(ids)
    return [(token, listed.get(token, host.model.logprob({}, token))) for token in tokens]


def _logprobs(
    host: Host, body: Json, steps: Sequence[Step], depth: int | None, shape: Shape, first: str = ""
) -> Json:
    """`first` is an echoed prompt's first token, which has no logprob."""
    if shape == "absent":
        return {}
    if shape == "null" or depth is None:
        return {"logprobs": None}
    if ids := body.get("logprob_token_ids"):
        steps = [Step(step.token, step.logprob, named(host, step, ids)) for step in steps]
        depth = len(ids)

    def spell(token: str) -> str:
        as_id = body.get("return_tokens_as_token_ids")
        return f"token_id:{host.vocabulary.id(token)}" if as_id else host.spell(token)

    if shape == "content":
        content = entries(host, steps, depth)
        for step, each in zip(steps, content, strict=True):
            each["token"] = spell(step.token)
            for (token, _), other in zip(step.top, each["top_logprobs"], strict=False):
                other["token"] = spell(token)
        return {"logprobs": {"content": content, "refusal": None}}
    unscored = [None] if first else []
    tokens = [first] * len(unscored) + [step.token for step in steps]
    # Being keys, two tokens of one spelling collide, and the less likely one stays.
    tops = [
        {spell(token): value for token, value in [(step.token, step.logprob), *step.top[:depth]]}
        for step in steps
    ]
    lists = {
        "tokens": [spell(token) for token in tokens],
        "token_logprobs": [*unscored, *(step.logprob for step in steps)],
        "top_logprobs": [*unscored, *tops],
        "text_offset": list(accumulate(map(len, tokens), initial=0))[:-1],
    }
    return {"logprobs": lists}


def _reply(host: Host, kind: str, choices: list[Json], read: int, written: int) -> Json:
    return {
        "id": "fake",
        "object": kind,
        "created": 0,
        "model": host.name,
        "choices": [{"index": index, **choice} for index, choice in enumerate(choices)],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _copies(host: Host, body: Json) -> range:
    return range(host.depth(body.get("n") or 1, host.quirks.max_n, "n"))


def prompts_of(host: Host, prompt: Any) -> list[Any]:
    prompts = [prompt] if isinstance(prompt, str) or isinstance(prompt[0], int) else prompt
    if host.quirks.max_prompts and len(prompts) > host.quirks.max_prompts:
        raise Rejected(f"At most {host.quirks.max_prompts} prompts a request", param="prompt")
    return prompts


def completions(host: Host, body: Json) -> Json:
    quirks, limit = host.quirks, body.get("max_tokens", 16)
    depth = body.get("logprobs")
    if depth is not None:
        depth = host.depth(depth, quirks.completion_top_k_cap or quirks.top_k_cap, "logprobs")
    if body.get("echo") and depth is not None and quirks.echo == "refused":
        raise Rejected("Setting 'echo' and 'logprobs' at the same time is not supported.")
    echo = body.get("echo") and quirks.echo != "ignored"
    choices, read, wrote = [], 0, 0
    for row, prompt in enumerate(prompts_of(host, body["prompt"])):
        tokens = host.fit(host.encode(prompt, special=body.get("add_special_tokens", True)), limit)
        read += len(tokens)
        for _ in _copies(host, body):
            written = host.write(tokens, body, limit, row=row)
            wrote += len(written.steps)
            echoed = tokens if echo else []
            steps = host.score(echoed) + written.steps
            shape, first = quirks.completion_logprobs, "".join(echoed[:1])
            choices.append(
                {"text": "".join(echoed) + written.text, "finish_reason": written.finish}
                | _logprobs(host, body, steps, depth, shape, first)
            )
    return _reply(host, "text_completion", choices, read, wrote)


def _continues(host: Host, body: Json) -> bool:
    last, how = body["messages"][-1], host.quirks.prefill
    if last["role"] != "assistant" or how == "ignored":
        return False
    if how == "refused":
        raise Rejected("The last message must be from the user.", param="messages")
    return how == "automatic" or bool(body.get(how) or last.get(how))


def thinking_is_on(host: Host, body: Json) -> bool:
    off = {
        "reasoning_effort": body.get("reasoning_effort") == "none",
        "chat_template_kwargs": body.get("chat_template_kwargs", {}).get("enable_thinking")
        is False,
        "enable_thinking": body.get("enable_thinking") is False,
        "think": body.get("think") is False,
        "thinking": body.get("thinking") == {"type": "disabled"},
    }
    return not any(off[switch] for switch in host.quirks.thinking_switches)


def chat_prompt(host: Host, body: Json) -> str:
    prefill, thinking = _continues(host, body), thinking_is_on(host, body)
    return host.render(body["messages"], prefill=prefill, thinking=thinking)


def _message(host: Host, written: Written) -> tuple[Json, list[Step]]:
    """The reply's message, and the steps whose logprobs are reported."""
    where = host.quirks.reasoning
    message = {"role": "assistant", "content": written.text, "refusal": None}
    if where == "inline" or not written.text.startswith("<think>"):
        return message, written.steps
    thought, _, content = written.text.removeprefix("<think>").partition("</think>")
    message["content"] = content.lstrip("\n")
    if where == "hidden":
        hidden = len(split(written.text)) - len(split(content.lstrip("\n")))
        return message, written.steps[hidden:]
    return message | {where: thought.strip()}, written.steps


def chat(host: Host, body: Json) -> Json:
    quirks, limit = host.quirks, body.get("max_completion_tokens", body.get("max_tokens"))
    if body.get("top_logprobs") and not body.get("logprobs"):
        raise Rejected("top_logprobs needs logprobs to be true", param="top_logprobs")
    depth = host.depth(body.get("top_logprobs") or 0, quirks.top_k_cap)
    tokens = host.fit(split(chat_prompt(host, body)), limit)
    choices, wrote = [], 0
    for _ in _copies(host, body):
        written = host.write(tokens, body, limit)
        wrote += len(written.steps)
        message, steps = _message(host, written)
        if quirks.repeats_prefill and _continues(host, body):
            message["content"] = body["messages"][-1]["content"] + message["content"]
        wanted = depth if body.get("logprobs") else None
        choices.append(
            {"message": message, "finish_reason": written.finish}
            | _logprobs(host, body, steps, wanted, quirks.chat_logprobs)
        )
    return _reply(host, "chat.completion", choices, len(tokens), wrote)


CHAT = "POST /v1/chat/completions"
COMPLETIONS = "POST /v1/completions"
MODELS = "GET /v1/models"
