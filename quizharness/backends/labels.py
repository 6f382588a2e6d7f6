"""From the tokens that a server lists to each label's logprob."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from quizharness.backends.faults import Doubtful, Refused
from quizharness.backends.shapes import Entry, Generation, Step, total
from quizharness.prompts.prompt import Prompt
from quizharness.readings import Logprobs, Usage

_PIECES = str.maketrans({"Ġ": " ", "▁": " ", "Ċ": "\n"})
_BYTE = re.compile(r"<0x([0-7][0-9A-Fa-f])>")
_MARKUP = r"[\s*_`$(\[{#>\"':]|\\(?:boxed|text)?"
_LEAD_IN = re.compile(
    rf"(?:{_MARKUP})*(?:(?:the |my )?(?:correct |best |final )?(?:answer|option|choice)"
    rf"(?: is)?(?:{_MARKUP})*)?",
    re.I,
)
# "A good question" and "I can't" begin with a word that is also a label.
_SENTENCE = re.compile(r"[AI]( (?!is\b|because\b|seems\b|and\b|or\b)[a-z]|['’][a-z])")
# A character that takes several tokens is listed in pieces, and each server spells those its way.
_NOT_ASCII = re.compile(r"[^\0-\x7f]|\\x[0-9a-f]{2}|<0x[0-9A-F]{2}>|bytes:(?=\\x)")
THINK_START, THINK_END = "<think>", "</think>"
# Values arrive rounded, so what they leave over is not known any better than this.
_LEAST_LEFT_OVER = 1e-6
_MOST_TOTAL = 1.05
_MOST_LOST = 0.01
_TOP_KEPT = 5
COLLIDED = "The server spells different tokens alike, and reports only one of them."


def spellings(label: str) -> tuple[str, str]:
    return f" {label}", label


def no_single_token(label: str) -> Refused:
    return Refused(
        f'No single token of this model spells the label "{label}", so its probability cannot '
        "be read. Use labels of one letter (--labels)."
    )


@lru_cache(maxsize=1 << 16)
def spelled(token: str) -> str:
    """The text that a vocabulary piece stands for."""
    return _BYTE.sub(lambda byte: chr(int(byte[1], 16)), token).translate(_PIECES)


def fault_in(step: Step) -> str | None:
    """Why these values cannot be logprobs, if they cannot."""
    if not step.top:
        return "The reply holds no logprobs."
    if step.top[0][1] > math.log(_MOST_TOTAL) or total(step.top) > _MOST_TOTAL:
        return "The server's logprobs add up to more than 1, so they are not probabilities."
    if step.collided and total(step.top) < 1 - _MOST_LOST:
        return COLLIDED
    return None


def answer_steps(generation: Generation) -> Sequence[Step]:
    """The steps after the model's thoughts."""
    tokens = [spelled(step.token) for step in generation.steps]
    whole = "".join(tokens)
    if THINK_END in whole:
        start = whole.rindex(THINK_END) + len(THINK_END)
    elif generation.thought:
        # Other markup ends the thoughts, or they are not listed: the answer is the tail.
        answer = generation.text.strip()
        if answer[:1].isascii():
            answer, *tokens = (_NOT_ASCII.sub("", text) for text in (answer, *tokens))
            answer, whole = answer.strip(), "".join(tokens)
        tail = re.sub(r"(<\|[^|<>]*\|>|</s>|\s)+$", "", whole[-len(answer) - 200 :])
        if not answer or not (tail.endswith(answer) or whole.lstrip().startswith(answer)):
            return ()
        start = whole.rindex(answer) if tail.endswith(answer) else 0
    else:
        return generation.steps
    for index, token in enumerate(tokens):
        if len(token) > start:
            return generation.steps[index:]
        start -= len(token)
    return ()


def leads_in(step: Step, prompt: Prompt) -> bool:
    """Whether the model would rather write something like `**` before its label."""
    token, logprob = step.top[0]
    opens = bool(token) and (spelled(token) == THINK_START or is_lead_in(spelled(token)))
    # An exact spelling is wanted for comparison with tools that read nothing but the next token.
    if prompt.exact_spelling and prompt.opening:
        return False
    return opens and math.exp(logprob) > max(0.5, _mass(step, prompt))


def is_lead_in(text: str) -> bool:
    return bool(_LEAD_IN.fullmatch(text))


