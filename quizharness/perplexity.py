"""The perplexity of a text, read window by window into a folder that resumes."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from quizharness.backends.base import Backend, Connection, Endpoint
from quizharness.backends.endpoint import same_model
from quizharness.blocking import all_of, block_on
from quizharness.errors import EndpointError, InputError
from quizharness.files import safe_name, write_atomically
from quizharness.prompts.prompt import Continuations
from quizharness.quiz.documents import read_text
from quizharness.readings import Failure, Likelihoods, Reading
from quizharness.runs.asker import Progress
from quizharness.runs.claim import claim
from quizharness.runs.folder import READINGS, SUMMARY, read_stored
from quizharness.runs.keys import digest
from quizharness.runs.ledger import Ledger
from quizharness.runs.start import connection_to, open_backend

DEFAULT_WINDOW = 2048
MAX_TEXT_BYTES = 8 * 2**20
_ENDPOINT = "endpoint.json"
_TOKENS_PER_CALL = 8192


@dataclass(frozen=True)
class Perplexity:
    run: str
    model: str
    perplexity: float
    bits_per_byte: float
    # The sum over the scored tokens, in nats.
    logprob: float
    scored_tokens: int
    scored_bytes: int
    window: int
    stride: int
    windows: int
    text_sha256: str


def measure_perplexity(
    file: str | Path,
    model: str | Connection | None = None,
    *,
    api: str | None = None,
    window: int | None = None,
    stride: int | None = None,
    outdir: str | Path = "runs",
    progress: Progress | None = None,
) -> Perplexity:
    """Score each token after the first exactly once. Without `stride`, windows are disjoint."""
    path = Path(file)
    text = read_text(path, MAX_TEXT_BYTES)

    async def measure() -> Perplexity:
        async with open_backend(connection_to(model, api)) as backend:
            endpoint = backend.endpoint
            size, step = _window_and_stride(window, stride, endpoint)
            tokens = await backend.tokenize(text) if endpoint.likelihoods else None
            if tokens is None:
                raise InputError(
                    f"{endpoint.model}: perplexity needs a tokenizer and prompt logprobs, which "
                    "this server does not give. Load the model with --model, or use vLLM."
                )
            if len(tokens) < 2:
                raise InputError(f"{path}: too short. Perplexity needs at least two tokens.")
            windows = list(cut_windows([token.id for token in tokens], size, step))
            wanted = Path(outdir, "perplexity", safe_name(path.stem), safe_name(endpoint.model))
            with claim(wanted, partial(_difference, endpoint)) as folder:
                write_atomically(folder / _ENDPOINT, TypeAdapter(Endpoint).dump_json(endpoint))
                logprob = await _read(backend, windows, Ledger(folder / READINGS), progress)
                first = tokens[0].text
                unscored = first if text.startswith(first) else ""
                scored_bytes = len(text.encode()) - len(unscored.encode())
                result = Perplexity(
                    run=str(folder),
                    model=endpoint.model,
                    perplexity=math.exp(-logprob / (len(tokens) - 1)),
                    bits_per_byte=-logprob / math.log(2) / scored_bytes,
                    logprob=logprob,
                    scored_tokens=len(tokens) - 1,
                    scored_bytes=scored_bytes,
                    window=size,
                    stride=step,
                    windows=len(windows),
                    text_sha256=hashlib.sha256(text.encode()).hexdigest(),
                )
                write_atomically(folder / SUMMARY, TypeAdapter(Perplexity).dump_json(result))
                return result

    return block_on(measure())


def cut_windows(ids: Sequence[int], window: int, stride: int) -> Iterator[Continuations]:
    """Each window scores the tokens that no earlier one reached."""
    scored, start = 1, 0
    while scored < len(ids):
        end = min(start + window, len(ids))
        yield Continuations(tuple(ids[start:scored]), (tuple(ids[scored:end]),))
        scored, start = end, start + stride


def _window_and_stride(
    window: int | None, stride: int | None, endpoint: Endpoint
) -> tuple[int, int]:
    context = endpoint.context_length or window or DEFAULT_WINDOW
    size = min(context, DEFAULT_WINDOW) if window is None else window
    if not 2 <= size <= context:
        raise InputError(f"--window must be from 2 to {context}, the model's context.")
    # Disjoint windows share one token, since a window's first token has nothing to follow.
    step = size - 1 if stride in (None, size) else stride
    if not step or not 0 < step < size:
        raise InputError(f"--stride must be from 1 to the window, {size}.")
    return size, step


async def _read(
    backend: Backend, windows: Sequence[Continuations], ledger: Ledger, progress: Progress | None
) -> float:
    keys = [digest(window.context, window.texts) for window in windows]
    missing = [number for number, key in enumerate(keys) if not ledger.finished(key)]
    done = len(windows) - len(missing)

    async def send(numbers: Sequence[int]) -> None:
        nonlocal done
        found = await backend.score_texts([windows[number] for number in numbers])
        pairs = list(zip(numbers, found, strict=True))
        ledger.add([Reading(keys[n], f"window {n + 1}", "answer", each) for n, each in pairs])
        for number, evidence in pairs:
            if isinstance(evidence, Failure):
                raise EndpointError(f"Window {number + 1} failed: {evidence.message}")
        done += len(numbers)
        if progress:
            progress(done, len(windows))

    width = len(windows[0].context) + len(windows[0].texts[0])
    size = max(1, min(backend.batch_size, _TOKENS_PER_CALL // width))
    await all_of(send(missing[i : i + size]) for i in range(0, len(missing), size))
    found = (reading.evidence for key in keys for reading in ledger.under(key))
    return math.fsum(each.values[0] for each in found if isinstance(each, Likelihoods))


def _difference(endpoint: Endpoint, folder: Path) -> str | None:
    path = folder / _ENDPOINT
    return (
        None
        if path.exists() and same_model(read_stored(path, Endpoint), endpoint)
        else "another model"
    )
