"""What the HTTP layer asks of the engine, and what it gets back. Nothing here imports torch."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


class JobError(Exception):
    """One job could not be done (out of memory, say); the engine and other jobs go on."""


@dataclass(frozen=True, slots=True)
class Prompt:
    token_ids: Sequence[int]
    # The processor's other outputs (pixel values and so on), for a prompt with images.
    vision: Mapping[str, Any] | None = None
    # Equal for prompts with the same images, so that these are encoded once.
    images_digest: str = ""


@dataclass(frozen=True, slots=True)
class Position:
    """One token and the model's raw, full-vocabulary distribution where it stands."""

    token_id: int
    logprob: float
    top: Sequence[tuple[int, float]] = ()


@dataclass(frozen=True, slots=True)
class ScoreJob:
    prompt: Prompt
    # How many of the prompt's last tokens to score; fewer than it has.
    scored_tokens: int = 0
    # Candidates for the token after the prompt; None skips that position altogether.
    next_ids: Sequence[int] | None = None
    top: int = 0


@dataclass(frozen=True, slots=True)
class Scores:
    positions: Sequence[Position] = ()
    next_logprobs: Sequence[float] = ()
    next_top: Sequence[tuple[int, float]] = ()


@dataclass(frozen=True, slots=True)
class Sampling:
    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int | None = None
    seed: int | None = None
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    logit_bias: Mapping[int, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class GenerateJob:
    prompt: Prompt
    max_tokens: int
    sampling: Sampling = Sampling()
    # None skips logprobs; 0 gives only the chosen token's.
    top: int | None = None
    ignore_eos: bool = False


@dataclass(frozen=True, slots=True)
class Step:
    """One generated token. An end-of-text token is delivered too, with finish "stop"."""

    token_id: int
    position: Position | None = None
    finish: Literal["stop", "length"] | None = None


@dataclass(frozen=True, slots=True)
class EngineStats:
    queued_jobs: int
    running_jobs: int
    prompt_tokens: int
    computed_tokens: int
    generated_tokens: int
    cached_tokens: int
    cache_capacity_tokens: int
    stopped: bool = False


class Engine(Protocol):
    """Called from the event loop; the model runs elsewhere, so the loop never blocks.

    Jobs of one `request` share one turn, so that a huge request cannot starve a small one.
    """

    async def score(self, jobs: Sequence[ScoreJob], request: object) -> list[Scores]:
        """Results in the order of `jobs`. Cancelling the call drops the work not yet done."""

    def generate(self, job: GenerateJob, request: object) -> AsyncGenerator[Step, None]:
        """Closing the generator (a stop string, a disconnect) takes the row out of the batch."""

    def stats(self) -> EngineStats: ...

    def close(self) -> None: ...
