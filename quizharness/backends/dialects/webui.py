"""text-generation-webui: a deep list of next-token probabilities for one raw prompt."""

import math
from collections.abc import Sequence
from typing import Any

from quizharness.backends.base import Token
from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.generic import Dialect, fields, text, texts
from quizharness.backends.faults import Refused
from quizharness.backends.route import Ask, LogitsRoute, Route, cost, peeked
from quizharness.backends.shapes import Output, make_step
from quizharness.backends.transport import Json
from quizharness.errors import EndpointError
from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.readings import Likelihoods

_INFO = "internal/model/info"
_DEPTH = 100


class Webui(Dialect):
    name = "webui"
    title = "text-generation-webui"
    sign = (_INFO, "model_name")
    depths = (_DEPTH, 20, 5)
    neutral = fields(top_p=1, top_k=0, min_p=0, repetition_penalty=1)
    thinking_off = fields(enable_thinking=False)
    prefill_fields = fields(continue_=True)
    # It runs an array's prompts one after another.
    array_size = 1
    most_samples = 1
    concurrency = 2

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        # Older versions list made-up OpenAI names.
        info = await self.look_up(_INFO)
        if info and text(info.get("model_name")) in ("", "None"):
            raise EndpointError(f"{self.facts.url} has no model loaded. Load one, then run again.")
        self.choose([{"id": info["model_name"]}] if info else listed, wanted)
        self.identify(loras=info.get("lora_names") or None)
        self.note(details=texts({"loader": info.get("loader")}))
        await self.find_bos()

    def routes(self) -> list[Route]:
        return [Logits(self), Completions(self), Chat(self)]

    def learn(self, output: Output) -> None:
        """Its replies name the loaded model, which is known already."""

    async def tokenize(self, text: str, *, special: bool) -> list[Token]:
        tokens = await self._encode(text)
        # It always adds what the tokenizer adds, which is all that it gives for no text.
        return tokens if special else tokens[len(await self._encode("")) :]

    async def _encode(self, text: str) -> list[Token]:
        return await self.transport.post(
            "internal/encode",
            {"text": text},
            lambda reply: [Token(int(number), "") for number in reply["tokens"]],
        )


class Logits(LogitsRoute):
    kind = "raw"

    def __init__(self, server: Dialect) -> None:
        super().__init__(server)
        self._completions = Completions(server)

    async def peek(self, prompts: Sequence[Prompt]) -> Output:
        if len(prompts) > 1:
            raise Refused("The logits route takes one prompt.")
        prompt = self.server.raw_text(prompts[0])
        body = {"prompt": prompt, "use_samplers": False, "top_logits": _DEPTH}
        return await self.transport.post("internal/logits", body, _parse, cost(prompts, Ask(1)))

    async def write(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        return await self._completions.generate(prompts, ask)

    async def can_score(self) -> bool:
        return await self._completions.can_score()

    async def score(self, items: Sequence[Continuations]) -> list[Likelihoods]:
        return await self._completions.score(items)


def _parse(reply: Any) -> Output:
    if isinstance(reply, list):
        raise Refused(str(reply[0])[:200])
    # The published schema has a wrapper that the real replies lack.
    listed = reply["logits"] if isinstance(reply.get("logits"), dict) else reply
    if not listed or not all(0 <= value <= 1.001 for value in listed.values()):
        raise Refused("The logits route gave values that are not probabilities.")
    entries = [(token, math.log(value)) for token, value in listed.items() if value > 0]
    return Output((peeked(make_step("", entries)),))
