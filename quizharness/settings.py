"""The choices that decide what a run asks and how its readings are scored."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Orders = Literal["cyclic", "mirror", "all", "estimate", "1"]
Method = Literal["logprobs", "sampling", "text", "likelihood"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    # Which questions.
    limit: int | None = Field(None, ge=1)
    sample: int | None = Field(None, ge=1)
    seed: int = 0
    tags: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()

    # How they are worded.
    template: str | None = None
    promptdir: str | None = None
    layout: str = "default"
    labels: str | None = None
    system_prompt: str | None = None
    shots: int = Field(0, ge=0)
    shots_file: str | None = None
    shots_as: Literal["text", "turns"] = "text"

    # How they are asked. With no method, the best one that the endpoint and the quiz allow.
    method: Method | None = None
    orders: Orders = "cyclic"
    samples: int = Field(10, ge=1, le=1000)
    reasoning_tokens: int = Field(512, ge=1)
    explain: bool = True
    explain_tokens: int = Field(96, ge=1)
    free_reply: bool = False

    # How the readings are scored.
    min_mass: float = Field(0.25, ge=0, le=1)
    min_coverage: float = Field(0.75, ge=0, le=1)
    normalise: Literal["total", "token", "byte"] = "byte"
