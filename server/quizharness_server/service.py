"""One loaded model with all that the routes need of it, and one request's use of it."""

import copy
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from quizharness_server.chat import ChatRenderer
from quizharness_server.encoding import Encoder
from quizharness_server.errors import ApiError
from quizharness_server.images import ImagePrompter
from quizharness_server.jobs import Engine, ScoreJob, Scores
from quizharness_server.limits import Budget, Limits, check_count
from quizharness_server.vocabulary import Vocabulary

if TYPE_CHECKING:
    from quizharness_server.engine.loading import LoadedModel

_SMALL_REQUEST_TOKENS = 16_384


def model_id(name: str) -> str:
    """The last part of a hub name or a folder, since clients use the id as a file name."""
    path = Path(name)
    return (path.resolve() if path.name in ("", "..") else path).name or "model"


class Service:
    def __init__(self, loaded: "LoadedModel", engine: Engine, limits: Limits) -> None:
        self.loaded = loaded
        self.engine = engine
        self.limits = limits
        self.model_id = model_id(loaded.name)
        # The pixel cap changes what a vision model sees, so readings must not outlive it.
        is_rescaled = loaded.processor is not None and limits.max_pixels != Limits().max_pixels
        self.fingerprint = loaded.fingerprint + (f"-{limits.max_pixels}px" if is_rescaled else "")
        self.started = int(time.time())
        # The image thread keeps the original: a processor changes its tokenizer's settings.
        tokenizer = copy.deepcopy(loaded.tokenizer) if loaded.processor else loaded.tokenizer
        self.vocabulary = Vocabulary(tokenizer, loaded.vocab_size)
        self.encoder = Encoder(tokenizer, self.vocabulary, loaded.context_length, limits)
        self.chat = ChatRenderer(tokenizer, loaded.processor)
        self.images = ImagePrompter(loaded.processor, self.encoder, limits)
        self.queued_tokens = Budget("tokens", limits.max_queued_tokens, _SMALL_REQUEST_TOKENS)

    def check_engine(self) -> None:
        if self.engine.stats().stopped:
            raise ApiError(
                "The model's thread has stopped; see the server's log, and restart it.",
                status=503,
                code="engine_stopped",
            )

    def check_model(self, name: str | None) -> None:
        if name and name not in (self.model_id, self.loaded.name):
            raise ApiError(
                f"This server runs {self.model_id}, not {name!r}. Ask for that, or name no model.",
                status=404,
                code="model_not_found",
                param="model",
            )


class Call:
    """One request. It is also what the engine tells requests apart by, to share out turns."""

    def __init__(self, service: Service, held: AsyncExitStack) -> None:
        self.service = service
        # Unwound when the reply is complete or the client has gone.
        self.held = held
        self._tokens = 0

    def admit(self, tokens: int) -> None:
        self._tokens += tokens
        check_count(self._tokens, self.service.limits.max_request_tokens, "tokens")
        self.held.enter_context(self.service.queued_tokens.claim(tokens))

    def check_prompts(self, count: int, param: str) -> None:
        check_count(count, self.service.limits.max_prompts, "prompts", param)

    def check_logprobs(self, count: int) -> None:
        check_count(count, self.service.limits.max_logprobs, "logprobs")

    def top(self, wanted: int) -> int:
        return min(wanted, self.service.vocabulary.size)

    async def score(self, jobs: Sequence[ScoreJob]) -> list[Scores]:
        return await self.service.engine.score(jobs, self) if jobs else []


async def _current_call(request: Request) -> Call:
    return Call(request.app.state.service, request.scope["held"])


CurrentCall = Annotated[Call, Depends(_current_call)]
