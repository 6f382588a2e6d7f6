"""The ways in which models and servers differ. A dialect sets some; a test may set any."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# lists: the completions route's parallel lists. content: the chat route's list of entries.
Shape = Literal["lists", "content", "null", "absent"]


@dataclass(frozen=True)
class Quirks:
    # The model.
    # Another value stands for other weights behind the same name.
    checkpoint: str = ""
    # With a BOS token, a prompt that has none, or two, gets wrong probabilities.
    bos: str = ""
    thinks: bool = False
    # What a reply begins with before its label, such as "**" or "Answer:".
    preamble: str = ""
    label_mass: float = 0.99
    # The share of each label's mass on its other spelling: "A" where " A" is usual.
    other_spelling: float = 0.0
    system_role: Literal["kept", "dropped", "refused"] = "kept"
    vision: bool = True
    context_length: int = 8192

    # How logprobs are reported.
    completion_logprobs: Shape = "lists"
    chat_logprobs: Shape = "content"
    # " A" as itself, as "ĠA", as "▁A", or as "A".
    spelling: Literal["text", "bpe", "sentencepiece", "stripped"] = "text"
    token_ids: bool = False
    top_k_cap: int | None = None
    completion_top_k_cap: int | None = None
    over_cap: Literal["error", "clamp"] = "error"
    # Values come after temperature, or after top-k and top-p as well.
    post_sampling: Literal["no", "temperature", "all"] = "no"
    logits: bool = False
    # Stands for the logarithm of zero.
    floor: float = -9999.0
    # Prompts after the first of an array get values that are off by about this much.
    batch_drift: float = 0.0

    # How requests are read.
    adds_bos: bool = True
    # A last assistant message is continued `automatic`ally, on the named field, or never.
    prefill: Literal[
        "automatic", "continue_final_message", "continue_", "prefix", "ignored", "refused"
    ] = "ignored"
    repeats_prefill: bool = False
    echo: Literal["logprobs", "ignored", "refused"] = "ignored"
    overflow: Literal["error", "cut"] = "error"
    max_prompts: int | None = None
    max_stops: int | None = None
    max_n: int | None = None
    # Request fields that are dropped, that get a 400, and that are assumed when left out.
    ignored: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    defaults: Mapping[str, float] = field(default_factory=dict)
    # Those of vLLM's own fields that are not dropped.
    understands: tuple[str, ...] = ()
    # The request fields that can switch thinking off.
    thinking_switches: tuple[str, ...] = ()
    # The message field that holds the thinking, if it is neither left in the content nor hidden.
    reasoning: Literal["inline", "hidden", "reasoning", "reasoning_content"] = "inline"
    other_models: tuple[str, ...] = ()
    checks_model: bool = True
