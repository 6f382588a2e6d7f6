"""Reading OpenAI-style replies, in whichever shape either route gives them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from quizharness.backends.faults import Doubtful, Transient
from quizharness.readings import Usage

Entry = tuple[str, float]

# Servers write -9999, -3.4e38 or minus infinity for "too small to say".
SENTINEL = -9000.0
_ROUNDING = 1e-4
_FINISHES: dict[str, Literal["length", "refusal"]] = {
    "length": "length",
    "max_tokens": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
}


@dataclass(frozen=True, slots=True)
class Step:
    """One generated token, and the candidates for its place, likeliest first."""

    token: str
    top: tuple[Entry, ...]
    # Listed with a value that only means "too small to say".
    vanishing: tuple[str, ...] = ()
    # Two tokens of one spelling were seen to share a key in a dict, so others may have, unseen.
    collided: bool = False

    def listed(self) -> set[str]:
        return {token.strip() for token in (*self.vanishing, *(token for token, _ in self.top))}


@dataclass(frozen=True, slots=True)
class Generation:
    text: str
    finish: Literal["stop", "length", "refusal"] = "stop"
    steps: tuple[Step, ...] = ()
    # Whether the model thought before it wrote `text`.
    thought: bool = False

    @property
    def starved(self) -> bool:
        """Whether the token limit ran out before the answer began."""
        return self.finish == "length" and not self.text and (self.thought or not self.steps)


@dataclass(frozen=True, slots=True)
class Output:
    generations: tuple[Generation, ...]
    usage: Usage = Usage()
    # The model and the provider, as the reply names them.
    model: str = ""
    provider: str = ""


def make_step(token: str, entries: Iterable[tuple[str, Any]]) -> Step:
    listed = [(clean(text), float(value)) for text, value in entries if value is not None]
    if any(math.isnan(value) for _, value in listed):
        raise Doubtful("The server gave logprobs that are not numbers.")
    top = sorted((entry for entry in listed if entry[1] > SENTINEL), key=lambda entry: -entry[1])
    # Two tokens can share a spelling, and then both count. But if that makes more than the whole,
    # one token was listed twice.
    if top and top[0][1] <= 0 and total(top) > 1 + _ROUNDING:
        top = list(dict.fromkeys(top))
    return Step(clean(token), tuple(top), tuple(text for text, v in listed if v <= SENTINEL))


def total(entries: Iterable[Entry]) -> float:
    return sum(math.exp(value) for _, value in entries)


def clean(text: str) -> str:
    """JSON can spell half a surrogate pair, which no file can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def usage_of(body: Any) -> Usage:
    """OpenAI's counts, or Ollama's or SGLang's own. Zero where there are none."""
    if isinstance(body, list):
        return sum(map(usage_of, body), Usage())
    counts = isinstance(body, dict) and (body.get("usage") or body.get("meta_info") or body)
    if not isinstance(counts, dict):
        return Usage()
    prompt = counts.get("prompt_tokens", counts.get("prompt_eval_count"))
    written = counts.get("completion_tokens", counts.get("eval_count"))
    return Usage(*(n if isinstance(n, int) and n > 0 else 0 for n in (prompt, written)))


def parse_output(body: Any) -> Output:
    choices = sorted(body["choices"], key=lambda choice: choice.get("index") or 0)
    if not choices:
        raise Transient("The reply holds no choices.")
    usage = body.get("usage")
    details = usage.get("completion_tokens_details") if isinstance(usage, dict) else None
    thought = isinstance(details, dict) and bool(details.get("reasoning_tokens"))
    return Output(
        tuple(_generation(choice, thought) for choice in choices),
        usage_of(body),
        str(body.get("model") or ""),
        str(body.get("provider") or ""),
    )


def finish_of(reason: str | None) -> Literal["stop", "length", "refusal"]:
    if reason in ("abort", "error", "insufficient_system_resource"):
        raise Transient(f"The server gave up on the request ({reason}).")
    return _FINISHES.get(reason or "", "stop")


def _generation(choice: Any, thought: bool) -> Generation:
    finish = finish_of(choice.get("finish_reason"))
    message = choice.get("message")
    text = choice["text"] if message is None else message.get("content")
    if isinstance(text, list):
        text = "".join(part.get("text") or "" for part in text)
    if message:
        thought = thought or bool(message.get("reasoning_content") or message.get("reasoning"))
        if message.get("refusal"):
            text, finish = message["refusal"], "refusal"
    text = clean(text or "")
    return Generation(text, finish, parse_steps(choice.get("logprobs"), text), thought)


def parse_steps(logprobs: Any, text: str = "") -> tuple[Step, ...]:
    if not logprobs:
        return ()
    if isinstance(logprobs, list) or "content" in logprobs:
        places = logprobs if isinstance(logprobs, list) else logprobs["content"] or ()
        return tuple(
            _step(place.get("token") or "", place.get("logprob"), place.get("top_logprobs"))
            for place in places
        )
    tops = logprobs.get("top_logprobs") or []
    tokens = logprobs.get("tokens") or ([text] if len(tops) == 1 else [])
    values = logprobs.get("token_logprobs") or []
    return tuple(
        _step(token, values[i] if i < len(values) else None, top)
        for i, (token, top) in enumerate(zip(tokens, tops, strict=False))
    )


def _step(token: str, value: float | None, top: Any) -> Step:
    if not top:
        return Step(clean(token), ())
    if isinstance(top, dict):
        entries = list(top.items())
    else:
        distinct = {entry.get("id", -1 - i): entry for i, entry in enumerate(top)}
        entries = [(entry.get("token") or "", entry["logprob"]) for entry in distinct.values()]
    step = make_step(token, entries)
    if value is None or not SENTINEL < value <= 0 or not step.top or step.top[0][1] > 0:
        return step
    # The written token may be outside the list, or have been overwritten in a dict by a less
    # likely token of the same spelling.
    unlisted = all(value > listed + 1e-3 for text, listed in step.top if text == token)
    if unlisted and total(step.top) + math.exp(value) <= 1 + _ROUNDING:
        collided = isinstance(top, dict) and token in top
        return replace(make_step(token, [*entries, (token, value)]), collided=collided)
    return step
