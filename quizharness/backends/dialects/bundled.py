"""Our own server: exact logprobs of named tokens, for many prompts at once."""

from collections.abc import Sequence
from typing import Any

from quizharness.backends.base import Token
from quizharness.backends.compatible import Chat, Completions, wire_messages
from quizharness.backends.dialects.generic import Dialect, fields, texts
from quizharness.backends.labels import no_single_token, spellings
from quizharness.backends.route import (
    Ask,
    LogitsRoute,
    Route,
    cost,
    joined,
    peeked,
    scoring_cost,
    tries_for,
)
from quizharness.backends.shapes import Output, make_step, usage_of
from quizharness.backends.transport import Json
from quizharness.blocking import all_of
from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.readings import Likelihoods, Usage

_TOP = 5
_IMAGE_BATCH = 16


class Bundled(Dialect):
    name = "quizharness"
    title = "the bundled server"
    owner = "quizharness"
    neutral = fields()
    thinking_off = fields(chat_template_kwargs={"enable_thinking": False})
    greedy_is_neutral = True
    may_cut = False
    scores_in_batches = True
    array_size = 64
    takes_arrays = True
    most_samples = 64
    concurrency = 4

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        await self.transport.get("internal/model/info", lambda info: self._adopt(info, wanted))
        # It works through its queue in order, and its death closes the connection.
        self.transport.timeout = None

    def _adopt(self, info: Json, wanted: str | None) -> None:
        self.choose([{"id": info["model_name"], "root": info["name"]}], wanted)
        self.adds_bos = info["adds_bos"]
        self.array_size = min(self.array_size, info["max_prompts"])
        self.note(
            full_name=info["name"],
            vision=info["vision"],
            context_length=info["context_length"],
            chat_template=info["chat_template"],
            base_model=not info["chat_template"],
            bos_token=info["bos_token"] or "",
            eos_token=info["eos_token"] or "",
            control_tokens=tuple(info["control_tokens"]),
            identity=texts({key: info[key] for key in ("revision", "fingerprint", "dtype")}),
            details=texts(
                {"device": info["device"], "parameters": info["parameters"], **info["versions"]}
            ),
        )

    def routes(self) -> list[Route]:
        return [Raw(self)] if self.facts.base_model else [Raw(self), Messages(self)]

    def one_bos(self, text: str) -> str:
        """It adds a BOS only where the text has none."""
        return text

    def learn(self, output: Output) -> None:
        """Its fingerprint says all that a reply could."""

    async def tokenize(self, text: str, *, special: bool) -> list[Token]:
        return await self.transport.post(
            "/tokenize",
            {"prompt": text, "add_special_tokens": special},
            lambda reply: list(map(Token, reply["tokens"], reply["pieces"])),
        )


class _Logits(LogitsRoute):
    exact = True

    async def peek(self, prompts: Sequence[Prompt]) -> Output:
        labels = dict.fromkeys(label for prompt in prompts for label in prompt.labels)
        tokens = [token for label in labels for token in spellings(label)] or ["A"]

        def parse(reply: Any) -> Output:
            generations = []
            for prompt, result in zip(prompts, reply["results"], strict=True):
                named = dict(zip(tokens, result["logprobs"], strict=True))
                for label in prompt.labels:
                    if all(named[token] is None for token in spellings(label)):
                        raise no_single_token(label)
                others = [(token, value) for token, value in result["top"] if token not in named]
                generations.append(peeked(make_step("", [*named.items(), *others])))
            return Output(tuple(generations), usage_of(reply))

        body = {
            "prompts": [self._wire(prompt) for prompt in prompts],
            "tokens": tokens,
            "top": _TOP,
        }
        return await self.transport.post(
            "logits", body, parse, cost(prompts, Ask(1)), tries_for(prompts)
        )

    def _wire(self, prompt: Prompt) -> str | Json:
        if self.kind == "raw":
            return self.server.raw_text(prompt)
        return {"messages": wire_messages(prompt, self.system_role)}


class Raw(_Logits):
    kind = "raw"

    def __init__(self, server: Dialect) -> None:
        super().__init__(server)
        self._completions = Completions(server)

    async def write(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        return await self._completions.generate(prompts, ask)

    async def can_score(self) -> bool:
        return True

    async def score(self, items: Sequence[Continuations]) -> list[Likelihoods]:
        def parse(reply: Any) -> list[Likelihoods]:
            return [
                Likelihoods(
                    tuple(map(float, result["logprobs"])),
                    tuple(result["tokens"]),
                    Usage(result["prompt_tokens"]),
                )
                for _, result in zip(items, reply["results"], strict=True)
            ]

        body = {"items": [{"context": i.context, "continuations": i.texts} for i in items]}
        return await self.transport.post(
            "likelihoods", body, parse, scoring_cost(items), tries_for(items)
        )


class Messages(_Logits):
    kind = "chat"

    def __init__(self, server: Dialect) -> None:
        super().__init__(server)
        self.prefill = True
        # A question's orders share its images, but only within one request.
        self.batch_size = _IMAGE_BATCH
        self._chat = Chat(server)

    async def write(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        self._chat.system_role = self.system_role
        return joined(await all_of(self._chat.generate([prompt], ask) for prompt in prompts))
