"""Estimating how many tokens a run will send, before it sends any."""

import asyncio
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from quizharness.backends.base import Backend
from quizharness.backends.meter import CHARACTERS_PER_TOKEN
from quizharness.blocking import all_of

SAMPLE_SIZE = 200
TIKTOKEN_SECONDS = 3.0


async def count_tokens(backend: Backend | None, texts: Sequence[str]) -> tuple[int, str]:
    """The estimate, and how it was made."""
    characters = sum(map(len, texts))
    sample = list(texts)
    if len(sample) > SAMPLE_SIZE:
        sample = random.Random(0).sample(sample, SAMPLE_SIZE)
    counted = await _count(backend, sample) if backend and any(sample) else None
    if counted is None:
        return -(-characters // CHARACTERS_PER_TOKEN), f"{CHARACTERS_PER_TOKEN} characters a token"
    tokens, how = counted
    if len(sample) < len(texts):
        how += f", scaled up from {len(sample)} prompts"
    return round(tokens * characters / sum(map(len, sample))), how


async def _count(backend: Backend, texts: Sequence[str]) -> tuple[int, str] | None:
    # tiktoken goes by the name alone, and any server may call its model gpt-4.
    if backend.endpoint.dialect in ("openai", "azure"):
        name = backend.endpoint.identity.get("snapshot", backend.endpoint.model)
        encode = await _tiktoken(name)
        return (sum(len(encode(text)) for text in texts), "tiktoken") if encode else None
    if await backend.tokenize(texts[0]) is None:
        return None
    tokenized = await all_of(backend.tokenize(text) for text in texts)
    if None in tokenized:
        return None
    return sum(len(tokens or ()) for tokens in tokenized), "the server's tokenizer"


async def _tiktoken(model: str) -> Callable[[str], list[int]] | None:
    """First use downloads a vocabulary with no timeout, so it runs where it can be left behind."""
    loaded: Future[Callable[[str], list[int]] | None] = Future()
    loaded.set_running_or_notify_cancel()

    def load() -> None:
        import tiktoken

        try:
            loaded.set_result(tiktoken.encoding_for_model(model).encode_ordinary)
        except (KeyError, ValueError, OSError):
            loaded.set_result(None)

    threading.Thread(target=load, daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(loaded), TIKTOKEN_SECONDS)
    except TimeoutError:
        return None
