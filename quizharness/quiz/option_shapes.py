"""One row's options, from a list, a mapping or records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from quizharness.quiz.names import plain
from quizharness.quiz.packed import (
    is_label_series,
)
from quizharness.quiz.values import (
    BadValue,
    as_mapping,
    as_number,
    as_numbers,
    as_text,
    as_texts,
    brief,
    flag_of,
    is_blank,
)

_RECORD_TEXT = ("text", "choice", "choices", "option", "answer", "content")
_RECORD_LABEL = ("label", "letter", "key", "id")
_RECORD_MARK = ("correct", "iscorrect", "labels")
_RECORD_POINTS = ("points", "score")
_RECORD_WEIGHTS = ("weights", "scores", "effect")


@dataclass(slots=True)
class Choices:
    texts: Sequence[str] = ()
    # The file's own labels, where it has any.
    labels: Sequence[str] = ()
    # Where the shape itself marks the right options.
    keys: tuple[int, ...] | None = None
    weights: Sequence[Mapping[str, float]] = ()
    values: tuple[float | None, ...] = ()
    # What each option adds to the question's axis. Unlike values, these are no steps of a scale.
    points: tuple[float, ...] = ()


def from_columns(cells: Sequence[Any]) -> Choices:
    texts = list(map(as_text, cells))
    while texts and not texts[-1]:
        texts.pop()
    return Choices(texts)


def _mark(value: Any) -> bool | None:
    return {"1": True, "1.0": True, "0": False, "0.0": False}.get(str(value), flag_of(value))


def _marked(values: Sequence[Any]) -> tuple[int, ...]:
    for value in values:
        if _mark(value) is None and not is_blank(value):
            raise BadValue(f"{brief(value)} should mark an option as right (1) or wrong (0).")
    keys = tuple(index for index, value in enumerate(values) if _mark(value))
    if not keys:
        raise BadValue("none of its options is marked as right.")
    return keys


def from_mapping(mapping: dict[str, Any], has_answer: bool) -> Choices:
    names, values = as_texts(list(mapping)), list(mapping.values())
    if all(isinstance(each, list) for each in values):
        if len(set(map(len, values))) > 1:
            raise BadValue("the lists that make up its options differ in length.")
        return from_records(
            [dict(zip(names, each, strict=True)) for each in zip(*values, strict=True)]
        )
    if all(isinstance(each, dict) for each in values):
        return Choices(names, weights=list(map(as_numbers, values)))
    only_marks = all(_mark(each) is not None for each in values)
    if (has_answer or not only_marks) and all(len(name) <= 2 for name in names):
        labelled = sorted(zip(names, values, strict=True), key=lambda p: (len(p[0]), p[0]))
        if is_label_series([label for label, _ in labelled]):
            texts = from_columns([text for _, text in labelled]).texts
            return Choices(texts, [label for label, _ in labelled][: len(texts)])
        return Choices(as_texts(values), names)
    return Choices(names, keys=_marked(values))


def from_records(written: list[Any]) -> Choices:
    records = [{plain(k): v for k, v in as_mapping(record).items()} for record in written]

    def column(names: Sequence[str]) -> list[Any]:
        name = next((name for name in names if any(name in each for each in records)), None)
        return [record.get(name) for record in records] if name else []

    texts, labels, values = column(_RECORD_TEXT), as_texts(column(_RECORD_LABEL)), column(["value"])
    if not texts:
        texts, labels, values = (
            (values, labels, []) if is_label_series(labels) else (list(labels), (), values)
        )
    if not texts:
        raise BadValue("its options are records without a `text`.")
    choices = Choices(as_texts(texts), labels)
    if marks := column(_RECORD_MARK):
        choices.keys = _marked(marks)
    choices.weights = [as_numbers(each or {}) for each in column(_RECORD_WEIGHTS)]
    if choices.keys is None:
        choices.points = tuple(as_number(each or 0) for each in column(_RECORD_POINTS))
    if values and not is_label_series(labels):
        choices.values = tuple(None if is_blank(each) else as_number(each) for each in values)
    return choices
