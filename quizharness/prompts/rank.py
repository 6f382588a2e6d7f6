"""Trying templates on a live model, for when nothing says which one it was trained with."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from quizharness.backends.base import Backend, Endpoint
from quizharness.errors import EndpointError, InputError
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.check import write_conversation
from quizharness.prompts.choose import NoTemplate, choose_family, own_family
from quizharness.prompts.family import USER
from quizharness.quiz import load_quiz
from quizharness.runs.session import ask_quiz
from quizharness.scoring.summary import summarise
from quizharness.settings import Settings

log = logging.getLogger("quizharness")


@dataclass(frozen=True, slots=True)
class Trial:
    # Templates that write the same prompt are tried once.
    templates: tuple[str, ...]
    label_mass: float
    accuracy: float
    # The mean probability, out of the whole vocabulary, of the right label. It rises with both
    # of the above, and is steadier than accuracy over few questions.
    score: float


async def rank_templates(
    backend: Backend,
    names: Sequence[str] = (),
    *,
    promptdir: str | None = None,
    limit: int | None = None,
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
        settings = Settings(
            template=group[0],
            promptdir=promptdir,
            layout="default",
            limit=limit,
            orders="1",
            explain=False,
            min_mass=0,
        )
        run = await ask_quiz(backend, quiz, settings)
        answers = summarise(run).answers
        masses, credits, scores = [], [], []
        for question in run.record.quiz.questions:
            answer = answers[question.id]
            if answer.outcome in ("failed", "not_asked"):
                raise EndpointError(f"{group[0]}, question {question.id}: {answer.note}")
            masses.append(answer.total_prob or 0.0)
            credits.append(answer.credit or 0.0)
            scores.append(masses[-1] * answer.probs[question.keys[0]] if answer.probs else 0.0)
        trials.append(Trial(group, fmean(masses), fmean(credits), fmean(scores)))
    return sorted(trials, key=lambda trial: -trial.score)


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


def trials_text(trials: Sequence[Trial]) -> str:
    rows = [
        f"{trial.score:5.3f}  {trial.label_mass:10.3f}  {trial.accuracy:8.0%}  "
        + ", ".join(trial.templates)
        for trial in trials
    ]
    return "\n".join(["score  label mass  accuracy  template", *rows])
