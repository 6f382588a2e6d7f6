"""Raw evidence, as a backend gives it and as `readings.jsonl` stores it.

Whatever has one entry an option follows the slots as shown, not the quiz file's order.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
        )


@dataclass(frozen=True, slots=True)
class Logprobs:
    """Each label's logprob over the whole vocabulary, its spellings summed. Always finite."""

    # None for a label that the server did not list: it is no likelier than `bound`.
    values: tuple[float | None, ...]
    bound: float | None = None
    # The few likeliest tokens, to say what the model wanted to write instead.
    top: tuple[tuple[str, float], ...] = ()
    usage: Usage = Usage()
    # What the model wrote before the place that was read, such as "**" or "Answer:".
    lead_in: str = ""
    type: Literal["logprobs"] = "logprobs"


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    # `length`: it hit the token limit. `refusal`: the server itself said that it refused.
    finish: Literal["stop", "length", "refusal"] = "stop"


@dataclass(frozen=True, slots=True)
class Replies:
    """What the model wrote after the prompt's opening: one greedy text, or many samples."""

    replies: tuple[Reply, ...]
    usage: Usage = Usage()
    type: Literal["replies"] = "replies"


@dataclass(frozen=True, slots=True)
class Likelihoods:
    """Each option text's total logprob, and its length."""

    values: tuple[float, ...]
    tokens: tuple[int, ...]
    usage: Usage = Usage()
    type: Literal["likelihoods"] = "likelihoods"


@dataclass(frozen=True, slots=True)
class Failure:
    """This prompt got no answer. A later run asks it again."""

    message: str
    too_long: bool = False
    usage: Usage = Usage()
    type: Literal["failure"] = "failure"


Evidence = Annotated[Logprobs | Replies | Likelihoods | Failure, Field(discriminator="type")]

# answer: the measurement itself. reasoning: written before it. explanation: written after the
# pooled choice. free: the reply to the question with no answer forced.
Kind = Literal["answer", "reasoning", "explanation", "free"]


@dataclass(frozen=True, slots=True)
class Reading:
    # A digest of all that decides the evidence, so that a changed prompt never matches it.
    key: str
    question: str
    kind: Kind
    evidence: Evidence
    # order[slot] is the option's index in the quiz file.
    order: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()
    prompt: str = ""
    # How many examples the prompt holds; fewer than asked for if it had to fit the context.
    shots: int = 0
    # For an explanation: the option that it follows, as an index in the quiz file.
    choice: int | None = None
    created: int = 0
    # Its share of the run's wall-clock time.
    seconds: float = 0.0
