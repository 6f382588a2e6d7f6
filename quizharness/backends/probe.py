"""Trying a route with a few short prompts, to see what it really does."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from quizharness.backends import labels
from quizharness.backends.asking import LEAD_IN_TOKENS, Asker
from quizharness.backends.cuts import CutGuard, plain
from quizharness.backends.faults import Denied, Fault, Refused, Transient
from quizharness.backends.options import Negotiator
from quizharness.backends.route import Ask, LogitsRoute, Route
from quizharness.backends.shapes import Output, Step
from quizharness.prompts.prompt import Message, Prompt

log = logging.getLogger("quizharness")

# No answer is the right one, so that a sound server lists several candidates.
_COLOURS = ("Red", "Green", "Blue", "Yellow")


def trial_prompt(question: str, options: Sequence[str]) -> Prompt:
    """A question as a chat message, and as raw text."""
    lines = dict(zip(ascii_uppercase, options, strict=False))
    choice = "\n".join([question, *(f"{label}. {option}" for label, option in lines.items())])
    message = Message("user", f"{choice}\nAnswer with the letter only.")
    # With no markup, a chat model may end the text after "Answer:", but hardly in mid-sentence.
    return Prompt((message,), text=f"{choice}\nThe answer is", labels=tuple(lines))


ASKED = trial_prompt("Which colour do you like best?", _COLOURS)
_COLLAPSED = "The server gives one token all the probability, whatever was possible."
# Longer than any default system prompt that it may replace.
_SYSTEM = Message("system", "Be brief and kind. " * 16)
_SYSTEM_TOKENS = 16
# Every switch that some server has, for a model that is seen to think where none is known.
_THINKING_OFF = {
    "reasoning_effort": "none",
    "chat_template_kwargs": {"enable_thinking": False, "thinking": False},
    "enable_thinking": False,
    "thinking": {"type": "disabled"},
    "reasoning": {"enabled": False},
}
_UNMARKED_THOUGHT_TOKENS = 512
# Not OpenAI's fields, so they are sent only where sampling settings are seen to reach the values.
_NO_BENDING = {"min_p": 0, "repetition_penalty": 1}
# One letter is a token or two. With more, something has wrapped it in chat markup.
_TEMPLATED_TOKENS = 6


@dataclass(slots=True)
class Findings:
    route: Route
    asked: Prompt
    first: Output
    # The distribution where the probe's answer begins, if the server gives a sound one.
    step: Step | None = None
    why_no_logprobs: str = ""
    guard: CutGuard | None = None
    # A raw route that applies a chat template after all.
    templated: bool = False
    post_sampling: bool = False
    likelihoods: bool = False

    @property
    def depth(self) -> int:
        """How many candidates the server really lists, whatever it was asked for."""
        asked = self.route.server.depths[self.route.negotiator.agreed("logprobs")]
        return min(asked, len(self.step.top) if self.step else 0)

    @property
    def inconclusive(self) -> bool:
        """Whether it may be the question, and not the route, that gave no logprobs."""
        return self.why_no_logprobs == _COLLAPSED or not self.first.generations[0].text

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        # Without logprobs, chat is the better: the server knows its own template.
        return not self.templated, bool(self.step), not self.step and self.route.kind == "chat"


def _read(route: Route) -> Ask:
    # A logits route counts the prompt again for each further token, which would spoil the counts.
    one_token = route.kind == "raw" or isinstance(route, LogitsRoute)
    return Ask(1 if one_token else LEAD_IN_TOKENS, logprobs=bool(route.server.depths))


def glance(route: Route) -> Ask:
    """For when only the prompt matters. Some services refuse a very low token limit."""
    return Ask(LEAD_IN_TOKENS if route.server.hosts else 1)


async def first_look(route: Route, asked: Prompt) -> Findings:
    """Enough to compare this route with others."""
    first = await _first_answer(route, asked)
    route.server.learn(first)
    findings = Findings(route, asked, first)
    if route.negotiator.agreed("logprobs") < len(route.server.depths):
        findings.step, findings.why_no_logprobs = _sound_step(first)
        if not findings.step:
            # One reply may be a fluke, and the fallback costs far more than a second look.
            again = await Asker(route).generate([asked], _read(route))
            findings.step = _sound_step(again)[0]
    else:
        findings.why_no_logprobs = route.negotiator.refusals.get("logprobs", "")
    if findings.step and not route.thinks:
        await _try_greedy(findings, findings.step)
    route.logprobs = bool(findings.step)
    if findings.step:
        await _try_counts(findings)
    return findings


async def _first_answer(route: Route, prompt: Prompt) -> Output:
    ask = _read(route)
    output = await route.generate([prompt], ask)
    (generation,) = output.generations
    if route.kind == "raw":
        return output
    if generation.finish == "length" and not generation.thought and _rambles(generation.text):
        # Where the template opens the think block, only its end shows what this text is.
        ask = replace(ask, max_tokens=_UNMARKED_THOUGHT_TOKENS)
        generation = (await route.generate([prompt], ask)).generations[0]
    if not (generation.thought or generation.starved):
        return output
    if not route.thinking_off:
        # What was refused while it thought may be allowed once it does not.
        route.thinking_off, route.negotiator = dict(_THINKING_OFF), Negotiator()
    output = await Asker(route).generate([prompt], ask)
    route.thinks = route.thinks or output.generations[0].thought
    return output


def _rambles(text: str) -> bool:
    letter = re.search(r"\b[A-D]\b", text)
    answers = letter is not None and labels.is_lead_in(text[: letter.start()])
    return len(text.split()) > 5 and not answers


def _sound_step(output: Output) -> tuple[Step | None, str]:
    steps = labels.answer_steps(output.generations[0])
    if not steps:
        return None, "The reply holds no logprobs."
    if fault := labels.fault_in(steps[0]):
        return None, fault
    if all(len(step.top) < 2 and (not step.top or step.top[0][1] > -1e-9) for step in steps):
        return None, _COLLAPSED
    return steps[0], ""


async def _try_counts(findings: Findings) -> None:
    """See whether the server really counts prompt tokens. Those counts show what it read."""
    route, counted = findings.route, findings.first.usage.prompt_tokens
    # A logits route counts nothing, but the route that writes for it may.
    if not route.server.may_cut or not (counted or isinstance(route, LogitsRoute)):
        return
    try:
        counted = counted or (await route.generate([findings.asked], Ask(1))).usage.prompt_tokens
        letter = (await route.generate([plain("a")], Ask(1))).usage.prompt_tokens
    except (Refused, Denied):
        return
    except Transient as fault:
        log.warning("The server fails when asked to write: %s", fault)
        return
    if letter >= counted:
        return
    findings.guard = CutGuard(route, counted)
    if route.kind == "raw":
        findings.templated = letter >= _TEMPLATED_TOKENS and not isinstance(route, LogitsRoute)
        if route.server.adds_bos is None:
            route.server.adds_bos = letter > 1


async def closer_look(findings: Findings) -> None:
    """The rest, for the route that is chosen."""
    route = findings.route
    if not findings.step:
        await _try_counts(findings)
    if route.kind == "raw":
        route.batch_size = await _array_size(findings)
        findings.likelihoods = bool(findings.step) and await route.can_score()
    else:
        route.prefill = route.prefill or await _continues_opening(findings)
        route.system_role = await _keeps_system_prompt(findings)


async def _try_greedy(findings: Findings, step: Step) -> None:
    """Where temperature 0 leaves the values alone, it makes any lead-in the same every time."""
    route = findings.route
    route.reads_greedily = route.server.greedy_is_neutral
    if route.reads_greedily:
        return
    try:
        output = await route.generate([findings.asked], Ask(1, greedy=True, logprobs=True))
    except Refused:
        return
    # Temperature 0 was refused, and something else sent.
    if route.negotiator.agreed("greedy"):
        return
    for greedy in output.generations[0].steps[:1]:
        if step.collided or greedy.collided:
            findings.step, findings.why_no_logprobs = None, labels.COLLIDED
        # No temperature changes values that are all alike, so the comparison needs a lower one.
        lower = [rank for rank, (_, v) in enumerate(step.top) if step.top[0][1] - v > 0.3]
        if lower:
            before, after = dict(reversed(step.top[: lower[0] + 1])), dict(reversed(greedy.top))
            shift = max(abs(v - after.get(t, -math.inf)) / (1 - v) for t, v in before.items())
            route.reads_greedily = shift < 0.05
            findings.post_sampling = shift > route.server.jitter
    if findings.post_sampling and route.server.name == "generic":
        route.server.neutral = {**route.server.neutral, **_NO_BENDING}


async def _array_size(findings: Findings) -> int:
    route = findings.route
    if route.server.array_size > 1 and not route.server.takes_arrays:
        try:
            output = await route.generate([findings.asked] * 2, _read(route))
        except Fault:
            return 1
        # Each must be counted and given logprobs, as it is when alone.
        counted = output.usage.prompt_tokens > findings.first.usage.prompt_tokens
        listed = all(generation.steps for generation in output.generations)
        if (findings.guard and not counted) or (findings.step and not listed):
            return 1
    return route.server.array_size


async def _continues_opening(findings: Findings) -> bool:
    route = findings.route
    if route.server.prefill_fields is None:
        return False
    opened = replace(findings.asked, opening="Answer:")
    try:
        output = await route.generate([opened], Ask(2, route.reads_greedily, route.logprobs))
    except Fault:
        return False
    (before,), (after,) = findings.first.generations, output.generations
    if after.thought or not (step := after.steps[0] if after.steps else None):
        return not after.thought and after.text[:1] == " " and before.text[:1] != " "
    if findings.step is None or labels.fault_in(step):
        return False
    # A new turn does not begin with a space, but the word after "Answer:" does.
    likeliest = [labels.spelled(each.top[0][0]) for each in (findings.step, step)]
    if likeliest[1].startswith(" ") and not likeliest[0].startswith(" "):
        return True
    # Some servers drop that space. Closing the turn would have cost more than the opening's own
    # two tokens, and ignoring it would have changed nothing.
    added = output.usage.prompt_tokens - findings.first.usage.prompt_tokens
    changed = step.top[:3] != findings.step.top[:3]
    return 1 <= added <= 2 and changed and labels.label_place(after.steps, opened) is not None


async def _keeps_system_prompt(findings: Findings) -> bool:
    route, counted = findings.route, findings.first.usage.prompt_tokens
    try:
        output = await route.generate([Prompt((_SYSTEM, *findings.asked.messages))], glance(route))
    except Fault:
        return False
    recounted = output.usage.prompt_tokens
    counts = (findings.guard or not route.server.may_cut) and counted and recounted
    return not counts or recounted >= counted + _SYSTEM_TOKENS
