"""Files without options: their answers are true or false, or numbers."""

import re
from typing import Any

from quizharness.errors import InputError
from quizharness.quiz.choices import mostly_labelled
from quizharness.quiz.doubts import hidden_options
from quizharness.quiz.fields import Fields
from quizharness.quiz.keys import undecided
from quizharness.quiz.names import plain
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.table import Table
from quizharness.quiz.values import UNITS, BadValue, as_amount, as_text, flag_of, is_blank, listing

_SHORT_TRUTHS = {"1": True, "t": True, "y": True, "0": False, "f": False, "n": False}
_CALCULATOR_NOTE = re.compile(r"<<[^<>]*>>")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,(\d{1,2}|\d{4,})")
_DOUBTFUL_POINT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_POSITIONS = {str(number) for number in range(11)}


class NoOptions(InputError):
    """The file is a list of statements, and needs a scale."""


def truth_of(value: Any) -> bool | None:
    return _SHORT_TRUTHS.get(str(value).strip().lower(), flag_of(value))


def style_without_options(fields: Fields, answers: list[Any], recipe: Recipe) -> str:
    table = fields.table
    if recipe.answer_as in ("boolean", "number"):
        return recipe.answer_as
    if recipe.likely_answer_as in ("boolean", "number"):
        return recipe.likely_answer_as
    given = [str(each).strip() for each in answers if not is_blank(each)]
    names = [plain(name) for role in ("text", "answer") for name in fields.names(role)]
    advice = "Name them with `fields: {options: ...}`, or give all rows the same with `scale`."
    missing = f"{table.place}: found no options among {listing(table.names, 30)}. {advice}"
    if given and (doubt := hidden_options(fields)):
        raise table.error(f"{doubt} To read it as it is, set `answer_as` to number or boolean.")
    if given and set(given) <= _POSITIONS:
        if mostly_labelled([str(each) for each in fields.column("text")], numbered=True):
            raise undecided(table, ["index1", "number"])
        bits = set(given) <= {"0", "1"}
        if bits and names == ["question", "label"] and "context" in fields:
            return "boolean"
        if bits and not fields.unused():
            raise undecided(table, ["boolean", "number"])
        # They may be positions among options that were not recognised, or classes.
        if fields.unused() or "label" in names:
            raise NoOptions(f"{missing} If there are none, set `answer_as` to number or boolean.")
        return "number"
    if 2 * sum(truth_of(each) is not None and not each.isdecimal() for each in given) > len(given):
        return "boolean"
    if 2 * sum(each.rstrip(UNITS)[-1:].isdecimal() for each in given) > len(given):
        if not recipe.decimal and (table.semicolons or any(map(_DECIMAL_COMMA.fullmatch, given))):
            _refuse_doubtful_points(table, given)
        return "number"
    if len(table.faults) == len(answers) or "kind" in fields:
        return ""
    raise NoOptions(missing)


def _refuse_doubtful_points(table: Table, answers: list[str]) -> None:
    if answer := next(filter(_DOUBTFUL_POINT.fullmatch, answers), None):
        raise table.error(
            f"it seems to use decimal commas, so {answer} could be {answer.replace('.', '')}. "
            'Decide with `decimal: ","` or `decimal: "."`.'
        )


def numeric_answer(value: Any, decimal: str | None) -> tuple[str, str]:
    """The number, and the working before it where the answer ends in "#### number"."""
    working, mark, result = as_text(value).rpartition("####")
    try:
        number = as_amount(result, decimal or ("." if mark else None))
    except BadValue as error:
        raise BadValue(f"it has no options, and as its answer {error}") from None
    return number, _CALCULATOR_NOTE.sub("", working).strip()
