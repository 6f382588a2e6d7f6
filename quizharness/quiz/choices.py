"""A row's options, from any of the shapes that files keep them in."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from quizharness.quiz.fields import Fields
from quizharness.quiz.names import plain
from quizharness.quiz.packed import (
    bare_question,
    is_label_series,
    split_labelled,
    unprinted,
    without_labels,
    without_repeated_options,
)
from quizharness.quiz.recipe import Recipe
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

_SAMPLE = 200
_RECORD_TEXT = ("text", "choice", "choices", "option", "answer", "content")
_RECORD_LABEL = ("label", "letter", "key", "id")
_RECORD_MARK = ("correct", "iscorrect", "labels")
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


@dataclass
class Found:
    texts: list[str]
    choices: list[Choices]
    # For the notes.
    shape: str = ""


def find_choices(fields: Fields, recipe: Recipe) -> Found:
    table = fields.table
    texts = table.each(as_text, fields.column("text"), default="")
    if "wrong" in fields:
        shuffled = table.each(
            lambda text, right, wrong: _right_and_wrong(fields, recipe, text, right, wrong),
            *(texts, fields.column("answer"), fields.cells("wrong")),
            default=Choices(),
        )
        return Found(texts, shuffled, "The options have no order, so they get a fixed shuffle.")
    if "options" not in fields:
        return _without_option_field(fields, recipe, texts)
    if len(fields.names("options")) > 1:
        choices = table.each(_from_columns, fields.cells("options"), default=Choices())
        found = Found(texts, choices)
    else:
        found = _from_one_field(fields, recipe, texts)
    _strip_labels(found.choices)
    found.texts = list(map(without_repeated_options, texts, (c.texts for c in found.choices)))
    if found.texts != texts:
        found.shape += " Options that the question repeats were taken out of it."
    return found


def _from_columns(cells: Sequence[Any]) -> Choices:
    texts = list(map(as_text, cells))
    while texts and not texts[-1]:
        texts.pop()
    return Choices(texts)


def _strip_labels(rows: list[Choices]) -> None:
    """Only when every row has them: one row may well offer "A. Lincoln" and "B. Obama"."""
    bare = []
    for row in rows:
        if row.texts:
            if not (split := without_labels(row.texts)):
                return
            bare.append((row, split))
    for row, (labels, texts) in bare:
        row.labels, row.texts = labels, texts


def _from_one_field(fields: Fields, recipe: Recipe, texts: list[str]) -> Found:
    values = list(map(unprinted, fields.column("options")))
    cells = [each for each in values if isinstance(each, str) and not is_blank(each)]
    separator = recipe.separator or (_find_separator(fields, cells[:_SAMPLE]) if cells else None)
    has_answer = "answer" in fields or "matching" in fields

    def read(value: Any) -> Choices:
        if is_blank(value):
            return Choices()
        if isinstance(value, dict):
            return _from_mapping(as_mapping(value), has_answer)
        if isinstance(value, list):
            if any(isinstance(each, dict) for each in value):
                return _from_records(value)
            return Choices(as_texts(value))
        if separator:
            return _from_columns(as_text(value).split(separator))
        lead, labels, options = split_labelled(as_text(value), numbered=True) or ("?", [], [])
        if lead.strip():
            raise BadValue(f"the options {brief(value)} are not labelled as in the other rows.")
        return Choices(options, labels)

    shape = f"Options are split at {separator!r}." if separator else ""
    return Found(texts, fields.table.each(read, values, default=Choices()), shape)


def _labelled(text: str, whole: bool) -> bool:
    try:
        split = split_labelled(text, numbered=whole)
    except BadValue:
        return True
    return split is not None and whole != bool(split[0].strip())


def _find_separator(fields: Fields, cells: list[str]) -> str | None:
    """None for labelled options. A comma counts only if it cuts every cell into as many pieces."""
    if 2 * sum(_labelled(cell, whole=True) for cell in cells) > len(cells):
        return None
    for separator in "\n|;":
        if 2 * sum(separator in cell.strip() for cell in cells) > len(cells):
            return separator
    if len({cell.count(",") for cell in cells}) == 1 and "," in cells[0]:
        return ","
    raise fields.table.error(
        f"cannot tell where one option ends in {brief(cells[0])}. Say what stands between options "
        'with `separator`, such as `separator: ","`.'
    )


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


def _from_mapping(mapping: dict[str, Any], has_answer: bool) -> Choices:
    names, values = as_texts(list(mapping)), list(mapping.values())
    if all(isinstance(each, list) for each in values):
        if len(set(map(len, values))) > 1:
            raise BadValue("the lists that make up its options differ in length.")
        return _from_records(
            [dict(zip(names, each, strict=True)) for each in zip(*values, strict=True)]
        )
    if all(isinstance(each, dict) for each in values):
        return Choices(names, weights=list(map(as_numbers, values)))
    only_marks = all(_mark(each) is not None for each in values)
    if (has_answer or not only_marks) and all(len(name) <= 2 for name in names):
        labelled = sorted(zip(names, values, strict=True), key=lambda p: (len(p[0]), p[0]))
        if is_label_series([label for label, _ in labelled]):
            texts = _from_columns([text for _, text in labelled]).texts
            return Choices(texts, [label for label, _ in labelled][: len(texts)])
        return Choices(as_texts(values), names)
    return Choices(names, keys=_marked(values))


def _from_records(written: list[Any]) -> Choices:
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
    if values and not is_label_series(labels):
        choices.values = tuple(None if is_blank(each) else as_number(each) for each in values)
    return choices


def _right_and_wrong(
    fields: Fields, recipe: Recipe, question: str, right: Any, wrong: Sequence[Any]
) -> Choices:
    def texts(name: str, value: Any) -> list[str]:
        several = plain(name).endswith("s")
        value = unprinted(value) if several else value
        if several and isinstance(value, str):
            value = value.split(recipe.separator or ";")
        return [text for text in as_texts(value) if text]

    rights = texts(fields.names("answer")[0], right)
    if not rights:
        raise BadValue("its right answer is empty.")
    wrongs = [t for pair in zip(fields.names("wrong"), wrong, strict=True) for t in texts(*pair)]
    # A hash, unlike `random`, gives the same order on every Python version.
    order = sorted(
        rights + wrongs, key=lambda t: hashlib.sha256(f"{question}\n{t}".encode()).digest()
    )
    return Choices(order, keys=tuple(i for i, text in enumerate(order) if text in rights))


def _without_option_field(fields: Fields, recipe: Recipe, texts: list[str]) -> Found:
    table, sample = fields.table, texts[:_SAMPLE]
    if recipe.scale:
        shared = Choices([option.text for option in recipe.scale.options])
        return Found(texts, [shared] * len(texts))
    # A worked problem may have parts (a) and (b), which are no options.
    worked = "####" in str(fields.column("answer")[0])
    detect = not (worked or "options" in fields.roles or recipe.answer_as in ("number", "boolean"))
    if detect and 2 * sum(_labelled(text, whole=False) for text in sample) > len(sample):
        split = table.each(_from_question, texts, default=("", Choices()))
        shape = "The options were taken from the question's text."
        return Found([text for text, _ in split], [choices for _, choices in split], shape)
    if "matching" in fields:
        pairs = table.each(
            lambda *answers: Choices(sorted({t for a in answers for t in as_texts(a)})[::-1]),
            *(fields.column("matching"), fields.column("not_matching")),
            default=Choices(),
        )
        return Found(texts, pairs)
    return Found(texts, [Choices()] * len(texts))


def _from_question(text: str) -> tuple[str, Choices]:
    if not (split := split_labelled(text)):
        raise BadValue("its question holds no labelled options, as the other rows' do.")
    return bare_question(split[0]), Choices(split[2], split[1])
