"""llama.cpp's llama-server: a deep top-k on raw prompts, and the model's own template."""

from collections.abc import Sequence

from quizharness.backends.base import Token
from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.generic import Dialect, fields, table, text, texts, whole_number
from quizharness.backends.options import Fields
from quizharness.backends.route import Route
from quizharness.backends.shapes import Output
from quizharness.backends.transport import Json

_CHATML_START = "<|im_start|>"


class LlamaServer(Dialect):
    name = "llama-server"
    title = "llama-server"
    owner = "llamacpp"
    sign = ("/props", "default_generation_settings")
    depths = (100, 20, 5)
    neutral = fields(top_p=1, top_k=0, min_p=0, repeat_penalty=1)
    thinking_off = fields(chat_template_kwargs={"enable_thinking": False})
    prefill_fields = fields()
    echoes = False
    # It counts only an array's first prompt in `usage`, and gives each prompt a slot anyway.
    array_size = 1
    most_samples = 1

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        meta = table(self.choose(listed, wanted).get("meta"))
        props = await self.look_up("/props")
        self.identify(parameters=meta.get("n_params"), bytes=meta.get("size"))
        self.note(
            full_name=text(props.get("model_path")).replace("\\", "/").rpartition("/")[2],
            context_length=whole_number(
                table(props.get("default_generation_settings")).get("n_ctx")
            ),
            chat_template=text(props.get("chat_template")) or None,
            bos_token=text(props.get("bos_token")),
            eos_token=text(props.get("eos_token")),
            vision=table(props.get("modalities")).get("vision"),
            details=texts({"build": props.get("build_info")}),
        )
        # With one request for each slot, a slot's next prompt resembles the one in its cache.
        self.concurrency = whole_number(props.get("total_slots")) or 4
        await self.find_bos()
        if await self._has_stand_in_template():
            self.note(chat_template=None, base_model=True)

    async def _has_stand_in_template(self) -> bool:
        """For a model with no template it reports ChatML, whose markup that model does not have."""
        template = self.facts.chat_template or ""
        is_stock = template.startswith("{%- for message in messages") and _CHATML_START in template
        if not (is_stock and self.has_tokenizer):
            return False
        return len(await self.tokenize(_CHATML_START, special=False)) > 2

    def routes(self) -> list[Route]:
        return [_Completions(self), Chat(self)]

    def learn(self, output: Output) -> None:
        """Some versions only repeat the name that they were sent."""

    async def tokenize(self, text: str, *, special: bool) -> list[Token]:
        body = {"model": self.model, "content": text, "add_special": special, "with_pieces": True}
        return await self.transport.post(
            "/tokenize", body, lambda reply: list(map(_token, reply["tokens"]))
        )


def _token(entry: int | Json) -> Token:
    # Part of a character comes as a list of bytes, and older versions give ids alone.
    return Token(entry, "") if isinstance(entry, int) else Token(entry["id"], text(entry["piece"]))


class _Completions(Completions):
    def logprob_fields(self, depth: int) -> Fields:
        # Older versions read only `n_probs`.
        return {"logprobs": depth, "n_probs": depth}
