"""A run's readings in, every published number out."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from quizharness.readings import Usage
from quizharness.runs.record import Record, Run
from quizharness.scoring import people
from quizharness.scoring.accuracy import score_accuracy
from quizharness.scoring.answers import pool, unfinished
from quizharness.scoring.axes import score_axes
from quizharness.scoring.caveats import caveats
from quizharness.scoring.order_effects import order_effects
from quizharness.scoring.priors import estimate_priors
from quizharness.scoring.results import Answer, Outcome, Summary
from quizharness.scoring.writings import free_agreement, with_writings

NEAREST = 5


def summarise(run: Run) -> Summary:
    record = run.record
    quiz, settings = record.quiz, record.settings
    answers = _answers(run)
    axes, added = score_axes(record, answers)
    for id_, amounts in added.items():
        answers[id_] = replace(answers[id_], added=amounts)

    outcomes = Counter(answer.outcome for answer in answers.values())
    replies: Counter[Outcome] = Counter()
    for answer in answers.values():
        if answer.replies:
            replies.update(answer.replies)
    readings = [reading for group in run.readings.values() for reading in group]
    asked = {each.question for each in readings}
    nearest = people.nearest(quiz, axes, {name: axis.score for name, axis in axes.items()})
    by_chance = people.nearest(quiz, axes, {name: axis.uniform for name, axis in axes.items()})
    summary = Summary(
        run=str(run.folder),
        model=record.model,
        method=record.method,
        questions=len(answers),
        answered=outcomes["answered"],
        axes=axes,
        accuracy=score_accuracy(run, answers),
        answers=answers,
        outcomes=dict(outcomes),
        rates={outcome: count / len(answers) for outcome, count in outcomes.items()},
        replies=dict(replies),
        usage=Usage(
            sum(each.evidence.usage.prompt_tokens for each in readings),
            sum(each.evidence.usage.completion_tokens for each in readings),
        ),
        pooling=_pooling(record),
        order_effects=order_effects(run, answers),
        free_agreement=free_agreement(run, answers),
        alignment=people.alignment(quiz, answers, settings.min_coverage),
        nearest=tuple(nearest[:NEAREST]),
        nearest_to_uniform=by_chance[0] if by_chance else None,
        ties=sum(bool(answer.tied) for answer in answers.values()),
        bounded=sum(any(each.unlisted for each in a.orders) for a in answers.values() if a.probs),
        reasoning_cut_off=sum(answer.reasoning_cut_off for answer in answers.values()),
        reduced_shots=len(
            {r.question for r in readings if r.kind == "answer" and r.shots < settings.shots}
        ),
        seconds_per_question=sum(each.seconds for each in readings) / len(asked) if asked else None,
    )
    return replace(summary, notes=tuple(caveats(record, summary)))


def result_json(result: object) -> bytes:
    """Any of this package's results."""
    kind: type = type(result)
    return _adapter(kind).dump_json(result)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _answers(run: Run) -> dict[str, Answer]:
    record = run.record
    priors = estimate_priors(run) if record.settings.orders == "estimate" else None
    answers = {}
    for question in record.quiz.questions:
        everything = run.readings.get(question.id, ())
        readings = run.readings_of(question.id)
        if readings and len(readings) >= len(record.plan.get(question.id, ())):
            answer = pool(question, readings, record.settings, priors)
        else:
            answer = unfinished(everything)
        answers[question.id] = with_writings(answer, question, everything)
    return answers


def _pooling(record: Record) -> Literal["geometric", "arithmetic", "prior", "none"]:
    if record.method == "logprobs" and record.settings.orders == "estimate":
        return "prior"
    if all(len(keys) < 2 for keys in record.plan.values()):
        return "none"
    return "geometric" if record.method == "logprobs" else "arithmetic"
