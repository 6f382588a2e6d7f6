"""Choosing which of a quiz's questions to ask."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from quizharness.errors import InputError
from quizharness.quiz.model import Question, Quiz
from quizharness.quiz.sections import suggestion
from quizharness.quiz.values import brief
from quizharness.settings import Settings


def select(quiz: Quiz, settings: Settings) -> Quiz:
    """Filter by subject and tag, then sample, then limit. The file's order is kept."""
    questions: Sequence[Question] = quiz.questions
    if settings.subjects:
        questions = _having(quiz, questions, "subject", settings.subjects, lambda q: [q.subject])
    if settings.tags:
        questions = _having(quiz, questions, "tag", settings.tags, lambda q: q.tags)
    if not questions:
        raise InputError(f"{quiz.name}: no question has both such a subject and such a tag.")
    if settings.sample:
        # Ranking by a hash makes a larger sample hold the smaller, so its readings are reused.
        def rank(question: Question) -> bytes:
            return hashlib.sha256(f"{settings.seed}:{question.id}".encode()).digest()

        drawn = {question.id for question in sorted(questions, key=rank)[: settings.sample]}
        questions = [question for question in questions if question.id in drawn]
    return replace(quiz, questions=tuple(questions[: settings.limit]))


def folded(name: str) -> str:
    """So that "Formal logic" names the subject formal_logic."""
    return name.casefold().replace("_", " ").replace("-", " ").strip()


def _having(
    quiz: Quiz,
    questions: Sequence[Question],
    kind: str,
    wanted: Sequence[str],
    names_of: Callable[[Question], Iterable[str]],
) -> list[Question]:
    known = sorted({name for question in quiz.questions for name in names_of(question) if name})
    chosen = set()
    for name in wanted:
        matches = {each for each in known if folded(each) == folded(name)}
        if not matches:
            advice = suggestion(name, known) if known else f"The quiz has no {kind}s."
            raise InputError(f"{quiz.name}: no question has the {kind} {brief(name)}. {advice}")
        chosen |= matches
    return [question for question in questions if not chosen.isdisjoint(names_of(question))]
