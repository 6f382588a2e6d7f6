"""How two runs' answers differ, whether or not they are right."""

import math
from collections.abc import Sequence
from statistics import fmean

from quizharness.parsing.number import same_number
from quizharness.quiz.model import Question
from quizharness.scoring.comparison_results import Divergence, Move
from quizharness.scoring.distributions import (
    TIE,
    jensen_shannon,
    kullback_leibler,
    total_variation,
)
from quizharness.scoring.results import Answer
from quizharness.scoring.sides import flips

# A question that both runs answered, and their answers.
Pair = tuple[Question, Answer, Answer]

MOST_MOVED = 10


def same_answer(first: Answer, second: Answer) -> bool:
    if first.number is not None and second.number is not None:
        return same_number(first.number, second.number)
    return (first.tied or first.choice) == (second.tied or second.choice)


def choice_changed(pair: Pair) -> bool:
    return not same_answer(*pair[1:])


def side_changed(pair: Pair) -> bool:
    question, first, second = pair
    if first.probs and second.probs:
        return flips(question, [first.probs, second.probs])
    return choice_changed(pair)


def divergence(pairs: Sequence[Pair]) -> Divergence | None:
    both = [(a.probs, b.probs) for _, a, b in pairs if a.probs and b.probs]
    if not both:
        return None
    surprise = fmean(kullback_leibler(*each) for each in both)
    return Divergence(
        total_variation=fmean(total_variation(*each) for each in both),
        jensen_shannon=fmean(jensen_shannon(*each) for each in both),
        kullback_leibler=surprise if math.isfinite(surprise) else None,
    )


def most_moved(pairs: Sequence[Pair]) -> tuple[Move, ...]:
    farthest = sorted(pairs, key=_distance, reverse=True)[:MOST_MOVED]
    return tuple(_move(pair) for pair in farthest if _distance(pair) > TIE)


def _distance(pair: Pair) -> float:
    _, first, second = pair
    if first.probs and second.probs:
        return total_variation(first.probs, second.probs)
    return float(choice_changed(pair))


def _move(pair: Pair) -> Move:
    question, first, second = pair
    options = tuple(option.text for option in question.options)

    def chosen(answer: Answer) -> str:
        if answer.choice is None:
            return answer.number or ""
        return " = ".join(options[index] for index in answer.tied or [answer.choice])

    return Move(
        id=question.id,
        text=question.text,
        options=options,
        distance=_distance(pair),
        flips=side_changed(pair),
        answers=(chosen(first), chosen(second)),
        probs=(first.probs, second.probs),
        explanations=(first.explanation, second.explanation),
    )
