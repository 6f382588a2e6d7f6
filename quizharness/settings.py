"""The choices that decide what a run asks and how its readings are scored."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from quizharness.errors import InputError

Orders = Literal["cyclic", "mirror", "all", "estimate", "1"]
Method = Literal["logprobs", "sampling", "text", "likelihood"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Which questions.
    limit: int | None = Field(default=None, ge=1)
    sample: int | None = Field(default=None, ge=1)
    seed: int = 0
    tags: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()

    # How they are worded.
    template: str | None = None
    promptdir: str | None = None
    # None: the default one, or llmquiz's with one of its templates.
    layout: str | None = None
    labels: str | None = None
    system_prompt: str | None = None
    shots: int = Field(default=0, ge=0)
    shots_file: str | None = None
    shots_as: Literal["text", "turns"] = "text"

    # How they are asked. With no method, the best one that the endpoint and the quiz allow.
    method: Method | None = None
    orders: Orders = "cyclic"
    samples: int = Field(default=10, ge=1, le=1000)
    reasoning_tokens: int = Field(default=512, ge=1)
    explain: bool = True
    explain_tokens: int = Field(default=96, ge=1)
    free_reply: bool = False

    # How the readings are scored.
    min_mass: float = Field(default=0.25, ge=0, le=1)
    min_coverage: float = Field(default=0.75, ge=0, le=1)
    normalise: Literal["total", "token", "byte"] = "byte"


class SettingsByName(TypedDict, total=False):
    """`Settings` as keyword arguments, for type checkers and editors."""

    limit: int | None
    sample: int | None
    seed: int
    tags: Sequence[str]
    subjects: Sequence[str]
    template: str | None
    promptdir: str | Path | None
    layout: str | None
    labels: str | None
    system_prompt: str | None
    shots: int
    shots_file: str | Path | None
    shots_as: Literal["text", "turns"]
    method: Method | None
    orders: Orders
    samples: int
    reasoning_tokens: int
    explain: bool
    explain_tokens: int
    free_reply: bool
    min_mass: float
    min_coverage: float
    normalise: Literal["total", "token", "byte"]


def read_settings(given: Mapping[str, object], place: str = "") -> Settings:
    """Check what a user gave, naming every bad setting at once."""
    as_text = {
        name: str(value) if isinstance(value, Path) or name == "orders" else value
        for name, value in given.items()
    }
    try:
        return Settings.model_validate(as_text)
    except ValidationError as error:
        known = f"unknown setting; the settings are {', '.join(Settings.model_fields)}"
        raise InputError(
            *(
                f"{place}{each['loc'][0]}: "
                + (
                    known
                    if each["type"] == "extra_forbidden"
                    else f"{each['msg']}, not {each['input']!r}"
                )
                for each in error.errors()
            )
        ) from None
