"""Hugging Face's Text Generation Inference: logprobs on chat alone, after sampling settings."""

from collections.abc import Sequence

from quizharness.backends.base import Token
from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.generic import Dialect, fields, whole_number
from quizharness.backends.route import Route
from quizharness.backends.transport import Json


class Tgi(Dialect):
    name = "tgi"
    title = "TGI"
    sign = ("/info", "max_total_tokens")
    # It refuses top_p 1, and turns a presence penalty of 0 into a repetition penalty of 2.
    neutral = fields()
    prefill_fields = fields()
    may_cut = False
    array_size = 4
    most_samples = 1
    concurrency = 32
    jitter = 0.4

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        info = await self.look_up("/info")
        self.choose(listed or [{"id": str(info.get("model_id"))}], wanted)
        self.note(context_length=whole_number(info.get("max_total_tokens")))
        self.identify(revision=info.get("model_sha"))

    def routes(self) -> list[Route]:
        return [Chat(self), Completions(self)]

    async def tokenize(self, text: str, *, special: bool) -> list[Token]:
        # What the tokenizer adds spans none of the text.
        def parse(reply: list[Json]) -> list[Token]:
            kept = (each for each in reply if special or each["stop"] > each["start"])
            return [Token(each["id"], each["text"]) for each in kept]

        return await self.transport.post("/tokenize", {"inputs": text}, parse)
