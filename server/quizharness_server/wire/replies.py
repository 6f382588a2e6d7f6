"""Replies are plain dicts, for speed; these types check them and describe them in the spec."""

from collections.abc import Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

FinishReason = Literal["stop", "length"]


class ErrorDetail(TypedDict):
    message: str
    type: str
    param: str | None
    code: str


class ErrorReply(TypedDict):
    error: ErrorDetail


class Usage(TypedDict):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


def usage(prompt_tokens: int, completion_tokens: int = 0) -> Usage:
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
    }


class Health(TypedDict):
    status: Literal["ok"]


class ModelEntry(TypedDict):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str
    root: str
    max_model_len: int


class ModelList(TypedDict):
    object: Literal["list"]
    data: list[ModelEntry]


class TokenizerInfo(TypedDict):
    bos_token: str | None
    eos_token: str | None
    pad_token: str | None
    chat_template: str | None
    adds_bos: bool
    control_tokens: list[str]


class ModelInfo(TokenizerInfo):
    model_name: str
    lora_names: list[str]
    loader: str
    name: str
    revision: str | None
    fingerprint: str
    dtype: str
    device: str
    parameters: int
    context_length: int
    vocab_size: int
    vision: bool
    versions: dict[str, str]
    max_prompts: int
    limits: dict[str, int | float]


class Tokenized(TypedDict):
    tokens: Sequence[int]
    count: int
    max_model_len: int
    pieces: list[str]


class PromptText(TypedDict):
    prompt: str


class Encoded(TypedDict):
    tokens: Sequence[int]
    length: int


class Decoded(TypedDict):
    text: str


class LogitsResult(TypedDict):
    logprobs: list[float | None]
    top: list[tuple[str, float]]
    prompt_tokens: int


class Logits(TypedDict):
    results: list[LogitsResult]
    usage: Usage


class LikelihoodResult(TypedDict):
    logprobs: list[float]
    tokens: list[int]
    prompt_tokens: int


class Likelihoods(TypedDict):
    results: list[LikelihoodResult]
    usage: Usage


class Envelope(TypedDict):
    id: str
    object: str
    created: int
    model: str
    system_fingerprint: str


class CompletionLogprobs(TypedDict):
    tokens: list[str]
    token_logprobs: list[float | None]
    top_logprobs: list[dict[str, float] | None]
    text_offset: list[int]


class CompletionChoice(TypedDict):
    index: int
    text: str
    logprobs: CompletionLogprobs | None
    finish_reason: FinishReason | None


class Completion(Envelope):
    choices: list[CompletionChoice]
    usage: Usage


class TokenLogprob(TypedDict):
    token: str
    logprob: float
    bytes: list[int]


class ChatToken(TokenLogprob):
    top_logprobs: list[TokenLogprob]


class ChatLogprobs(TypedDict):
    content: list[ChatToken]
    refusal: None


class AssistantMessage(TypedDict):
    role: NotRequired[Literal["assistant"]]
    content: str
    refusal: NotRequired[None]


class ChatChoice(TypedDict):
    index: int
    message: AssistantMessage
    logprobs: ChatLogprobs | None
    finish_reason: FinishReason | None


class ChatChunkChoice(TypedDict):
    index: int
    delta: AssistantMessage
    logprobs: ChatLogprobs | None
    finish_reason: FinishReason | None


class ChatCompletion(Envelope):
    choices: list[ChatChoice]
    usage: Usage
