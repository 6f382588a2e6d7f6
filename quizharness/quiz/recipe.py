"""What a quiz file says about the data file it points at. Whatever it leaves out is detected."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from quizharness.quiz.names import ROLES
from quizharness.quiz.scales import Scale
from quizharness.quiz.sections import Section, suggestion
from quizharness.quiz.values import BadValue, as_flag, as_text, as_texts, as_verbatim, brief

ANSWER_STYLES = {
    "letter": "a letter or label",
    "text": "the option's text",
    "index0": "a position counted from 0",
    "index1": "a position counted from 1",
    "boolean": "true or false",
    "number": "a number",
}
RECIPE_FIELDS = (
    *("data", "fields", "answer_as", "separator", "decimal", "header", "sheet", "records"),
    *("skip_bad_rows", "completion", "ordered"),
)


@dataclass(frozen=True)
class Recipe:
    # By role. An empty tuple turns the role off.
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    answer_as: str | None = None
    # Settles a doubt and no more: five examples are read like the quiz they belong to.
    likely_answer_as: str | None = None
    separator: str | None = None
    decimal: str | None = None
    # The header's row, or 0 where there is none.
    header: int | None = None
    sheet: str | None = None
    records: str | None = None
    skip_bad_rows: bool = False
    completion: bool | None = None
    ordered: bool | None = None
    scale: Scale | None = None
    axes: tuple[str, ...] = ()


def read_recipe(quiz: Section, scale: Scale | None, axes: tuple[str, ...]) -> Recipe:
    fields = quiz.child(quiz.values.get("fields") or {}, "fields", ROLES)
    return Recipe(
        fields={role: fields.get(role, as_texts, ()) for role in fields.values},
        answer_as=quiz.get("answer_as", lambda each: _one_of(each, *ANSWER_STYLES), None),
        separator=quiz.attempt(as_verbatim, quiz.values.get("separator"), "") or None,
        decimal=quiz.get("decimal", lambda each: _one_of(each, ".", ","), None),
        header=quiz.get("header", _as_header, None),
        sheet=quiz.get("sheet", as_text, None),
        records=quiz.get("records", as_text, None),
        skip_bad_rows=quiz.get("skip_bad_rows", as_flag, False),
        completion=quiz.get("completion", as_flag, None),
        ordered=quiz.get("ordered", as_flag, None),
        scale=scale,
        axes=axes,
    )


def _one_of(value: Any, *known: str) -> str:
    if (text := as_text(value)) not in known:
        raise BadValue(f"{brief(text)} is unknown. {suggestion(text, known)}")
    return text


def _as_header(value: Any) -> int:
    text = as_text(value)
    if text.lower() in ("none", "false", "no"):
        return 0
    if not (text.isdecimal() and len(text) < 9):
        raise BadValue(f"{brief(text)} should be the header's row number, or none.")
    return int(text)
