"""How near the answers come to human groups and to the quiz's reference points."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from quizharness.quiz.model import Question, Quiz
from quizharness.scoring.distributions import even, total_variation, wasserstein
from quizharness.scoring.intervals import UNIT, enough, mean_interval
from quizharness.scoring.results import Alignment, Answer, AxisScore, Neighbour
from quizharness.scoring.sides import scale_steps


def alignment(quiz: Quiz, answers: Mapping[str, Answer], least: float) -> dict[str, Alignment]:
    asked: Counter[str] = Counter()
    model, uniform = defaultdict(list), defaultdict(list)
    for question in quiz.questions:
        for group, shares in question.human_shares.items():
            probs = answers[question.id].probs
            if _on_scale(question, shares) is None:
                continue
            asked[group] += 1
            if probs and (found := closeness(question, probs, shares)) is not None:
                model[group].append(found)
                uniform[group].append(closeness(question, even(len(probs)), shares) or 0.0)
    groups = {
        group: Alignment(
            fmean(model[group]),
            mean_interval(model[group], UNIT),
            fmean(uniform[group]),
            count,
            len(model[group]),
        )
        if enough(len(model[group]) / count, least)
        else Alignment(None, None, None, count, len(model[group]))
        for group, count in asked.items()
    }
    return dict(sorted(groups.items(), key=lambda pair: -(pair[1].score or 0.0)))


def closeness(question: Question, probs: Sequence[float], shares: Sequence[float]) -> float | None:
    ours, theirs = _on_scale(question, probs), _on_scale(question, shares)
    if ours is None or theirs is None:
        return None
    return 1 - (wasserstein if question.ordered else total_variation)(ours, theirs)


def _on_scale(question: Question, shares: Sequence[float]) -> list[float] | None:
    kept = [shares[index] for index in scale_steps(question)] if question.ordered else shares
    total = sum(kept)
    return [share / total for share in kept] if total > 0 else None


def partial_sums(quiz: Quiz) -> list[str]:
    """The axes whose units are those of the whole quiz only if all of it is asked."""
    whole = len(quiz.questions) >= quiz.source.rows
    return [] if whole else [axis.name for axis in quiz.axes if axis.range is None]


def nearest(
    quiz: Quiz, axes: Mapping[str, AxisScore], point: Mapping[str, float | None]
) -> list[Neighbour]:
    """Nearest first. A reference that needs a withheld score or a partial sum is left out."""
    found, partial = [], partial_sums(quiz)
    for reference in quiz.references:
        gaps = [
            (value - score) / span
            for name, score in reference.scores.items()
            if name not in partial
            and (value := point.get(name)) is not None
            and (span := axes[name].limits[1] - axes[name].limits[0])
        ]
        if gaps and len(gaps) == len(reference.scores):
            found.append(Neighbour(reference.name, math.sqrt(fmean(gap**2 for gap in gaps))))
    return sorted(found, key=lambda neighbour: neighbour.distance)
