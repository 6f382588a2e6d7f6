"""text-generation-webui's logits route, which other servers have copied."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from quizharness.backends.compatible import Completions
from quizharness.backends.faults import Refused
from quizharness.backends.route import Ask, LogitsRoute, cost, peeked
from quizharness.backends.shapes import Output, make_step
from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.readings import Likelihoods

if TYPE_CHECKING:
    from quizharness.backends.dialects.generic import Dialect

DEPTH = 100


class Logits(LogitsRoute):
    kind = "raw"

    def __init__(self, server: "Dialect") -> None:
        super().__init__(server)
        self._completions = Completions(server)

    async def peek(self, prompts: Sequence[Prompt]) -> Output:
        if len(prompts) > 1:
            raise Refused("The logits route takes one prompt.")
        prompt = self.server.raw_text(prompts[0])
        body = {"prompt": prompt, "use_samplers": False, "top_logits": DEPTH}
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
