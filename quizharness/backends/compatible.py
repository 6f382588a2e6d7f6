"""OpenAI's two routes, completions and chat, as every compatible server has them."""

import base64
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from quizharness.backends import echo
from quizharness.backends.faults import NoLogprobs, Refused
from quizharness.backends.labels import THINK_END, THINK_START, spelled
from quizharness.backends.options import Fields, Options, optional
from quizharness.backends.route import Ask, Route, cost, tries_for
from quizharness.backends.shapes import Generation, Output, parse_output
from quizharness.backends.transport import Json
from quizharness.prompts.prompt import Continuations, Message, Prompt
from quizharness.readings import Likelihoods

# Some servers take no more than this, and none that is only white space.
_FEW_STOPS = 4
# OpenAI's error for a reasoning model that is stopped before it has answered.
_THOUGHTS_CUT = "output limit was reached"
_IMAGE_MARK = re.compile(r"(<image \d+>)")


class CompatibleRoute(Route):
    path: str
    limit_fields: tuple[str, ...] = ("max_tokens",)

    @abstractmethod
    def body(self, prompts: Sequence[Prompt]) -> Json: ...

    @abstractmethod
    def logprob_fields(self, depth: int) -> Fields: ...

    def options(self, prompts: Sequence[Prompt], ask: Ask) -> Options:
        """Where an error names several of them, the earliest gives way."""
        options = optional(self.server.neutral)
        if ask.logprobs:
            options["logprobs"] = [*map(self.logprob_fields, self.server.depths), {}]
        elif stops := prompts[0].stop:
            few = [stop for stop in stops if stop.strip()][:_FEW_STOPS]
            options[f"stop at {stops}"] = [{"stop": stops}, {"stop": few}, {}]
        if ask.samples > 1:
            options |= optional({"n": ask.samples})
        name, temperatures = ("greedy", (0, 0.01)) if ask.greedy else ("sampled", (1,))
        options[name] = [*({"temperature": value} for value in temperatures), {}]
        options["limit"] = [{field: ask.max_tokens} for field in self.limit_fields]
        return options

    def tidy(self, output: Output, prompt: Prompt) -> Output:
        return output

    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        return self.tidy(await self.send(prompts, ask, self.options(prompts, ask)), prompts[0])

    async def send(self, prompts: Sequence[Prompt], ask: Ask, options: Options) -> Output:
        body = {"model": self.server.model, **self.server.fields, **self.body(prompts)}

        def parse(reply: Any) -> Output:
            output = parse_output(reply)
            if ask.samples == 1 and len(output.generations) != len(prompts):
                raise Refused("The reply does not hold one choice for each prompt.")
            if ask.logprobs and self.logprobs and any(map(_lacks_logprobs, output.generations)):
                raise NoLogprobs(output.usage.prompt_tokens)
            return output

        async def send(fields: Fields) -> Output:
            try:
                return await self.transport.post(
                    self.path, {**body, **fields}, parse, cost(prompts, ask), tries_for(prompts)
                )
            except Refused as refusal:
                if _THOUGHTS_CUT not in str(refusal):
                    raise
                return Output((Generation("", "length", thought=True),) * len(prompts))

        return await self.negotiator.send(options, send)


def _lacks_logprobs(generation: Generation) -> bool:
    """Unless it refused, or spent its tokens on hidden thoughts, a reply must have them."""
    excused = generation.finish == "refusal" or generation.starved
    return not excused and not any(step.top for step in generation.steps)


class Completions(CompatibleRoute):
    kind = "raw"
    path = "completions"
    _echo: echo.Echo | None = None

    def body(self, prompts: Sequence[Prompt]) -> Json:
        texts = [self.server.raw_text(prompt) for prompt in prompts]
        return {"prompt": texts[0] if len(texts) == 1 else texts}

    def logprob_fields(self, depth: int) -> Fields:
        return {"logprobs": depth}

    async def can_score(self) -> bool:
        self._echo = await echo.find(self.server) if self.server.echoes else None
        return self._echo is not None

    async def score(self, items: Sequence[Continuations]) -> list[Likelihoods]:
        if self._echo is None:
            return await super().score(items)
        return [await self._echo.score(item) for item in items]


class Chat(CompatibleRoute):
    kind = "chat"
    path = "chat/completions"
    limit_fields = ("max_tokens", "max_completion_tokens")
    # llama-server starts `content` with the prefill.
    repeats_opening = False

    def body(self, prompts: Sequence[Prompt]) -> Json:
        (prompt,) = prompts
        messages = wire_messages(prompt, self.system_role)
        if prompt.opening:
            messages[-1] |= self.server.prefill_marks
        return {"messages": messages}

    def logprob_fields(self, depth: int) -> Fields:
        return {"logprobs": True, "top_logprobs": depth}

    def options(self, prompts: Sequence[Prompt], ask: Ask) -> Options:
        options = optional(self.thinking_off)
        if prompts[0].opening and self.server.prefill_fields:
            options["prefill"] = [self.server.prefill_fields, {}]
        return {**options, **super().options(prompts, ask)}

    def tidy(self, output: Output, prompt: Prompt) -> Output:
        generations = (self._tidy(each, prompt.opening) for each in output.generations)
        return replace(output, generations=tuple(generations))

    def _tidy(self, generation: Generation, opening: str) -> Generation:
        written = "".join(spelled(step.token) for step in generation.steps)
        text = generation.text
        if opening and generation.steps and text.startswith(opening):
            self.repeats_opening |= not written.lstrip().startswith(opening)
        if self.repeats_opening and opening and text.lstrip().startswith(opening.lstrip()):
            text = text.lstrip().removeprefix(opening.lstrip())
        return without_thoughts(replace(generation, text=text))


def without_thoughts(generation: Generation) -> Generation:
    _, ended, answer = generation.text.rpartition(THINK_END)
    if ended:
        return replace(generation, text=answer.lstrip(), thought=True)
    if answer.lstrip().startswith(THINK_START):
        return replace(generation, text="", thought=True)
    return generation


def turns(prompt: Prompt, system_role: bool) -> list[Message]:
    """The messages, with the system prompt moved into the first user turn where it must be."""
    first, *rest = prompt.messages
    if system_role or first.role != "system":
        return [first, *rest]
    user, *rest = rest
    return [replace(user, content=f"{first.content}\n\n{user.content}"), *rest]


def wire_messages(prompt: Prompt, system_role: bool) -> list[Json]:
    messages = [{"role": m.role, "content": _content(m)} for m in turns(prompt, system_role)]
    if prompt.opening:
        messages.append({"role": "assistant", "content": prompt.opening})
    return messages


def _content(message: Message) -> str | list[Json]:
    """Each image stands at its first mark; one with no mark goes before the text."""
    if not message.images:
        return message.content
    unplaced: dict[str, Json] = {}
    for image in message.images:
        if image.problem or not image.data:
            raise Refused(image.problem or f"Image {image.mark} holds no data.")
        uri = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
        unplaced[f"<image {image.mark}>"] = {"type": "image_url", "image_url": {"url": uri}}
    parts: list[Json] = []
    for piece in filter(None, _IMAGE_MARK.split(message.content)):
        if piece in unplaced:
            parts.append(unplaced.pop(piece))
        elif parts and parts[-1]["type"] == "text":
            parts[-1]["text"] += piece
        else:
            parts.append({"type": "text", "text": piece})
    return [*unplaced.values(), *parts]
