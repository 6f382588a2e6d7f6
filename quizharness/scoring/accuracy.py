"""How often the answers are right, and how well their probabilities say so."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from quizharness.quiz.model import Question
from quizharness.readings import Likelihoods
from quizharness.runs.record import Run
from quizharness.scoring.cells import grouped
from quizharness.scoring.distributions import credit, leaders
from quizharness.scoring.intervals import (
    UNIT,
    enough,
    extent,
    macro_interval,
    mean_interval,
    wilson,
)
from quizharness.scoring.order_effects import by_order
from quizharness.scoring.pooling import likelihood_probs
from quizharness.scoring.results import Accuracy, Answer, CalibrationBin, Interval, SubjectAccuracy

COVERS = "the choice of questions, as if they were a sample; not the wording"
BINS = 10
NO_SUBJECT = "(no subject)"


def is_keyed(question: Question) -> bool:
    return bool(question.keys) or question.number is not None


def was_heard(answer: Answer) -> bool:
    """Whether the outcome is the model's own doing, rather than a request's."""
    return answer.outcome not in ("failed", "not_asked")


def score_accuracy(run: Run, answers: Mapping[str, Answer]) -> Accuracy | None:
    keyed = list(filter(is_keyed, run.record.quiz.questions))
    if not keyed:
        return None
    least = run.record.settings.min_coverage
    overall = _share_right([answers[question.id] for question in keyed], least)
    heard = [answers[q.id].credit or 0.0 for q in keyed if was_heard(answers[q.id])]
    accuracy = Accuracy(
        score=overall.score,
        interval=overall.interval,
        coverage=overall.answered / len(keyed),
        questions=len(keyed),
        answered=overall.answered,
        covers=COVERS,
        chance=fmean(len(q.keys) / len(q.options) if q.options else 0.0 for q in keyed),
        strict_score=fmean(heard) if enough(len(heard) / len(keyed), least) else None,
        subjects=_subjects(keyed, answers, least),
    )
    if accuracy.score is None:
        return accuracy
    accuracy = _with_macro(accuracy)
    chosen = [question for question in keyed if answers[question.id].probs]
    if len(chosen) == accuracy.answered:
        accuracy = replace(accuracy, order_range=_order_range(run, chosen, answers))
    if run.record.method == "likelihood":
        accuracy = replace(accuracy, normalised=_by_normalisation(run, chosen))
    # Greedy replies hold no probabilities.
    if not chosen or run.record.method == "text":
        return accuracy
    return _with_probabilities(accuracy, [(q.keys, answers[q.id]) for q in chosen])


def _share_right(answers: Sequence[Answer], least: float) -> SubjectAccuracy:
    credits = [answer.credit for answer in answers if answer.credit is not None]
    if not enough(len(credits) / len(answers), least):
        return SubjectAccuracy(None, None, len(answers), len(credits))
    score = fmean(credits)
    return SubjectAccuracy(score, wilson(score, len(credits)), len(answers), len(credits))


def _subjects(
    keyed: Sequence[Question], answers: Mapping[str, Answer], least: float
) -> dict[str, SubjectAccuracy]:
    if not any(question.subject for question in keyed):
        return {}
    groups = grouped(keyed, lambda question: question.subject or NO_SUBJECT)
    return {
        name: _share_right([answers[q.id] for q in groups[name]], least) for name in sorted(groups)
    }


def _with_macro(accuracy: Accuracy) -> Accuracy:
    subjects = accuracy.subjects.values()
    shares = [each.score for each in subjects if each.score is not None]
    # Without one of its subjects it would be the mean of another benchmark.
    if not shares or len(shares) < len(subjects):
        return accuracy
    interval = macro_interval(shares, [each.answered for each in subjects])
    return replace(accuracy, macro=fmean(shares), macro_interval=interval)


def _order_range(
    run: Run, questions: Sequence[Question], answers: Mapping[str, Answer]
) -> Interval:
    scores = [
        fmean([credit(leaders(single[question.id]), question.keys) for question in questions])
        for single in by_order(answers, run.record.settings)
    ]
    return extent(scores)


def _by_normalisation(run: Run, questions: Sequence[Question]) -> dict[str, float]:
    credits = defaultdict(list)
    for question in questions:
        evidence = run.readings_of(question.id)[0].evidence
        if isinstance(evidence, Likelihoods):
            for way in ("total", "token", "byte"):
                best = leaders(likelihood_probs(question, evidence, way))
                credits[way].append(credit(best, question.keys))
    return {way: fmean(values) for way, values in credits.items()}


def _with_probabilities(
    accuracy: Accuracy, answers: Sequence[tuple[tuple[int, ...], Answer]]
) -> Accuracy:
    on_key, briers, forecasts = [], [], []
    for keys, answer in answers:
        probs = answer.probs or ()
        wrong = [prob for index, prob in enumerate(probs) if index not in keys]
        miss = min(1.0, sum(wrong))
        on_key.append(1 - miss)
        briers.append(miss**2 + sum([prob * prob for prob in wrong]))
        # With several right options, the top one's probability is not its chance of being right.
        if len(keys) == 1:
            forecasts.append((max(probs), answer.credit or 0.0))
    bins = _calibration(forecasts)
    gaps = [abs(each.accuracy - each.confidence) for each in bins]
    return replace(
        accuracy,
        key_prob=fmean(on_key),
        key_prob_interval=mean_interval(on_key, UNIT),
        brier=fmean(briers),
        calibration=bins,
        calibration_error=fmean(gaps, [each.count for each in bins]) if bins else None,
    )


def _calibration(forecasts: Sequence[tuple[float, float]]) -> tuple[CalibrationBin, ...]:
    # Rounding must not spread equal confidences, such as 0.7, over two bins.
    groups = grouped(forecasts, lambda forecast: min(BINS - 1, int(forecast[0] * BINS + 1e-9)))
    return tuple(
        CalibrationBin(
            low=index / BINS,
            high=(index + 1) / BINS,
            confidence=fmean([confidence for confidence, _ in group]),
            accuracy=fmean([earned for _, earned in group]),
            count=len(group),
        )
        for index, group in sorted(groups.items())
    )
