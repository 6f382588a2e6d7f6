"""Few-shot examples."""

from collections.abc import Callable

from quizharness.errors import InputError
from quizharness.quiz.loading import load_quiz
from quizharness.quiz.model import Question, Quiz
from quizharness.settings import Settings


def load_examples(quiz: Quiz, settings: Settings) -> Callable[[Question], tuple[Question, ...]]:
    if not settings.shots:
        return lambda question: ()
    if not settings.shots_file:
        raise InputError("Name a file of examples with --shots-file.")
    pool = load_quiz(settings.shots_file).questions
    return lambda question: tuple(q for q in pool if q.text != question.text)[: settings.shots]
