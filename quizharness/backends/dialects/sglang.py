"""SGLang: its own /generate route gives named tokens' logprobs beside a top-k."""

from collections.abc import Sequence
from typing import Any

from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.generic import Dialect, text
from quizharness.backends.dialects.vllm import Vllm
from quizharness.backends.faults import Doubtful
from quizharness.backends.route import Ask, Route, cost, tries_for
from quizharness.backends.shapes import Generation, Output, clean, finish_of, make_step, usage_of
from quizharness.backends.transport import Json
from quizharness.prompts.prompt import Prompt

_TOP_BESIDE_NAMED = 5


class Sglang(Vllm):
    name = "sglang"
    title = "SGLang"
    owner = "sglang"

    async def describe(self) -> None:
        info = await self.look_up("/get_model_info")
        vision = info.get("has_image_understanding")
        self.note(
            full_name=text(info.get("model_path")),
            vision=vision if isinstance(vision, bool) else None,
        )
        self.identify(path=info.get("model_path"), weights=info.get("weight_version"))

    def routes(self) -> list[Route]:
        return [_Generate(self), Completions(self), Chat(self)]


class _Generate(Completions):
    def __init__(self, server: Dialect) -> None:
        super().__init__(server)
        self.exact = server.has_tokenizer

    async def generate(self, prompts: Sequence[Prompt], ask: Ask) -> Output:
        if not ask.logprobs:
            return await super().generate(prompts, ask)
        labels = list(dict.fromkeys(label for prompt in prompts for label in prompt.labels))
        named = await self.server.vocabulary.name(labels) if self.exact else {}
        settings = {"max_new_tokens": ask.max_tokens, "temperature": 1 - ask.greedy}
        body: Json = {
            "text": [self.server.raw_text(prompt) for prompt in prompts],
            "sampling_params": {**settings, **self.server.neutral},
            "return_logprob": True,
            "return_text_in_logprobs": True,
            "top_logprobs_num": _TOP_BESIDE_NAMED if named else self.server.depths[0],
        }
        if named:
            body["token_ids_logprob"] = [list(named)] * len(prompts)
        if len(prompts) == 1:
            body |= {key: body[key][0] for key in ("text", "token_ids_logprob") if key in body}

        def parse(reply: Any) -> Output:
            replies = reply if isinstance(reply, list) else [reply]
            pairs = zip(prompts, replies, strict=True)
            return Output(tuple(_generation(each, named) for _, each in pairs), usage_of(reply))

        return await self.transport.post(
            "/generate", body, parse, cost(prompts, ask), tries_for(prompts)
        )


def _generation(reply: Json, named: dict[int, str]) -> Generation:
    meta, steps = reply["meta_info"], []
    finish = finish_of((meta.get("finish_reason") or {}).get("type"))
    for place, (_, written, spelling) in enumerate(meta["output_token_logprobs"]):
        triples = [*(meta["output_top_logprobs"][place] or ())]
        if named:
            triples += meta["output_token_ids_logprobs"][place]
        entries = {n: (named.get(n, token or ""), value) for value, n, token in triples}
        if not named.keys() <= entries.keys():
            raise Doubtful("The server left out a token that it was asked for.")
        steps.append(make_step(named.get(written, spelling or ""), entries.values()))
    return Generation(clean(reply["text"]), finish, tuple(steps))
