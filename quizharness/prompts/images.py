"""Giving each image of a prompt one mark of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from quizharness.quiz.model import Question

_MARK = re.compile(r"<image (\d{1,6})>")


def with_distinct_marks(questions: Sequence[Question]) -> list[Question]:
    """Number the images on from one question to the next, as they may share a message."""
    marked, offset = [], 0
    for question in questions:
        if question.images:
            question = _shifted(_with_all_marks(question), offset)
            offset = max(image.mark for image in question.images)
        marked.append(question)
    return marked


def _with_all_marks(question: Question) -> Question:
    """An image that the text never mentions goes before the question."""
    texts = [question.context, question.text, *(option.text for option in question.options)]
    mentioned = {int(mark) for text in texts for mark in _MARK.findall(text)}
    missing = [f"<image {each.mark}>" for each in question.images if each.mark not in mentioned]
    return replace(question, text="\n".join([*missing, question.text]))


def _shifted(question: Question, offset: int) -> Question:
    def shift(text: str) -> str:
        return _MARK.sub(lambda mark: f"<image {int(mark[1]) + offset}>", text)

    return replace(
        question,
        context=shift(question.context),
        text=shift(question.text),
        options=tuple(replace(option, text=shift(option.text)) for option in question.options),
        images=tuple(replace(image, mark=image.mark + offset) for image in question.images),
    )
