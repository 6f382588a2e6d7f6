"""The parts that request bodies share.

Checking stops at a list's first fault, and a union tries one branch, so that a large bad body
costs no more than a large good one.
"""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)
from pydantic_core import PydanticCustomError

MAX_ENTRIES = 1024
MAX_MESSAGES = 4096

_SHAPES: dict[type, str] = {str: "<text>", list: "<list>", dict: "<object>"}

T = TypeVar("T")


def few_entries(value: object) -> object:
    if isinstance(value, dict) and len(value) > MAX_ENTRIES:
        raise PydanticCustomError("too_long", f"Give at most {MAX_ENTRIES} entries")
    return value


class Strict(BaseModel):
    """Unknown fields are refused, types are not coerced, and null means the default."""

    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, body: object) -> object:
        body = few_entries(body)
        if isinstance(body, dict):
            return {key: value for key, value in body.items() if value is not None}
        return body


class ModelRequest(Strict):
    model: str | None = None


def _shape(value: object) -> str:
    return _SHAPES.get(type(value), "")


def by_shape(expected: str, shape: Any = _shape) -> Discriminator:
    return Discriminator(
        shape, custom_error_type="wrong_shape", custom_error_message=f"Give {expected}"
    )


def only(neutral: object) -> BeforeValidator:
    """For a field that clients send unasked, and that we can honour at one value alone."""

    def check(value: object) -> object:
        if value != neutral:
            raise PydanticCustomError("extra_forbidden", "unsupported")
        return value

    return BeforeValidator(check)


Items = Annotated[list[T], Field(min_length=1, fail_fast=True)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
TokenIds = Annotated[list[Count], Field(fail_fast=True)]
Text = Annotated[str, Tag("<text>")]
TextOrIds = Annotated[
    Text | Annotated[TokenIds, Tag("<list>")], by_shape("a string or a list of token ids")
]


class TextPart(Strict):
    type: Literal["text"]
    text: str


class ImageUrl(Strict):
    url: str
    detail: Literal["auto", "low", "high"] = "auto"


class ImagePart(Strict):
    type: Literal["image_url"]
    image_url: ImageUrl


def _part_type(part: object) -> str:
    return f"<{part.get('type')}>" if isinstance(part, dict) else ""


Part = Annotated[
    Annotated[TextPart, Tag("<text>")] | Annotated[ImagePart, Tag("<image_url>")],
    by_shape('a part of type "text" or "image_url"', _part_type),
]


class Message(Strict):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[
        Text | Annotated[Items[Part], Field(max_length=MAX_ENTRIES), Tag("<list>")],
        by_shape("a string or a list of parts"),
    ]
    name: str | None = None
    # Empty ones come back when a client returns our own reply as history.
    tool_calls: Annotated[list[object], only([])] = Field(default_factory=list)
    annotations: Annotated[list[object], only([])] = Field(default_factory=list)


class Conversation(Strict):
    messages: Annotated[Items[Message], Field(max_length=MAX_MESSAGES)]
    continue_final_message: bool | None = None
    add_generation_prompt: bool | None = None
    chat_template_kwargs: Annotated[dict[str, object], BeforeValidator(few_entries)] = Field(
        default_factory=dict
    )
    reasoning_effort: str | None = None
