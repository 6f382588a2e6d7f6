"""The likelihood of given text, from a completions route that echoes its prompt with logprobs."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from quizharness.backends.faults import Denied, Doubtful, Refused, Transient
from quizharness.backends.labels import spelled
from quizharness.backends.meter import CHARACTERS_PER_TOKEN
from quizharness.backends.shapes import SENTINEL, usage_of
from quizharness.blocking import all_of
from quizharness.prompts.prompt import Continuations
from quizharness.readings import Likelihoods, Usage

if TYPE_CHECKING:
    from quizharness.backends.dialects.generic import Dialect

_SAMPLE = "The quick brown fox jumps"


@dataclass(frozen=True, slots=True)
class _Echoed:
    tokens: list[str]
    values: list[float | None]
    usage: Usage


@dataclass(frozen=True, slots=True)
class Echo:
    server: "Dialect"
    # 0 where that is allowed.
    max_tokens: int

    async def score(self, item: Continuations) -> Likelihoods:
        context = item.context
        if isinstance(context, str):
            wholes = [self.server.one_bos(f"{context}{text}") for text in item.texts]
            # A space that ends the context belongs to the next word's token.
            head, *echoes = await all_of(
                map(self.ask, [self.server.one_bos(context.rstrip()), *wholes])
            )
            if any(echo.tokens[: len(head.tokens)] != head.tokens for echo in echoes):
                raise Refused(
                    "An option's text does not begin on a token boundary, or the server cut the "
                    "prompt, so its likelihood cannot be read."
                )
            tails = [echo.values[len(head.tokens) :] for echo in echoes]
            usage = head.usage
        else:
            echoes = await all_of(self.ask([*context, *text]) for text in item.texts)
            pairs = list(zip(echoes, item.texts, strict=True))
            if any(len(echo.values) != len(context) + len(text) for echo, text in pairs):
                raise Refused("The server did not echo exactly the tokens that it was sent.")
            tails = [echo.values[len(context) :] for echo in echoes]
            usage = Usage()
        return Likelihoods(
            tuple(map(_sum, tails)),
            tuple(map(len, tails)),
            sum((echo.usage for echo in echoes), usage),
        )

    async def ask(self, prompt: str | list[Any]) -> _Echoed:
        server = self.server
        body = {"model": server.model, "prompt": prompt, "max_tokens": self.max_tokens}
        body |= {"echo": True, "logprobs": 1, "temperature": 1, **server.fields}
        cost = len(prompt) // (CHARACTERS_PER_TOKEN if isinstance(prompt, str) else 1) + 1
        return await server.transport.post("completions", body, self._parse, cost)

    def _parse(self, reply: Any) -> _Echoed:
        logprobs = reply["choices"][0].get("logprobs") or {}
        if not logprobs.get("tokens"):
            raise Refused("The reply holds no logprobs for the prompt.")
        tokens, values, usage = logprobs["tokens"], logprobs["token_logprobs"], usage_of(reply)
        if len(tokens) != len(values):
            raise Doubtful("The reply does not hold one logprob for each token.")
        # A server may leave out the token that it generated, if that ends the text.
        whole = len(tokens) == usage.prompt_tokens
        end = len(tokens) if whole else len(tokens) - self.max_tokens
        return _Echoed(tokens[:end], values[:end], usage)


def _sum(values: list[float | None]) -> float:
    known = [v for v in values if isinstance(v, int | float) and SENTINEL < v <= 1e-3]
    if not known or len(known) != len(values):
        raise Refused("The server gave no usable logprob for a token of the text.")
    return math.fsum(known)


async def find(server: "Dialect") -> Echo | None:
    """An echo works if it spells out the prompt, no more and no less, with real values."""
    for max_tokens in (0, 1):
        echo = Echo(server, max_tokens)
        try:
            echoed = await echo.ask(_SAMPLE)
            likelihood = _sum(echoed.values[1:])
        except Refused:
            continue
        except (Transient, Denied):
            return None
        letters = "".join("".join(map(spelled, echoed.tokens)).split())
        if letters.endswith(_SAMPLE.replace(" ", "")) and likelihood < 0:
            return echo
    return None
