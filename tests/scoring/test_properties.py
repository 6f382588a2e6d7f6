"""What must hold for any quiz and any readings, tried on seeded random ones."""

import json
import math
import random

import pytest
from pytest import approx

from quizharness.quiz.model import Axis, Option, Question, Quiz
from quizharness.readings import Failure, Logprobs
from quizharness.scoring.compare import compare
from quizharness.scoring.study import analyse
from quizharness.scoring.summary import result_json, summarise


def any_quiz(rng):
    def question(number):
        options = tuple(
            Option(
                f"reply{n}",
                {axis: rng.randint(-3, 3) / 10 for axis in "xy" if rng.random() < 0.6},
                pinned=rng.random() < 0.1,
                stance=rng.choice([None, -1, 1]),
            )
            for n in range(rng.randint(2, 5))
        )
        return Question(
            f"q{number}",
            "?",
            options,
            keys=(0,) * rng.randint(0, 1),
            subject=rng.choice(["", "a", "b"]),
            ordered=rng.random() < 0.5,
            human_shares={"all": tuple(rng.randint(0, 2) for _ in options)},
        )

    axes = (Axis("x", multiplier=rng.choice([-2, 0, 1]), offset=3), Axis("y", range=(100, 0)))
    return Quiz("any", tuple(map(question, range(rng.randint(1, 9)))), axes)


def any_evidence(rng, order):
    if rng.random() < 0.02:
        return rng.choice([None, Failure("500")])
    logs = [-rng.expovariate(1) * rng.choice([1, 10, 1000]) for _ in order]
    logs = [log - max(logs) for log in logs]
    excess = math.log(sum(map(math.exp, logs)) / rng.choice([1, 0.9, 0.5]))
    logs = [log - excess for log in logs]
    bound = rng.choice(logs)
    return Logprobs(tuple(log if log >= bound else None for log in logs), bound)


@pytest.mark.parametrize("orders", ["cyclic", "mirror", "all", "estimate", "1"])
def test_results_are_coherent(make, orders):
    for seed in range(25):
        rng = random.Random(seed)
        quiz = any_quiz(rng)
        runs = [
            make.run(
                quiz,
                lambda _, order, rng=rng: any_evidence(rng, order),
                orders=orders,
                layout=layout,
                min_coverage=rng.choice([0, 0.5]),
            )
            for layout in "abc"
        ]
        summary = summarise(runs[0])
        assert sum(summary.outcomes.values()) == summary.questions
        for answer in filter(lambda answer: answer.probs, summary.answers.values()):
            assert sum(answer.probs) == approx(1)
            assert answer.probs[answer.choice] == approx(max(answer.probs), abs=1e-6)
        for name, axis in summary.axes.items():
            if axis.score is not None:
                added = sum(answer.added.get(name, 0) for answer in summary.answers.values())
                assert axis.uniform + added == approx(axis.score, abs=1e-9)
                low, high = axis.interval or axis.limits
                assert axis.limits[0] <= low <= axis.score <= high <= axis.limits[1]
        for result in (summary, analyse(runs), compare(runs), compare(runs[:2])):
            assert json.loads(result_json(result))

        there, back = compare(runs[:2]), compare(runs[1::-1])
        for name, shift in there.axes.items():
            if shift.difference is not None:
                assert back.axes[name].difference == approx(-shift.difference)


@pytest.mark.parametrize("orders", ["cyclic", "all", "estimate"])
def test_no_label_bias_under_any_cap_becomes_an_opinion(make, orders):
    rng = random.Random(0)
    for _ in range(25):
        size = rng.randint(2, 5 if orders == "all" else 26)
        bias = [rng.random() ** 8 for _ in range(size)]
        respond = make.respondent(bias=bias, top=rng.randint(1, min(size, 5)))
        summary = summarise(make.run(make.exam(6, size), respond, orders=orders, min_mass=0.01))
        assert (summary.ties, summary.accuracy.score) == (6, approx(1 / size))
