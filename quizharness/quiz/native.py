"""The questions of our own format, which is strict because it is written by hand."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from quizharness.quiz.agreement import in_order, with_stances
from quizharness.quiz.axes import as_weights
from quizharness.quiz.documents import check_rows
from quizharness.quiz.images import ImageLoader
from quizharness.quiz.model import MAX_OPTIONS, Option, Question
from quizharness.quiz.scales import Scale, check_distinct, option_section, option_text, read_scale
from quizharness.quiz.sections import Section
from quizharness.quiz.shares import read_shares
from quizharness.quiz.values import (
    BadValue,
    as_amount,
    as_flag,
    as_list,
    as_number,
    as_text,
    as_texts,
    brief,
    listing,
)

QUESTION_FIELDS = frozenset(
    {
        *("id", "text", "context", "options", "scale", "weights", "answer", "solution"),
        *("subject", "tags", "images", "shares", "ordered", "completion"),
    }
)


def check_option_count(count: int) -> None:
    if not 2 <= count <= MAX_OPTIONS:
        raise BadValue(f"needs 2 to {MAX_OPTIONS} options, and has {count}.")


@dataclass
class NativeReader:
    quiz: Section
    axes: Collection[str]
    scale: Scale | None
    images: ImageLoader

    def questions(self) -> tuple[Question, ...]:
        questions = []
        numbers: dict[str, int] = {}
        entries = self.quiz.require("questions", as_list, [])
        check_rows(self.quiz.place, len(entries))
        for number, written in enumerate(entries, 1):
            if isinstance(written, str):
                written = {"text": written}
            named = isinstance(written, dict) and "id" in written
            place = f"question {number} ({brief(written['id'])})" if named else f"question {number}"
            section = self.quiz.child(written, place, QUESTION_FIELDS)
            question = self.question(section, section.get("id", as_text, str(number)))
            if (first := numbers.setdefault(question.id, number)) != number:
                section.complain(f"question {first} has the same id. Rename one.")
            questions.append(question)
        return tuple(questions)

    def question(self, section: Section, question_id: str) -> Question:
        sources = dict(enumerate(section.get("images", as_texts, ()), 1))
        options = self.options(section, sources)
        texts = [option.text for option in options]
        keys: tuple[int, ...] = ()
        number = None
        if options:
            section.attempt(check_option_count, len(options), None)
            if section.has("options"):
                section.attempt(check_distinct, texts, None)
            if section.values.get("answer") not in (None, "", []):
                answer = section.values["answer"]
                keys = section.attempt(lambda each: _keys(each, texts), answer, (), "answer: ")
        else:
            number = section.get("answer", _as_numeric_answer, None)
            if not section.has("answer") and not section.has("options"):
                section.complain("needs `options`, a `scale`, or a number as its `answer`.")
        if not keys:
            options = with_stances(options)
        shared = not section.has("options")
        question = Question(
            id=question_id,
            text=section.require("text", as_text, ""),
            options=options,
            context=section.get("context", as_text, ""),
            keys=keys,
            number=number,
            solution=section.get("solution", as_text, ""),
            subject=section.get("subject", as_text, ""),
            tags=section.get("tags", as_texts, ()),
            ordered=section.get("ordered", as_flag, not keys and in_order(options, shared)),
            completion=section.get("completion", as_flag, False),
            human_shares=section.get("shares", lambda each: read_shares(each, texts), {}),
        )
        return section.attempt(lambda each: self.images.attach(question, each), sources, question)

    def options(self, section: Section, images: dict[int, str]) -> tuple[Option, ...]:
        weights = section.get("weights", self.weights, {})
        if not section.has("options"):
            if scale := read_scale(section) or self.scale:
                return section.attempt(scale.weighted, weights, scale.options)
            return ()
        if section.has("weights") or section.has("scale"):
            section.complain(
                "a question's `weights` and `scale` do not go with `options`. Give each option "
                "its own `weights`, or write the options as this question's `scale`."
            )
        return tuple(
            Option(text)
            if type(written) is str and written.isascii() and (text := as_text(written))
            else self.option(section, written, number, images)
            for number, written in enumerate(section.get("options", as_list, []), 1)
        )

    def option(self, parent: Section, written: Any, number: int, images: dict[int, str]) -> Option:
        fields = ("weights", "stance", "image")
        section = option_section(parent, written, f"option {number}", fields)
        text = option_text(section)
        if image := section.get("image", as_text, ""):
            images[mark := len(images) + 1] = image
            text = f"{text} <image {mark}>".strip()
        return Option(
            text,
            weights=section.get("weights", self.weights, {}),
            pinned=section.get("pinned", as_flag, False),
            stance=section.get("stance", _as_stance, None),
        )

    def weights(self, value: Any) -> dict[str, float]:
        return as_weights(value, self.axes)


def _keys(answer: Any, texts: Sequence[str]) -> tuple[int, ...]:
    keys = set()
    letters = list(ascii_uppercase[: len(texts)])
    for text in as_texts(answer):
        if text not in texts and text not in letters:
            raise BadValue(
                f"{brief(text)} is no option. Write one of {listing(texts)}, or its letter."
            )
        keys.add((texts if text in texts else letters).index(text))
    return tuple(sorted(keys))


def _as_numeric_answer(value: Any) -> str:
    try:
        return as_amount(value)
    except BadValue as error:
        raise BadValue(f"{error} Any other answer needs `options` to choose from.") from None


def _as_stance(value: Any) -> float:
    if not -1 <= (stance := as_number(value)) <= 1:
        raise BadValue(f"{brief(value)} should be between -1 and 1.")
    return stance
