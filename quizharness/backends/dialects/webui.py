"""text-generation-webui: a deep list of next-token probabilities for one raw prompt."""

from collections.abc import Sequence

from quizharness.backends.base import Token
from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.generic import Dialect, fields, text, texts
from quizharness.backends.dialects.webui_logits import DEPTH, Logits
from quizharness.backends.route import Route
from quizharness.backends.shapes import Output
from quizharness.backends.transport import Json
from quizharness.errors import EndpointError

_INFO = "internal/model/info"


class Webui(Dialect):
    name = "webui"
    title = "text-generation-webui"
    sign = (_INFO, "model_name")
    depths = (DEPTH, 20, 5)
    neutral = fields(top_p=1, top_k=0, min_p=0, repetition_penalty=1)
    thinking_off = fields(enable_thinking=False)
    prefill_fields = fields(continue_=True)
    # It runs an array's prompts one after another.
    array_size = 1
    most_samples = 1
    concurrency = 2

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        # Older versions list made-up OpenAI names.
        info = await self.look_up(_INFO)
        if info and text(info.get("model_name")) in ("", "None"):
            raise EndpointError(f"{self.facts.url} has no model loaded. Load one, then run again.")
        self.choose([{"id": info["model_name"]}] if info else listed, wanted)
        self.identify(loras=info.get("lora_names") or None)
        self.note(details=texts({"loader": info.get("loader")}))
        await self.find_bos()

    def routes(self) -> list[Route]:
        return [Logits(self), Completions(self), Chat(self)]

    def learn(self, output: Output) -> None:
        """Its replies name the loaded model, which is known already."""

    async def tokenize(self, text: str, *, special: bool) -> list[Token]:
        tokens = await self._encode(text)
        # It always adds what the tokenizer adds, which is all that it gives for no text.
        return tokens if special else tokens[len(await self._encode("")) :]

    async def _encode(self, text: str) -> list[Token]:
        return await self.transport.post(
            "internal/encode",
            {"text": text},
            lambda reply: [Token(int(number), "") for number in reply["tokens"]],
        )
