"""vLLM: the logprobs of named tokens where it is recent enough, and a top-20 where not."""

from collections.abc import Sequence
from dataclasses import replace

from quizharness.backends.base import Token
from quizharness.backends.compatible import Chat, CompatibleRoute, Completions
from quizharness.backends.dialects.generic import KNOWN_BOS, Dialect, fields, text
from quizharness.backends.faults import Doubtful, Refused
from quizharness.backends.options import Options
from quizharness.backends.route import Ask, Route
from quizharness.backends.shapes import Output, Step
from quizharness.backends.transport import Json
from quizharness.prompts.prompt import Prompt

# Nothing would write these as an answer, so a server that lists them does so because it was asked.
UNLIKELY_LABELS = ("Z", "q")
_ID_PREFIX = "token_id:"
_SPELLED_OUT = 5


class Vllm(Dialect):
    name = "vllm"
    title = "vLLM"
    owner = "vllm"
    # A model's generation_config.json may change any default.
    neutral = fields(top_p=1, top_k=-1, min_p=0, repetition_penalty=1)
    thinking_off = fields(chat_template_kwargs={"enable_thinking": False, "thinking": False})
    may_cut = False
    array_size = 16
    takes_arrays = True
    most_samples = 64
    concurrency = 32
    # bfloat16 logits move in steps of 1/8 as the batch around them changes.
    jitter = 0.4

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        await super().inspect(listed, wanted)
        self._texts: dict[int, str] = {}
        await self.describe()
        await self.find_bos()
        if self.adds_bos is False and not self.facts.bos_token:
            await self._find_template_bos()

    async def describe(self) -> None:
        # Present only with --enable-tokenizer-info-endpoint.
        info = await self.look_up("/tokenizer_info")
        self.note(
            chat_template=text(info.get("chat_template")) or None,
            bos_token=text(info.get("bos_token")),
            eos_token=text(info.get("eos_token")),
        )

    async def _find_template_bos(self) -> None:
        """Some models get their BOS from the chat template alone."""
        messages = [{"role": "user", "content": "a"}]
        chat = await self.look_up("/tokenize", {"model": self.model, "messages": messages})
        if chat.get("tokens") and (first := await self.spell(chat["tokens"][0])) in KNOWN_BOS:
            self.note(bos_token=first)

    def routes(self) -> list[Route]:
        if not self.has_tokenizer:
            return [Completions(self), Chat(self)]
        return [_NamedCompletions(self), Completions(self), _NamedChat(self), Chat(self)]

    async def tokenize(self, text: str, *, special: bool) -> list[Token]:
        def parse(reply: Json) -> list[Token]:
            pieces = reply.get("token_strs") or [""] * len(reply["tokens"])
            return list(map(Token, reply["tokens"], pieces))

        body = {"model": self.model, "prompt": text, "add_special_tokens": special}
        return await self.transport.post("/tokenize", body | {"return_token_strs": True}, parse)

    async def spell(self, token: int) -> str:
        if token not in self._texts:
            body = {"model": self.model, "tokens": [token], "skip_special_tokens": False}
            try:
                self._texts[token] = await self.transport.post(
                    "/detokenize", body, lambda reply: text(reply.get("prompt", reply.get("text")))
                )
            except Refused:
                self._texts[token] = ""
        return self._texts[token]


class _Named(CompatibleRoute):
    """Asks by id, since as text "▁A" and "A" can collide and one of them be lost."""

    server: Vllm
    _tried = False

    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        labels = list(dict.fromkeys(label for prompt in prompts for label in prompt.labels))
        if not (ask.logprobs and labels):
            return await super().generate(prompts, ask)
        if not self._tried:
            self.exact = await self._honours_names(prompts, [*labels, *UNLIKELY_LABELS])
            self._tried = True
        named = await self.server.vocabulary.name(labels)
        output = await self._generate(prompts, ask, named, self.exact)
        if self.exact and not _lists_all(output, named):
            raise Doubtful("The server left out a token that it was asked for.")
        return output

    async def _honours_names(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> bool:
        try:
            named = await self.server.vocabulary.name(labels)
            output = await self._generate(prompts, Ask(1, logprobs=True), named, by_name=True)
        except Refused:
            return False
        return bool(output.generations[0].steps) and _lists_all(output, named)

    async def _generate(
        self, prompts: Sequence[Prompt], ask: Ask, named: dict[int, str], by_name: bool
    ) -> Output:
        options: Options = {"ids": [{"return_tokens_as_token_ids": True}, {}]}
        options = {**options, **self.options(prompts, ask)}
        if by_name:
            # Some versions want the depth to equal the count of ids, and others cap it.
            depths = dict.fromkeys((len(named), min(len(named), self.server.depths[0])))
            forms = [{**self.logprob_fields(d), "logprob_token_ids": list(named)} for d in depths]
            options = {name: forms for name, forms in options.items() if name != "logprobs"}
            options = {**options, f"{len(named)} ids": forms}
        output = await self.send(prompts, ask, options)
        generations = [
            replace(each, steps=tuple([await self._spell(step, named) for step in each.steps]))
            for each in output.generations
        ]
        return self.tidy(replace(output, generations=tuple(generations)), prompts[0])

    async def _spell(self, step: Step, named: dict[int, str]) -> Step:
        async def spell(token: str, needed: bool) -> str:
            number = token.removeprefix(_ID_PREFIX)
            if number == token or not number.isdecimal():
                return token
            if int(number) in named:
                return named[int(number)]
            return (await self.server.spell(int(number)) if needed else "") or token

        top = [
            (await spell(token, rank < _SPELLED_OUT or token == step.token), value)
            for rank, (token, value) in enumerate(step.top)
        ]
        vanishing = tuple([await spell(token, False) for token in step.vanishing])
        return Step(await spell(step.token, True), tuple(top), vanishing)


def _lists_all(output: Output, named: dict[int, str]) -> bool:
    return all(
        {spelling.strip() for spelling in named.values()} <= step.listed()
        for generation in output.generations
        for step in generation.steps
    )


class _NamedCompletions(_Named, Completions):
    pass


class _NamedChat(_Named, Chat):
    pass
