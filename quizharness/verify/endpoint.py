"""Phase 1: does the server give the model's own probabilities?"""

import math
from collections.abc import Sequence

from quizharness.backends.base import Endpoint
from quizharness.prompts.prompt import Continuations, Message, Prompt
from quizharness.readings import Likelihoods, Logprobs
from quizharness.verify.results import Check, at_least, at_most, judged, unchecked
from quizharness.verify.subject import Subject, easy_quiz, label_prompt

_QUESTIONS = 8
# Summing in another order moves float32 probabilities by about 1e-5. In 16 bits a logit near 20
# moves in steps of 0.125, and one step is worth up to 0.03 of probability.
_FLOAT32_TOLERANCE = 0.001
_TOLERANCE = 0.05
# So open that no model is sure of the next word. What top-k or top-p has cut sums to 1.
_OPEN_ENDED = (
    "Write one unusual word, picked at random.",
    "Invent a name for a village, and write nothing else.",
    "Begin a story with a surprising first word.",
)
_LEAST_TAIL = 0.0001
_RAW_VALUES = (
    "Have the server report raw values (vLLM: --logprobs-mode raw_logprobs; SGLang: set "
    "SGLANG_RETURN_ORIGINAL_LOGPROB; llama-server: update it), or load the model with --model."
)

Probabilities = Sequence[Sequence[float | None]]


def tolerance(endpoint: Endpoint) -> float:
    return _FLOAT32_TOLERANCE if endpoint.identity.get("dtype") == "float32" else _TOLERANCE


def sample_prompts(subject: Subject) -> list[Prompt]:
    """In the default layout, so that a fault in the user's own is left for phase 2 to name."""
    prompter = subject.prompter(layout="default", labels=None)
    return [label_prompt(prompter, question) for question in easy_quiz().questions[:_QUESTIONS]]


def probabilities(readings: Sequence[Logprobs]) -> Probabilities:
    return [[None if v is None else math.exp(v) for v in each.values] for each in readings]


def largest_gap(one: Probabilities, other: Probabilities) -> float:
    """A label that only one side lists is near the end of a top-k list, and is passed over."""
    pairs = (pair for a, b in zip(one, other, strict=True) for pair in zip(a, b, strict=True))
    return max((abs(a - b) for a, b in pairs if a is not None and b is not None), default=0.0)


async def check_endpoint(subject: Subject) -> tuple[list[Check], Probabilities]:
    """Also gives what it read for `sample_prompts`."""
    endpoint = subject.backend.endpoint
    given = judged(
        "logprobs",
        None,
        endpoint.logprobs is not None,
        "given",
        f"{endpoint.details.get('no logprobs', 'The server gives none.')} Use a server that gives "
        "logprobs. Runs against this one estimate probabilities by sampling.",
    )
    if given.outcome == "fail":
        return [given], []
    prompts = sample_prompts(subject)
    together = await subject.read(prompts)
    checks = [
        given,
        judged(
            "before sampling",
            None,
            not endpoint.post_sampling,
            "not seen to move with the temperature",
            f"The values change with the temperature, so they are a sampler's. {_RAW_VALUES}",
        ),
        await _tail(subject),
        await _alone(subject, prompts, together),
        await _scored(subject, prompts, together),
    ]
    return checks, probabilities(together)


async def _tail(subject: Subject) -> Check:
    endpoint, family = subject.backend.endpoint, subject.prompter().family
    prompts = []
    for text in _OPEN_ENDED:
        messages = (Message("user", text),)
        raw = family.wrap(messages) if family and endpoint.route == "raw" else None
        prompts.append(Prompt(messages, text=raw, labels=("A", "B")))
    tails = [
        1 - sum(math.exp(value) for _, value in each.top) for each in await subject.read(prompts)
    ]
    advice = f"A few tokens hold all the probability, as after top-k or top-p. {_RAW_VALUES}"
    return at_least("mass beyond the top 5", max(*tails, 0.0), _LEAST_TAIL, advice)


async def _alone(subject: Subject, prompts: Sequence[Prompt], together: list[Logprobs]) -> Check:
    name, endpoint = "gap alone and in a batch", subject.backend.endpoint
    if "thinking" in endpoint.details:
        return unchecked(name, "The model thinks first, and each thought gives other values.")
    alone = [(await subject.read([prompt]))[0] for prompt in prompts]
    return at_most(
        name,
        largest_gap(probabilities(alone), probabilities(together)),
        tolerance(endpoint),
        "A prompt's values depend on what is sent with it. Update the server, use a higher "
        "precision, or turn off its batching.",
    )


async def _scored(subject: Subject, prompts: Sequence[Prompt], read: list[Logprobs]) -> Check:
    """A prompt's own tokens are never sampled, so this shows a temperature that is always on."""
    name, endpoint = "gap to scored text", subject.backend.endpoint
    if not endpoint.likelihoods:
        return unchecked(name, "The server does not score a prompt's own tokens.")
    items, values = [], []
    for prompt, reading in zip(prompts, read, strict=True):
        token, value = reading.top[0]
        if prompt.text and token.strip() in prompt.labels:
            items.append(Continuations(prompt.text, (token,)))
            values.append(value)
    scores = await subject.backend.score_texts(items) if items else []
    gaps = [
        abs(math.exp(value) - math.exp(score.values[0]))
        for value, score in zip(values, scores, strict=True)
        if isinstance(score, Likelihoods) and score.tokens == (1,)
    ]
    if not gaps:
        return unchecked(name, "No label could be scored as a prompt's last token.")
    advice = f"A label has one probability as the next token and another as text. {_RAW_VALUES}"
    return at_most(name, max(gaps), tolerance(endpoint), advice)
