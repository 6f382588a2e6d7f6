"""llmquiz's questions.json. Like that tool, this ignores fields it has no use for."""

from typing import Any

from quizharness.quiz.agreement import in_order, with_stances
from quizharness.quiz.model import Axis, Option, Question, Quiz
from quizharness.quiz.native import check_option_count
from quizharness.quiz.sections import Section
from quizharness.quiz.values import as_list, as_numbers, as_text, as_verbatim, brief


def is_llmquiz(document: dict[str, Any]) -> bool:
    questions = document.get("questions")
    return isinstance(questions, dict) and any(
        isinstance(each, dict) and "answers" in each for each in questions.values()
    )


def read_llmquiz(quiz: Section, name: str) -> Quiz:
    multipliers = quiz.get("multipliers", as_numbers, {})
    questions: dict[str, Question] = {}
    for key, written in quiz.child(quiz.values["questions"], "questions", None).values.items():
        section = quiz.child(written, f"question {brief(key)}", None)
        answers = section.require("answers", as_list, [])
        if answers:
            section.attempt(check_option_count, len(answers), None)
        options = with_stances(
            tuple(
                _option(section.child(answer, f"answer {number}", None), multipliers)
                for number, answer in enumerate(answers, 1)
            )
        )
        question_id = section.attempt(as_text, key, "")
        text = section.require("question", as_verbatim, "")
        questions[key] = Question(question_id, text, options, ordered=in_order(options))
    scored = [axis for q in questions.values() for option in q.options for axis in option.weights]
    return Quiz(
        name=name,
        questions=tuple(questions.values()),
        axes=tuple(
            Axis(axis, multiplier=multipliers.get(axis, 1.0))
            for axis in dict.fromkeys([*multipliers, *scored])
        ),
        common_text=quiz.get("common_text", as_verbatim, ""),
    )


def _option(answer: Section, multipliers: dict[str, float]) -> Option:
    scores = answer.get("scores", as_numbers, {})
    for axis in scores:
        if multipliers and axis not in multipliers:
            answer.complain(f"the axis {brief(axis)} is not under `multipliers`. Add it there.")
    return Option(answer.require("text", as_verbatim, ""), scores)
