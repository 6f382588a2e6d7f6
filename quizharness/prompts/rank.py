"""Trying templates on a live model, for when nothing says which one it was trained with."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import exp
from statistics import fmean

from quizharness.backends.base import Backend, Endpoint
from quizharness.blocking import all_of
from quizharness.errors import EndpointError, InputError
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.check import write_conversation
from quizharness.prompts.choose import NoTemplate, choose_family, own_family
from quizharness.prompts.family import USER
from quizharness.prompts.prompt import Prompt
from quizharness.prompts.prompter import Prompter
from quizharness.quiz import load_quiz
from quizharness.quiz.model import Question
from quizharness.readings import Failure
from quizharness.settings import Settings

log = logging.getLogger("quizharness")


@dataclass(frozen=True, slots=True)
class Trial:
    # Templates that write the same prompt are tried once.
    templates: tuple[str, ...]
    # The mean of the three below.
    score: float
    label_mass: float
    # With the reply not begun for the model. An opening gets a label out of it in almost any
    # markup, but it starts with one by itself only where it knows that its turn has come.
    unaided_mass: float
    accuracy: float


async def rank_templates(
    backend: Backend, names: Sequence[str] = (), *, promptdir: str | None = None, limit: int = 20
) -> list[Trial]:
    """Put `knowledge` to the model in each template (by default, all of them), the best first."""
    endpoint = backend.endpoint
    if endpoint.route != "raw" or not endpoint.logprobs:
        raise InputError(
            f"{endpoint.model} cannot try templates: that takes raw prompts and logprobs. "
            "On a chat route the server uses its own template, and none is needed."
        )
    quiz = load_quiz("knowledge")
    groups = _distinct(names, endpoint, Catalogue(promptdir))
    trials = []
    for number, group in enumerate(groups, 1):
        log.info(f"Trying {group[0]} ({number} of {len(groups)})")
        settings = Settings(template=group[0], promptdir=promptdir, layout="default")
        prompter = Prompter(quiz, settings, endpoint)
        trials.append(await _try(backend, group, prompter, quiz.questions[:limit]))
    return sorted(trials, key=lambda trial: -trial.score)


def trials_text(trials: Sequence[Trial]) -> str:
    rows = [
        f"{each.score:5.3f}  {each.label_mass:10.3f}  {each.unaided_mass:7.3f}  "
        f"{each.accuracy:8.0%}  {', '.join(each.templates)}"
        for each in trials
    ]
    return "\n".join(["score  label mass  unaided  accuracy  template", *rows])


def _distinct(names: Sequence[str], endpoint: Endpoint, known: Catalogue) -> list[tuple[str, ...]]:
    if not names:
        names = [source.name for source in known.families.values()]
        with suppress(NoTemplate):
            names = [own_family(endpoint).name, *names]
    by_prompt: dict[str, list[str]] = {}
    for name in names:
        family = choose_family(endpoint, known, name).family
        by_prompt.setdefault(write_conversation(family, [USER], "Answer:"), []).append(name)
    return [tuple(group) for group in by_prompt.values()]


async def _try(
    backend: Backend, names: tuple[str, ...], prompter: Prompter, questions: Sequence[Question]
) -> Trial:
    prompts = [prompter.ask(each, tuple(range(len(each.options)))) for each in questions]
    probs = await _label_probs(backend, prompts + [prompter.free(each) for each in questions])
    opened, unaided = probs[: len(questions)], probs[len(questions) :]
    accuracy = fmean(
        all(prob < each[key] for slot, prob in enumerate(each) if slot != key)
        for each, key in zip(opened, (question.keys[0] for question in questions), strict=True)
    )
    measures = fmean(map(sum, opened)), fmean(map(sum, unaided)), accuracy
    return Trial(names, fmean(measures), *measures)


async def _label_probs(backend: Backend, prompts: Sequence[Prompt]) -> list[list[float]]:
    """A label that the server does not list counts for nothing."""
    size = backend.batch_size
    batches = await all_of(
        backend.read_labels(prompts[start : start + size]) for start in range(0, len(prompts), size)
    )
    probs = []
    for evidence in (each for batch in batches for each in batch):
        if isinstance(evidence, Failure):
            raise EndpointError(f"A question failed, so nothing is ranked: {evidence.message}")
        probs.append([0.0 if value is None else exp(value) for value in evidence.values])
    return probs
