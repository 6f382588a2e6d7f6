"""The engine's numbers, made fit for JSON and laid out in OpenAI's two shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from quizharness_server.jobs import JobError, Position
from quizharness_server.vocabulary import Vocabulary
from quizharness_server.wire.replies import ChatLogprobs, CompletionLogprobs, TokenLogprob

# JSON has no minus infinity; OpenAI and vLLM write this.
IMPOSSIBLE = -9999.0


@dataclass(frozen=True, slots=True)
class Token:
    """A token of a reply. An echoed prompt's first has no position, as nothing predicts it."""

    token_id: int
    position: Position | None
    text_offset: int


def finite(logprob: float) -> float:
    if math.isnan(logprob):
        raise JobError("The model's output is not a number. Serve it with --dtype float32.")
    return max(logprob, IMPOSSIBLE)


def log_sum(logprobs: Sequence[float]) -> float:
    highest = max(map(finite, logprobs))
    total = sum(math.exp(logprob - highest) for logprob in logprobs)
    return highest + math.log(total) if total else IMPOSSIBLE


def completion_logprobs(tokens: Sequence[Token], vocabulary: Vocabulary) -> CompletionLogprobs:
    def alternatives(position: Position) -> dict[str, float]:
        # Of two tokens with one text the likelier stays: clients look for the greedy one here.
        top: dict[str, float] = {}
        for token_id, logprob in (*position.top, (position.token_id, position.logprob)):
            top.setdefault(vocabulary.label(token_id), finite(logprob))
        return top

    positions = [token.position for token in tokens]
    return {
        "tokens": [vocabulary.label(token.token_id) for token in tokens],
        "token_logprobs": [None if at is None else finite(at.logprob) for at in positions],
        "top_logprobs": [None if at is None else alternatives(at) for at in positions],
        "text_offset": [token.text_offset for token in tokens],
    }


def chat_logprobs(tokens: Sequence[Token], vocabulary: Vocabulary) -> ChatLogprobs:
    def entry(token_id: int, logprob: float) -> TokenLogprob:
        return {
            "token": vocabulary.label(token_id),
            "logprob": finite(logprob),
            "bytes": list(vocabulary.bytes[token_id]),
        }

    return {
        "content": [
            {**entry(at.token_id, at.logprob), "top_logprobs": [entry(*pair) for pair in at.top]}
            for token in tokens
            if (at := token.position) is not None
        ],
        "refusal": None,
    }
