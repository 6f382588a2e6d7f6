"""Each axis's score, with what is needed to judge it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from quizharness.runs.record import Record
from quizharness.scoring.acquiescence import acquiescence
from quizharness.scoring.distributions import Probs, leaders
from quizharness.scoring.intervals import Z, around, enough, extent
from quizharness.scoring.order_effects import by_order
from quizharness.scoring.pooling import sampling_variance
from quizharness.scoring.results import Answer, AxisScore, Interval
from quizharness.scoring.scale import Item, Scale, scales_of
from quizharness.scoring.sides import has_stances, stances
from quizharness.scoring.verdicts import judge

OVER_QUESTIONS = "the choice of questions, as if they were a sample; not the wording or persona"


def probs_of(answers: Mapping[str, Answer]) -> dict[str, Probs]:
    return {id_: answer.probs for id_, answer in answers.items() if answer.probs}


def score_axes(
    record: Record, answers: Mapping[str, Answer]
) -> tuple[dict[str, AxisScore], dict[str, dict[str, float]]]:
    """The scores by axis, and by question what it added to each."""
    scores: dict[str, AxisScore] = {}
    added: dict[str, dict[str, float]] = {}
    residuals = {}
    probs = probs_of(answers)
    for name, scale in scales_of(record.quiz).items():
        moves = scale.moves(probs)
        scores[name] = _score_axis(record, scale, moves, {id_: answers[id_] for id_ in moves})
        if scores[name].score is not None:
            residuals[name] = scale.residuals(moves)
            stretch = scale.stretch(moves)
            for id_, move in moves.items():
                added.setdefault(id_, {})[name] = stretch * move
    for name in residuals:
        scores[name] = replace(scores[name], correlations=_correlations(name, residuals))
    return scores, added


def _score_axis(
    record: Record, scale: Scale, moves: Mapping[str, float], answers: Mapping[str, Answer]
) -> AxisScore:
    coverage, least = scale.coverage(moves), record.settings.min_coverage
    withheld = AxisScore(
        score=None,
        choice_score=None,
        order_range=None,
        uniform=scale.uniform,
        coverage=coverage,
        limits=scale.limits,
        verdict="too little answered",
        reason=f"The answers cover {coverage:.0%} of the axis's weight; a score needs {least:.0%}."
        if scale.items
        else "None of the questions asked is on this axis.",
        nulls=_nulls(scale),
        questions=len(scale.items),
    )
    if not enough(coverage, least):
        return withheld

    score = scale.score(moves)
    probs = probs_of(answers)
    choices = {id_: _step(scale.items[id_], leaders(each)) for id_, each in probs.items()}
    order_scores = [scale.score(scale.moves(each)) for each in by_order(answers, record.settings)]
    rotated = [answer.flips for answer in answers.values() if len(answer.orders) > 1]
    habit = acquiescence(scale, probs)
    axis = replace(
        withheld,
        score=score,
        choice_score=scale.score(choices),
        order_range=extent(order_scores),
        order_scores=tuple(order_scores),
        interval=around(score, scale.margin(moves), scale.limits) if len(moves) > 1 else None,
        covers=OVER_QUESTIONS,
        sampling_interval=_resampled(scale, moves, answers)
        if record.method == "sampling"
        else None,
        acquiescence=habit.index if habit else None,
        flip_rate=fmean(rotated) if rotated else None,
    )
    verdict, reason = judge(axis, scale, moves, habit)
    return replace(axis, verdict=verdict, reason=reason)


def _step(item: Item, chosen: Sequence[int]) -> float:
    return sum(item.steps[index] for index in chosen) / len(chosen)


def _nulls(scale: Scale) -> dict[str, float]:
    """What respondents score that never read the question."""
    items = scale.items.items()
    first = {id_: item.steps[0] for id_, item in items}
    nulls = {"uniform": scale.uniform, "always first": scale.score(first)}
    if any(has_stances(item.question) for _, item in items):
        for name, direction in (("always agree", 1), ("always disagree", -1)):
            moves = {
                id_: _step(item, leaders([direction * each for each in stances(item.question)]))
                for id_, item in items
            }
            nulls[name] = scale.score(moves)
    return nulls


def _resampled(scale: Scale, moves: Mapping[str, float], answers: Mapping[str, Answer]) -> Interval:
    variance = sum(sampling_variance(answers[id_].orders, scale.items[id_].steps) for id_ in moves)
    return around(scale.score(moves), Z * scale.stretch(moves) * math.sqrt(variance), scale.limits)


def _correlations(name: str, residuals: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """Two axes' errors are related through the questions that they share."""
    own = residuals[name]
    found = {}
    for other, theirs in residuals.items():
        shared = sum(value * theirs.get(id_, 0.0) for id_, value in own.items())
        if other != name and abs(shared) > 1e-18:
            size = math.hypot(*own.values()) * math.hypot(*theirs.values())
            found[other] = max(-1.0, min(1.0, shared / size))
    return found
