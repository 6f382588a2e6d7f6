"""Where a table keeps its options, and the marks that come with them."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from quizharness.quiz.fields import Fields
from quizharness.quiz.names import plain
from quizharness.quiz.option_shapes import Choices, from_columns, from_mapping, from_records
from quizharness.quiz.packed import (
    bare_question,
    looks_labelled,
    split_labelled,
    unprinted,
    without_labels,
    without_repeated_options,
)
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.table import Table
from quizharness.quiz.values import (
    BadValue,
    as_mapping,
    as_number,
    as_text,
    as_texts,
    brief,
    is_blank,
)

_SAMPLE = 200
_BRACKETED = re.compile(r"\s*\[([^\[\]]*)\]\s*")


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
        separator = recipe.separator or _between_wrong_answers(fields)
        shuffled = table.each(
            lambda text, right, wrong: _right_and_wrong(fields, separator, text, right, wrong),
            *(texts, fields.column("answer"), fields.cells("wrong")),
            default=Choices(),
        )
        return Found(texts, shuffled, "The options have no order, so they get a fixed shuffle.")
    if "options" not in fields:
        return _without_option_field(fields, recipe, texts)
    if len(fields.names("options")) > 1:
        choices = table.each(from_columns, fields.cells("options"), default=Choices())
        found = Found(texts, choices)
        _label_by_column(fields, choices)
    else:
        found = _from_one_field(fields, recipe, texts)
    if not fields.is_scored() and _take_stars(found.choices):
        found.shape += " A star marks the right option."
    _strip_labels(table, found.choices)
    if "points" in fields:
        table.each(
            partial(_add_points, recipe.decimal),
            found.choices,
            fields.cells("points"),
            default=None,
        )
    found.texts = list(map(without_repeated_options, texts, (c.texts for c in found.choices)))
    if found.texts != texts:
        found.shape += " Options that the question repeats were taken out of it."
    return found


def _add_points(decimal: str | None, row: Choices, cells: Sequence[Any]) -> None:
    points = from_columns(cells).texts
    if len(points) != len(row.texts):
        raise BadValue(f"it has {len(points)} points for {len(row.texts)} options. Give each one.")
    row.points = tuple(as_number(each, decimal) for each in points)


def _label_by_column(fields: Fields, rows: list[Choices]) -> None:
    """A key such as "Option 2" names its column, wherever the count starts."""
    keys = {plain(each): each.strip() for each in set(map(str, fields.column("answer")))}
    names = [plain(name) for name in fields.names("options")]
    if all(len(key) > 2 and key in names for key in keys):
        labels = [keys.get(name, name) for name in names]
        for row in rows:
            row.labels = labels


def _take_stars(rows: list[Choices]) -> bool:
    """Quiz programs and teachers put a star on the right option. Most rows must show it."""

    def starred(row: Choices) -> tuple[int, ...]:
        return tuple(i for i, text in enumerate(row.texts) if "*" in (text[:1], text[-1:]))

    if 2 * sum(0 < len(starred(row)) < len(row.texts) for row in rows) <= len(rows):
        return False
    for row in rows:
        row.keys, row.texts = starred(row), [text.strip("* ") for text in row.texts]
    return True


def _strip_labels(table: Table, rows: list[Choices]) -> None:
    """Only when most rows have them: one row may well offer "A. Lincoln" and "B. Obama"."""
    sample = [row for row in rows if row.texts][:_SAMPLE]
    if 2 * sum(bool(without_labels(row.texts)) for row in sample) <= len(sample):
        return
    for index, row in enumerate(rows):
        if split := without_labels(row.texts):
            row.labels, row.texts = split
        elif any(map(looks_labelled, row.texts)):
            table.faults[index] = "its options are not labelled in full, as in the other rows."


def _from_one_field(fields: Fields, recipe: Recipe, texts: list[str]) -> Found:
    values = list(map(unprinted, fields.column("options")))
    cells = [each for each in values if isinstance(each, str) and not is_blank(each)]
    # A list that is neither JSON nor Python, such as [Paris, Rome].
    listed = all(map(_BRACKETED.fullmatch, cells))
    separator = recipe.separator or (_find_separator(fields, cells[:_SAMPLE]) if cells else None)
    has_answer = "answer" in fields or "matching" in fields

    def read(value: Any) -> Choices:
        if is_blank(value):
            return Choices()
        if isinstance(value, dict):
            return from_mapping(as_mapping(value), has_answer)
        if isinstance(value, list):
            if any(isinstance(each, dict) for each in value):
                return from_records(value)
            return from_columns(value)
        if separator:
            text = as_text(value)
            return from_columns((text[1:-1] if listed else text).split(separator))
        lead, labels, options = split_labelled(as_text(value), numbered=True) or ("?", [], [])
        if lead.strip():
            raise BadValue(f"the options {brief(value)} are not labelled as in the other rows.")
        return Choices(options, labels)

    shape = f"Options are split at {separator!r}." if separator else ""
    return Found(texts, fields.table.each(read, values, default=Choices()), shape)


def mostly_labelled(texts: Sequence[str], whole: bool = False, numbered: bool = False) -> bool:
    """Whether the texts are labelled options (`whole`), or else questions that end in some."""

    def labelled(text: str) -> bool:
        try:
            split = split_labelled(text, numbered)
        except BadValue:
            return True
        return split is not None and whole != bool(split[0].strip())

    sample = texts[:_SAMPLE]
    return 2 * sum(map(labelled, sample)) > len(sample)


def _find_separator(fields: Fields, cells: list[str]) -> str | None:
    """None for labelled options. A comma counts only if it cuts every cell into as many pieces."""
    if mostly_labelled(cells, whole=True, numbered=True):
        return None
    for separator in "\n|;":
        if 2 * sum(separator in cell.strip() for cell in cells) > len(cells):
            return separator
    # In "1,000, 2,000" only the comma with a space stands between options.
    comma = ", " if any(", " in cell and re.search(r"\d,\d", cell) for cell in cells) else ","
    if len({cell.count(comma) for cell in cells}) == 1 and comma in cells[0]:
        return comma
    raise fields.table.error(
        f"cannot tell where one option ends in {brief(cells[0])}. Say what stands between options "
        'with `separator`, such as `separator: ","`.'
    )


def _between_wrong_answers(fields: Fields) -> str:
    packed = [name for name in fields.names("wrong") if plain(name).endswith("s")]
    values = (unprinted(each) for name in packed for each in fields.table.column(name)[:_SAMPLE])
    cells = [each.strip() for each in values if isinstance(each, str)]
    for separator in "\n|;":
        if 4 * sum(separator in cell for cell in cells) > len(cells):
            return separator
    if 2 * sum("," in cell for cell in cells) > len(cells):
        raise fields.table.error(
            f"cannot tell whether {brief(cells[0])} is several wrong answers. Say what stands "
            'between them with `separator`, such as `separator: ","`.'
        )
    return ";"


def _right_and_wrong(
    fields: Fields, separator: str, question: str, right: Any, wrong: Sequence[Any]
) -> Choices:
    def texts(name: str, value: Any) -> list[str]:
        several = plain(name).endswith("s")
        value = unprinted(value) if several else value
        if several and isinstance(value, str):
            value = value.split(separator)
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
    table = fields.table
    if recipe.scale:
        shared = Choices([option.text for option in recipe.scale.options])
        return Found(texts, [shared] * len(texts))
    # A worked problem may have parts (a) and (b), which are no options.
    worked = "####" in str(fields.column("answer")[0])
    detect = not (worked or "options" in fields.roles or recipe.answer_as in ("number", "boolean"))
    # Numbered lines may be a problem's steps, so they are options only where a setting says so.
    numbered = recipe.answer_as is not None and not mostly_labelled(texts)
    if detect and mostly_labelled(texts, numbered=numbered):
        split = table.each(lambda t: _from_question(t, numbered), texts, default=("", Choices()))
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


def _from_question(text: str, numbered: bool) -> tuple[str, Choices]:
    if not (split := split_labelled(text, numbered)):
        raise BadValue("its question holds no labelled options, as the other rows' do.")
    return bare_question(split[0]), Choices(split[2], split[1])
