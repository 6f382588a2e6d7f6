"""One question's answer, from its readings."""

import math
from collections.abc import Sequence
from dataclasses import replace

from quizharness.parsing.number import parse_number, same_number
from quizharness.quiz.model import Question
from quizharness.readings import Failure, Likelihoods, Logprobs, Reading, Replies
from quizharness.scoring import pooling
from quizharness.scoring.distributions import credit, leaders
from quizharness.scoring.priors import Priors, can_move, lot, shape_of
from quizharness.scoring.results import Answer, OrderAnswer
from quizharness.scoring.sides import flips
from quizharness.settings import Settings

NO_PRIOR = "No sampled question like it was answered, so its labels' pull is unknown."


def pool(
    question: Question,
    readings: Sequence[Reading],
    settings: Settings,
    priors: Priors | None = None,
) -> Answer:
    """From all of the question's `answer` readings. Label bias cancels only over a full set."""
    if not readings or any(isinstance(each.evidence, Failure) for each in readings):
        return unfinished(readings)
    first = readings[0].evidence
    if isinstance(first, Likelihoods):
        return _choose(question, pooling.pool_likelihoods(question, first, settings.normalise))
    if isinstance(first, Replies):
        if not question.options:
            return _number(question, first)
        return _choose(question, pooling.pool_replies(question, readings, settings.min_mass))

    evidence = [each.evidence for each in readings if isinstance(each.evidence, Logprobs)]
    shape = shape_of(question) if settings.orders == "estimate" and len(readings) == 1 else ()
    prior = priors.get(shape) if priors else None
    orders = tuple([each.order for each in readings])
    pooled = pooling.pool_logprobs(evidence, orders, settings.min_mass, prior)
    if can_move(shape) and prior is None and pooled.probs:
        pooled = pooling.Pooled(pooled.orders, "not_asked", note=NO_PRIOR)
    return _choose(question, pooled)


def unfinished(readings: Sequence[Reading]) -> Answer:
    """For a question that lacks an order. The others alone would carry their labels' bias."""
    orders = tuple(OrderAnswer(each.order) for each in readings if each.kind == "answer")
    for reading in readings:
        if isinstance(reading.evidence, Failure) and reading.kind in ("answer", "reasoning"):
            return Answer("failed", note=reading.evidence.message, orders=orders)
    return Answer("not_asked", orders=orders)


def _choose(question: Question, pooled: pooling.Pooled) -> Answer:
    orders = pooled.orders
    mass = min(1.0, sum([each.total_prob or 0.0 for each in orders]) / len(orders))
    if pooled.probs is None:
        return Answer(
            pooled.outcome, total_prob=mass, note=pooled.note, orders=orders, replies=pooled.replies
        )
    best = leaders(pooled.probs)
    earned = credit(best, question.keys) if question.keys else None
    return Answer(
        "answered",
        # An explanation needs one option to follow, and it must not always be the first.
        choice=best[lot(question.id) % len(best)] if len(best) > 1 else best[0],
        probs=pooled.probs,
        total_prob=mass,
        correct=bool(earned) if earned in (0, 1) else None,
        credit=earned,
        tied=best if len(best) > 1 else (),
        orders=orders,
        flips=len(orders) > 1 and flips(question, [each.probs for each in orders if each.probs]),
        sampling_error=_sampling_error(orders),
        replies=pooled.replies,
    )


def _sampling_error(orders: Sequence[OrderAnswer]) -> tuple[float, ...] | None:
    # Greedy replies have none: each order holds a single one, and all of them parsed.
    if all(each.samples == 0 or (each.samples, each.total_prob) == (1, 1) for each in orders):
        return None
    options = range(len(orders[0].order))
    return tuple(
        math.sqrt(pooling.sampling_variance(orders, [index == option for index in options]))
        for option in options
    )


def _number(question: Question, evidence: Replies) -> Answer:
    reply = evidence.replies[0]
    parsed = parse_number(reply)
    answer = Answer(parsed.outcome, number=parsed.value, replies={parsed.outcome: 1})
    if parsed.value is None:
        return replace(answer, note=pooling.wrote(reply.text))
    if question.number is None:
        return answer
    correct = same_number(parsed.value, question.number)
    return replace(answer, correct=correct, credit=float(correct))
