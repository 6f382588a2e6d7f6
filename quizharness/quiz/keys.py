"""Which options a file's answers point at. A whole file is read one way, never row by row."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any
from unicodedata import normalize

from quizharness.errors import InputError
from quizharness.quiz.option_shapes import Choices
from quizharness.quiz.packed import unprinted
from quizharness.quiz.recipe import ANSWER_STYLES, Recipe
from quizharness.quiz.table import Table
from quizharness.quiz.values import brief, flag_of, is_blank, listing

Keys = tuple[int, ...]

_LABEL = re.compile(
    r"(?:(?:option|choice|answer)[ _]*)?[(\[]?([a-z]|\d{1,2})(?:\.0)?[.)\]:]?"
    r"(?:\s+(?:[-–] )?(.+))?",
    re.IGNORECASE | re.DOTALL,
)
_POSITION = re.compile(r"(?:(option|choice|answer)[ _]*)?(\d{1,2})(?:[.,]0+)?", re.IGNORECASE)
_BETWEEN = re.compile(r"[,;|&]|\band\b|\bor\b")
_AMOUNT = re.compile(r"[$€£]?(-?\d+(?:\.\d+)?)(?:%| \D+)?")
_LETTERS = {letter: index for index, letter in enumerate(ascii_uppercase)}


def _by_letter(text: str, row: Choices) -> int | None:
    if text in row.labels:
        return row.labels.index(text)
    if not row.labels and text in _LETTERS:
        return _LETTERS[text]
    if not (match := _LABEL.fullmatch(normalize("NFKC", text))):
        return None
    label, labels = match[1].upper(), [each.upper() for each in row.labels]
    if label in labels:
        index = labels.index(label)
    elif label in _LETTERS and not any(each in _LETTERS for each in labels):
        index = _LETTERS[label]
    else:
        return None
    return index if not match[2] or _by_text(text[-len(match[2]) :], row) == index else None


def _by_text(text: str, row: Choices) -> int | None:
    if text in row.texts:
        return row.texts.index(text)
    alike = [index for index, each in enumerate(row.texts) if each.casefold() == text.casefold()]
    if not alike and _AMOUNT.fullmatch(text) and text[-1].isdecimal():
        # A spreadsheet writes 2.50 as 2.5, and a person writes "4 legs" as 4.
        alike = [index for index, each in enumerate(row.texts) if _amount(each) == _amount(text)]
    return alike[0] if len(alike) == 1 else None


def _amount(text: str) -> float | None:
    return float(match[1]) if (match := _AMOUNT.fullmatch(text)) else None


def _by_position(first: int) -> Callable[[str, Choices], int | None]:
    def find(text: str, row: Choices) -> int | None:
        match = _POSITION.fullmatch(text)
        return int(match[2]) - first if match else None

    return find


def _by_truth(text: str, row: Choices) -> int | None:
    truth = flag_of(text)
    flags = [flag_of(each) for each in row.texts]
    return flags.index(truth) if truth is not None and flags.count(truth) == 1 else None


_STYLES = {
    "letter": _by_letter,
    "text": _by_text,
    "index0": _by_position(0),
    "index1": _by_position(1),
    "boolean": _by_truth,
}


def _keys(style: str, value: Any, row: Choices) -> Keys | None:
    def find(part: Any) -> int | None:
        if isinstance(part, list | dict | bytes):
            return None
        index = _STYLES[style](str(part).strip(), row)
        return index if index is not None and 0 <= index < len(row.texts) else None

    if (index := find(value)) is not None:
        return (index,)
    parts = unprinted(value)
    if style == "letter" and isinstance(parts, str) and _is_run_of_letters(parts):
        parts = list(parts)
    if isinstance(parts, str):
        parts = re.split(r"[;|]", parts) if style == "text" else _BETWEEN.split(parts)
    found = list(map(find, parts)) if isinstance(parts, list) else []
    keys = {index for index in found if index is not None}
    return tuple(sorted(keys)) if found and None not in found else None


def _is_run_of_letters(text: str) -> bool:
    return text.isalpha() and text.isupper() and list(text) == sorted(set(text))


def _read_all(style: str, pairs: Sequence[tuple[Any, Choices]]) -> list[Keys] | None:
    found = []
    for value, row in pairs:
        if (keys := _keys(style, value, row)) is None:
            return None
        found.append(keys)
    return found


def find_keys(
    table: Table, answers: list[Any], rows: list[Choices], recipe: Recipe
) -> tuple[str, list[Keys]]:
    """The style that the answers are written in, and the keys of the rows that have both."""
    due = [
        index
        for index, row in enumerate(rows)
        if row.texts and row.keys is None and index not in table.faults
        if not is_blank(answers[index]) or answers[index] in row.texts
    ]
    keys = [row.keys or () for row in rows]
    if not due:
        return "", keys
    pairs = [(answers[index], rows[index]) for index in due]
    styles = [recipe.answer_as] if recipe.answer_as in _STYLES else list(_STYLES)
    readings: dict[str, Sequence[Keys | None]] = {
        style: found for style in styles if (found := _read_all(style, pairs))
    }
    if not readings:
        # Some rows are wrong whichever way they are read: blame as few as possible.
        tried = {style: [_keys(style, *pair) for pair in pairs] for style in styles}
        fewest = min(found.count(None) for found in tried.values())
        readings = {style: each for style, each in tried.items() if each.count(None) == fewest}
        if not recipe.skip_bad_rows:
            readings = dict([next(iter(readings.items()))])
    elif len(styles) > 1 and all("index" in style for style in readings):
        # One mistyped number must not turn all the others into positions.
        as_texts = [_keys("text", *pair) for pair in pairs]
        if 3 * as_texts.count(None) <= len(pairs):
            readings["text"] = as_texts
    style = _choose(table, readings, any(row.labels for row in rows), recipe)
    for index, read in zip(due, readings[style], strict=True):
        keys[index] = read or ()
        if read is None:
            table.faults[index] = (
                f"the answer {brief(answers[index])} is none of its {len(rows[index].texts)} "
                f"options ({listing(rows[index].texts, 4)}), read as {ANSWER_STYLES[style]}. "
                "Correct it, or set `answer_as`."
            )
    return style, keys


def _choose(
    table: Table, readings: dict[str, Sequence[Keys | None]], has_labels: bool, recipe: Recipe
) -> str:
    if has_labels and "letter" in readings:
        readings = {style: each for style, each in readings.items() if "index" not in style}
    if recipe.likely_answer_as in readings:
        return recipe.likely_answer_as
    first = next(iter(readings))
    if any(each != readings[first] for each in readings.values()):
        raise undecided(table, list(readings))
    return first


def disputed(table: Table, rival: str, rows: list[Choices], keys: list[Keys]) -> list[int]:
    """The rows on which a second field of answers, however it is read, gives another key."""
    pairs = list(zip(table.column(rival), rows, strict=True))
    disputes = [
        [index for index, other in enumerate(found) if other != keys[index]]
        for style in _STYLES
        if (found := _read_all(style, pairs))
    ]
    return min(disputes, key=len, default=[])


def undecided(table: Table, styles: Sequence[str]) -> InputError:
    ways = " or ".join(ANSWER_STYLES[style] for style in styles)
    settings = " or ".join(f"`answer_as: {style}`" for style in styles)
    return table.error(f"each answer could be {ways}. Decide with {settings}.")
