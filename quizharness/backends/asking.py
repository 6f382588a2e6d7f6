"""Getting a reading or a reply from a route, past any thoughts and any lead-in."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from quizharness.backends import labels
from quizharness.backends.cuts import CutGuard
from quizharness.backends.faults import Doubtful, NoLogprobs, Refused, TooLong
from quizharness.backends.route import Ask, Route, size
from quizharness.backends.shapes import Generation, Output, Step, total
from quizharness.blocking import all_of
from quizharness.prompts.prompt import Prompt
from quizharness.readings import Failure, Logprobs, Replies, Reply, Usage

log = logging.getLogger("quizharness")

# Enough for "The correct answer is: **(B" and a word after it.
LEAD_IN_TOKENS = 16
_DRAWS = 4
_THINKING_TOKENS = 8192
# Where a server may cut the prompt to make that room.
_CAUTIOUS_THINKING_TOKENS = 2048


class Asker:
    def __init__(self, route: Route, guard: CutGuard | None = None) -> None:
        self.route = route
        self._guard = guard

    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        route = self.route
        may_think = route.kind == "chat" and not prompts[0].opening
        allowed = may_think and route.thinks
        output = await (self._think(prompts[0], ask) if allowed else self._whole(prompts, ask))
        if may_think and not allowed and any(each.starved for each in output.generations):
            again = await self._think(prompts[0], ask)
            route.thinks = any(each.thought or each.text for each in again.generations)
            output = replace(again, usage=again.usage + Usage(0, output.usage.completion_tokens))
        return output

    async def _whole(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        if self._guard is None:
            return await self.route.generate(prompts, ask)
        try:
            output = await self.route.generate(prompts, ask)
        except NoLogprobs as fault:
            # A model often has nothing to say to a prompt that was cut, and then that is the news.
            await self._guard.check(prompts, fault.prompt_tokens, ask.max_tokens)
            raise
        await self._guard.check(prompts, output.usage.prompt_tokens, ask.max_tokens)
        return output

    async def _think(self, prompt: Prompt, ask: Ask) -> Output:
        """Ask with room to think, or with as much of it as the context leaves."""
        room = _CAUTIOUS_THINKING_TOKENS if self.route.server.may_cut else _THINKING_TOKENS
        if context := self.route.server.facts.context_length:
            room = max(0, min(room, context - size(prompt) // 2 - ask.max_tokens))
        while True:
            try:
                roomy = replace(ask, max_tokens=ask.max_tokens + room)
                return await self._whole([prompt], roomy)
            except Refused as refusal:
                if room < 512 or not (isinstance(refusal, TooLong) or "_tokens" in str(refusal)):
                    raise
                room //= 2

    async def read(self, prompts: Sequence[Prompt]) -> list[Logprobs | Failure]:
        opened = self.route.kind == "raw" or bool(prompts[0].opening)
        tokens = 1 if opened else LEAD_IN_TOKENS
        whole = self.route.exact or await self._labels_are_tokens(prompts)
        ask = Ask(tokens, greedy=self.route.reads_greedily, logprobs=True)
        output = await self.generate(prompts, ask)
        shares = share_out(output.usage, prompts)
        results: list[Logprobs | Failure] = []
        for prompt, generation, usage in zip(prompts, output.generations, shares, strict=True):
            try:
                steps, usage = await self._answer_steps(prompt, generation, usage, opened)
                results.append(labels.read(steps, prompt, whole, usage))
            except Refused as refusal:
                results.append(Failure(str(refusal), isinstance(refusal, TooLong), usage))
        return results

    async def _labels_are_tokens(self, prompts: Sequence[Prompt]) -> bool:
        """Ask the tokenizer, if there is one, about labels that could take several tokens."""
        server = self.route.server
        if server.has_tokenizer:
            shown = {label for prompt in prompts for label in prompt.labels}
            await server.vocabulary.name([label for label in shown if len(label.encode()) > 1])
        return server.has_tokenizer

    async def _answer_steps(
        self, prompt: Prompt, generation: Generation, usage: Usage, opened: bool
    ) -> tuple[Sequence[Step], Usage]:
        steps, greedy = labels.answer_steps(generation), self.route.reads_greedily
        # An opened prompt was given one token. A sampled reply may have missed the likely lead-in.
        for _ in range(int(opened) if greedy else _DRAWS):
            place = steps[labels.label_place(steps, prompt) or 0] if steps else None
            if place is None or labels.fault_in(place) or not self._leads_on(place, prompt):
                break
            ask = Ask(LEAD_IN_TOKENS, greedy, logprobs=True)
            thinks = labels.spelled(place.top[0][0]) == labels.THINK_START
            output = await (self._think(prompt, ask) if thinks else self.generate([prompt], ask))
            usage += output.usage
            steps = labels.answer_steps(output.generations[0]) or steps
        if steps:
            return steps, usage
        if generation.finish == "refusal":
            raise Refused(f"The server refused to answer. {generation.text}".strip())
        if generation.thought and not generation.text:
            raise Refused("The model was still thinking when it ran out of tokens.")
        raise Doubtful("The reply holds no logprobs for its answer.")

    def _leads_on(self, step: Step, prompt: Prompt) -> bool:
        # Beside named tokens a server may list only the one that it drew, and not the likeliest.
        unseen = self.route.exact and not self.route.reads_greedily and total(step.top) < 0.5
        return unseen or labels.leads_in(step, prompt)

    async def write(self, prompts: Sequence[Prompt], max_tokens: int) -> list[Replies]:
        output = await self.generate(prompts, Ask(max_tokens, greedy=True))
        if self.route.negotiator.refusals.pop("greedy", None):
            log.warning("This model refuses temperature 0, so its replies vary from run to run.")
        shares = share_out(output.usage, prompts)
        return [
            Replies((_reply(generation, prompt),), usage)
            for prompt, generation, usage in zip(prompts, output.generations, shares, strict=True)
        ]

    async def sample(self, prompt: Prompt, max_tokens: int, samples: int) -> Replies:
        server = self.route.server
        replies: list[Reply] = []
        usage = Usage()
        while (missing := samples - len(replies)) > 0:
            most = server.most_samples
            counts = [min(most, missing - done) for done in range(0, missing, most)]
            asks = [Ask(max_tokens, samples=count) for count in counts]
            outputs = await all_of(self.generate([prompt], ask) for ask in asks)
            for count, output in zip(counts, outputs, strict=True):
                if len(output.generations) < count:
                    server.most_samples = len(output.generations)
                replies += [_reply(each, prompt) for each in output.generations[:count]]
                usage += output.usage
        return Replies(tuple(replies), usage)


def _reply(generation: Generation, prompt: Prompt) -> Reply:
    """Servers take few stop strings or none, so all of them are applied here."""
    text = generation.text
    ends = [text.index(stop) for stop in prompt.stop if stop and stop in text]
    if ends and generation.finish != "refusal":
        return Reply(text[: min(ends)], "stop")
    return Reply(text, generation.finish)


def share_out(usage: Usage, prompts: Sequence[Prompt]) -> list[Usage]:
    """An array's counts divided among its prompts, so that the parts add up to the whole."""
    if len(prompts) == 1:
        return [usage]
    sizes = [size(prompt) + 1 for prompt in prompts]
    read = _divide(usage.prompt_tokens, sizes)
    written = _divide(usage.completion_tokens, [1] * len(prompts))
    return list(map(Usage, read, written))


def _divide(amount: int, weights: Sequence[int]) -> list[int]:
    parts, left = [], sum(weights)
    for weight in weights:
        parts.append(amount * weight // left)
        amount, left = amount - parts[-1], left - weight
    return parts