def begins_lead_in(text: str) -> bool:
    return is_lead_in(text) or is_lead_in(f"{text} answer")


def label_place(steps: Sequence[Step], prompt: Prompt) -> int | None:
    """Where the label is due, once any lead-in is written."""
    written = ""
    for index, step in enumerate(steps):
        if is_lead_in(written) and (
            _name(step.token, prompt) in prompt.labels
            or (not fault_in(step) and _mass(step, prompt) >= 0.5)
        ):
            return index
        written += spelled(step.token)
    return None


def read(steps: Sequence[Step], prompt: Prompt, whole: bool, usage: Usage) -> Logprobs:
    """Each label's logprob. With no place for a label, the first step says what came instead.

    `whole`: every label is known to be a single token.
    """
    place = label_place(steps, prompt) or 0
    step = steps[place]
    if fault := fault_in(step):
        raise Doubtful(fault)
    word = None if prompt.opening else _label_as_word(steps[place:], prompt)
    lead_in = "".join(spelled(earlier.token) for earlier in steps[:place])

    found: dict[str, list[float]] = {}
    for token, value in _counted(step, prompt, prompt.opening + lead_in):
        found.setdefault(_name(token, prompt), []).append(value)
    if not whole:
        _refuse_split_labels(found, prompt.labels)
    values = tuple(
        min(0.0, _log_sum(found[label])) if label in found and label != word else None
        for label in prompt.labels
    )
    top = tuple((spelled(token), min(value, 0.0)) for token, value in step.top[:_TOP_KEPT])
    return Logprobs(values, _bound(step) if None in values else None, top, usage, lead_in)


def _counted(step: Step, prompt: Prompt, before: str) -> Sequence[Entry]:
    """All the entries, or with `exact_spelling` just the labels as they follow `before`."""
    if not prompt.exact_spelling:
        return step.top
    space = "" if not before or before[-1].isspace() or before[-1] in "([*" else " "
    wanted = {space + label for label in prompt.labels}
    # A server that strips spaces lists none of them, and then the spellings cannot be told apart.
    return [entry for entry in step.top if spelled(entry[0]) in wanted] or step.top


def _label_as_word(steps: Sequence[Step], prompt: Prompt) -> str | None:
    """The label that here only begins a sentence or a word, unless other labels compete with it."""
    label = _name(steps[0].token, prompt)
    rest = "".join(spelled(step.token) for step in steps[1:3])
    # As in "C", "opper". Some servers strip the space from " because", so the word must be known.
    ending = re.match("[a-z]+", spelled(steps[1].token)) if rest else None
    splits_word = ending and any(
        re.search(rf"\b{re.escape(label)}{ending[0]}", message.content, re.I)
        for message in prompt.messages
    )
    if not (splits_word or _SENTENCE.match(label + rest)):
        return None
    others = replace(prompt, labels=tuple(other for other in prompt.labels if other != label))
    return label if _mass(steps[0], others) < 0.25 else None


def _name(token: str, prompt: Prompt) -> str:
    text = spelled(token).strip()
    # A reply that nobody opened may hold its label in one token with a bracket, as in "(B".
    return text if prompt.opening or text in prompt.labels else text.lstrip("([*").rstrip(")].:*")


def _mass(step: Step, prompt: Prompt) -> float:
    return total(entry for entry in step.top if _name(entry[0], prompt) in prompt.labels)


def _log_sum(values: Sequence[float]) -> float:
    most = max(values)
    return most + math.log(sum(math.exp(value - most) for value in values))


def _bound(step: Step) -> float:
    """An unlisted token is no likelier than the last of the top-k, nor than all that is left."""
    listed: Sequence[Entry] = step.top
    # The written token is listed whatever its rank, so it does not show where the top-k ends.
    if len(listed) > 1 and listed[-1][0] == step.token:
        listed = listed[:-1]
    return min(listed[-1][1], math.log(max(1 - total(step.top), _LEAST_LEFT_OVER)))


def _refuse_split_labels(found: dict[str, list[float]], labels: Sequence[str]) -> None:
    """An unlisted "10" may be written "1", "0": then its mass hides in another token's."""
    for label in labels:
        if label not in found:
            for start in (label[:end] for end in range(1, len(label))):
                if start in labels or max(found.get(start, [-math.inf])) > math.log(0.01):
                    raise no_single_token(label)
