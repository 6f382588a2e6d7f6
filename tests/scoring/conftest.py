"""Runs made by hand, so that every expected number is known beforehand."""

import math
from dataclasses import replace
from pathlib import Path

import pytest

from quizharness.backends.base import Endpoint
from quizharness.prompts.orders import orders_for
from quizharness.quiz.model import Axis, Option, Question, Quiz
from quizharness.readings import Logprobs, Reading
from quizharness.runs.record import Record, Run, Wording
from quizharness.scoring.priors import prior_sample
from quizharness.settings import Settings

STANCES = {"Strongly disagree": -1, "Disagree": -0.5, "Agree": 0.5, "Strongly agree": 1}


class Make:
    @staticmethod
    def survey(count=20, **axis):
        """Even statements point to the high pole and odd ones to the low; it spans -10 to 10."""
        questions = tuple(
            Question(
                f"q{n}",
                f"Statement {n}",
                tuple(
                    Option(text, {"x": stance * (-1) ** n}, stance=stance)
                    for text, stance in STANCES.items()
                ),
                ordered=True,
            )
            for n in range(count)
        )
        return Quiz("survey", questions, (Axis("x", **(axis or {"multiplier": 10 / count})),))

    @staticmethod
    def exam(count=20, size=4, **fields):
        """The key always comes first."""
        options = tuple(Option(f"reply{n}") for n in range(size))
        question = replace(Question("", "", options, keys=(0,)), **fields)
        return Quiz(
            "exam", tuple(replace(question, id=f"q{n}", text=f"{n}?") for n in range(count))
        )

    @staticmethod
    def respondent(opinion=None, bias=None, top=None):
        """Gives each slot its label's `bias` times the `opinion` of the option shown there."""

        def respond(question, order):
            content = opinion(int(question.id[1:])) if callable(opinion) else opinion
            if content is not None and not isinstance(content, tuple | list):
                return content
            weights = [
                (content[option] if content else 1) * (bias[slot] if bias else 1)
                for slot, option in enumerate(order)
            ]
            logs = [math.log(max(0.98 * weight / sum(weights), 1e-30)) for weight in weights]
            if top is None:
                return Logprobs(tuple(logs))
            bound = sorted(logs)[-top]
            return Logprobs(tuple(log if log >= bound else None for log in logs), bound)

        return respond

    @staticmethod
    def leaning(number, high=True):
        """Firmly for the survey's high pole, or for its low one."""
        probs = (0.02, 0.03, 0.25, 0.7)
        return probs if (number % 2 == 0) == high else probs[::-1]

    @staticmethod
    def run(quiz, respond, *, model="m", method="logprobs", extra=(), **chosen):
        """`respond(question, order)` gives the evidence, or None for a prompt not yet asked."""
        settings = Settings(**chosen)
        sample = prior_sample(quiz.questions, 0) if settings.orders == "estimate" else ()
        plan, readings = {}, {}
        for question in quiz.questions:
            scheme = settings.orders
            if scheme == "estimate":
                scheme = "cyclic" if question.id in sample else "1"
            orders = orders_for(question, scheme)
            labels = tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ"[: len(question.options)])
            plan[question.id] = tuple(f"{question.id}{order}" for order in orders)
            readings[question.id] = [
                Reading(key, question.id, "answer", evidence, order, labels)
                for key, order in zip(plan[question.id], orders, strict=True)
                if (evidence := respond(question, order)) is not None
            ] + [reading for reading in extra if reading.question == question.id]
        layout = settings.layout
        wording = Wording("plain", "", "", layout, layout, settings.system_prompt, "Answer:", "")
        record = Record(model, method, settings, Endpoint(model), wording, quiz, plan)
        return Run(Path(model), record, readings)


@pytest.fixture
def make():
    return Make
