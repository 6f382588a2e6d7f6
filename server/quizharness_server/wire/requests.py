"""The body of each route's request."""

from typing import Annotated

from pydantic import BeforeValidator, Field, Tag

from quizharness_server.wire.fields import (
    MAX_ENTRIES,
    Conversation,
    Count,
    Items,
    ModelRequest,
    Strict,
    Text,
    TextOrIds,
    TokenIds,
    by_shape,
    few_entries,
    only,
)

MAX_STOPS = 64
MAX_STOP_CHARACTERS = 1024

Penalty = Annotated[float, Field(ge=-2, le=2)]
StopString = Annotated[str, Field(min_length=1, max_length=MAX_STOP_CHARACTERS)]


class StreamOptions(Strict):
    include_usage: bool = False
    include_obfuscation: Annotated[bool, only(False)] = False


class GenerationRequest(ModelRequest):
    n: Annotated[int, Field(ge=1, le=128)] = 1
    temperature: Annotated[float, Field(ge=0, le=2)] = 1.0
    top_p: Annotated[float, Field(ge=0, le=1)] = 1.0
    top_k: Annotated[int, Field(ge=-1, lt=2**31)] = 0
    seed: Annotated[int, Field(ge=-(2**63), lt=2**64)] | None = None
    presence_penalty: Penalty = 0.0
    frequency_penalty: Penalty = 0.0
    logit_bias: Annotated[
        dict[
            Annotated[str, Field(pattern=r"^[0-9]{1,9}$")], Annotated[float, Field(ge=-100, le=100)]
        ],
        BeforeValidator(few_entries),
    ] = Field(default_factory=dict)
    stop: Annotated[
        Annotated[StopString, Tag("<text>")]
        | Annotated[list[StopString], Field(max_length=MAX_STOPS, fail_fast=True), Tag("<list>")],
        by_shape("a string or a list of strings"),
    ] = Field(default_factory=list)
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    ignore_eos: bool = False
    add_special_tokens: bool = True
    skip_special_tokens: bool = True
    user: str | None = None
    repetition_penalty: Annotated[float, only(1)] = 1.0
    min_p: Annotated[float, only(0)] = 0.0


def _prompt_shape(prompt: object) -> str:
    if isinstance(prompt, list):
        return "<ids>" if prompt and isinstance(prompt[0], int) else "<batch>"
    return "<text>" if isinstance(prompt, str) else ""


class CompletionRequest(GenerationRequest):
    prompt: Annotated[
        Text | Annotated[Items[Count], Tag("<ids>")] | Annotated[Items[TextOrIds], Tag("<batch>")],
        by_shape("a string, a list of token ids, or a list of either", _prompt_shape),
    ]
    max_tokens: Count = 16
    logprobs: Count | None = None
    echo: bool = False
    best_of: Annotated[int, only(1)] = 1
    suffix: Annotated[str, only("")] = ""


class ChatRequest(GenerationRequest, Conversation):
    max_tokens: Count | None = None
    max_completion_tokens: Count | None = None
    logprobs: bool = False
    top_logprobs: Count = 0
    tools: Annotated[list[object], only([])] = Field(default_factory=list)
    tool_choice: Annotated[str, only("none")] = "none"
    response_format: Annotated[dict[str, str], only({"type": "text"})] = Field(default_factory=dict)
    modalities: Annotated[list[str], only(["text"])] = Field(default_factory=list)
    store: Annotated[bool, only(False)] = False


AnyPrompt = Annotated[
    Text | Annotated[TokenIds, Tag("<list>")] | Annotated[Conversation, Tag("<object>")],
    by_shape('a string, a list of token ids, or {"messages": [...]}'),
]


class LogitsRequest(ModelRequest):
    prompts: Items[AnyPrompt]
    tokens: Annotated[list[str], Field(max_length=MAX_ENTRIES, fail_fast=True)] = Field(
        default_factory=list
    )
    top: Count = 0
    add_special_tokens: bool = True


class LikelihoodItem(Strict):
    context: TextOrIds
    continuations: Items[TextOrIds]


class LikelihoodsRequest(ModelRequest):
    items: Items[LikelihoodItem]


class WebuiLogitsRequest(ModelRequest):
    prompt: str
    top_logits: Count = 50
    use_samplers: Annotated[bool, only(False)] = False
    add_bos_token: bool = True


class TokenizeRequest(ModelRequest):
    prompt: str
    add_special_tokens: bool = True


class EncodeRequest(ModelRequest):
    text: str


class TokensRequest(ModelRequest):
    tokens: TokenIds


class ChatPromptRequest(ModelRequest, Conversation):
    pass
