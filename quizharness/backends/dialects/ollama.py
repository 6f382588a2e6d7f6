"""Ollama: only its own route takes a raw prompt, for /v1/completions applies a template."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from quizharness.backends.compatible import Chat, turns, without_thoughts
from quizharness.backends.dialects.generic import Dialect, fields, series, table, text, texts
from quizharness.backends.faults import Refused
from quizharness.backends.labels import THINK_END, THINK_START
from quizharness.backends.route import Ask, Route, cost
from quizharness.backends.shapes import Generation, Output, clean, finish_of, parse_steps, usage_of
from quizharness.backends.transport import Json
from quizharness.prompts.prompt import Prompt

_CONTROL_TOKEN = 3
# Any token is about as likely as any other at this temperature.
_HOT = 100


class Ollama(Dialect):
    name = "ollama"
    title = "Ollama"
    sign = ("/api/version", "version")
    depths = (20, 5)
    thinking_off = fields(reasoning_effort="none")
    prefill_fields = fields()
    array_size = 1
    most_samples = 1
    concurrency = 4

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        self.choose(listed, wanted)
        # Its `template` is written for Go, and is no use as a Jinja one.
        shown = await self.look_up("/api/show", {"model": self.model, "verbose": True})
        abilities = series(shown.get("capabilities"))
        self.note(
            vision="vision" in abilities if abilities else None,
            details=texts({"quantization": table(shown.get("details")).get("quantization_level")}),
        )
        self._read_tokenizer(table(shown.get("model_info")))
        for entry in series((await self.look_up("/api/tags")).get("models")):
            if table(entry).get("name") == self.model:
                self.identify(digest=entry.get("digest"))

    def _read_tokenizer(self, info: Json) -> None:
        def get(key: str) -> Any:
            return info.get(f"tokenizer.ggml.{key}")

        self.adds_bos = get("add_bos_token")
        tokens = dict(enumerate(series(get("tokens"))))
        kinds = zip(tokens.values(), series(get("token_type")), strict=False)
        self.note(
            bos_token=text(tokens.get(get("bos_token_id"))),
            eos_token=text(tokens.get(get("eos_token_id"))),
            control_tokens=tuple(token for token, kind in kinds if kind == _CONTROL_TOKEN),
        )

    def routes(self) -> list[Route]:
        return [_Generate(self), _Rendered(self), Chat(self)]


class _Generate(Route):
    kind: Literal["raw", "chat"] = "raw"

    async def text(self, prompt: Prompt) -> str:
        return self.server.raw_text(prompt)

    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        (prompt,) = prompts
        options = {"top_p": 1, "top_k": 0, "min_p": 0, "repeat_penalty": 1}
        options |= {"num_predict": ask.max_tokens, "temperature": 1 - ask.greedy}
        body: Json = {"model": self.server.model, "prompt": await self.text(prompt)}
        body |= {"raw": True, "stream": False, "truncate": False}
        if not ask.logprobs:
            stop = {"stop": list(prompt.stop)} if prompt.stop else {}
            return await self._post(body | {"options": options | stop}, prompts, ask)
        body |= {"logprobs": True, "top_logprobs": self.server.depths[0]}
        output = await self._post(body | {"options": options}, prompts, ask)
        (generation,) = output.generations
        if generation.steps or generation.text:
            return output
        # It lists nothing for a token that ends the text. Its values come before the temperature,
        # so another token is drawn to get them.
        hot = options | {"num_predict": 1, "temperature": _HOT}
        return await self._post(body | {"options": hot}, prompts, ask)

    async def _post(self, body: Json, prompts: Sequence[Prompt], ask: Ask) -> Output:
        return await self.transport.post("/api/generate", body, _parse, cost(prompts, ask))


def _parse(reply: Json) -> Output:
    finish, steps = finish_of(reply.get("done_reason")), parse_steps(reply.get("logprobs"))
    return Output((Generation(clean(reply["response"]), finish, steps),), usage_of(reply))


class _Rendered(_Generate):
    """Most of its templates close a prefill, so it is asked for the markup, and we append."""

    kind = "chat"
    carries_images = False

    def __init__(self, server: Dialect) -> None:
        super().__init__(server)
        self.prefill = True

    async def text(self, prompt: Prompt) -> str:
        messages = [{"role": m.role, "content": m.content} for m in turns(prompt, self.system_role)]
        body = {"model": self.server.model, "messages": messages, "_debug_render_only": True}
        # A version that does not know the field would write a whole reply.
        body |= {"stream": False, "think": False, "truncate": False, "options": {"num_predict": 1}}
        markup = await self.transport.post("/api/chat", body, _markup)
        if markup.rstrip().endswith(THINK_START):
            markup += f"\n{THINK_END}\n\n"
        return self.server.one_bos(markup) + prompt.opening

    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        output = await super().generate(prompts, ask)
        return replace(output, generations=tuple(map(without_thoughts, output.generations)))


def _markup(reply: Json) -> str:
    if markup := text(table(reply.get("_debug_info")).get("rendered_template")):
        return markup
    raise Refused("This version does not show the prompt that it renders.")
