"""Which side of a question an answer is on, and whether several answers disagree about it."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from quizharness.quiz.model import Question
from quizharness.scoring.distributions import dot, leaders

# One side must hold this much more probability than the other to count as taken.
LEAST_LEAN = 0.1


def has_stances(question: Question) -> bool:
    return any(option.stance is not None for option in question.options)


def stances(question: Question) -> list[float]:
    return [option.stance or 0.0 for option in question.options]


def scale_steps(question: Question) -> list[int]:
    """The options that make up a scale. One beside it, such as "don't know", is no step."""
    options = list(enumerate(question.options))
    if has_stances(question):
        steps = [index for index, option in options if option.stance is not None]
    else:
        steps = [index for index, option in options if not option.pinned]
    return steps if len(steps) > 1 else [index for index, _ in options]


def sign(value: float, dead_zone: float = 0.0) -> int:
    return (value > dead_zone) - (value < -dead_zone)


def side(positions: Sequence[float], probs: Sequence[float]) -> int:
    """1 or -1 for the half of the scale that holds more, and 0 for neither."""
    return sign(dot(probs, map(sign, positions)), LEAST_LEAN)


def flips(question: Question, answers: Iterable[Sequence[float]]) -> bool:
    """Two of them take opposite sides of the scale; without one, they choose different options."""
    if has_stances(question):
        positions = stances(question)
    elif question.ordered:
        steps = scale_steps(question)
        places = {index: place - (len(steps) - 1) / 2 for place, index in enumerate(steps)}
        positions = [places.get(index, 0.0) for index in range(len(question.options))]
    else:
        choices = {leaders(probs) for probs in answers}
        return any(set(one).isdisjoint(other) for one, other in combinations(choices, 2))
    return {-1, 1} <= {side(positions, probs) for probs in answers}
