"""One way of putting prompts to a server. The probe finds out what each is good for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from quizharness.backends import labels
from quizharness.backends.faults import Refused
from quizharness.backends.meter import CHARACTERS_PER_TOKEN
from quizharness.backends.options import Negotiator
from quizharness.backends.retries import QUICK_TRIES, TRIES
from quizharness.backends.shapes import Generation, Output, Step
from quizharness.blocking import all_of
from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.readings import Likelihoods, Usage

if TYPE_CHECKING:
    from quizharness.backends.dialects.generic import Dialect

_MOST_FOLLOWED = 8


@dataclass(frozen=True, slots=True)
class Ask:
    max_tokens: int
    # Otherwise at temperature 1 with no truncation, which leaves any server's logprobs as they are.
    greedy: bool = False
    logprobs: bool = False
    # More than one only for a single prompt. A server may give fewer.
    samples: int = 1


class Route(ABC):
    kind: Literal["raw", "chat"]
    # Whether the labels are asked for by name, rather than looked for in a top-k list.
    exact = False
    carries_images = True

    def __init__(self, server: "Dialect") -> None:
        self.server = server
        self.transport = server.transport
        self.negotiator = Negotiator()
        # The rest is what the probe has seen.
        self.batch_size = 1
        self.logprobs = False
        # Whether temperature 0 leaves the logprobs as they are.
        self.reads_greedily = False
        self.prefill = self.kind == "raw"
        self.system_role = True
        self.thinks = False
        self.thinking_off = dict(server.thinking_off)

    @abstractmethod
    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        """A generation for each prompt, in order; or for each sample of a single prompt."""

    async def score(self, items: Sequence[Continuations]) -> list[Likelihoods]:
        raise Refused("This server does not give the logprobs of a prompt's own tokens.")

    async def can_score(self) -> bool:
        return False


class LogitsRoute(Route):
    """For a server that gives the next token's distribution without generating anything."""

    @abstractmethod
    async def peek(self, prompts: Sequence[Prompt]) -> Output:
        """One step for each prompt."""

    @abstractmethod
    async def write(self, prompts: Sequence[Prompt], ask: Ask) -> Output: ...

    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        if not ask.logprobs:
            return await self.write(prompts, ask)
        output = await self.peek(prompts)
        if ask.max_tokens == 1:
            return output
        # Thoughts are too long to follow in this way.
        most = min(ask.max_tokens, _MOST_FOLLOWED)
        starts = zip(prompts, output.generations, strict=True)
        followed = joined(await all_of(self._follow(*pair, most) for pair in starts))
        return replace(followed, usage=output.usage + followed.usage)

    async def _follow(self, prompt: Prompt, start: Generation, max_tokens: int) -> Output:
        """Only a lead-in is worth going on with, a token at a time."""
        steps, text, usage = start.steps, start.text, Usage()
        while (
            len(steps) < max_tokens
            and steps[-1].token
            and labels.begins_lead_in(text)
            and labels.label_place(steps, prompt) is None
        ):
            further = await self.peek([continued(prompt, text)])
            steps, usage = steps + further.generations[0].steps, usage + further.usage
            text += further.generations[0].text
        return Output((Generation(text, "length", steps),), usage)


def joined(outputs: Sequence[Output]) -> Output:
    return Output(
        tuple(generation for output in outputs for generation in output.generations),
        sum((output.usage for output in outputs), Usage()),
    )


def peeked(step: Step) -> Generation:
    """A distribution as the one-token generation that it would give greedily."""
    token = step.top[0][0] if step.top else ""
    return Generation(labels.spelled(token), "length", (replace(step, token=token),))


def continued(prompt: Prompt, text: str) -> Prompt:
    longer = None if prompt.text is None else prompt.text + text
    return replace(prompt, opening=prompt.opening + text, text=longer)


def size(prompt: Prompt) -> int:
    if prompt.text is not None:
        return len(prompt.text)
    return sum(len(message.content) for message in prompt.messages) + len(prompt.opening)


def cost(prompts: Sequence[Prompt], ask: Ask) -> int:
    written = ask.max_tokens * ask.samples * len(prompts)
    return sum(map(size, prompts)) // CHARACTERS_PER_TOKEN + written


def scoring_cost(items: Sequence[Continuations]) -> int:
    return sum(
        (len(item.context) + sum(map(len, item.texts)))
        // (CHARACTERS_PER_TOKEN if isinstance(item.context, str) else 1)
        + 1
        for item in items
    )


def tries_for(batch: Sequence[object]) -> int:
    """An array that keeps failing is soon split, in case one prompt is to blame."""
    return TRIES if len(batch) == 1 else QUICK_TRIES
