"""What every server does around its model: template, tokenise, fit the context, sample."""

import base64
import hashlib
import math
import random
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from quizharness.testing.model import Distribution, Model
from quizharness.testing.shown import DIGEST_LENGTH
from quizharness.testing.tokens import EOS, Vocabulary, split

Json = dict[str, Any]

THINKING_OFF = "<think>\n\n</think>\n\n"
_SPACES = {"text": " ", "bpe": "Ġ", "sentencepiece": "▁", "stripped": ""}
_UNBOUNDED = 256


@dataclass
class Rejected(Exception):
    """A request that the server turns down. Each dialect words it in its own way."""

    message: str
    status: int = 400
    code: str | None = None
    param: str | None = None


@dataclass(frozen=True)
class Step:
    token: str
    logprob: float
    # Every candidate with its reported value, likeliest first.
    top: list[tuple[str, float]]


@dataclass(frozen=True)
class Written:
    steps: list[Step]
    text: str
    finish: str


class Host:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = model.name
        self.quirks = model.quirks
        self.vocabulary = Vocabulary()
        self._draws: Counter[int] = Counter()

    def chat_template(self) -> str:
        system = {
            "kept": "",
            "dropped": "{% set messages = messages | rejectattr('role', 'eq', 'system') | list %}",
            "refused": "{% if messages[0].role == 'system' %}"
            "{{ raise_exception('System role not supported') }}{% endif %}",
        }[self.quirks.system_role]
        switch = "{% if enable_thinking is false %}{{ '" + THINKING_OFF + "' }}{% endif %}"
        return (
            system + ("{{ bos_token }}" if self.quirks.bos else "") + "{% for m in messages %}"
            "{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}"
            "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}"
            + (switch if self.quirks.thinks else "")
            + "{% endif %}"
        )

    def render(self, messages: Sequence[Json], *, prefill: bool, thinking: bool = True) -> str:
        """`prefill`: the last message is the start of the reply."""
        text = self.quirks.bos
        for message in messages[:-1] if prefill else messages:
            if message["role"] == "system" and self.quirks.system_role != "kept":
                if self.quirks.system_role == "refused":
                    raise Rejected("System role not supported")
                continue
            text += f"<|im_start|>{message['role']}\n{self._content(message)}{EOS}\n"
        text += "<|im_start|>assistant\n"
        if self.quirks.thinks and not thinking:
            text += THINKING_OFF
        return text + self._content(messages[-1]) if prefill else text

    def _content(self, message: Json) -> str:
        content = message["content"]
        if isinstance(content, str):
            return content
        return "".join(
            part["text"] if part["type"] == "text" else self._see(part["image_url"]["url"])
            for part in content
        )

    def _see(self, url: str) -> str:
        if not self.quirks.vision:
            raise Rejected("image input is not supported by this model")
        data = base64.b64decode(url.partition(";base64,")[2])
        digest = hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]
        self.model.images[digest] = data
        return f"<|image:{digest}|>"

    def encode(self, prompt: str | Sequence[int], *, special: bool = True) -> list[str]:
        if not isinstance(prompt, str):
            return self.vocabulary.tokens(prompt)
        adds_bos = special and self.quirks.adds_bos and self.quirks.bos
        return [self.quirks.bos, *split(prompt)] if adds_bos else split(prompt)

    def fit(self, tokens: list[str], max_tokens: int | None) -> list[str]:
        limit = self.quirks.context_length
        room = limit - (max_tokens or 0)
        if len(tokens) <= room:
            return tokens
        if self.quirks.overflow == "cut":
            return tokens[-max(room, 1) :]
        raise Rejected(
            f"This model's maximum context length is {limit} tokens. However, you requested "
            f"{len(tokens) + limit - room} tokens.",
            code="context_length_exceeded",
        )

    def depth(self, wanted: int, cap: int | None, param: str = "top_logprobs") -> int:
        if cap is None or wanted <= cap:
            return wanted
        if self.quirks.over_cap == "clamp":
            return cap
        raise Rejected(f"{param} must be less than or equal to {cap}, not {wanted}", param=param)

    def spell(self, token: str) -> str:
        return _SPACES[self.quirks.spelling] + token[1:] if token.startswith(" ") else token

    def score(self, tokens: Sequence[str], start: int = 1) -> list[Step]:
        """The raw logprob of each token from `start` on."""
        steps = []
        for index in range(start, len(tokens)):
            predicted = self.model.predict("".join(tokens[:index]))
            top = [(token, self.model.logprob(predicted, token)) for token in predicted]
            steps.append(Step(tokens[index], self.model.logprob(predicted, tokens[index]), top))
        return steps

    def write(
        self, tokens: Sequence[str], options: Json, max_tokens: int | None, *, row: int = 0
    ) -> Written:
        """`options` holds OpenAI's sampling fields. `row` is the prompt's place in its array."""
        options = {**self.quirks.defaults, **{k: v for k, v in options.items() if v is not None}}
        stops = options.get("stop") or []
        stops = [stops] if isinstance(stops, str) else stops
        self.depth(len(stops), self.quirks.max_stops, "stop")
        prompt, text = "".join(tokens), ""
        chance = self._chance(prompt, options.get("seed"))
        steps: list[Step] = []
        for _ in range(_UNBOUNDED if max_tokens is None or max_tokens < 0 else max_tokens):
            steps.append(self._step(prompt + text, options, chance, row))
            if steps[-1].token == EOS:
                return Written(steps, text, "stop")
            text += steps[-1].token
            if found := [text.index(stop) for stop in stops if stop in text]:
                return Written(steps, text[: min(found)], "stop")
        return Written(steps, text, "length")

    def _chance(self, prompt: str, seed: int | None) -> random.Random:
        """Samples depend on the prompt and how often it was asked, not on the order of arrival."""
        key = zlib.crc32(f"{seed}{prompt}".encode(errors="replace"))
        self._draws[key] += 1
        return random.Random(key + (self._draws[key] << 32))

    def _step(self, text: str, options: Json, chance: random.Random, row: int) -> Step:
        raw = self.model.predict(text)
        if row and self.quirks.batch_drift:
            raw = _tempered(raw, 1 + self.quirks.batch_drift)
        temperature = options.get("temperature", 1.0)
        tempered = _tempered(raw, temperature) if temperature else raw
        kept = _truncated(tempered, options.get("top_k", 0) if temperature else 1, options)
        token = chance.choices(list(kept), list(kept.values()))[0]
        reported = {"no": raw, "temperature": tempered, "all": kept}[self.quirks.post_sampling]
        shift = 15.0 if self.quirks.logits else 0.0
        values = {
            each: math.log(reported[each]) + shift if reported.get(each) else self.quirks.floor
            for each in raw
        }
        return Step(token, values[token], list(values.items()))


def _normalised(weights: Distribution) -> Distribution:
    total = sum(weights.values())
    return {token: weight / total for token, weight in weights.items()}


def _tempered(predicted: Distribution, temperature: float) -> Distribution:
    if temperature == 1:
        return predicted
    most = max(predicted.values())
    return _normalised({token: (p / most) ** (1 / temperature) for token, p in predicted.items()})


def _truncated(predicted: Distribution, top_k: int, options: Json) -> Distribution:
    top_p, least = options.get("top_p", 1.0), options.get("min_p", 0.0) * max(predicted.values())
    ranked = list(predicted.items())[: top_k if top_k > 0 else None]
    before = accumulate((p for _, p in ranked), initial=0.0)
    kept = zip(ranked, before, strict=False)
    return _normalised(
        {token: p for (token, p), sum_ in kept if (top_p >= 1 or sum_ <= top_p) and p >= least}
    )
