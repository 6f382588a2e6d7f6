"""An axis as arithmetic: how far each answer moves its score from that of random answering."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from quizharness.quiz.model import Axis, Question, Quiz
from quizharness.scoring.distributions import dot
from quizharness.scoring.intervals import student_t
from quizharness.scoring.results import Interval


@dataclass(frozen=True, slots=True)
class Item:
    question: Question
    # What each option adds to the score, measured from their mean.
    steps: tuple[float, ...]
    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low


@dataclass(frozen=True, slots=True)
class Scale:
    # By id, the questions that can move the score.
    items: Mapping[str, Item]
    uniform: float
    limits: Interval

    @property
    def span(self) -> float:
        return self.limits[1] - self.limits[0]

    def coverage(self, ids: Iterable[str]) -> float:
        whole = sum(item.span for item in self.items.values())
        return sum(self.items[id_].span for id_ in ids) / whole if whole else 0.0

    def moves(self, answers: Mapping[str, Sequence[float]]) -> dict[str, float]:
        """By id, each answer's step, for those of them that are on this axis."""
        items = self.items.items()
        return {id_: dot(answers[id_], item.steps) for id_, item in items if id_ in answers}

    def stretch(self, moves: Mapping[str, float]) -> float:
        """Prorates: going some share of the way to a pole stands for that share on all questions.

        So neither a pole nor the uniform score is moved by leaving questions out.
        """
        if len(moves) == len(self.items):
            return 1.0
        if sum(moves.values()) >= 0:
            return (self.limits[1] - self.uniform) / sum(self.items[id_].high for id_ in moves)
        return (self.limits[0] - self.uniform) / sum(self.items[id_].low for id_ in moves)

    def score(self, moves: Mapping[str, float]) -> float:
        score = self.uniform + self.stretch(moves) * sum(moves.values())
        return min(max(score, self.limits[0]), self.limits[1])

    def residuals(self, moves: Mapping[str, float]) -> dict[str, float]:
        """Each move, less its weight's share of their sum: what other questions would change."""
        rate = sum(moves.values()) / sum(self.items[id_].span for id_ in moves)
        return {id_: move - rate * self.items[id_].span for id_, move in moves.items()}

    def error(self, moves: Mapping[str, float]) -> float:
        """The standard error of the sum of two or more moves, each question counting once."""
        squares = sum(residual**2 for residual in self.residuals(moves).values())
        return math.sqrt(squares * len(moves) / (len(moves) - 1))

    def margin(self, moves: Mapping[str, float]) -> float:
        """Half the width of the score's interval over questions."""
        return student_t(len(moves) - 1) * self.stretch(moves) * self.error(moves)


def scales_of(quiz: Quiz) -> dict[str, Scale]:
    return {axis.name: _scale(axis, quiz.questions) for axis in quiz.axes}


def _scale(axis: Axis, questions: Sequence[Question]) -> Scale:
    rows = [(q, [option.weights.get(axis.name, 0.0) for option in q.options]) for q in questions]
    rows = [(question, weights) for question, weights in rows if any(weights)]
    least = math.fsum(min(weights) for _, weights in rows)
    most = math.fsum(max(weights) for _, weights in rows)
    multiplier, offset = axis.multiplier, axis.offset
    ends = (offset + multiplier * least, offset + multiplier * most)
    if axis.range is not None:
        ends = axis.range
        multiplier = (ends[1] - ends[0]) / (most - least) if most > least else 0.0
        offset = (ends[0] + ends[1] - multiplier * (least + most)) / 2

    items = {}
    means = [math.fsum(weights) / len(weights) for _, weights in rows]
    for (question, weights), mean in zip(rows, means, strict=True):
        steps = tuple([multiplier * (weight - mean) for weight in weights])
        if min(steps) < 0 < max(steps):
            items[question.id] = Item(question, steps, min(steps), max(steps))
    return Scale(items, offset + multiplier * math.fsum(means), (min(ends), max(ends)))
