"""Text to token ids: one BOS where the model wants one, and no prompt that cannot be run."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from quizharness_server.errors import BadField
from quizharness_server.limits import Limits, check_count
from quizharness_server.offload import offload
from quizharness_server.vocabulary import Vocabulary

# Between chunks, other requests get their turn and a disconnect takes effect.
_CHUNK_CHARACTERS = 200_000


def _chunks(texts: Sequence[str]) -> Iterator[tuple[list[str], int]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        chunk.append(text)
        size += len(text) + 1
        if size >= _CHUNK_CHARACTERS:
            yield chunk, size
            chunk, size = [], 0
    if chunk:
        yield chunk, size


class Encoder:
    """Each `place` is where a text stood in the request, for error messages."""

    def __init__(
        self, tokenizer: Any, vocabulary: Vocabulary, context_length: int, limits: Limits
    ) -> None:
        self.tokenizer = tokenizer
        self.context_length = context_length
        self._vocabulary = vocabulary
        self._limits = limits
        # Large requests go one by one, which bounds memory and leaves a thread for the others.
        self._large_turn = asyncio.Lock()
        # What the tokenizer puts before a text. What it puts after would end the prompt.
        [plain] = self._tokenize(["a"])
        marked = tokenizer.encode("a")
        self.opening: list[int] = marked[: marked.index(plain[0])] if plain else []

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        ids: list[list[int]] = self.tokenizer(
            texts, add_special_tokens=False, return_attention_mask=False, verbose=False
        )["input_ids"]
        return ids

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(ids, clean_up_tokenization_spaces=False))

    def opened(self, ids: list[int]) -> list[int]:
        return ids if ids[: len(self.opening)] == self.opening else self.opening + ids

    async def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Without special tokens."""
        characters = sum(map(len, texts))
        check_count(characters, self._limits.max_request_characters, "characters")
        longest = max(map(len, texts), default=0)
        check_count(longest, self._limits.max_text_characters, "characters in one text")
        encoded: list[list[int]] = []
        tokens = 0
        async with self._large_turn if characters > _CHUNK_CHARACTERS else nullcontext():
            for chunk, size in _chunks(texts):
                batch = await offload(size, partial(self._tokenize, chunk))
                tokens += sum(map(len, batch))
                check_count(tokens, self._limits.max_request_tokens, "tokens or more")
                encoded += batch
        return encoded

    async def prompts(
        self, given: Mapping[str, str | list[int]], *, add_special_tokens: bool, max_tokens: int = 0
    ) -> list[list[int]]:
        """The ids of the prompt at each place, which must leave room for `max_tokens` more."""
        texts = {place: text for place, text in given.items() if isinstance(text, str)}
        for place, text in texts.items():
            self.check_characters(place, len(text))
        encoded = iter(await self.encode(list(texts.values())))
        prompts = []
        for place, prompt in given.items():
            if isinstance(prompt, str):
                prompt = self.opened(next(encoded)) if add_special_tokens else next(encoded)
            self.check_prompt(place, prompt, max_tokens)
            prompts.append(prompt)
        return prompts

    def check_characters(self, place: str, characters: int) -> None:
        """Refuses, without tokenising it, a text that no choice of tokens could fit."""
        if characters > self.context_length * self._vocabulary.longest_token:
            raise self._too_long(place, f"{characters:,} characters")

    def check_prompt(self, place: str, ids: Sequence[int], max_tokens: int = 0) -> None:
        if not ids:
            raise BadField(place, "the prompt is empty; give at least one token.")
        if len(ids) + max_tokens > self.context_length:
            to_come = f" and up to {max_tokens} more to generate" if max_tokens else ""
            raise self._too_long(place, f"{len(ids)} tokens{to_come}")
        self.check_ids(place, ids)

    def check_ids(self, place: str, ids: Sequence[int]) -> None:
        highest, size = max(ids, default=0), self._vocabulary.size
        if highest >= size:
            raise BadField(place, f"there is no token {highest}; ids run from 0 to {size - 1}.")

    def _too_long(self, place: str, amount: str) -> BadField:
        return BadField(
            place,
            f"the model's maximum context length is {self.context_length} tokens, and this has "
            f"{amount}. Shorten it; the server never cuts a prompt.",
            "context_length_exceeded",
        )
