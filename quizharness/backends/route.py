"""One way of putting prompts to a server. The probe finds out what each is good for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from quizharness.backends import labels
from quizharness.backends.faults import Refused
from quizharness.backends.meter import CHARACTERS_PER_TOKEN
from quizharness.backends.options import Negotiator
from quizharness.backends.shapes import Generation, Output, Step
from quizharness.backends.transport import QUICK_TRIES, TRIES
from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.readings import Likelihoods

if TYPE_CHECKING:
    from quizharness.backends.dialects.generic import Dialect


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
        # Only a lead-in is worth following, a token at a time.
        (prompt,), steps, usage = prompts, output.generations[0].steps, output.usage
        text = labels.spelled(steps[0].token)
        while (
            len(steps) < ask.max_tokens
            and steps[-1].token
            and labels.is_lead_in(text)
            and labels.label_place(steps, prompt) is None
        ):
            further = await self.peek([continued(prompt, text)])
            steps, usage = steps + further.generations[0].steps, usage + further.usage
            text += labels.spelled(steps[-1].token)
        return Output((Generation(text, "length", steps),), usage)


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


def tries_for(batch: Sequence[object]) -> int:
    """An array that keeps failing is soon split, in case one prompt is to blame."""
    return TRIES if len(batch) == 1 else QUICK_TRIES
